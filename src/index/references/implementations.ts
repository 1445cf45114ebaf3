/** The types that inherit from a type, and the methods that override a method. */

import type { IndexedSymbol } from "../../languages/shared/facts.ts";
import { HOLDS_METHODS } from "../../languages/shared/facts.ts";
import type { Definition } from "./definitions.ts";
import { definitionsOf } from "./definitions.ts";
import type { Evaluator } from "./evaluator.ts";
import type { ResolvedSymbol } from "./resolved-symbol.ts";
import { isMember, isResolved, keyOf, resolvedOf, sameFamily } from "./resolved-symbol.ts";
import { Usages } from "./usages.ts";

type Found = Definition & { isGuess: boolean };

function heirsOf(evaluator: Evaluator, base: ResolvedSymbol): Found[] {
  const { snapshot } = evaluator;
  const found = new Map<IndexedSymbol, Found>();
  const waiting = [base];
  for (const type of waiting)
    for (const node of new Usages(evaluator, [type], type.name, false).nodes) {
      const facts = snapshot.facts(node);
      for (const symbol of facts.symbols.filter((each) => each.bases && !found.has(each))) {
        const resolved = resolvedOf(node, facts, symbol);
        const bases = (symbol.bases ?? []).flatMap((position) =>
          evaluator.denoted(evaluator.evaluate(resolved, position)),
        );
        if (!bases.some((each) => evaluator.isSame(each, type))) continue;
        found.set(symbol, { resolved, symbol, isGuess: false });
        waiting.push(resolved);
      }
    }
  return [...found.values()];
}

/** The types whose member of this name is the same one as this type's: all heirs of the bases that have it. */
export function typesSharing(evaluator: Evaluator, type: ResolvedSymbol, name: string): ResolvedSymbol[] {
  const { members } = evaluator;
  const found = new Map([[keyOf(type), type]]);
  for (const each of found.values()) {
    const bases = members.basesOf(each).flatMap((base) => evaluator.denoted(base));
    const heirs = heirsOf(evaluator, each).map(({ resolved }) => resolved);
    for (const other of [...bases.filter((base) => isResolved(members.of(base, name))), ...heirs])
      found.set(keyOf(other), other);
  }
  return [...found.values()];
}

/** Where having the methods is enough, one of the same name is a guess. */
function overridesOf(evaluator: Evaluator, { resolved: method, symbol }: Definition): Found[] {
  const base = evaluator.members.holderOf(method);
  if (!isResolved(base)) return [];
  const isImplicit =
    method.node.file.language.naming.structural && base.symbols.some(({ kind }) => /^(interface|type)$/.test(kind));
  return [...definitionsOf(evaluator.snapshot, "", { name: symbol.name })].flatMap((other) => {
    if (
      !isMember(other.resolved) ||
      !sameFamily(other.resolved.node, method.node) ||
      evaluator.isSame(other.resolved, method)
    )
      return [];
    const isHeir = evaluator.inherits(evaluator.members.holderOf(other.resolved), base);
    return isHeir || (isImplicit && other.symbol.hasBody) ? { ...other, isGuess: !isHeir } : [];
  });
}

export function implementationsOf(evaluator: Evaluator, definitions: readonly Definition[]): Found[] {
  const all = definitions.flatMap((definition) =>
    HOLDS_METHODS.has(definition.symbol.kind) || definition.symbol.kind === "type"
      ? heirsOf(evaluator, definition.resolved)
      : isMember(definition.resolved)
        ? overridesOf(evaluator, definition)
        : [],
  );
  return [...new Map(all.map((each) => [each.symbol, each])).values()];
}
