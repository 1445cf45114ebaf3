/** A task, or one change, as a list of files with their diffs; and taking it back. */

import * as z from "zod";
import { counted } from "../base/format.ts";
import type { PendingQuestion } from "../call/call.ts";
import type { Change } from "../store/changes.ts";
import { changingTool, type Reply, type Tool } from "../tools/tool.ts";
import { changeNotes } from "../workspace/history/command-notes.ts";
import { withoutHolders } from "../workspace/history/net-files.ts";
import { isShown, type StepRow } from "../workspace/history/step-summary.ts";
import type { TaskFile, TaskRange } from "../workspace/history/task.ts";
import { diffOf, type FileDiff, MAX_CHARACTERS, MAX_LINES } from "./file-diff.ts";
import type { Sources } from "./sources.ts";
import { changeNumbered, rangeOf, type TimelineTask, taskAround } from "./timeline.ts";

export interface ReviewedFile extends Pick<TaskFile, "path" | "state" | "isMixed">, Pick<StepRow, "action" | "from"> {
  name: string;
  /** Only a page of the files has one. */
  diff?: FileDiff;
}

export interface Review {
  task: TimelineTask;
  /** Set if only this one is shown. */
  change?: Omit<Change, "details">;
  commands: string[];
  files: ReviewedFile[];
  notes: string[];
}

const MAX_FILES = 3000;
const MAX_COMMANDS = 100;
const PAGE_FILES = 100;

/** Any change of a task names it. */
export const subject = z.object({ project: z.string(), change: z.int(), isAlone: z.boolean() });

async function find(
  sources: Sources,
  { project, change: id, isAlone }: z.output<typeof subject>,
): Promise<{ change: Change; task: TimelineTask; range: TaskRange; roots: string[] }> {
  const change = await changeNumbered(sources, id);
  const task = await taskAround(sources, project, change);
  const ends = isAlone
    ? [change]
    : await Promise.all([task.first, task.last].map((end) => changeNumbered(sources, end)));
  const range = rangeOf(isAlone ? { ...task, first: id, last: id } : task, project);
  return { change, task, range, roots: [...new Set(ends.flatMap(({ roots }) => roots))] };
}

/** Diffs start at the file with the place `from` in the list. */
export async function review(
  { from, ...wanted }: z.output<typeof subject> & { from: number },
  sources: Sources,
): Promise<Review> {
  const {
    change: { details: _, ...change },
    task,
    range,
    roots,
  } = await find(sources, wanted);
  const workspace = sources.workspaceFor(roots);
  const { changes, files: all } = await sources.taskIn(workspace, range);
  const shown = withoutHolders(all, workspace.paths)
    .filter((file) => isShown(file, workspace))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const files: ReviewedFile[] = [];
  let [lines, characters] = [0, 0];
  for (const [at, file] of shown.slice(0, MAX_FILES).entries()) {
    const { path, source, before, after, state, isMixed } = file;
    const isOnPage = at >= from && at < from + PAGE_FILES && lines < MAX_LINES && characters < MAX_CHARACTERS;
    const diff = isOnPage ? await diffOf(sources, workspace, file) : undefined;
    [lines, characters] = [
      lines + (diff?.hunks?.split("\n").length ?? 0),
      characters + JSON.stringify(diff ?? "").length,
    ];
    const name = (each: string): string => workspace.show(each) + ((after ?? before)?.kind === "folder" ? "/" : "");
    const action = source && source !== path ? "move" : !after ? "delete" : before ? "edit" : "create";
    files.push({
      path,
      name: name(path),
      from: action === "move" ? name(source as string) : undefined,
      action,
      state,
      isMixed,
      diff,
    });
  }
  const commands = changes.flatMap(({ details }) => details.command ?? []);
  const leftOut: [number, string, string][] = [
    [shown.length - files.length, "more file", "not listed, but taken back with the task"],
    [commands.length - MAX_COMMANDS, "more command", "not listed"],
    [
      (wanted.isAlone ? 1 : task.count) - changes.length,
      "change",
      "left out, for paths that are denied or outside the roots",
    ],
    [changes.filter(({ state }) => state === "pruned").length, "change", "pruned from the journal"],
  ];
  const notes = [
    ...new Set(changes.flatMap((each) => changeNotes(workspace, each))),
    ...leftOut.flatMap(([count, noun, why]) => (count > 0 ? `${counted(count, noun)}: ${why}.` : [])),
  ];
  return { task, change: wanted.isAlone ? change : undefined, commands: commands.slice(0, MAX_COMMANDS), files, notes };
}

/** It goes the way of any tool call, so the policy, the lock and the journal apply. */
function undoTool(range: TaskRange): Tool {
  return changingTool({
    name: "undo",
    description: "",
    uses: ["task"],
    input: z.object({ path: z.string().optional(), force: z.boolean().default(false) }),
    transfers: () => true,
    async run({ path, force }, capabilities) {
      const task = await capabilities.task(range);
      const { plan } = await (path === undefined ? task.undoPlan(force) : task.undoPlanFor(path));
      return { kind: "files", plan, summary: plan.steps.length > 0 ? undefined : "Nothing is left to take back." };
    },
  });
}

/** Without a ticket, it only says what it would do. */
export async function takeBack(
  { path, force, ticket, ...wanted }: z.output<typeof subject> & { path?: string; force?: boolean; ticket?: string },
  sources: Sources,
): Promise<Reply | PendingQuestion> {
  const { range, roots } = await find(sources, wanted);
  const answer = ticket === undefined ? undefined : ({ ticket, says: "yes" } as const);
  return sources.undo({ tool: undoTool(range), args: { path, force }, roots, asks: true, answer });
}
