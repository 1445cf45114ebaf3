/** The files that matter most, or that best fit a query, with their main symbols. */

import { groupBy } from "../../base/group-by.ts";
import { CALLABLE, type IndexedSymbol, UNKNOWN, VALUES } from "../../languages/shared/facts.ts";
import { isIn } from "../../languages/shared/resolver.ts";
import { wordsIn } from "../../languages/shared/search-terms.ts";
import type { Snapshot } from "../build/snapshot.ts";
import type { Node } from "../graph/graph.ts";
import type { Summary } from "../summaries/file-summaries.ts";

export interface OverviewRow extends Summary {
  path: string;
  importance: number;
  /** Orders the rows of several roots. */
  rank: number;
  symbols: string[];
}

export interface Overview {
  rows: OverviewRow[];
  /** How many rows there would be with no limit. */
  total: number;
  /** Counts of source files. */
  languages: [name: string, count: number][];
  folders: [path: string, count: number][];
}

const MAIN_SYMBOLS = 5;
/** Of a note on something that is not in the graph, such as a folder. */
const UNRANKED = 5;
const FILLER = new Set(
  "a an and are by code do does file for from how in is it of on or that the this to what where which with".split(" "),
);

/** Those that fit the query, then those that other files take, then the public and large. */
function mainSymbols(snapshot: Snapshot, node: Node, words: readonly string[]): string[] {
  const { symbols } = snapshot.facts(node);
  const takers = groupBy(
    node.neededBy.flatMap(({ edges }) => [...new Set(edges.find(({ to }) => to === node.file.path)?.names)]),
    (name) => name,
  );
  const weightOf = ({ name, fullName, kind, visibility, parent, owner, startLine, endLine }: IndexedSymbol): number =>
    100 * words.filter((word) => name.toLowerCase().includes(word.slice(0, Math.max(4, word.length - 3)))).length +
    3 * Math.log1p(takers.get(fullName)?.length ?? 0) +
    Math.log(endLine - startLine + 1) +
    (visibility === "private" ? -20 : 0) +
    (owner !== undefined || (symbols[parent ?? UNKNOWN]?.kind ?? "module") !== "module" ? -4 : 0) +
    (VALUES.has(kind) || kind === "macro" || kind === "module" ? -1 : 0);
  const holders = new Set(
    symbols.flatMap(({ kind, parent }) =>
      kind === "method" || VALUES.has(kind) ? [] : (symbols[parent ?? UNKNOWN] ?? []),
    ),
  );
  // Namespaces and include guards say nothing about a file.
  const isPackaging = (symbol: IndexedSymbol): boolean =>
    symbol.kind === "impl" ||
    (symbol.kind === "module" && holders.has(symbol)) ||
    symbol.signature === `#define ${symbol.name}`;
  const isLocal = ({ isLocal, parent }: IndexedSymbol): boolean =>
    isLocal || CALLABLE.has(symbols[parent ?? UNKNOWN]?.kind);
  const ranked = symbols
    .filter((symbol) => !isLocal(symbol) && !isPackaging(symbol))
    .map((symbol) => ({ name: symbol.name, weight: weightOf(symbol) }))
    .sort((a, b) => b.weight - a.weight);
  // Private symbols only stand in where there is nothing else.
  const shown = ranked.filter(({ weight }) => weight > -8);
  const names = (shown.length > 0 ? shown : ranked.slice(0, 3)).map(({ name }) => name);
  return [...new Set(names)].filter((name) => !/^(constructor|__\w+__)$/.test(name)).slice(0, MAIN_SYMBOLS);
}

/** By path, from 0 to 1 for its text, and up to 1 more for its summary. */
function fits(snapshot: Snapshot, words: readonly string[]): Map<string, number> {
  const ranked = snapshot.store.rank(words, snapshot.fileSummaries.searchable);
  const best = ranked.files.reduce((most, { fit }) => Math.max(most, fit), Number.MIN_VALUE);
  const byPath = new Map<string, number>();
  for (const { id, fit } of ranked.files) {
    const node = snapshot.graph.byId.get(id);
    if (node) byPath.set(node.file.path, fit / best);
  }
  for (const { path } of ranked.summaries) byPath.set(path, (byPath.get(path) ?? 0) + 1.2 / words.length);
  return byPath;
}

function counts(nodes: readonly Node[], keyOf: (node: Node) => string): [string, number][] {
  return [...groupBy(nodes, keyOf)]
    .map(([key, { length }]): [string, number] => [key, length])
    .sort((a, b) => b[1] - a[1]);
}

/** A folder that holds most of the files tells nothing, so its own folders are counted. */
function folderCounts(nodes: readonly Node[], scope: string): [string, number][] {
  const depth = scope === "" ? 1 : scope.split("/").length + 1;
  const deeper = nodes.filter(({ file }) => file.path.split("/").length > depth);
  const all = counts(deeper, ({ file }) => file.path.split("/", depth).join("/"));
  const [path = "", count = 0] = all[0] ?? [];
  const inner =
    count > nodes.length / 2
      ? folderCounts(
          deeper.filter(({ file }) => isIn(file.path, path)),
          path,
        )
      : [];
  const isSplit = inner.reduce((sum, [, each]) => sum + each, 0) > count / 2;
  return isSplit ? [...inner, ...all.slice(1)].sort((a, b) => b[1] - a[1]) : all;
}

export function overview(
  snapshot: Snapshot,
  scope: string,
  question: { query?: string; minImportance?: number; maxRows: number },
): Overview {
  const { graph, tree, notes } = snapshot;
  const typed = `${question.query ?? ""} ${wordsIn(question.query ?? "")}`.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const telling = typed.filter((word) => !FILLER.has(word));
  const words = [...new Set(telling.length > 0 ? telling : typed)].slice(0, 30);
  const fit = words.length > 0 ? fits(snapshot, words) : undefined;
  // A document has a row only if a query or a note asks for it.
  const all = graph.under(scope).filter(({ file }) => !file.language.isProse || fit || notes.has(file.path));
  const nodes = all.filter(({ file }) => !file.language.isProse);
  const noted = [...notes.keys()].filter((path) => isIn(path, scope) && tree.has(path) && !graph.byPath.has(path));
  const ranked = [
    ...all.map((node) => ({ node, path: node.file.path, ...snapshot.importance(node) })),
    ...noted.map((path) => ({ node: undefined, path, level: notes.get(path)?.importance ?? UNRANKED, score: 0 })),
  ]
    .filter(({ path, level }) => level >= (question.minImportance ?? 0) && (fit?.has(path) ?? !question.query?.trim()))
    .map((each) => ({ ...each, rank: fit ? (fit.get(each.path) as number) * (1 + each.level / 20) : each.level }))
    .sort((a, b) => b.rank - a.rank || b.score - a.score);
  return {
    rows: ranked.slice(0, question.maxRows).map(({ node, path, level, rank }) => ({
      path: tree.absolute(path),
      importance: level,
      rank,
      symbols: node ? mainSymbols(snapshot, node, words) : [],
      ...snapshot.fileSummaries.summaryOf(path),
    })),
    total: ranked.length,
    languages: counts(nodes, ({ file }) => file.language.name),
    folders: folderCounts(nodes, scope).map(([path, count]) => [tree.absolute(path), count]),
  };
}
