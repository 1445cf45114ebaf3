/** Judges an operation by its host's rules. */

import { ToolError } from "../../base/errors.ts";
import { abridged } from "../../base/format.ts";
import { onHost } from "../../base/host-paths.ts";
import { everythingIn } from "../../hosts/read-helpers.ts";
import { checkCommand } from "../../policy/command-rules.ts";
import { accessDenied, refusedInside } from "../../policy/refusals.ts";
import { commandText, quoted } from "../../text/shell-words.ts";
import type { BatchStep } from "../../tools/effect.ts";
import { processHandler } from "../process/process-handler.ts";
import { nameOf, type PreparedStep, rulesOf, type Site } from "./prepared-step.ts";

/** What can be refused without reaching the host. */
export function requireOperationsAllowed(site: Site, steps: readonly BatchStep[]): void {
  const { alias, workspace, services } = site;
  const { hosts } = workspace.guard;
  const change = steps.find(({ operation }) => operation.risk)?.operation;
  if (change && rulesOf(site)?.readOnly)
    throw new ToolError(
      "READ_ONLY",
      `${alias} is read-only, so ${change.name} is off. Nothing was run.`,
      "Only the user can change that.",
    );
  if (
    alias !== undefined ||
    services.local.takesOperations ||
    steps.every(({ operation }) => operation.role === "hosts")
  )
    return;
  const next = hosts.size > 0 ? `Pass host (${abridged([...hosts.keys()], 20)}); or the` : "The";
  throw new ToolError("ACCESS_DENIED", "This machine takes no operations.", `${next} user can start Haft with --ops.`);
}

export function withSudo(site: Site, { operation }: BatchStep, argv: string[]): string[] {
  return operation.sudo && rulesOf(site)?.sudo ? ["sudo", "-n", ...argv] : argv;
}

/** A program needs `exec` where it works, or `inspect` if it only looks. One that names no place concerns its whole machine. */
export function requireExec({ alias, workspace }: Site, { operation, folder, places }: PreparedStep): void {
  const { paths } = workspace;
  const named = [folder ?? [], places.map(({ place }) => place)].flat().map(({ path }) => path);
  const top = alias === undefined ? paths.resolve("/") : onHost(alias, "/", paths);
  const refused = (named.length > 0 ? named : [top]).find(
    (path) => workspace.guard.permit?.allows(path, operation.risk ? "exec" : "inspect") === false,
  );
  if (refused !== undefined) throw accessDenied(`Running a program in ${workspace.show(refused)}`, "rule", []);
}

/** Throws if the rules refuse it. Returns whether it may run without a confirmation. */
export async function authorizeStep(site: Site, step: PreparedStep): Promise<boolean> {
  const { workspace } = site;
  const { guard, trail } = workspace;
  const { operation, argv, folder, places, spelled } = step;
  if (operation.role === "free") {
    const action = { kind: "run", command: spelled.command as string, cwd: folder?.path as string } as const;
    return (await processHandler.authorize({ kind: "process", action }, site)).isExempt;
  }
  if (!argv) return true;
  // Values may be a file's content.
  trail.commands.add(`${nameOf(site)}: ${operation.tool || operation.preview ? operation.name : commandText(argv)}`);
  if (!operation.tool) requireExec(site, step);
  const refusal =
    operation.risk &&
    folder &&
    "cwd" in operation.input.shape &&
    guard.refusal(folder.path, operation.tool ? "write" : "exec");
  if (refusal) throw accessDenied(folder.shown, refusal, guard.rootsBeside(folder.path));
  const rules = rulesOf(site)?.commands ?? site.services.local.commands;
  // Patterns written for mcp-ssh expect every value in quotes.
  const values = new Set(Object.values(spelled).flat());
  const theirs = argv.map((word, at) => (at > 0 && values.has(word) ? quoted(word) : commandText([word]))).join(" ");
  const verdicts: boolean[] = [];
  for (const text of new Set([commandText(argv), theirs, commandText(withSudo(site, step, argv))]))
    verdicts.push(await checkCommand(text, rules));
  return !operation.risk || (verdicts.includes(true) && !places.some(({ use }) => use.local));
}

/** A program that walks a folder knows nothing of the guard, so all in it must pass. */
export async function authorizeTrees({ workspace }: Site, { places }: PreparedStep): Promise<void> {
  const { guard, host, task } = workspace;
  for (const { use, place } of places.filter(({ use, place }) => use.tree && place.stat?.kind === "folder")) {
    for await (const { path } of everythingIn(host, place.path, task)) {
      const refusal = guard.refusalByName(path, use.access);
      if (refusal) throw refusedInside(place.shown, path, refusal, guard);
    }
  }
}
