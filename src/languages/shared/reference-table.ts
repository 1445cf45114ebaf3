/** Turns a reader's expressions into stored references: names are looked up in their scopes, and locals disappear. */

import type { Naming } from "../language.ts";
import { type Reference, UNKNOWN } from "./facts.ts";
import type { Binding, Expression, Scope } from "./reader.ts";
import type { Source } from "./syntax-tree.ts";

const MAX_OVERLOADS = 50;

/** The last variable declared before `at`. A scope's variables are listed in the order of the text. */
function visibleAt(bindings: readonly Binding[], at: number): Binding | undefined {
  let [low, high] = [0, bindings.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((bindings[middle]?.from ?? -1) <= at) low = middle + 1;
    else high = middle;
  }
  return bindings[low - 1]?.from === undefined ? undefined : bindings[low - 1];
}

export class ReferenceTable {
  readonly references: Reference[] = [["builtin", UNKNOWN]];
  readonly #naming: Naming;
  readonly #source: Source;

  constructor(naming: Naming, source: Source) {
    this.#naming = naming;
    this.#source = source;
  }

  add(expression: Expression | undefined): number {
    if (!expression) return UNKNOWN;
    if (expression.position === undefined) {
      // A variable may be defined by itself.
      expression.position = UNKNOWN;
      expression.position = this.#store(expression);
    }
    return expression.position;
  }

  #store(expression: Expression): number {
    const { kind, of, index, name } = expression;
    if (kind !== "free") {
      const inner = index ?? this.add(of);
      return inner === UNKNOWN && of && kind !== "member" ? UNKNOWN : this.#push(kind, inner, name, expression);
    }
    const found = this.#lookUp(expression);
    if (!found) {
      if (expression.means === "variable" || this.#naming.self?.includes(name as string)) return UNKNOWN;
      return this.#push("free", expression.scope?.holder?.index ?? UNKNOWN, name, expression);
    }
    const { value, from } = found.binding;
    if (value?.kind === "symbol") return this.#push("symbol", value.index as number, value.name, expression);
    const position = this.add(value);
    const origin = this.references[position]?.[2];
    // Reading a local variable is no use of what it was set from; calling it is.
    const counts = origin !== undefined && (expression.isCall || from === undefined || !found.scope.isLocal);
    return counts ? this.#push("same", position, origin, expression) : position;
  }

  #lookUp({
    name,
    at = Infinity,
    scope: inner,
    isCall,
    means,
  }: Expression): { binding: Binding; scope: Scope } | undefined {
    const { hoists, callsSkipLocals } = this.#naming;
    for (let scope = inner; scope; scope = scope.outer) {
      const bindings = scope.bindings?.get(name as string);
      if (!bindings) continue;
      const variable = isCall && callsSkipLocals ? undefined : visibleAt(bindings, at);
      const binding =
        means === "type"
          ? bindings.slice(0, MAX_OVERLOADS).find(({ isValue }) => !isValue)
          : (variable ?? (hoists || bindings[0]?.from === undefined ? bindings[0] : undefined));
      if (binding) return { binding, scope };
    }
    return undefined;
  }

  #push(kind: Reference[0], of: number, name: string | undefined, { at, isCall }: Expression): number {
    const reference: Reference = name === undefined ? [kind, of] : [kind, of, name];
    if (at !== undefined) reference.push(this.#source.lineAt(at));
    if (isCall) reference.push(1);
    return this.references.push(reference) - 1;
  }
}
