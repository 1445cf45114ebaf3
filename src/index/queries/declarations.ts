/** What the index can tell a language server's client: where a name is declared, what is on a line, and who imports a file. */

import { groupBy } from "../../base/group-by.ts";
import { isWithin } from "../../base/paths.ts";
import { languageOf } from "../../languages/languages.ts";
import type { IndexedSymbol, Reference, SymbolKind } from "../../languages/shared/facts.ts";
import { baseName, folderOf } from "../../languages/shared/resolver.ts";
import type { Snapshot } from "../build/snapshot.ts";
import { symbolAt } from "../build/snapshot.ts";
import { importersOf, passesOn } from "../graph/affected.ts";
import type { Node } from "../graph/graph.ts";
import type { Definition } from "../references/definitions.ts";
import { definitionsOf } from "../references/definitions.ts";
import { Evaluator } from "../references/evaluator.ts";
import { typesSharing } from "../references/implementations.ts";
import type { ResolvedSymbol } from "../references/resolved-symbol.ts";
import { isMember, resolvedOf } from "../references/resolved-symbol.ts";

/** One symbol, with its overloads, its prototypes and its variants for other platforms. */
export interface DeclaredSymbol {
  name: string;
  kind: SymbolKind;
  isMember: boolean;
  sites: { path: string; line: number; startLine: number; endLine: number }[];
}

export interface LineQuery {
  path: string;
  line: number;
  word: string;
}

export interface LineFacts {
  within?: string;
  /** How often its code mentions the word. */
  mentions: number;
  isCall: boolean;
  /** The symbol of that name that it declares. */
  declares?: Pick<IndexedSymbol, "fullName" | "kind" | "visibility" | "signature" | "endLine">;
}

/** Equal for the parts of one symbol: in one file, in a file and its stub, or in one package. */
function homeOf({ node: { file }, name, symbols: [symbol] }: ResolvedSymbol): string {
  const isShared = file.language.naming.sharedNames && !symbol?.isLocal && name !== "main";
  const place = isShared ? `${folderOf(file.path)} ${file.space}` : file.path.replace(/(\.d)?\.\w+$/, "");
  return `${place} ${symbol?.isLocal ? symbol.nameLine : ""} ${name}`;
}

export function declarationsOf(evaluator: Evaluator, definitions: readonly Definition[]): DeclaredSymbol[] {
  const { snapshot } = evaluator;
  const isOne = (a: ResolvedSymbol, b: ResolvedSymbol): boolean => homeOf(a) === homeOf(b) || evaluator.isSame(a, b);
  const groups: Definition[][] = [];
  for (const { resolved, symbol } of definitions) {
    if (groups.some((group) => group.some((each) => isOne(each.resolved, resolved)))) continue;
    const namesakes = [...definitionsOf(snapshot, "", { name: symbol.name })];
    const parts = namesakes.filter((each) => isOne(each.resolved, resolved));
    groups.push([{ resolved, symbol }, ...parts.filter((each) => each.symbol !== symbol)]);
  }
  return groups.map((group) => {
    const { resolved, symbol } = group[0] as Definition;
    const sites = group.map(({ resolved: { node }, symbol: { nameLine, startLine, endLine } }) => ({
      path: snapshot.absolute(node),
      line: nameLine,
      startLine,
      endLine,
    }));
    return { name: resolved.name, kind: symbol.kind, isMember: isMember(resolved), sites };
  });
}

const MAX_DECLARATIONS = 50;

export function declarations(snapshot: Snapshot, scope: string, { name }: { name: string }): DeclaredSymbol[] {
  const all = [...definitionsOf(snapshot, scope, { name })].filter(({ symbol }) => symbol.kind !== "heading");
  return declarationsOf(new Evaluator(snapshot), all.slice(0, MAX_DECLARATIONS));
}

