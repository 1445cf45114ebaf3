import { ToolError } from "../base/errors.ts";
import { abridged, clipped } from "../base/format.ts";
import { nearestName } from "../text/nearest.ts";
import type { Guard, Refusal } from "./guard.ts";

export function accessDenied(shown: string, refusal: Refusal, roots: readonly string[]): ToolError {
  const byRule: [string, string] = [
    "is not open to you for this by the access rules",
    "The list of roots shows what is, but not the exceptions.",
  ];
  const reasons: Record<Refusal, [problem: string, next: string]> = {
    outside: [
      "leads outside the roots",
      roots.length > 0 ? `Roots: ${abridged(roots, 10)}.` : "There are none: the user must start haft with a folder.",
    ],
    rule: byRule,
    passage: byRule,
    private: ["is Haft's own state or config", "It is never reachable."],
    denied: ["matches a deny pattern", "Only the user can change that."],
    sensitive: ["may hold secrets", "The user can open it with --allow."],
    readOnly: ["is on a read-only host", "Only the user can change that."],
    protected: ["makes other programs run code, so it is read-only", "The user can open it with --allow."],
  };
  const [problem, next] = reasons[refusal];
  return new ToolError(refusal === "readOnly" ? "READ_ONLY" : "ACCESS_DENIED", `${shown} ${problem}.`, next);
}

export function onlyReadable(shown: string): ToolError {
  return new ToolError(
    "ACCESS_DENIED",
    `The access rules let you read ${shown}, but not change it.`,
    "The list of roots shows where you may.",
  );
}

/** The caller may not learn the name of what it cannot read, but the user needs a way to find it. */
export function refusedInside(shown: string, path: string, refusal: Refusal, guard: Guard): ToolError {
  const { code, problem, next } = accessDenied(`Something in ${shown}`, refusal, guard.rootsBeside(path));
  const isListed = refusal === "sensitive" || refusal === "protected";
  return new ToolError(code, problem, isListed ? `${next} Or name the other entries.` : next);
}

export function noSuchHost(alias: string, aliases: readonly string[]): ToolError {
  const nearest = nearestName(alias, aliases, 2);
  const next = nearest
    ? `Did you mean ${nearest}?`
    : aliases.length > 0
      ? `Hosts: ${abridged(aliases, 20)}.`
      : "The user has passed no --config that has hosts.";
  return new ToolError("NOT_FOUND", `There is no host ${clipped(alias, 60)}.`, next);
}
