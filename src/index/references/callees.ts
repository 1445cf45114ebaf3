/** What a symbol calls. */

import { VALUES } from "../../languages/shared/facts.ts";
import type { Node } from "../graph/graph.ts";
import { type Definition, definitionsOf } from "./definitions.ts";
import type { Evaluator } from "./evaluator.ts";
import { isUnknown, mayMean } from "./guesses.ts";
import { keyOf, type ResolvedSymbol } from "./resolved-symbol.ts";

export interface Callees {
  found: (Definition & { isGuess: boolean })[];
  /** The names that lead out of the project, or to too many places to guess. */
  others: string[];
  /** The calls whose target is not certain. */
  unsure: { node: Node; line: number; word: string }[];
}

const MAX_GUESSES = 3;
const MAX_NAMESAKES = 200;

function definitionOf(resolved: ResolvedSymbol): Definition[] {
  const symbol = resolved.symbols.find(({ hasBody, kind }) => hasBody && kind !== "impl") ?? resolved.symbols[0];
  return symbol ? [{ resolved, symbol }] : [];
}

/** In the order of their first calls. */
export function calleesOf(evaluator: Evaluator, callers: readonly Definition[]): Callees {
  const found = new Map<string, Callees["found"][number]>();
  const others = new Set<string>();
  const unsure: Callees["unsure"] = [];
  const known = new Map<string, ResolvedSymbol[]>();
  const namesakes = (name: string): ResolvedSymbol[] => {
    if (!known.has(name)) {
      const resolvedSymbols = new Map<string, ResolvedSymbol>();
      for (const { resolved, symbol } of definitionsOf(evaluator.snapshot, "", { name }))
        if (
          symbol.hasBody &&
          !VALUES.has(symbol.kind) &&
          resolvedSymbols.set(keyOf(resolved), resolved).size > MAX_NAMESAKES
        )
          break;
      known.set(name, [...resolvedSymbols.values()]);
    }
    return known.get(name) as ResolvedSymbol[];
  };

  for (const { resolved: caller, symbol } of callers) {
    const { node, facts } = caller;
    const calls = [...facts.references.entries()]
      .filter(([, [, , , line = 0, isCall]]) => isCall && line >= symbol.startLine && line <= symbol.endLine)
      .sort(([, a], [, b]) => (a[3] as number) - (b[3] as number));
    for (const [position, reference] of calls) {
      const name = reference[2] ?? "";
      const meaning = evaluator.evaluate(caller, position);
      const isGuess = isUnknown(meaning);
      const resolvedSymbols = isGuess
        ? namesakes(name).filter((each) => mayMean(evaluator, { node, facts, reference, meaning }, each))
        : evaluator
            .denoted(meaning)
            .slice(-1)
            .flatMap((resolved) => {
              const bodies = evaluator.bodiesOf(resolved, node);
              return bodies.length > 0 ? bodies : resolved;
            });
      const definitions = isGuess && resolvedSymbols.length > MAX_GUESSES ? [] : resolvedSymbols.flatMap(definitionOf);
      if (isGuess || resolvedSymbols.length > 1) unsure.push({ node, line: reference[3] as number, word: name });
      if (definitions.length === 0) others.add(name);
      for (const definition of definitions)
        if (found.get(keyOf(definition.resolved))?.isGuess !== false)
          found.set(keyOf(definition.resolved), { ...definition, isGuess: isGuess || resolvedSymbols.length > 1 });
    }
  }
  return { found: [...found.values()], others: [...others], unsure };
}
