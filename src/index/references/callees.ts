/** What a symbol calls. */
import { VALUES } from "../../languages/shared/facts.ts";
import { type Definition, definitionsOf } from "./definitions.ts";
import type { Evaluator } from "./evaluator.ts";
import { isUnknown, mayMean } from "./guesses.ts";
import { keyOf, type Thing } from "./resolved-symbol.ts";

export interface Callees {
  found: (Definition & { isGuess: boolean })[];
  /** The names that lead out of the project, or to too many places to guess. */
  others: string[];
}

const MOST_GUESSES = 3;
const MOST_NAMESAKES = 200;

function definitionOf(thing: Thing): Definition[] {
  const symbol = thing.symbols.find(({ hasBody, kind }) => hasBody && kind !== "impl") ?? thing.symbols[0];
  return symbol ? [{ thing, symbol }] : [];
}

/** In the order of their first calls. */
export function calleesOf(evaluator: Evaluator, callers: readonly Definition[]): Callees {
  const found = new Map<string, Callees["found"][number]>();
  const others = new Set<string>();
  const known = new Map<string, Thing[]>();
  const namesakes = (name: string): Thing[] => {
    if (!known.has(name)) {
      const things = new Map<string, Thing>();
      for (const { thing, symbol } of definitionsOf(evaluator.snapshot, "", { name }))
        if (symbol.hasBody && !VALUES.has(symbol.kind) && things.set(keyOf(thing), thing).size > MOST_NAMESAKES) break;
      known.set(name, [...things.values()]);
    }
    return known.get(name) as Thing[];
  };

  for (const { thing: caller, symbol } of callers) {
    const { node, facts } = caller;
    const calls = [...facts.references.entries()]
      .filter(([, [, , , line = 0, isCall]]) => isCall && line >= symbol.startLine && line <= symbol.endLine)
      .sort(([, a], [, b]) => (a[3] as number) - (b[3] as number));
    for (const [position, reference] of calls) {
      const name = reference[2] ?? "";
      const meaning = evaluator.evaluate(caller, position);
      const isGuess = isUnknown(meaning);
      const things = isGuess
        ? namesakes(name).filter((each) => mayMean(evaluator, { node, facts, reference, meaning }, each))
        : evaluator
            .denoted(meaning)
            .slice(-1)
            .flatMap((thing) => {
              const bodies = evaluator.bodiesOf(thing, node);
              return bodies.length > 0 ? bodies : thing;
            });
      const definitions = isGuess && things.length > MOST_GUESSES ? [] : things.flatMap(definitionOf);
      if (definitions.length === 0) others.add(name);
      for (const definition of definitions)
        if (found.get(keyOf(definition.thing))?.isGuess !== false)
          found.set(keyOf(definition.thing), { ...definition, isGuess: isGuess || things.length > 1 });
    }
  }
  return { found: [...found.values()], others: [...others] };
}
