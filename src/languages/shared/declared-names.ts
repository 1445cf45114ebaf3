/** For languages where a name, and not a path, says which file is meant. */

import { groupBy } from "../../base/group-by.ts";
import { joined } from "./facts.ts";
import type { SourceFile, Target } from "./resolver.ts";

export interface Declarer {
  file: SourceFile;
  qualified: string;
  local: string;
}

/** `a.b`, `a`, and the empty name. */
export function outwards(scope: string): string[] {
  return scope === "" ? [""] : [scope, ...outwards(scope.slice(0, Math.max(scope.lastIndexOf("."), 0)))];
}

export class DeclaredNames {
  readonly #declarers: Map<string, Declarer[]>;
  readonly #key: (qualified: string) => string;

  constructor(declarers: Iterable<Declarer>, key = (qualified: string): string => qualified) {
    this.#key = key;
    this.#declarers = groupBy(declarers, ({ qualified }) => key(qualified));
  }

  /** The longest start of `names` that is declared in `space`. `choose` picks among several files. */
  find(space: string, names: readonly string[], choose: (all: Declarer[]) => Declarer[]): Target[] | undefined {
    for (let count = names.length; count > 0; count--) {
      const all = this.#declarers.get(this.#key(joined(space, ...names.slice(0, count))));
      const chosen = all ? choose(all) : [];
      if (chosen.length > 0)
        return chosen.map(({ file, local }) => ({
          path: file.path,
          names: [local, ...names.slice(count)].filter(Boolean),
        }));
    }
    return undefined;
  }
}

export function declarersIn(sources: readonly SourceFile[]): Declarer[] {
  return sources.flatMap((file) => file.declares.map(([qualified, local]) => ({ file, qualified, local })));
}
