/** `haft checkpoint`, `haft diff` and `haft undo --since`: a whole task, for the person. */

import { resolve } from "node:path";
import { ToolError } from "../../base/errors.ts";
import { terminalSafe } from "../../policy/path-syntax.ts";
import type { Change } from "../../store/changes.ts";
import { capabilitiesOf } from "../../tools/capabilities.ts";
import { START } from "../../workspace/history/checkpoints.ts";
import type { Since } from "../../workspace/history/since.ts";
import { changedText } from "../../workspace/history/since.ts";
import type { Haft } from "../assemble.ts";
import { assemble, withoutRequests } from "../assemble.ts";
import { changesOf, currentProject, inProject, workspaceFor } from "../project-history.ts";
import type { Started } from "../start-up.ts";
import { hasTerminal, localTime, paintDiff, print } from "../terminal.ts";
import { callTool, TERMINAL } from "./call.ts";
import { forUndoing } from "./undo.ts";

/** A larger project's first snapshot goes on at the next prompt. */
const HOOK_WAIT_MS = 20_000;
/** A person can scroll, and cannot ask for the next page. */
const UNPAGED_TOKENS = 10_000_000;

async function inCurrentProject<T>(started: Started, use: (haft: Haft, project: string) => Promise<T>): Promise<T> {
  const haft = await assemble(withoutRequests(started));
  return currentProject(haft)
    .then((project) => use(haft, project as string))
    .finally(() => haft.pipeline.close());
}

/** The number of the first change of the connection that has made the project's latest one. */
async function latestStart(haft: Haft, project: string): Promise<string> {
  let first: Change | undefined;
  for await (const change of changesOf(haft, inProject(project))) {
    if (change.client === TERMINAL && !first) continue;
    if (!first || change.owner === first.owner) first = change;
  }
  if (first) return String(first.id);
  throw new ToolError(
    "NOT_FOUND",
    `No agent has changed ${project} through Haft.`,
    "Pass --since a checkpoint or a change's number.",
  );
}

async function periodIn(
  haft: Haft,
  project: string,
  since: string | undefined,
  path?: string,
): Promise<[Since, string]> {
  const workspace = workspaceFor(haft, { roots: [project] });
  const { period, checkpoints } = capabilitiesOf(["period", "checkpoints"], workspace, haft.options);
  const named = since ?? (await checkpoints.list())[0]?.name ?? START;
  const given = named === START ? await latestStart(haft, project) : named;
  const found = await period(
    given,
    path === undefined ? undefined : (await workspace.locate(resolve(path), { follow: false })).path,
  );
  if (!found) throw await checkpoints.unknown(given);
  return [found, given];
}

export async function takeCheckpoint(started: Started, name: string | undefined): Promise<number> {
  const project = await inCurrentProject(started, async (_, found) => found);
  return callTool(forUndoing(started, { roots: [project] }), "checkpoint", { name });
}

/** Each prompt keeps a checkpoint under its time, and `prompt` names the latest. */
export function takePromptCheckpoint(started: Started): Promise<number> {
  return inCurrentProject(started, async (haft, project) => {
    const { checkpoints } = capabilitiesOf(["checkpoints"], workspaceFor(haft, { roots: [project] }), haft.options);
    await checkpoints.take(
      [`prompt-${localTime(Date.now()).slice(5).replace(" ", "-").replaceAll(":", "")}`, "prompt"],
      HOOK_WAIT_MS,
    );
    return 0;
  });
}

export function showDiff(started: Started, since: string | undefined, path: string | undefined): Promise<number> {
  return inCurrentProject(started, async (haft, project) => {
    const [period, given] = await periodIn(haft, project, since, path);
    const { files, diff, notes } = await period.diff();
    const rows = files.map((file) => changedText(file, "outside Haft"));
    const text = [files.length + notes.length > 0 ? undefined : "No file differs.", ...rows, ...notes, diff]
      .filter(Boolean)
      .join("\n");
    if (given !== since) process.stderr.write(`Since ${/^\d+$/.test(given) ? "change " : ""}${terminalSafe(given)}:\n`);
    print(paintDiff(terminalSafe(haft.options.hosts.masks.inText(text))));
    return 0;
  });
}

export async function undoSince(started: Started, { since, yes }: { since: string; yes?: boolean }): Promise<number> {
  const [project, given] = await inCurrentProject(
    started,
    async (haft, found) => [found, since === START ? await latestStart(haft, found) : since] as const,
  );
  const { config, ...rest } = forUndoing(started, { roots: [project] });
  const isOnlyShown = !yes && !hasTerminal();
  const code = await callTool(
    { ...rest, config: { ...config, maxResultTokens: UNPAGED_TOKENS, confirm: yes ? "never" : "changes" } },
    "undo",
    {
      since: given,
      force: true,
      dryRun: isOnlyShown,
    },
  );
  if (isOnlyShown && code === 0) print("There is no terminal to ask in. To go ahead, pass --yes.");
  return isOnlyShown ? 1 : code;
}
