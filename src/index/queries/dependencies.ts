/** What a file or folder needs, and what needs it. Paths in answers are absolute. */
import { INLINE } from "../../languages/shared/facts.ts";
import { isIn } from "../../languages/shared/resolver.ts";
import type { Snapshot } from "../build/snapshot.ts";
import type { Node } from "../graph/graph.ts";
import type { Edge } from "../graph/linker.ts";

export interface Dependency {
  path: string;
  depth: number;
  kind: Edge["kind"];
}

export interface Outside {
  /** With the files that use each. */
  packages: { name: string; path: string }[];
  unresolved: { path: string; line: number; source: string }[];
}

function edgesOf(node: Node, show: "imports" | "importers"): Edge[] {
  if (show === "imports") return node.edges;
  const { path } = node.file;
  return node.neededBy.map(({ file, edges }) => ({
    to: file.path,
    kind: (edges.find(({ to }) => to === path) as Edge).kind,
  }));
}

/** Nearest first. For a folder, only what lies outside it. */
export function dependencies(
  snapshot: Snapshot,
  scope: string,
  { show, depth }: { show: "imports" | "importers"; depth: number },
): Dependency[] {
  const { graph, tree } = snapshot;
  const found = new Map<string, Omit<Dependency, "path">>();
  let level = graph.under(scope);
  for (let distance = 1; distance <= depth && (distance === 1 || level.length > 0); distance++) {
    const edges = level.flatMap((node) => edgesOf(node, show));
    // A file that is not source, such as a stylesheet, is no node, but is imported all the same.
    if (distance === 1 && show === "importers")
      for (const { file, edges: own } of graph.byPath.has(scope) ? [] : graph.nodes)
        if (own.some(({ to }) => isIn(to, scope) && !graph.byPath.has(to)))
          edges.push({ to: file.path, kind: "import" });
    const fresh = edges.filter(({ to }) => !found.has(to) && !isIn(to, scope)).sort((a, b) => (a.to < b.to ? -1 : 1));
    for (const { to, kind } of fresh) if (found.get(to)?.kind !== "import") found.set(to, { depth: distance, kind });
    level = [...new Set(fresh.flatMap(({ to }) => graph.byPath.get(to) ?? []))];
  }
  return [...found].map(([path, rest]) => ({ path: tree.absolute(path), ...rest }));
}

/** Of the scope's files, and of what they import short of `depth`. */
export function outside(snapshot: Snapshot, scope: string, { depth }: { depth: number }): Outside {
  const { graph, tree } = snapshot;
  const further = dependencies(snapshot, scope, { show: "imports", depth: depth - 1 });
  const nodes = [...graph.under(scope), ...further.flatMap(({ path }) => graph.byPath.get(tree.relative(path)) ?? [])];
  return {
    packages: nodes.flatMap((node) => node.packages.map((name) => ({ name, path: snapshot.absolute(node) }))),
    unresolved: nodes.flatMap((node) => node.unresolved.map((each) => ({ path: snapshot.absolute(node), ...each }))),
  };
}

export interface WholeGraph {
  files: { path: string; language: string; importance: number }[];
  edges: { from: string; to: string; kind: Edge["kind"] }[];
  packages: { from: string; name: string }[];
  unresolved: { from: string; line: number; source: string }[];
  /** How many different imports the files have, resolved or not. */
  imports: number;
}

/** With paths relative to the indexed folder. */
export function wholeGraph(snapshot: Snapshot): WholeGraph {
  const { code: nodes, byPath } = snapshot.graph;
  const sources = ({ file }: Node): Set<string> =>
    new Set(file.imports.filter(({ form }) => form !== INLINE).map(({ source }) => source));
  return {
    files: nodes.map((node) => ({
      path: node.file.path,
      language: node.file.language.name,
      importance: snapshot.importance(node).level,
    })),
    edges: nodes.flatMap(({ file, edges }) =>
      edges.filter(({ to }) => byPath.has(to)).map(({ to, kind }) => ({ from: file.path, to, kind })),
    ),
    packages: nodes.flatMap(({ file, packages }) => packages.map((name) => ({ from: file.path, name }))),
    unresolved: nodes.flatMap(({ file, unresolved }) => unresolved.map((each) => ({ from: file.path, ...each }))),
    imports: nodes.reduce((sum, node) => sum + sources(node).size, 0),
  };
}
