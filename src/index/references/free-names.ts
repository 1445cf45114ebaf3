/** Finds a name that its file does not bind: in the types around it, in what is taken in, or by the language's lookup. */
import { outwards } from "../../languages/shared/declared-names.ts";
import { CALLABLE, joined, lastName, scopeAround, UNKNOWN, VALUES } from "../../languages/shared/facts.ts";
import type { Resolution } from "../../languages/shared/resolver.ts";
import { definedTerm } from "../../languages/shared/search-terms.ts";
import type { Snapshot } from "../build/snapshot.ts";
import type { Direction, Node } from "../graph/graph.ts";
import type { Members } from "./members.ts";
import {
  isResolved,
  type Meaning,
  oneOf,
  type ResolvedSymbol,
  resolvedNamed,
  resolvedOf,
  sameFamily,
} from "./resolved-symbol.ts";

type Place = Pick<ResolvedSymbol, "node" | "facts">;

/** A question about few files is quickest from their side; one about many, from the side of the few that they include. */
const FORWARD_SEARCHES = 30;
/** A name in this many files is surely defined in one, whatever its case. */
const COMMON = 30;

export class FreeNames {
  readonly #snapshot: Snapshot;
  readonly #members: Members;
  readonly #definers = new Map<string, Node[]>();
  readonly #reach: Record<Direction, Map<Node, Uint8Array>> = { needs: new Map(), neededBy: new Map() };

  constructor(snapshot: Snapshot, members: Members) {
    this.#snapshot = snapshot;
    this.#members = members;
  }

  /** `within` is the number of the symbol around the name. */
  *candidates(place: Place, within: number, name: string): Generator<Meaning> {
    const { node, facts } = place;
    const { implicitSelf, explicitExports, linked } = node.file.language.naming;
    let scope: string | undefined;
    for (let symbol = facts.symbols[within]; symbol; symbol = facts.symbols[symbol.parent ?? UNKNOWN]) {
      const around = resolvedOf(node, facts, symbol);
      const isType = !CALLABLE.has(symbol.kind);
      const type = isType ? around : symbol.owner === undefined ? undefined : this.#members.holderOf(around);
      if (isResolved(type)) scope ??= type.name;
      const member = implicitSelf ? this.#members.of(type, name) : undefined;
      if (isResolved(member) && !hidesType(member, name)) yield member;
      if (!explicitExports) yield* this.#members.takenIn(around, name);
    }
    // An extension of a type only borrows its name.
    if (facts.named.get(name)?.some((index) => facts.symbols[index]?.kind !== "impl"))
      yield resolvedNamed(node, facts, name);
    if (linked) yield this.#included(node, scope ?? "", name);
    const found = this.lookUp(place, within, [name]);
    if (isResolved(found)) yield found;
    if (!explicitExports) yield* this.#members.takenIn(resolvedNamed(node, facts, ""), name);
    yield found ?? ((linked ? name === "std" : !this.#isDefined(node, name)) ? "package" : undefined);
  }

  lookUp({ node: { file, resolver }, facts }: Place, within: number, names: readonly string[]): Meaning {
    return this.resolved(resolver.lookUp?.(file, scopeAround(facts.symbols, within, file.space), names));
  }

  resolved(found: Resolution | undefined): Meaning {
    if (!found || "package" in found) return found && "package";
    return oneOf(
      found.targets.map(({ path, names = [] }) => {
        const node = this.#snapshot.graph.byPath.get(path);
        const file = node && resolvedNamed(node, this.#snapshot.facts(node), "");
        return names.reduce<Meaning>((meaning, name) => this.#members.of(meaning, name), file);
      }),
    );
  }

  #definersOf(name: string): Node[] {
    const nodes = this.#definers.get(name) ?? this.#snapshot.withTerm(definedTerm(name));
    this.#definers.set(name, nodes);
    return nodes;
  }

  #isDefined(near: Node, name: string): boolean {
    const nodes = this.#definersOf(name).filter((node) => sameFamily(node, near));
    const defines = (node: Node): boolean => this.#snapshot.facts(node).symbols.some((symbol) => symbol.name === name);
    return nodes.length > COMMON || nodes.some(defines);
  }

  #included(from: Node, scope: string, name: string): Meaning {
    const visible = this.#definersOf(name).filter((node) => sameFamily(node, from) && this.#includes(from, node));
    for (const space of outwards(scope)) {
      const found = visible.map((node) => resolvedNamed(node, this.#snapshot.facts(node), joined(space, name)));
      const meaning = oneOf(found.filter((resolved) => resolved.symbols.length > 0 && !hidesType(resolved, name)));
      if (meaning) return meaning;
    }
    return undefined;
  }

  #includes(from: Node, to: Node): boolean {
    if (from === to || to.neededBy.length === 0) return from === to;
    const isForward = this.#reach.needs.has(from) || this.#reach.needs.size < FORWARD_SEARCHES;
    const [direction, start, end] = isForward ? (["needs", from, to] as const) : (["neededBy", to, from] as const);
    const reached = this.#reach[direction].get(start) ?? this.#snapshot.graph.reach(start, direction);
    this.#reach[direction].set(start, reached);
    return reached[end.number] === 1;
  }
}

/** A constructor, or a field such as `Color Color`: where the name is free, it means the type. */
function hidesType(
  { facts: { references }, symbols: [symbol], name: fullName }: ResolvedSymbol,
  name: string,
): boolean {
  const [kind, of = UNKNOWN] = references[symbol?.value ?? UNKNOWN] ?? [];
  if (VALUES.has(symbol?.kind)) return kind === "instance" && references[of]?.[2] === name;
  return CALLABLE.has(symbol?.kind) && lastName(fullName.slice(0, -name.length - 1)) === name;
}
