/** Judges a step by its host's rules, and words it for the user. */
import { ToolError } from "../../base/errors.ts";
import { abridged, clipped } from "../../base/format.ts";
import { onHost } from "../../base/host-paths.ts";
import { everythingIn } from "../../hosts/reading.ts";
import { judgeCommand, type LocalPolicy } from "../../policy/command-rules.ts";
import { accessDenied, refusedInside } from "../../policy/refusals.ts";
import { commandText, quoted } from "../../text/shell-words.ts";
import { authorizeAction } from "../acting.ts";
import { nameOf, ownPath, type Prepared, rulesOf, type Site } from "./preparing.ts";
import type { OrderedStep } from "./steps.ts";

const SHOWN_TEXT = 4000;

/** What can be refused without reaching the host. */
export function admit(site: Site, steps: readonly OrderedStep[], local: LocalPolicy): void {
  const { alias, workspace } = site;
  const { hosts } = workspace.context.guard;
  const change = steps.find(({ operation }) => operation.risk)?.operation;
  if (change && rulesOf(site)?.readOnly)
    throw new ToolError(
      "READ_ONLY",
      `${alias} is read-only, so ${change.name} is off. Nothing was run.`,
      "Only the user can change that.",
    );
  if (alias !== undefined || local.takesOperations || steps.every(({ operation }) => operation.role === "hosts"))
    return;
  const next = hosts.size > 0 ? `Pass host (${abridged([...hosts.keys()], 20)}); or the` : "The";
  throw new ToolError("ACCESS_DENIED", "This machine takes no operations.", `${next} user can start Haft with --ops.`);
}

export function withSudo(site: Site, { operation }: OrderedStep, argv: string[]): string[] {
  return operation.sudo && rulesOf(site)?.sudo ? ["sudo", "-n", ...argv] : argv;
}

/** A program needs `exec` where it works. One that names no place concerns its whole machine. */
export function requireExec({ alias, workspace }: Site, { folder, places }: Prepared): void {
  const { paths } = workspace;
  const named = [folder ?? [], places.map(({ place }) => place)].flat().map(({ path }) => path);
  const top = alias === undefined ? paths.resolve("/") : onHost(alias, "/", paths);
  const refused = (named.length > 0 ? named : [top]).find(
    (path) => workspace.context.guard.permit?.allows(path, "exec") === false,
  );
  if (refused !== undefined) throw accessDenied(`Running a program in ${workspace.show(refused)}`, "rule", []);
}

/** Throws if the rules refuse it. Returns whether it may run without a confirmation. */
export async function judge(site: Site, step: Prepared, local: LocalPolicy): Promise<boolean> {
  const { workspace } = site;
  const { guard, trail } = workspace.context;
  const { operation, argv, folder, places, spelled } = step;
  if (operation.role === "free") {
    trail.commands.add(spelled.command as string);
    const action = { kind: "run", command: spelled.command as string, cwd: folder?.path as string } as const;
    return authorizeAction(action, action.cwd, local, workspace);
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
  const rules = rulesOf(site)?.commands ?? local.commands;
  // Patterns written for mcp-ssh expect every value in quotes.
  const values = new Set(Object.values(spelled).flat());
  const theirs = argv.map((word, at) => (at > 0 && values.has(word) ? quoted(word) : commandText([word]))).join(" ");
  const verdicts: boolean[] = [];
  for (const text of new Set([commandText(argv), theirs, commandText(withSudo(site, step, argv))]))
    verdicts.push(await judgeCommand(text, rules));
  return !operation.risk || (verdicts.includes(true) && !places.some(({ use }) => use.local));
}

/** A program that walks a folder knows nothing of the guard, so all in it must pass. */
export async function judgeTrees({ workspace }: Site, { places }: Prepared): Promise<void> {
  const { guard, host, work } = workspace.context;
  for (const { use, place } of places.filter(({ use, place }) => use.tree && place.stat?.kind === "folder")) {
    for await (const { path } of everythingIn(host, place.path, work)) {
      const refusal = guard.refusalByName(path, use.access);
      if (refusal) throw refusedInside(place.shown, path, refusal, guard);
    }
  }
}

export function stepText(site: Site, step: Prepared): string {
  const { operation, argv, folder, spelled } = step;
  const where = folder && ownPath(folder.path, site.workspace);
  if (operation.role === "cd") return commandText(["cd", where as string]);
  const command = argv ? commandText(withSudo(site, step, argv)) : ((spelled.command as string) ?? operation.name);
  const other = argv && operation.otherProgram && `as ${operation.otherProgram.join(" ")} if there is no ${argv[0]}`;
  const remarks = [where && `in ${where}`, other, operation.risk ? `${operation.risk} risk` : "only reads"];
  const preview = operation.preview?.(spelled);
  const shown = preview && `\n${clipped(preview, SHOWN_TEXT).replace(/\n$/, "").replace(/^/gm, "  | ")}`;
  const rest = preview && preview.length > SHOWN_TEXT ? ` (${preview.length} characters in all)` : "";
  return `${command}  [${remarks.filter(Boolean).join("; ")}]${shown ?? ""}${rest}`;
}

export function questionText(client: string, scripts: ReadonlyMap<Site, string>): string {
  const namesWith = (script: string): string[] =>
    [...scripts].flatMap(([site, each]) => (each === script ? nameOf(site) : []));
  return [
    `${client} wants to run:`,
    ...[...new Set(scripts.values())].map((script) => `On ${namesWith(script).join(", ")}:\n${script}`),
    "Writing, moving and deleting files can be undone, up to the journal's size. Other commands cannot.",
  ].join("\n");
}
