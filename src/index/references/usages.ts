/** Who calls or mentions a symbol. */

import { groupBy } from "../../base/group-by.ts";
import { DEFAULT_NAME, importedName, lastName, otherNames, type Reference } from "../../languages/shared/facts.ts";
import { renamedTerm, usedTerm } from "../../languages/shared/search-terms.ts";
import { symbolAt } from "../build/snapshot.ts";
import { byNumber, type Node } from "../graph/graph.ts";
import type { Evaluator } from "./evaluator.ts";
import { mayMean } from "./guesses.ts";
import { isMember, isResolved, keyOf, type Meaning, type ResolvedSymbol } from "./resolved-symbol.ts";

export interface Usage {
  line: number;
  /** The symbol that the line is in. */
  within?: string;
  targets: ResolvedSymbol[];
  isGuess: boolean;
}

export class Usages {
  /** The files that may hold one, in the order of their paths. */
  readonly nodes: Node[];
  readonly #evaluator: Evaluator;
  readonly #callsOnly: boolean;
  readonly #targets: Map<string, ResolvedSymbol[]>;
  /** By the property that they stand for: the targets named like `getName`. */
  readonly #accessors: Map<string, ResolvedSymbol[]>;
  /** Every name that a target goes by. */
  readonly #names = new Set<string>();

  /** With no targets, it finds the mentions of `name`, which is from outside the project. */
  constructor(evaluator: Evaluator, targets: readonly ResolvedSymbol[], name: string, callsOnly: boolean) {
    this.#evaluator = evaluator;
    this.#callsOnly = callsOnly;
    const all = new Map(
      [...targets, ...(callsOnly ? this.#typesMadeBy(targets) : [])].map((each) => [keyOf(each), each]),
    );
    this.#targets = groupBy(all.values(), (target) => lastName(target.name));
    for (const each of all.size > 0 ? this.#targets.keys() : [lastName(name)]) this.#names.add(each);
    this.#accessors = groupBy(
      targets.filter(({ name: own, node }) => /\.[gs]et[A-Z]\w*$/.test(own) && node.file.language.name === "Java"),
      (target) => lastName(target.name).replace(/^...(.)/, (_, first: string) => first.toLowerCase()),
    );
    const readers = [...this.#accessors.keys()].flatMap((each) => evaluator.snapshot.withTerm(usedTerm(each)));
    this.nodes = [...new Set([...this.#gatherNames(), ...readers])].sort(byNumber);
  }

  in(node: Node): Usage[] {
    const facts = this.#evaluator.snapshot.facts(node);
    const byLine = new Map<number, Usage>();
    for (const [position, reference] of facts.references.entries()) {
      const [, , name = "", line, isCall] = reference;
      const accessors = node.file.language.naming.accessorsAsProperties ? this.#accessors.get(name) : undefined;
      if (line !== undefined && accessors && !byLine.has(line) && reference[0] === "member")
        byLine.set(line, { line, within: symbolAt(facts, line)?.fullName, targets: accessors, isGuess: true });
      if (line === undefined || (this.#callsOnly && !isCall) || !this.#names.has(name)) continue;
      const meaning = this.#evaluator.evaluate({ node, facts }, position);
      const meant = [...this.#meant(meaning), ...this.#fieldsMeant({ node, facts }, reference)];
      const sure = meant.filter((target) => this.#isOnlyBody(target, meaning, node));
      const mention = { node, facts, reference, meaning };
      const targets =
        meant.length > 0
          ? sure.length > 0
            ? sure
            : meant
          : (this.#targets.get(name) ?? []).filter((each) => mayMean(this.#evaluator, mention, each));
      if (targets.length === 0 && (this.#targets.size > 0 || isResolved(meaning))) continue;
      const [earlier, isGuess] = [byLine.get(line), sure.length === 0];
      if (earlier?.isGuess === isGuess) earlier.targets = [...new Set([...earlier.targets, ...targets])];
      else if (!earlier || !isGuess)
        byLine.set(line, { line, within: symbolAt(facts, line)?.fullName, targets, isGuess });
    }
    return [...byLine.values()].sort((a, b) => a.line - b.line);
  }

  #meant(meaning: Meaning): ResolvedSymbol[] {
    return this.#evaluator
      .denoted(meaning)
      .flatMap(
        (resolved) =>
          this.#targets.get(lastName(resolved.name))?.filter((each) => this.#evaluator.isSame(resolved, each)) ?? [],
      );
  }

  /** A mention of a field is worked out as what the field holds, so the field is known by its holder. */
  #fieldsMeant(place: Pick<ResolvedSymbol, "node" | "facts">, [kind, of, name = ""]: Reference): ResolvedSymbol[] {
    const fields = kind === "member" ? this.#targets.get(name)?.filter(({ symbols }) => symbols[0]?.isField) : [];
    return (fields ?? []).filter((field) => {
      const [own, holder] = [this.#evaluator.members.holderOf(field), this.#evaluator.evaluate(place, of)];
      return (
        isResolved(own) && isResolved(holder) && (keyOf(holder) === keyOf(own) || this.#evaluator.inherits(holder, own))
      );
    });
  }

  /** False where a prototype has several definitions, and this one is not plainly the caller's. */
  #isOnlyBody(target: ResolvedSymbol, meaning: Meaning, caller: Node): boolean {
    const resolvedSymbols = this.#evaluator.denoted(meaning);
    const isTarget = (resolved: ResolvedSymbol): boolean => keyOf(resolved) === keyOf(target);
    if (resolvedSymbols.some(isTarget) || !target.symbols.some(({ hasBody }) => hasBody)) return true;
    return resolvedSymbols.flatMap((resolved) => this.#evaluator.bodiesOf(resolved, caller)).every(isTarget);
  }

  /** A constructor is called by its type's name. */
  #typesMadeBy(targets: readonly ResolvedSymbol[]): ResolvedSymbol[] {
    return targets.flatMap((target) => {
      const [name, holder] = [lastName(target.name), this.#evaluator.members.holderOf(target)];
      const { constructors = [] } = target.node.file.language.naming;
      return isResolved(holder) && [...constructors, lastName(holder.name)].includes(name) ? holder : [];
    });
  }

  /** Follows renaming exports and variables. Returns the files that use any of the names. */
  #gatherNames(): Set<Node> {
    const { snapshot } = this.#evaluator;
    const users = new Set<Node>();
    const renamers = new Set([...this.#targets.values()].flat().map(({ node }) => node));
    const add = (name: string): void => {
      this.#names.add(name);
      // Nearly every file imports some default, so only the importers of this one are looked at.
      if (name === DEFAULT_NAME && !this.#targets.get(name)?.some(isMember)) return;
      for (const node of snapshot.withTerm(usedTerm(name))) users.add(node);
      if (this.#targets.size > 0) for (const node of snapshot.withTerm(renamedTerm(name))) renamers.add(node);
    };
    for (const name of [...this.#names]) add(name);
    for (const node of renamers) {
      const facts = snapshot.facts(node);
      users.add(node);
      for (const [alias, position] of otherNames(facts)) {
        const isCandidate = this.#names.has(facts.references[position]?.[2] ?? "");
        if (!isCandidate || this.#meant(this.#evaluator.evaluate({ node, facts }, position)).length === 0) continue;
        const name = importedName(alias);
        if (name === DEFAULT_NAME) for (const importer of node.neededBy) renamers.add(importer);
        if (!this.#names.has(name)) add(name);
      }
    }
    return users;
  }
}
