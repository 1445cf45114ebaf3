/** Finds a member of a module, type or value: its own, passed on, written in another file, or inherited. */
import { CALLABLE, EVERYTHING, HOLDS_METHODS, joined, lastName, MODULE_VALUE } from "../../languages/shared/facts.ts";
import { definedTerm, memberTerm } from "../../languages/shared/search-terms.ts";
import type { Snapshot } from "../build/snapshot.ts";
import type { Node } from "../graph/graph.ts";
import {
  alternatives,
  firstMeaning,
  isResolved,
  keyOf,
  type Meaning,
  parentOf,
  qualifiedName,
  type ResolvedSymbol,
  resolvedNamed,
  resolvedOf,
  sameFamily,
} from "./resolved-symbol.ts";

type Evaluate = (place: Pick<ResolvedSymbol, "node" | "facts">, reference: number | undefined) => Meaning;

const STATIC = /^(\w+ )?static /;

export class Members {
  readonly #snapshot: Snapshot;
  readonly #evaluate: Evaluate;
  readonly #found = new Map<string, Meaning>();
  readonly #parts = new Map<string, ResolvedSymbol[]>();

  constructor(snapshot: Snapshot, evaluate: Evaluate) {
    this.#snapshot = snapshot;
    this.#evaluate = evaluate;
  }

  of(meaning: Meaning, name: string): Meaning {
    if (!isResolved(meaning)) return meaning === "foreign" ? "opaque" : meaning === "package" ? meaning : undefined;
    return firstMeaning(
      alternatives(meaning).map((resolved) => {
        const key = `${keyOf(resolved)} ${name} ${resolved.isInstance}`;
        // Types and re-exports can lead in a circle.
        if (!this.#found.has(key))
          this.#found.set(key, undefined).set(key, firstMeaning(this.#candidates(resolved, name)));
        return this.#found.get(key);
      }),
    );
  }

  /** What a variable holds, a type stands for, a function returns, or a module is. */
  valueOf(resolved: ResolvedSymbol): Meaning {
    const { facts, name, symbols } = resolved;
    const assigned = symbols.some(({ kind }) => CALLABLE.has(kind))
      ? []
      : (facts.aliased.get(name || MODULE_VALUE) ?? []);
    const references = [...symbols.map(({ value }) => value), ...assigned.map(([, value]) => value)];
    const meanings = references.map((reference) => this.#evaluate(resolved, reference));
    return firstMeaning(
      meanings.filter((meaning) => !isResolved(meaning) || meaning.isInstance || keyOf(meaning) !== keyOf(resolved)),
    );
  }

  /** Those of all the type's parts. */
  basesOf(type: ResolvedSymbol): Meaning[] {
    return this.#partsOf(type).flatMap((part) =>
      part.symbols.flatMap(({ bases = [] }) => bases.map((base) => this.#evaluate(part, base))),
    );
  }

  /** The type that a member belongs to, wherever the member is written. */
  holderOf(member: ResolvedSymbol): Meaning {
    const parent = parentOf(member);
    const owner = member.symbols[0]?.owner ?? (parent?.kind === "impl" ? parent.owner : undefined);
    if (owner !== undefined) return this.#evaluate(member, owner);
    return parent && resolvedOf(member.node, member.facts, parent);
  }

  /** What the files or namespaces that `holder` takes in whole have under a name. */
  *takenIn(holder: ResolvedSymbol, name: string): Generator<Meaning> {
    for (const [, value] of holder.facts.aliased.get(joined(holder.name, EVERYTHING)) ?? []) {
      const found = this.of(this.#evaluate(holder, value), name);
      if (isResolved(found)) yield found;
    }
  }

  *#candidates(resolved: ResolvedSymbol, name: string): Generator<Meaning> {
    const { node, facts } = resolved;
    const { explicitExports, splitTypes, staticsApart } = node.file.language.naming;
    const isFile = resolved.name === "";
    const own = resolvedNamed(node, facts, joined(resolved.name, name));
    const aliases = facts.aliased.get(own.name);
    const isApart = staticsApart && resolved.isInstance && own.symbols.every(({ signature }) => STATIC.test(signature));
    if (own.symbols.length > 0 && !(isFile && explicitExports) && !isApart) yield own;
    if (aliases) {
      // What the name holds may be unknown, but it hides what would be inherited, and may have members itself.
      const value = firstMeaning(aliases.map(([, reference]) => this.#evaluate(resolved, reference)));
      return yield value ?? own;
    }
    if (isFile && name === "default") return yield this.valueOf(resolved) ?? resolved;
    if (splitTypes && !isFile) yield* this.#writtenElsewhere(resolved, name);
    yield* this.takenIn(resolved, name);
    yield this.of(this.valueOf(resolved), name);
    for (const base of isFile ? [] : this.basesOf(resolved)) yield this.of(base, name);
    for (const { kind, owner } of resolved.symbols)
      if (kind === "impl") yield this.of(this.#evaluate(resolved, owner), name);
    // In a static method, `this` is the class.
    if (own.symbols.length > 0 && isApart) yield own;
  }

  *#writtenElsewhere(type: ResolvedSymbol, name: string): Generator<ResolvedSymbol> {
    const ending = joined(lastName(type.name), name);
    for (const member of this.declared(type.node, memberTerm(ending), ending))
      if (this.#isSameType(this.holderOf(member), type)) yield member;
  }

  #partsOf(type: ResolvedSymbol): ResolvedSymbol[] {
    if (!type.node.file.language.naming.splitTypes || !type.symbols.some(({ kind }) => HOLDS_METHODS.has(kind)))
      return [type];
    const key = keyOf(type);
    if (!this.#parts.has(key)) {
      this.#parts.set(key, [type]);
      const name = lastName(type.name);
      const others = [...this.declared(type.node, definedTerm(name), name)].filter((part) => {
        const owner = part.symbols.find(({ kind }) => kind === "impl")?.owner;
        const whole = owner === undefined ? part : this.#evaluate(part, owner);
        return keyOf(part) !== key && part.symbols.some(({ bases }) => bases) && this.#isSameType(whole, type);
      });
      this.#parts.set(key, [type, ...others]);
    }
    return this.#parts.get(key) as ResolvedSymbol[];
  }

  /** The things of a family whose names end so, in the files that have a term. */
  *declared(near: Node, term: string, ending: string): Generator<ResolvedSymbol> {
    for (const node of this.#snapshot.withTerm(term).filter((other) => sameFamily(other, near))) {
      const facts = this.#snapshot.facts(node);
      for (const name of facts.named.keys())
        if (name === ending || name.endsWith(`.${ending}`)) yield resolvedNamed(node, facts, name);
    }
  }

  #isSameType(meaning: Meaning, type: ResolvedSymbol): boolean {
    if (!isResolved(meaning)) return false;
    const { reopened } = type.node.file.language.naming;
    return alternatives(meaning).some(
      (other) =>
        keyOf(other) === keyOf(type) || (reopened !== undefined && qualifiedName(other) === qualifiedName(type)),
    );
  }
}
