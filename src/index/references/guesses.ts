/** When a mention that does not evidently mean a symbol may still mean it. */
import { CALLABLE, type Reference, UNKNOWN } from "../../languages/shared/facts.ts";
import type { FileFacts } from "../build/snapshot.ts";
import type { Node } from "../graph/graph.ts";
import type { Evaluator } from "./evaluator.ts";
import { isMember, isResolved, type Meaning, type ResolvedSymbol, sameFamily } from "./resolved-symbol.ts";

export interface Mention {
  node: Node;
  facts: FileFacts;
  reference: Reference;
  meaning: Meaning;
}

export function isUnknown(meaning: Meaning): boolean {
  return meaning === undefined || (isResolved(meaning) && meaning.symbols.length === 0 && meaning.name !== "");
}

/** A call through an interface or a base class runs whichever method overrides it. */
function mayRunInstead(evaluator: Evaluator, declared: ResolvedSymbol, target: ResolvedSymbol): boolean {
  if (!isMember(declared) || !isMember(target) || !CALLABLE.has(target.symbols[0]?.kind)) return false;
  const [base, heir] = [declared, target].map((member) => evaluator.members.holderOf(member));
  if (!isResolved(base)) return false;
  const isImplicit =
    target.node.file.language.naming.structural && base.symbols.some(({ kind }) => /^(interface|type)$/.test(kind));
  return isImplicit || evaluator.inherits(heir, base);
}

/** The mention has the target's name. */
export function mayMean(
  evaluator: Evaluator,
  { node, facts, reference, meaning }: Mention,
  target: ResolvedSymbol,
): boolean {
  const [symbol] = target.symbols;
  if (!symbol || !sameFamily(node, target.node)) return false;
  const { modulesAreValues, implicitSelf, explicitExports, linked, extension, constructors } =
    node.file.language.naming;
  let [kind, of] = reference;
  while (kind === "same") [kind, of] = facts.references[of] ?? ["builtin", UNKNOWN];
  if (kind === "member" && !isResolved(meaning) && extension && symbol.signature.includes(extension)) return true;
  if (constructors?.includes(symbol.name)) return false;
  if (!isUnknown(meaning))
    return (
      isResolved(meaning) &&
      !meaning.isInstance &&
      facts.references[of]?.[0] !== "base" &&
      mayRunInstead(evaluator, meaning, target)
    );
  if (kind === "member")
    return (
      isMember(target) ||
      (symbol.isLocal ? node === target.node : modulesAreValues === true || target.name.includes("."))
    );
  if (symbol.isLocal) return false;
  if (isMember(target)) return kind === "free" && implicitSelf === true;
  return node === target.node || symbol.visibility !== "private" || !(explicitExports || linked);
}
