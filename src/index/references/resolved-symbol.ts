/** What a reference can turn out to mean. */
import { HOLDS_METHODS, type IndexedSymbol, joined, UNKNOWN } from "../../languages/shared/facts.ts";
import type { FileFacts } from "../build/snapshot.ts";
import type { Node } from "../graph/graph.ts";

/** Something in the project: a file, or all that one file declares under one name. */
export interface Thing {
  node: Node;
  facts: FileFacts;
  /** Empty for the file itself. */
  name: string;
  /** None for the file, or for a name that only has members. */
  symbols: IndexedSymbol[];
  /** A value of it, or from it, and not the thing itself. */
  isInstance?: boolean;
  /** What else it may be: the other parts of a type, or the other bases. */
  others?: Thing[];
}

/** `package`: a name from outside the project. `foreign`: a value of an outside type. `opaque`: a member of one. */
export type Outside = "package" | "foreign" | "opaque";

/** Undefined where it is not evident. */
export type Meaning = Thing | Outside | undefined;

export function isThing(meaning: Meaning): meaning is Thing {
  return typeof meaning === "object";
}

export function alternatives(thing: Thing): Thing[] {
  return thing.others ? [thing, ...thing.others] : [thing];
}

export function oneOf(meanings: readonly Meaning[]): Meaning {
  const [first, ...others] = meanings.filter(isThing);
  return others.length > 0 ? { ...(first as Thing), others } : (first ?? meanings.find(Boolean));
}

/** The first that is in the project; failing that, the first that is known. */
export function firstMeaning(meanings: Iterable<Meaning>): Meaning {
  let outside: Meaning;
  for (const meaning of meanings) {
    if (isThing(meaning)) return meaning;
    outside ??= meaning;
  }
  return outside;
}

export function thingNamed(node: Node, facts: FileFacts, name: string): Thing {
  const symbols = facts.named.get(name)?.map((index) => facts.symbols[index] as IndexedSymbol) ?? [];
  return { node, facts, name, symbols };
}

export function thingOf(node: Node, facts: FileFacts, symbol: IndexedSymbol): Thing {
  return symbol.isLocal
    ? { node, facts, name: symbol.fullName, symbols: [symbol] }
    : thingNamed(node, facts, symbol.fullName);
}

export function parentOf({ facts, symbols: [symbol] }: Thing): IndexedSymbol | undefined {
  return facts.symbols[symbol?.parent ?? UNKNOWN];
}

/** Whether it is reached through a type or an object, and not by its bare name. */
export function isMember(thing: Thing): boolean {
  const [symbol] = thing.symbols;
  return symbol?.kind === "method" || symbol?.owner !== undefined || HOLDS_METHODS.has(parentOf(thing)?.kind);
}

export function qualifiedName({ symbols, name }: Thing): string {
  return joined(symbols[0]?.space, name);
}

/** Tells things apart within one snapshot. */
export function keyOf({ node, name, symbols: [symbol] }: Thing): string {
  return `${node.number} ${symbol?.isLocal ? symbol.nameLine : ""} ${name}`;
}

export function sameFamily(a: Node, b: Node): boolean {
  return a.file.language.resolver === b.file.language.resolver;
}
