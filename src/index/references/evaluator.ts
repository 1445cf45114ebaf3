/** Works out what references mean, across files. One serves one question, and remembers its answers for that long. */
import { CALLABLE, freePath, joined, lastName, type Reference, VALUES } from "../../languages/shared/facts.ts";
import { nearest } from "../../languages/shared/resolver.ts";
import { definedTerm } from "../../languages/shared/search-terms.ts";
import type { Snapshot } from "../build/snapshot.ts";
import type { Node } from "../graph/graph.ts";
import { FreeNames } from "./free-names.ts";
import { Members } from "./members.ts";
import {
  alternatives,
  firstMeaning,
  isMember,
  isResolved,
  keyOf,
  type Meaning,
  oneOf,
  type ResolvedSymbol,
  resolvedNamed,
  resolvedOf,
} from "./resolved-symbol.ts";

/** Of references that rest on each other. It keeps a chain of any length off the stack. */
const MAX_DEPTH = 150;
const MAX_RENAMES = 8;

function instanceOf(meaning: Meaning): Meaning {
  if (!isResolved(meaning)) return meaning === "package" || meaning === "foreign" ? "foreign" : undefined;
  // A type and a value may share a name.
  const types = meaning.symbols.filter(({ kind }) => !VALUES.has(kind));
  return { ...meaning, symbols: types.length > 0 ? types : meaning.symbols, isInstance: true };
}

export class Evaluator {
  readonly snapshot: Snapshot;
  readonly members: Members;
  readonly #freeNames: FreeNames;
  readonly #meanings = new Map<Node, Map<number, Meaning>>();
  readonly #bodies = new Map<string, ResolvedSymbol[]>();
  #depth = 0;

  constructor(snapshot: Snapshot) {
    this.snapshot = snapshot;
    this.members = new Members(snapshot, (place, reference) => this.evaluate(place, reference));
    this.#freeNames = new FreeNames(snapshot, this.members);
  }

  evaluate(place: Pick<ResolvedSymbol, "node" | "facts">, position: number | undefined): Meaning {
    const reference = position === undefined ? undefined : place.facts.references[position];
    if (position === undefined || !reference || this.#depth > MAX_DEPTH) return undefined;
    const known = this.#meanings.get(place.node) ?? new Map<number, Meaning>();
    this.#meanings.set(place.node, known);
    if (!known.has(position)) {
      this.#depth++;
      known.set(position, undefined).set(position, this.#meaningOf(place, position, reference));
      this.#depth--;
    }
    return known.get(position);
  }

  /** The things that a mention names: itself, and what it is merely another name for. */
  denoted(meaning: Meaning, steps = MAX_RENAMES): ResolvedSymbol[] {
    if (!isResolved(meaning) || meaning.isInstance) return [];
    return alternatives(meaning).flatMap((resolved) => {
      const isName = steps > 0 && resolved.symbols.every(({ kind }) => VALUES.has(kind));
      return [resolved, ...(isName ? this.denoted(this.members.valueOf(resolved), steps - 1) : [])];
    });
  }

  /** In C and C++, a prototype is the same function as a definition of its name anywhere. */
  isSame(a: ResolvedSymbol, b: ResolvedSymbol): boolean {
    if (keyOf(a) === keyOf(b)) return true;
    const isShared = (resolved: ResolvedSymbol): boolean =>
      resolved.node.file.language.naming.linked === true &&
      resolved.symbols.some(({ visibility, isLocal }) => !isLocal && (visibility !== "private" || isMember(resolved)));
    const declaresOnly = ({ symbols }: ResolvedSymbol): boolean =>
      symbols.some(({ hasBody, signature }) => !hasBody || signature.startsWith("extern "));
    return (
      isShared(a) && isShared(b) && (declaresOnly(a) || declaresOnly(b)) && this.#linkName(a) === this.#linkName(b)
    );
  }

  /** The definitions that a call of a prototype may reach. Of several, as for several platforms, those nearest to the caller. */
  bodiesOf(prototype: ResolvedSymbol, caller: Node): ResolvedSymbol[] {
    const name = lastName(prototype.name);
    const isPrototype = prototype.symbols.every(({ kind, hasBody }) => CALLABLE.has(kind) && !hasBody);
    if (!isPrototype || !prototype.node.file.language.naming.linked) return [];
    const all =
      this.#bodies.get(keyOf(prototype)) ??
      [...this.members.declared(prototype.node, definedTerm(name), name)].filter(
        (each) => each.symbols.some(({ hasBody }) => hasBody) && this.isSame(prototype, each),
      );
    this.#bodies.set(keyOf(prototype), all);
    return nearest(caller.file.path, all, ({ node }) => node.file.path);
  }

  /** Whether `type` inherits from `base`, at any distance. */
  inherits(type: Meaning, base: ResolvedSymbol): boolean {
    const waiting = new Map(isResolved(type) ? [[keyOf(type), type]] : []);
    for (const heir of waiting.values())
      for (const parent of this.members.basesOf(heir).flatMap((each) => this.denoted(each))) {
        if (keyOf(parent) === keyOf(base)) return true;
        waiting.set(keyOf(parent), parent);
      }
    return false;
  }

  #linkName(resolved: ResolvedSymbol): string {
    const holder = resolved.symbols[0]?.owner === undefined ? undefined : this.members.holderOf(resolved);
    return isResolved(holder) ? joined(holder.name, resolved.symbols[0]?.name) : resolved.name;
  }

  #meaningOf(
    place: Pick<ResolvedSymbol, "node" | "facts">,
    position: number,
    [kind, of, name = ""]: Reference,
  ): Meaning {
    const { node, facts } = place;
    switch (kind) {
      case "builtin":
        return "foreign";
      case "file":
        return resolvedNamed(node, facts, "");
      case "symbol":
        return facts.symbols[of] && resolvedOf(node, facts, facts.symbols[of]);
      case "import":
        return (
          node.file.imports[of] && this.#freeNames.resolved(node.resolver.resolve(node.file, node.file.imports[of]))
        );
      case "free":
        return firstMeaning(this.#freeNames.candidates(place, of, name));
      case "same":
        return this.evaluate(place, of);
      case "instance":
        return instanceOf(this.evaluate(place, of));
      case "result":
        return instanceOf(this.#resultOf(this.evaluate(place, of)));
      case "base": {
        const type = this.evaluate(place, of);
        return isResolved(type) ? instanceOf(oneOf(this.members.basesOf(type))) : undefined;
      }
      case "member": {
        const found = this.members.of(this.evaluate(place, of), name);
        // Its first names may be packages or namespaces, which are no things.
        const path = isResolved(found) ? undefined : freePath(facts.references, position);
        return (path && this.#freeNames.lookUp(place, path.within, path.names)) ?? found;
      }
    }
  }

  /** Calling a type makes one. What an outside function returns may well be the project's own. */
  #resultOf(callee: Meaning): Meaning {
    const called = this.denoted(callee).filter(({ symbols }) => symbols.some(({ kind }) => !VALUES.has(kind)));
    return firstMeaning(
      called.map((resolved) => {
        if (!resolved.symbols.some(({ kind }) => CALLABLE.has(kind))) return resolved;
        return this.members.valueOf(resolved);
      }),
    );
  }
}
