/** CEL conditions on a token's claims. */
import { type CelInput, celEnv, parse, plan } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";

export type Claims = Record<string, unknown>;

/** Undefined if it cannot be evaluated, as when a claim is missing. */
export type Condition = (claims: Claims) => boolean | undefined;

const ENVIRONMENT = celEnv({ funcs: strings });
const KNOWN_NAMES = ["payload", ..."bool bytes double int list map null_type string type uint".split(" ")];

type Expression = NonNullable<ReturnType<typeof parse>["expr"]>;

/** `a.b.c`, if that is all that it is. */
function dottedName({ exprKind: { case: kind, value } }: Expression): string | undefined {
  if (kind === "identExpr") return value.name.replace(/^\./, "");
  const holder = kind === "selectExpr" && value.operand && dottedName(value.operand);
  return holder ? `${holder}.${value.field}` : undefined;
}

/** The library meets an unknown name only when it evaluates, and a misspelt rule would then never hold. */
function checkNames(expression: Expression | undefined, bound: readonly string[]): void {
  if (!expression) return;
  const check = (parts: (Expression | undefined)[], names = bound): void => {
    for (const part of parts) checkNames(part, names);
  };
  const { case: kind, value } = expression.exprKind;
  const name = dottedName(expression);
  if (name !== undefined) {
    const [first = ""] = name.split(".");
    if (!bound.includes(first) && !name.startsWith("google.protobuf."))
      throw new Error(`${first} is unknown; the claims are in payload`);
  } else if (kind === "callExpr") {
    const isOperator = !/^[a-z]\w*$/i.test(value.function);
    const isQualified = value.target && ENVIRONMENT.funcs.find(`${dottedName(value.target)}.${value.function}`);
    if (!isOperator && !isQualified && !ENVIRONMENT.funcs.find(value.function))
      throw new Error(`there is no function ${value.function}`);
    check(isQualified ? value.args : [value.target, ...value.args]);
  } else if (kind === "comprehensionExpr") {
    check([value.iterRange, value.accuInit]);
    check([value.loopCondition, value.loopStep, value.result], [...bound, value.iterVar, value.accuVar]);
  } else if (kind === "structExpr")
    for (const entry of value.entries)
      check([entry.value, entry.keyKind.case === "mapKey" ? entry.keyKind.value : undefined]);
  else check(kind === "listExpr" ? value.elements : kind === "selectExpr" ? [value.operand] : []);
}

/** Throws if it does not compile. */
export function compileCondition(source: string): Condition {
  const parsed = parse(source);
  checkNames(parsed.expr, KNOWN_NAMES);
  const evaluate = plan(ENVIRONMENT, parsed);
  return (claims) => {
    // A failure is returned, not thrown.
    const result = evaluate({ payload: claims as CelInput });
    return typeof result === "boolean" ? result : undefined;
  };
}
