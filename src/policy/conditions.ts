/** CEL conditions on a token's claims. */
import { type CelInput, celEnv, parse, plan } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";

export type Claims = Record<string, unknown>;

/** Undefined if it cannot be evaluated, as when a claim is missing. */
export type Condition = (claims: Claims) => boolean | undefined;

const ENVIRONMENT = celEnv({ funcs: strings });
const KNOWN_NAMES = ["payload", ..."bool bytes double int list map null_type string type uint".split(" ")];

interface Part {
  case?: string;
  value?: { name?: string; function?: string; iterVar?: string; iterVar2?: string; accuVar?: string };
}

/** The library meets an unknown name only when it evaluates, and a misspelt rule would then never hold. */
function checkNames(expression: object): void {
  const parts: Part[] = [expression];
  for (const part of parts)
    for (const inner of Object.values(part)) if (inner && typeof inner === "object") parts.push(inner);
  const bound = parts.flatMap(({ value }) => [value?.iterVar, value?.iterVar2, value?.accuVar]);
  for (const { case: kind, value: { name = "", function: called = "" } = {} } of parts.filter(({ value }) => value)) {
    if (kind === "identExpr" && !KNOWN_NAMES.includes(name) && !bound.includes(name))
      throw new Error(`${name} is unknown; the claims are in payload`);
    if (kind === "callExpr" && /^(?!has$)[a-z]\w*$/i.test(called) && !ENVIRONMENT.funcs.find(called))
      throw new Error(`there is no function ${called}`);
  }
}

/** Throws if it does not compile. */
export function compileCondition(source: string): Condition {
  const parsed = parse(source);
  checkNames(parsed);
  const evaluate = plan(ENVIRONMENT, parsed);
  return (claims) => {
    // A failure is returned, not thrown.
    const result = evaluate({ payload: claims as CelInput });
    return typeof result === "boolean" ? result : undefined;
  };
}
