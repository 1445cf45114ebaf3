/** A whole project in one compact answer, for the dashboard. Paths are relative to the indexed folder. */
import { CALLABLE, type IndexedSymbol, UNKNOWN } from "../../languages/shared/facts.ts";
import type { Snapshot } from "../build/snapshot.ts";
import type { Graph, Node } from "../graph/graph.ts";
import type { Summary } from "../summaries/file-summaries.ts";
import { clusters, cycleGroups } from "./groups.ts";

export interface GraphFile extends Summary {
  path: string;
  language: string;
  lines: number;
  importance: number;
  /** 0 for the most important. */
  rank: number;
  /** Places in the list of files. */
  needs: number[];
  /** Numbered from the largest down. */
  cluster?: number;
  cycle?: number;
  /** Whether something that it uses has changed since it last did. */
  isOvertaken?: boolean;
}

export type GraphSymbol = Pick<IndexedSymbol, "fullName" | "kind" | "visibility" | "signature" | "nameLine">;

const serials = new WeakMap<object, number>();
let lastSerial = 0;

function numbered(groups: readonly Node[][]): Map<Node, number> {
  return new Map(
    groups.toSorted((a, b) => b.length - a.length).flatMap((members, at) => members.map((node) => [node, at])),
  );
}

function serialOf(value: Graph | Snapshot["notes"]): number {
  if (!serials.has(value)) serials.set(value, ++lastSerial);
  return serials.get(value) as number;
}

/** Differs whenever the graph may. */
export function graphVersion({ graph, notes, fileSummaries }: Snapshot): string {
  return [process.pid, serialOf(graph), serialOf(notes), fileSummaries.version].join(".");
}

export function dashboardGraph(snapshot: Snapshot): { graphVersion: string; files: GraphFile[] } {
  const { graph, fileSummaries } = snapshot;
  const [cycleOf, clusterOf] = [numbered(cycleGroups(graph)), numbered(clusters(graph))];
  const numbers = new Map(graph.code.map((node, at) => [node, at]));
  const ranks = new Map(snapshot.mostImportantFirst(graph.code).map((node, at) => [node, at]));
  const files = graph.code.map((node) => ({
    path: node.file.path,
    language: node.file.language.name,
    lines: node.file.lines,
    importance: snapshot.importance(node).level,
    rank: ranks.get(node) as number,
    needs: node.needs.flatMap((other) => numbers.get(other) ?? []),
    cluster: clusterOf.get(node),
    cycle: cycleOf.get(node),
    isOvertaken: fileSummaries.markOf(node.file) && true,
    ...fileSummaries.summaryOf(node.file.path),
  }));
  return { graphVersion: graphVersion(snapshot), files };
}

export function symbolsOf(snapshot: Snapshot, path: string): GraphSymbol[] {
  const node = snapshot.graph.byPath.get(path);
  const symbols = node ? snapshot.facts(node).symbols : [];
  return symbols
    .filter(
      ({ isLocal, kind, parent }) => !isLocal && kind !== "impl" && !CALLABLE.has(symbols[parent ?? UNKNOWN]?.kind),
    )
    .map(({ fullName, kind, visibility, signature, nameLine }) => ({
      fullName,
      kind,
      visibility,
      signature,
      nameLine,
    }));
}
