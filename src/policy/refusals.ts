import { ToolError } from "../base/errors.ts";
import { abridged } from "../base/format.ts";
import type { Refusal } from "./guard.ts";

export function accessDenied(shown: string, refusal: Refusal, roots: readonly string[]): ToolError {
  const reasons: Record<Refusal, [problem: string, next: string]> = {
    outside: [
      "leads outside the roots",
      roots.length > 0 ? `Roots: ${abridged(roots, 10)}.` : "There are none: the user must start haft with a folder.",
    ],
    private: ["is Haft's own state or config", "It is never reachable."],
    denied: ["matches a deny pattern", "Only the user can change that."],
    sensitive: ["may hold secrets", "The user can open it with --allow."],
    protected: ["makes other programs run code, so it is read-only", "The user can open it with --allow."],
  };
  const [problem, next] = reasons[refusal];
  return new ToolError("ACCESS_DENIED", `${shown} ${problem}.`, next);
}