export function lineFacts(snapshot: Snapshot, _scope: string, { lines }: { lines: LineQuery[] }): LineFacts[] {
  const byLine = new Map<Node, Map<number | undefined, Reference[]>>();
  return lines.map(({ path, line, word }) => {
    const node = snapshot.graph.byPath.get(snapshot.tree.relative(path));
    if (!node) return { mentions: 0, isCall: false };
    const facts = snapshot.facts(node);
    byLine.set(node, byLine.get(node) ?? groupBy(facts.references, (reference) => reference[3]));
    const mentions =
      byLine
        .get(node)
        ?.get(line)
        ?.filter((reference) => reference[2] === word) ?? [];
    return {
      within: symbolAt(facts, line)?.fullName,
      mentions: mentions.length,
      isCall: mentions.some((reference) => reference[4]),
      declares: facts.symbols.find(({ nameLine, name }) => nameLine === line && name === word),
    };
  });
}

/** The class around a line, and then all that share its member `name`. */
export function relatedClasses(
  snapshot: Snapshot,
  path: string,
  { line, name }: { line: number; name: string },
): { path: string; name: string; startLine: number; endLine: number }[] {
  const node = snapshot.graph.byPath.get(path);
  const facts = node && snapshot.facts(node);
  const holder = facts?.symbols.findLast(
    ({ kind, startLine, endLine }) => kind === "class" && startLine <= line && line <= endLine,
  );
  if (!node || !facts || !holder) return [];
  return typesSharing(new Evaluator(snapshot), resolvedOf(node, facts, holder), name).flatMap((type) =>
    type.symbols.map(({ fullName, startLine, endLine }) => ({
      path: snapshot.absolute(type.node),
      name: fullName,
      startLine,
      endLine,
    })),
  );
}

export interface Importers {
  /** The nearest first. */
  paths: string[];
  /** What imports name by a path that leaves the project. */
  outside: string[];
}

/** With `isDirect`, only those that take a name from the files, also through others that pass it on. */
export function importers(
  snapshot: Snapshot,
  _scope: string,
  query: { paths: string[]; isDirect?: boolean },
): Importers {
  const { graph, tree } = snapshot;
  const changed = query.paths.map((path) => tree.relative(path));
  const found = new Set(changed.flatMap((path) => [...importersOf(snapshot, path), ...neighboursOf(snapshot, path)]));
  const names = new Set(
    changed.flatMap((path) => {
      const node = graph.byPath.get(path);
      return node
        ? snapshot
            .facts(node)
            .aliases.map(([name]) => name)
            .concat([...snapshot.facts(node).named.keys()])
        : [];
    }),
  );
  const lost = (node: Node): string[] => node.unresolved.map(({ source }) => source);
  for (const node of found) {
    const isPassedOn = !query.isDirect || passesOn(snapshot, node, names);
    for (const next of isPassedOn ? node.neededBy : []) {
      const taken = next.edges.find(({ to }) => to === node.file.path)?.names;
      if (!query.isDirect || (taken?.some((name) => names.has(name)) ?? true)) found.add(next);
    }
  }
  const outside = graph.nodes.flatMap((node) =>
    lost(node)
      .filter((source) => /^([./]|\w:)/.test(source))
      .map((source) => snapshot.view.paths.resolve(snapshot.absolute(node), "..", source))
      .filter((path) => !isWithin(path, tree.top, snapshot.view.paths)),
  );
  return { paths: [...found].map((node) => snapshot.absolute(node)), outside: [...new Set(outside)] };
}

/** Where a name is all that links files, the link goes with the name. So the whole package counts, and its importers. */
function neighboursOf({ graph }: Snapshot, path: string): Node[] {
  const language = languageOf(baseName(path));
  if (!language?.naming.sharedNames) return [];
  const folder = folderOf(path);
  const family = graph.nodes.filter(({ file }) => file.language.resolver === language.resolver);
  const mates = family.filter(({ file }) => folderOf(file.path) === folder);
  const names = new Set([baseName(folder), ...mates.map(({ file }) => file.space)]);
  return [
    ...mates,
    ...family.filter(({ file }) =>
      file.imports.some(({ source }) => names.has(baseName(source.replace(/\/v\d+$/, "")))),
    ),
  ];
}
