/** What a reference can turn out to mean. */
import { HOLDS_METHODS, type IndexedSymbol, joined, UNKNOWN } from "../../languages/shared/facts.ts";
import type { FileFacts } from "../build/snapshot.ts";
import type { Node } from "../graph/graph.ts";

/** Something in the project: a file, or all that one file declares under one name. */
export interface ResolvedSymbol {
  node: Node;
  facts: FileFacts;
  /** Empty for the file itself. */
  name: string;
  /** None for the file, or for a name that only has members. */
  symbols: IndexedSymbol[];
  /** A value of it, or from it, and not the thing itself. */
  isInstance?: boolean;
  /** What else it may be: the other parts of a type, or the other bases. */
  others?: ResolvedSymbol[];
}

/** `package`: a name from outside the project. `foreign`: a value of an outside type. `opaque`: a member of one. */
export type Outside = "package" | "foreign" | "opaque";

/** Undefined where it is not evident. */
export type Meaning = ResolvedSymbol | Outside | undefined;

export function isResolved(meaning: Meaning): meaning is ResolvedSymbol {
  return typeof meaning === "object";
}

export function alternatives(resolved: ResolvedSymbol): ResolvedSymbol[] {
  return resolved.others ? [resolved, ...resolved.others] : [resolved];
}

export function oneOf(meanings: readonly Meaning[]): Meaning {
  const [first, ...others] = meanings.filter(isResolved);
  return others.length > 0 ? { ...(first as ResolvedSymbol), others } : (first ?? meanings.find(Boolean));
}

/** The first that is in the project; failing that, the first that is known. */
export function firstMeaning(meanings: Iterable<Meaning>): Meaning {
  let outside: Meaning;
  for (const meaning of meanings) {
    if (isResolved(meaning)) return meaning;
    outside ??= meaning;
  }
  return outside;
}

export function resolvedNamed(node: Node, facts: FileFacts, name: string): ResolvedSymbol {
  const symbols = facts.named.get(name)?.map((index) => facts.symbols[index] as IndexedSymbol) ?? [];
  return { node, facts, name: symbols[0]?.fullName ?? name, symbols };
}

export function resolvedOf(node: Node, facts: FileFacts, symbol: IndexedSymbol): ResolvedSymbol {
  return symbol.isLocal
    ? { node, facts, name: symbol.fullName, symbols: [symbol] }
    : resolvedNamed(node, facts, symbol.fullName);
}

export function parentOf({ facts, symbols: [symbol] }: ResolvedSymbol): IndexedSymbol | undefined {
  return facts.symbols[symbol?.parent ?? UNKNOWN];
}

/** Whether it is reached through a type or an object, and not by its bare name. */
export function isMember(resolved: ResolvedSymbol): boolean {
  const [symbol] = resolved.symbols;
  if (symbol?.unscopedName) return false;
  const holder = parentOf(resolved)?.kind;
  return symbol?.kind === "method" || symbol?.owner !== undefined || HOLDS_METHODS.has(holder) || holder === "type";
}

export function qualifiedName({ symbols, name }: ResolvedSymbol): string {
  return joined(symbols[0]?.space, name);
}

/** Tells things apart within one snapshot. */
export function keyOf({ node, name, symbols: [symbol] }: ResolvedSymbol): string {
  return `${node.number} ${symbol?.isLocal ? symbol.nameLine : ""} ${name}`;
}

export function sameFamily(a: Node, b: Node): boolean {
  return a.file.language.resolver === b.file.language.resolver;
}
