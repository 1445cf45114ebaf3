/** Carries out one prepared step. */

import { attempt, ToolError } from "../../base/errors.ts";
import { abridged, clipped, counted, withoutValues } from "../../base/format.ts";
import { argvOf, type HostFacts, type ToolCall, type Words } from "../../ops/operation.ts";
import { secretsAmong } from "../../policy/masks.ts";
import { accessDenied } from "../../policy/refusals.ts";
import { commandText } from "../../text/shell-words.ts";
import { invalid } from "../../tools/arguments.ts";
import type { Answer } from "../../tools/tool.ts";
import { recordCommand } from "../process/command-change.ts";
import { checkArchive } from "./archive-check.ts";
import { authorizeTrees, requireExec } from "./authorization.ts";
import { runFileStep } from "./file-steps.ts";
import { filteredOutput } from "./output-filters.ts";
import { nameOf, ownPath, type PreparedStep, type Site } from "./prepared-step.ts";
import { type ProgramResult, runCommand, runProgram } from "./programs.ts";

export interface StepResult {
  text: string;
  hasFailed?: boolean;
}

function reported({ output, code, notes }: ProgramResult, step: PreparedStep, { workspace }: Site): StepResult {
  const hasFailed = code !== 0 && !step.operation.answerCodes?.includes(code);
  // A filter must not hide why it has failed.
  const shown = filteredOutput(output, hasFailed ? { ...step, keepsLine: undefined } : step, workspace);
  const text = [shown, ...notes, code !== 0 && `exit ${code}`].filter(Boolean).join("\n");
  return { text: text || (step.operation.risk ? "ok" : "none"), hasFailed };
}

/** What a step that can change something does to this machine's files becomes one change. */
async function recorded(
  site: Site,
  step: PreparedStep,
  command: string,
  run: () => Promise<ProgramResult>,
): Promise<StepResult> {
  const afterExit =
    step.operation.risk && site.alias === undefined ? await recordCommand(command, step.folder?.path, site) : undefined;
  const ran = await run().catch(async (error: unknown) => {
    const lines = (await afterExit?.()) ?? [];
    throw error instanceof ToolError && lines.length > 0
      ? new ToolError(error.code, [error.problem, ...lines].join("\n"), error.next)
      : error;
  });
  return reported({ ...ran, notes: [...ran.notes, ...((await afterExit?.()) ?? [])] }, step, site);
}

/** Paths lose their alias, so that equal answers of several hosts are equal texts. */
function toolText(
  { tool }: ToolCall,
  { text, data, notes = [], more }: Answer<object> & { text: string },
  step: PreparedStep,
  site: Site,
): string {
  const { passages } = (data as { files?: { passages?: { text: string }[] }[] }).files?.[0] ?? {};
  const prefix = `${site.alias}:`;
  const own = (line: string): string => (line.startsWith(prefix) ? line.slice(prefix.length) : line);
  const body =
    tool === "read"
      ? filteredOutput(passages?.map((each) => each.text).join("\n") ?? text, step, site.workspace)
      : text.split("\n").map(own).join("\n");
  return [body || "empty", ...notes, ...(more ? ["The rest was left out; ask for less."] : [])].join("\n");
}

/** Returns a note on the files that will be replaced. */
async function readyToUnpack(site: Site, step: PreparedStep): Promise<string[]> {
  const members = step.operation.members?.(step.spelled);
  const destination = step.places.find(({ use }) => use.access === "write")?.place;
  if (!members || !destination) return [];
  const listed = async (words?: Words): Promise<string> => {
    const { output = "", code } = words ? await runProgram(site, step, argvOf(words), true) : {};
    if (code) throw invalid(`The archive cannot be read: ${clipped(output.trim(), 300)}`, "Check the file.");
    return output;
  };
  const existing = await checkArchive(
    await listed(members.names),
    await listed(members.details),
    destination.path,
    site.workspace,
  );
  if (!destination.stat) await runProgram(site, step, ["mkdir", "-p", ownPath(destination.path, site.workspace)]);
  const verb = members.replaces ? "replaced" : "kept";
  const what = `${verb} ${counted(existing.length, "file")}${members.replaces && site.alias !== undefined ? " for good" : ""}`;
  return existing.length > 0 ? [`${what}: ${abridged(existing, 10)}`] : [];
}

async function secretsFor(site: Site, step: PreparedStep): Promise<string[]> {
  const words = step.operation.environment?.(step.spelled);
  const { output = "" } = words ? await runProgram(site, step, argvOf(words)) : {};
  return secretsAmong((output.match(/"\w+=(?:[^"\\\n]|\\.)*"/g) ?? []).map((quoted) => JSON.parse(quoted) as string));
}

async function checkPlaces(site: Site, step: PreparedStep): Promise<void> {
  const { workspace } = site;
  const { guard } = workspace;
  const { operation, folder, places, spelled } = step;
  for (const { use, place } of places)
    if (!place.stat && use.access === "read" && use.follow !== false) await workspace.existing(place.path);
  for (const [path, access] of operation.alsoTouches?.(spelled) ?? []) {
    const whole = workspace.paths.resolve((folder ?? places[0]?.place)?.path ?? "/", path);
    const refusal = guard.refusalByName(whole, access);
    if (refusal) throw accessDenied(workspace.show(whole), refusal, guard.roots);
  }
  await authorizeTrees(site, step);
}

/** `isConfirmed` tells that the user has said yes, or wants no questions. */
export async function runStep(site: Site, step: PreparedStep, isConfirmed: boolean): Promise<StepResult> {
  const { alias, workspace } = site;
  const { operation, folder, places, argv, args } = step;
  if (folder && folder.stat?.kind !== "folder") await workspace.folder(folder.path);
  if (operation.role === "cd") return { text: ownPath(folder?.path as string, workspace) };
  if (operation.answer) {
    const all: HostFacts[] = workspace.guard.hostsAsSeen();
    const host = all.find((each) => each.alias === alias) ?? { alias: nameOf(site), readOnly: false, directories: {} };
    return { text: operation.answer(host, all) || "none" };
  }
  if (operation.role === "ping") {
    const ran = await attempt(() => runProgram(site, step, ["true"]));
    return ran instanceof ToolError ? { text: ran.message, hasFailed: true } : { text: "reachable" };
  }
  const command = args.command as string;
  if (!argv) return recorded(site, step, command, () => runCommand(site, step, { command }));

  const whole = Object.fromEntries(places.map(({ name, place }) => [name, place.path]));
  const kindOf = (name: string): string | undefined =>
    places.find((each) => each.name === name)?.place.stat?.kind ??
    (String(args[name]).endsWith("/") ? "folder" : undefined);
  const call = operation.tool?.({ ...args, ...whole }, kindOf);
  if (call) return { text: toolText(call, await runFileStep(call, site, isConfirmed), step, site) };
  requireExec(site, step);
  await checkPlaces(site, step);
  return recorded(site, step, commandText(argv), async () => {
    const notes = await readyToUnpack(site, step);
    const secrets = await secretsFor(site, step);
    const ran = await runProgram(site, step, argv);
    return { ...ran, output: withoutValues(ran.output, secrets), notes: [...notes, ...ran.notes] };
  });
}
