/** What one question is answered from. */

import type { BoundedCache } from "../../base/bounded-cache.ts";
import { groupBy } from "../../base/group-by.ts";
import { type Delta, deltaOf, NO_FILE, type Shape } from "../../languages/shared/delta.ts";
import { type Details, type IndexedSymbol, UNKNOWN } from "../../languages/shared/facts.ts";
import type { Note } from "../../store/notes.ts";
import type { IndexStore } from "../../store/sqlite/index-store.ts";
import type { Version } from "../../store/sqlite/versions.ts";
import type { FileTree } from "../../walk/file-tree.ts";
import type { View } from "../../walk/view.ts";
import { byNumber, type Graph, type Node } from "../graph/graph.ts";
import { type Importance, importanceIn } from "../graph/importance.ts";
import type { Annotations } from "../summaries/annotations.ts";
import type { FileSummaries } from "../summaries/file-summaries.ts";

export interface FileFacts extends Details {
  /** The symbols that other code can name, by full name. */
  named: Map<string, number[]>;
  aliased: Map<string, Details["aliases"]>;
}

const NO_DETAILS: Details = { symbols: [], references: [], aliases: [] };
const importances = new WeakMap<Graph, Importance[]>();

export class Snapshot {
  readonly graph: Graph;
  readonly tree: FileTree;
  readonly view: View;
  readonly fileSummaries: FileSummaries;
  readonly store: IndexStore;
  readonly notes: ReadonlyMap<string, Note>;
  readonly #cache: BoundedCache<FileFacts>;

  constructor(
    {
      tree,
      view,
      annotations,
      fileSummaries,
    }: Pick<Snapshot, "tree" | "view" | "fileSummaries"> & { annotations: Annotations },
    graph: Graph,
    store: IndexStore,
    cache: BoundedCache<FileFacts>,
  ) {
    this.graph = graph;
    this.tree = tree;
    this.view = view;
    this.fileSummaries = fileSummaries;
    this.store = store;
    this.notes = annotations.byPath;
    this.#cache = cache;
  }

  facts({ file: { id } }: Node): FileFacts {
    const known = this.#cache.get(String(id));
    if (known) return known;
    const details = this.store.facts<Details>(id, "details") ?? NO_DETAILS;
    const { symbols, references, aliases } = details;
    const nameable = [...symbols.keys()].filter((index) => !symbols[index]?.isLocal);
    const facts = {
      ...details,
      named: groupBy(nameable, (index) => (symbols[index] as IndexedSymbol).fullName),
      aliased: groupBy(aliases, ([name]) => name),
    };
    for (const [index, { unscopedName }] of symbols.entries())
      if (unscopedName && !facts.named.has(unscopedName)) facts.named.set(unscopedName, [index]);
    this.#cache.set(String(id), facts, 1 + 4 * symbols.length + references.length);
    return facts;
  }

  shape({ file }: Node): Shape | undefined {
    return this.store.facts<Shape>(file.id, "shape");
  }

  /** From an earlier version of a path to what is there now. Undefined unless both were parsed. */
  deltaSince(version: Version): Delta | undefined {
    const node = this.graph.byPath.get(version.path);
    const before = version.hash === null ? NO_FILE : this.store.versions.shape<Shape>(version);
    const after = node ? this.shape(node) : NO_FILE;
    return before && after && deltaOf(before, after);
  }

  /** In the order of their paths. */
  withTerm(term: string, isPrefix?: boolean): Node[] {
    return this.store
      .withTerm(term, isPrefix)
      .flatMap((id) => this.graph.byId.get(id) ?? [])
      .sort(byNumber);
  }

  /** An agent's own ranking beats the graph's. */
  importance({ number, file }: Node): Importance {
    const all = importances.get(this.graph) ?? importanceIn(this.graph);
    importances.set(this.graph, all);
    const level = this.notes.get(file.path)?.importance;
    return level === undefined ? (all[number] as Importance) : { level, score: Number.MAX_SAFE_INTEGER };
  }

  mostImportantFirst(nodes: readonly Node[]): Node[] {
    if (nodes.length < 2) return [...nodes];
    return nodes
      .map((node) => ({ node, ...this.importance(node) }))
      .sort((a, b) => b.level - a.level || b.score - a.score || byNumber(a.node, b.node))
      .map(({ node }) => node);
  }

  absolute({ file }: Node): string {
    return this.tree.absolute(file.path);
  }
}

/** The innermost symbol that holds a line. */
export function symbolAt({ symbols }: Details, line: number): IndexedSymbol | undefined {
  let [low, high] = [0, symbols.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((symbols[middle] as IndexedSymbol).startLine <= line) low = middle + 1;
    else high = middle;
  }
  let symbol = symbols[low - 1];
  while (symbol && symbol.endLine < line) symbol = symbols[symbol.parent ?? UNKNOWN];
  return symbol;
}
