/** Records what a local command does to the files, and words that for its result. */

import { messageOf } from "../../base/errors.ts";
import { abridged } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import { LIMITS } from "../../base/limits.ts";
import { childOf } from "../../base/paths.ts";
import type { Step } from "../../base/plan.ts";
import { pathsOf } from "../../base/plan.ts";
import { inTime } from "../../base/task-context.ts";
import type { AfterExit } from "../../processes/process.ts";
import type { CommandRecord } from "../../snapshots/command-recorder.ts";
import { gapNote, headNote, hiddenNote, isSeen } from "../../workspace/history/command-notes.ts";
import { DONE, rowText, stepRows } from "../../workspace/history/step-summary.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { authorOf } from "../author.ts";
import type { EffectContext } from "../handler.ts";

const NAMED = 10;
const KEPT_CHARACTERS = 1000;
/** A small change is recorded in this time, however long the first snapshot has taken. */
const LEAST_WAIT_MS = 300;

function changeLine(workspace: Workspace, change: number, steps: readonly Step[]): string {
  const groups = [...groupBy(stepRows(workspace, steps), ({ action }) => action)].map(([action, rows]) => {
    const names = rows.map((row) => rowText(row, false).slice(action.length + 1));
    return `${DONE[action]} ${abridged(names, NAMED)}`;
  });
  return `change ${change}: ${[...groups, ...hiddenNote(workspace, steps)].join("; ")}`;
}

function linesOf(workspace: Workspace, { change, steps, gaps, doubt, heads }: CommandRecord): string[] {
  return [
    ...(change === undefined ? [] : [changeLine(workspace, change, steps)]),
    ...(doubt ? [doubt] : []),
    ...gapNote(workspace, gaps),
    ...heads.filter(({ workTree }) => isSeen(workTree, workspace)).map((moved) => headNote(workspace, moved)),
  ];
}

/** Call before the command starts, and call what it returns once the command has ended. */
export async function recordCommand(
  command: string,
  cwd: string | undefined,
  context: EffectContext,
): Promise<AfterExit | undefined> {
  const { workspace, services } = context;
  const { guard, caller, trail } = workspace;
  if (!services.undoesCommands) return undefined;
  const tops = await services.snapshots.topsOf(guard, cwd);
  if (tops.length === 0)
    return async () => (guard.roots.length > 0 ? ["Not covered by undo: the folder is as wide as a home."] : []);
  const author = await authorOf(
    context,
    [cwd ?? "", ...tops]
      .filter((path) => guard.rootOf(path, "read"))
      .map((path) => childOf(path, "-", workspace.paths)),
  );
  const text = services.hosts.masks.inOutput(command).slice(0, KEPT_CHARACTERS);
  const roots = [...new Set([...tops, ...author.roots].flatMap((top) => guard.rootOf(top, "read") ?? []))];
  const { start, failures, waitedMs } = await services.commands.begin(tops, { ...author, roots }, text);
  const uncovered = [
    ...new Set(
      failures.map(({ code, problem }) => `Not covered by undo${code === "TIMEOUT" ? " yet" : ""}: ${problem}`),
    ),
  ];
  if (!start) return async () => uncovered;
  caller.beginsAt(start);
  const beside = [...caller.processes.kept].filter(
    ([, { isAlive, launch }]) => isAlive && (launch.background || launch.tty) && !guard.hostOf(launch.cwd),
  );

  return async () => {
    const doubt =
      beside.length > 0
        ? `This may hold writes of ${abridged(
            beside.map(([id]) => id),
            NAMED,
          )} too.`
        : undefined;
    const recorded = services.commands.end(start, guard, doubt).then((record) => {
      if (record.change !== undefined) trail.changes.push(record.change);
      services.index.touched(record.steps.flatMap(pathsOf));
      return linesOf(workspace, record);
    });
    const late = new Error("Its changes are still being recorded; undo will have them.");
    const lines = await inTime(recorded, Math.max(LIMITS.snapshotWaitMs - waitedMs, LEAST_WAIT_MS), () => late).catch(
      (error: unknown) => [error === late ? late.message : `Its changes are not recorded yet: ${messageOf(error)}`],
    );
    return [...lines, ...uncovered];
  };
}
