/** Files that belong together: in import cycles, or in clusters. Paths in answers are absolute. */
import { UndirectedGraph } from "graphology";
import library from "graphology-communities-louvain";
import { groupBy } from "../../base/group-by.ts";
import { isIn } from "../../languages/shared/resolver.ts";
import type { Snapshot } from "../build/snapshot.ts";
import type { Graph, Node } from "../graph/graph.ts";

export interface Group {
  /** The most important first. */
  files: string[];
  /** Of a cycle: one shortest way round. */
  loop?: string[];
}

/** Its types describe an ES module, but it is CommonJS. */
const louvain = library as unknown as typeof library.default;
const knownClusters = new WeakMap<Graph, Node[][]>();

/** Files of one package use each other freely, so only imports count. */
function imported({ byPath }: Graph, { edges }: Node): Node[] {
  return edges.flatMap(({ to, kind }) => (kind === "import" && byPath.get(to)) || []);
}

/** Strongly connected components, by Kosaraju's two passes. Neither recurses, as a chain of imports can be any length. */
export function cycleGroups(graph: Graph): Node[][] {
  const forward = graph.nodes.map((node) => imported(graph, node));
  const backward = graph.nodes.map((): Node[] => []);
  for (const node of graph.nodes) for (const next of forward[node.number] ?? []) backward[next.number]?.push(node);
  const unplaced = new Set<Node>();
  const finished: Node[] = [];
  for (const start of graph.nodes.values()) {
    const path = unplaced.has(start) ? [] : [start];
    unplaced.add(start);
    for (let node = path.at(-1); node; node = path.at(-1)) {
      const next = forward[node.number]?.pop();
      if (!next) finished.push(path.pop() as Node);
      else if (!unplaced.has(next)) path.push(next);
      if (next) unplaced.add(next);
    }
  }
  return finished.reverse().flatMap((start) => {
    const members = unplaced.delete(start) ? [start] : [];
    for (const node of members)
      for (const next of backward[node.number] ?? []) if (unplaced.delete(next)) members.push(next);
    return members.length > 1 ? [members] : [];
  });
}

function shortestLoop(graph: Graph, start: Node, members: ReadonlySet<Node>): Node[] {
  const cameFrom = new Map<Node, Node>();
  const waiting = [start];
  for (const node of waiting)
    for (const next of cameFrom.has(start) ? [] : imported(graph, node))
      if (members.has(next) && !cameFrom.has(next)) {
        cameFrom.set(next, node);
        waiting.push(next);
      }
  const way: Node[] = [];
  for (let node = cameFrom.get(start); node && node !== start; node = cameFrom.get(node)) way.push(node);
  return [start, ...way.reverse()];
}

export function clusters(graph: Graph): Node[][] {
  const known = knownClusters.get(graph);
  if (known) return known;
  const network = new UndirectedGraph();
  for (const { number, needs } of graph.nodes) for (const other of needs) network.mergeEdge(number, other.number);
  const communities = louvain(network, { randomWalk: false });
  const linked = graph.nodes.filter(({ number }) => number in communities);
  const found = [...groupBy(linked, ({ number }) => communities[number]).values()];
  knownClusters.set(graph, found);
  return found;
}

/** Those that have a file in the scope, largest first. */
export function groups(snapshot: Snapshot, scope: string, { show }: { show: "cycles" | "clusters" }): Group[] {
  const { graph } = snapshot;
  const isWanted = ({ file }: Node): boolean => isIn(file.path, scope);
  const absolute = (nodes: Node[]): string[] => nodes.map((node) => snapshot.absolute(node));
  return (show === "cycles" ? cycleGroups(graph) : clusters(graph))
    .filter((members) => members.some(isWanted))
    .map((members) => snapshot.mostImportantFirst(members))
    .sort((a, b) => b.length - a.length || (a[0] as Node).number - (b[0] as Node).number)
    .map((members) => ({
      files: absolute(members),
      loop:
        show === "cycles" ? absolute(shortestLoop(graph, members.find(isWanted) as Node, new Set(members))) : undefined,
    }));
}
