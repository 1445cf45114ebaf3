/** `haft history`. */

import { resolve } from "node:path";
import { attempt, ToolError } from "../../base/errors.ts";
import { abridged } from "../../base/format.ts";
import { aliasOf } from "../../base/host-paths.ts";
import { KIB } from "../../base/limits.ts";
import { followRenames } from "../../journal/projects.ts";
import { terminalSafe } from "../../policy/path-syntax.ts";
import type { Change } from "../../store/changes.ts";
import { changeStatus, toolText } from "../../tools/history/undo.ts";
import { changeNotes } from "../../workspace/history/command-notes.ts";
import { PastChanges } from "../../workspace/history/past-changes.ts";
import { recordedDiff } from "../../workspace/history/step-diffs.ts";
import { rowText, stepRows } from "../../workspace/history/step-summary.ts";
import { realPathOf } from "../../workspace/real-path.ts";
import { assemble, type Haft } from "../assemble.ts";
import {
  changesOf,
  currentProject,
  inProject,
  journalPlace,
  principalNamed,
  workspaceFor,
} from "../project-history.ts";
import type { Started } from "../start-up.ts";
import { localTime, paint, paintDiff, print } from "../terminal.ts";

export interface HistoryOptions {
  limit: number;
  diff: boolean;
  change?: number;
  all?: boolean;
  by?: string;
}

/** For a list; one change asked for by number is shown whole. */
const MAX_ROWS = 30;
const MAX_DIFF_CHARACTERS = 2 * KIB;

async function describe(haft: Haft, change: Change, { diff, change: only }: HistoryOptions): Promise<string> {
  const [workspace, { store }] = [workspaceFor(haft, change), haft.options];
  const who = `${toolText(change)} by ${change.principal} through ${change.client}`;
  const heading = [
    paint("yellow", `change ${change.id}`),
    localTime(change.at),
    terminalSafe(who),
    ...changeStatus(change).map((part) => `(${part})`),
  ].join("  ");
  const past = await attempt(() => new PastChanges(workspace, store.changes).get(change.id));
  if (past instanceof ToolError)
    return `${heading}\n  ${past.problem} Pass the --config and --allow flags that it was made with.`;
  const rows = stepRows(workspace, past.steps, undefined, "absolute").map(
    (row) => `  ${rowText({ ...row, rev: undefined }, true)}`,
  );
  rows.push(...changeNotes(workspace, past).map((note) => `  ${note}`));
  const text =
    diff && !change.permanent
      ? await recordedDiff(workspace, store, past.steps, only ? undefined : MAX_DIFF_CHARACTERS)
      : "";
  const isCut = !only && text.length > MAX_DIFF_CHARACTERS;
  const shown = isCut
    ? `${text.slice(0, text.lastIndexOf("\n", MAX_DIFF_CHARACTERS))}\n… haft history --change ${change.id} shows the rest`
    : text;
  return [heading, abridged(rows, only ? Infinity : MAX_ROWS, "\n"), paintDiff(terminalSafe(shown))]
    .filter(Boolean)
    .join("\n");
}

/** An absolute remote path needs neither the host nor its config. */
async function recordedPath(haft: Haft, path: string): Promise<string> {
  const host = haft.options.hosts.fresh;
  if (aliasOf(path, host.paths)) return path;
  const workspace = workspaceFor(haft, { roots: [] });
  if (workspace.isOnHost(path)) return (await workspace.locate(path)).path;
  const real = await realPathOf(host, resolve(path));
  await followRenames(host, haft.options.store.changes, real);
  return real;
}

export async function showHistory(
  started: Started,
  path: string | undefined,
  options: HistoryOptions,
): Promise<number> {
  const haft = await assemble(started);
  const host = haft.options.hosts.fresh;
  let shown = 0;
  try {
    const project = await currentProject(haft, options.all || path !== undefined || options.change !== undefined);
    const touching =
      path === undefined ? undefined : { path: await recordedPath(haft, path), separator: host.paths.sep };
    for await (const change of changesOf(
      haft,
      { touching, principal: await principalNamed(haft, options.by), ...inProject(project) },
      options.change,
    )) {
      if (shown++ === options.limit) {
        print("Older changes are left out; raise --limit.");
        break;
      }
      print(`${await describe(haft, change, options)}\n`);
    }
    if (shown === 0 && project) print(`No changes in ${terminalSafe(project)}. For other folders, pass --all.`);
    else if (shown === 0)
      print(
        `${options.change ? `No change ${options.change}` : path ? `No changes to ${terminalSafe(path)}` : "No changes"} in the journal in ${journalPlace(haft, started.config)}.`,
      );
    return shown === 0 && options.change ? 1 : 0;
  } finally {
    await haft.pipeline.close();
  }
}
