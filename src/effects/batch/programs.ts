/** Runs a step's program on its host, with no shell between the arguments and the program. */

import { ToolError } from "../../base/errors.ts";
import { formatSize } from "../../base/format.ts";
import { randomId } from "../../base/hash.ts";
import { onHost } from "../../base/host-paths.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Launch } from "../../hosts/shell.ts";
import type { Process } from "../../processes/process.ts";
import { commandText } from "../../text/shell-words.ts";
import { withoutBinary } from "../../text/terminal-text.ts";
import { freshOutput } from "../../tools/shell/process-report.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { processHandler, startProcess } from "../process/process-handler.ts";
import { withSudo } from "./authorization.ts";
import { nameOf, type PreparedStep, rulesOf, type Site } from "./prepared-step.ts";

export interface ProgramResult {
  output: string;
  code: number;
  notes: string[];
}

/** Its first argument is printed if the program, its second, is missing. Many logins lack sbin in their PATH. */
const STARTER = 'PATH=$PATH:/usr/sbin:/sbin; command -v "$2" >/dev/null || { echo "$1"; exit 127; }; shift 2; "$@"';

function ends(process: Process, workspace: Workspace): string {
  const { caller, settings } = workspace;
  const canPage = caller.canCallAgain && settings.toolNames.has("process_status");
  return freshOutput(process, workspace, (cursor) =>
    canPage ? `: process_status ${JSON.stringify({ id: caller.processes.keep(process), cursor })}` : "",
  );
}

/** Of a change, the start and end of long output are kept; of a look, and with `isWhole`, all up to a limit. */
export async function runCommand(
  site: Site,
  step: PreparedStep,
  given: Omit<Launch, "cwd">,
  isWhole = false,
): Promise<ProgramResult> {
  const { alias, workspace } = site;
  const { operation, folder, spelled } = step;
  const isWatched = operation.watches?.(spelled);
  const usual = rulesOf(site)?.timeoutMs ?? (operation.risk ? LIMITS.changeOperationMs : LIMITS.inspectionMs);
  const timeoutMs = isWatched ? Math.min(LIMITS.watchMs, usual) : usual;
  const cwd = folder?.path ?? (alias === undefined ? "/" : onHost(alias, "/", workspace.paths));
  const launch = { ...given, cwd, timeoutMs, env: operation.env };
  const process = await startProcess(launch, { ...site, startedAt: performance.now() });
  try {
    await process.wait({ ms: Infinity }, workspace.task);
    const { code = 0, failure, notes = [] } = process.ending ?? {};
    if (failure) throw failure;
    const keepsAll = isWhole || !operation.risk || operation.outputFilter || step.keepsLine;
    const { text, to } = keepsAll
      ? process.output.read(0, LIMITS.operationOutputBytes)
      : { text: ends(process, workspace), to: Infinity };
    const cut = process.output.length - to;
    const output = withoutBinary(text);
    if (cut > 0 && isWhole) throw new ToolError("TOO_LARGE", "The archive has too many members to check.", "Split it.");
    if (process.hasTimedOut && isWatched) return { output, code: 0, notes: [`watched for ${timeoutMs / 1000} s`] };
    if (process.hasTimedOut)
      throw new ToolError(
        "TIMEOUT",
        `${operation.name} was killed after ${timeoutMs / 1000} s on ${nameOf(site)}.`,
        "The user can raise the host's timeout.",
      );
    return { output, code, notes: cut > 0 ? [...notes, `${formatSize(cut)} more was left out; ask for less.`] : notes };
  } finally {
    await processHandler.release(process, site);
  }
}

export async function runProgram(
  site: Site,
  step: PreparedStep,
  words: string[],
  isWhole = false,
): Promise<ProgramResult> {
  const { operation, spelled } = step;
  if (site.alias === undefined && site.workspace.paths.sep !== "/")
    throw new ToolError("UNAVAILABLE", `${operation.name} needs a POSIX system.`, "Pass host, or use exec.");
  const missing = randomId();
  const programs = [words, ...(operation.otherProgram ? [[...operation.otherProgram, ...words.slice(1)]] : [])];
  for (const each of programs) {
    const full = withSudo(site, step, each);
    const argv: Launch["argv"] = ["sh", "-c", STARTER, "sh", missing, each[0] as string, ...full];
    const ran = await runCommand(
      site,
      step,
      { command: commandText(full), argv, stdin: operation.stdin?.(spelled) },
      isWhole,
    );
    if (!ran.output.startsWith(missing)) return ran;
  }
  const names = programs.map(([program]) => program).join(" or ");
  throw new ToolError("UNAVAILABLE", `There is no program ${names} on ${nameOf(site)}.`, "The user can install it.");
}
