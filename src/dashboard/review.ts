/** A task, or one change, as a list of files with their diffs; and taking it back. */

import * as z from "zod";
import { counted } from "../base/format.ts";
import { KIB, MIB } from "../base/limits.ts";
import { type Item, modeOf, sameItem, tailOf } from "../base/plan.ts";
import type { PendingQuestion } from "../call/call.ts";
import { terminalSafe } from "../policy/path-syntax.ts";
import type { Change } from "../store/changes.ts";
import { difference } from "../text/diff.ts";
import { changingTool, type Reply, type Tool } from "../tools/tool.ts";
import { changeNotes } from "../workspace/history/command-notes.ts";
import { withoutHolders } from "../workspace/history/net-files.ts";
import { recordedSides, textsOf } from "../workspace/history/step-diffs.ts";
import { isShown, type StepRow } from "../workspace/history/step-summary.ts";
import type { TaskFile, TaskRange } from "../workspace/history/task.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Sources } from "./sources.ts";
import { changeNumbered, rangeOf, type TimelineTask, taskAround } from "./timeline.ts";

export interface FileDiff {
  added?: number;
  removed?: number;
  hunks?: string;
  /** Whole, as a hunk may start inside a comment. Absent for a large file. */
  texts?: [before: string, after: string];
  remark?: string;
}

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
const PAGE_LINES = 5000;
const PAGE_CHARACTERS = 4 * MIB;
const MAX_HIGHLIGHTED = 200 * KIB;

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

function kindText(item: Item | undefined): string {
  return item?.kind === "link" ? `a link to ${terminalSafe(item.target)}` : item ? `a ${item.kind}` : "nothing";
}

async function diffOf(sources: Sources, workspace: Workspace, file: TaskFile): Promise<FileDiff> {
  const { before, after } = file;
  const modes = [before, after].map((item) => modeOf(item)?.toString(8));
  const mode = !modes.includes(undefined) && modes[0] !== modes[1] ? `Mode ${modes.join(" → ")}.` : undefined;
  if (sameItem(before, after) && !tailOf(file)) return { remark: mode ?? "Its content is the same." };
  if ([before, after].some((item) => item && item.kind !== "file"))
    return { remark: `It was ${kindText(before)}, and became ${kindText(after)}.` };
  const [old, now] = (await textsOf(workspace, file, recordedSides(workspace, sources.store))).map(
    (text) => text && terminalSafe(sources.masked(text)),
  );
  if (old === undefined || now === undefined) return { remark: "Binary, large or not kept." };
  const { added, removed, hunks } = difference(old, now);
  if (added + removed === 0) return { remark: before && after ? "Only line ends or the encoding differ." : "Empty." };
  const lines = hunks().split("\n");
  const isCut = lines.length > PAGE_LINES || lines.join().length > PAGE_CHARACTERS;
  return {
    ...{ added, removed, hunks: lines.slice(0, PAGE_LINES).join("\n").slice(0, PAGE_CHARACTERS).toWellFormed() },
    texts: Math.max(old.length, now.length) <= MAX_HIGHLIGHTED ? [old, now] : undefined,
    remark: isCut
      ? "Only the start of this diff is shown; haft history --change has each change whole."
      : tailOf(file)
        ? "At the end of the file."
        : mode,
  };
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
    const isOnPage = at >= from && at < from + PAGE_FILES && lines < PAGE_LINES && characters < PAGE_CHARACTERS;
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
