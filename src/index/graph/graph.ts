/** The source files at one moment, and which needs which. A file's number is its place among the sorted paths. */
import { isIn } from "../../languages/shared/resolver.ts";
import type { Linked } from "./linker.ts";

export interface Node extends Linked {
  number: number;
  needs: Node[];
  neededBy: Node[];
}

export type Direction = "needs" | "neededBy";

export class Graph {
  readonly nodes: readonly Node[];
  readonly byPath = new Map<string, Node>();
  readonly byId = new Map<number, Node>();

  constructor(linked: readonly Linked[]) {
    this.nodes = linked.map(({ file, resolver, edges, packages, unresolved }, number) => {
      const node = { file, resolver, edges, packages, unresolved, number, needs: [], neededBy: [] };
      this.byPath.set(file.path, node);
      this.byId.set(file.id, node);
      return node;
    });
    for (const node of this.nodes)
      for (const { to } of node.edges) {
        const target = this.byPath.get(to);
        if (!target) continue;
        node.needs.push(target);
        target.neededBy.push(node);
      }
  }

  /** All but the documents. */
  get code(): Node[] {
    return this.nodes.filter(({ file }) => !file.language.isProse);
  }

  /** The file itself, or the files below a folder. */
  under(path: string): readonly Node[] {
    const node = this.byPath.get(path);
    return node ? [node] : path === "" ? this.nodes : this.nodes.filter(({ file }) => isIn(file.path, path));
  }

  /** By number: 1 for the files that can be reached from `start`, and for itself. */
  reach(start: Node, direction: Direction): Uint8Array {
    const reached = new Uint8Array(this.nodes.length);
    const waiting = [start];
    reached[start.number] = 1;
    for (const node of waiting)
      for (const next of node[direction])
        if (!reached[next.number]) {
          reached[next.number] = 1;
          waiting.push(next);
        }
    return reached;
  }
}

export function byNumber(a: Node, b: Node): number {
  return a.number - b.number;
}
