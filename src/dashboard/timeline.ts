/** A project's changes as tasks. A task is what one connection has done between two checkpoints. */

import paths from "node:path";
import * as z from "zod";
import { attempt, ToolError } from "../base/errors.ts";
import { overlap } from "../base/paths.ts";
import { type Change, type ChangeFilter, type ChangeGroup, findChanges } from "../store/changes.ts";
import type { Checkpoint } from "../store/snapshots.ts";
import { PastChanges } from "../workspace/history/past-changes.ts";
import { stepRows } from "../workspace/history/step-summary.ts";
import type { TaskRange } from "../workspace/history/task.ts";
import type { Sources } from "./sources.ts";

export interface TimelineEntry extends Pick<Change, "id" | "tool" | "at" | "undoneBy"> {
  undoes: number[];
  command?: string;
  /** Its first file, or why none is shown. */
  title?: string;
  moreFiles: number;
}

export interface TimelineTask extends ChangeGroup {
  /** Stays the same as it grows. */
  key: string;
  /** The one that it follows. */
  checkpoint?: string;
}

/** The changes between two checkpoints. */
interface Stretch {
  after: number;
  before?: number;
  checkpoint?: string;
}

const FIRST_ENTRIES = 4;
const typed = z.string().max(500).optional();

export const timelineQuery = z.object({
  project: z.string(),
  who: typed,
  client: typed,
  path: typed,
  text: typed,
  tasks: z.int().min(1).max(2000),
  /** By a task's key, how many of its changes to list. */
  unfolded: z.record(z.string(), z.int().max(5000)),
});

function inProject(project: string): ChangeFilter {
  return { touching: { path: project, separator: paths.sep }, withProjects: true };
}

/** The newest first. */
async function stretchesOf({ store }: Sources, project: string): Promise<Stretch[]> {
  const isHere = ({ mark }: Checkpoint): boolean => Object.keys(mark).some((top) => overlap(top, project, paths));
  const names = new Map<number, string | undefined>([[0, undefined]]);
  // `prompt` is only a second name of the latest that a hook has taken.
  for (const { afterChange, name } of (await store.snapshots.checkpoints()).filter(isHere))
    if ((names.get(afterChange) ?? "prompt") === "prompt") names.set(afterChange, name);
  const cuts = [...names.keys()].sort((a, b) => b - a);
  return cuts.map((after, at) => ({
    after,
    before: at > 0 ? (cuts[at - 1] as number) + 1 : undefined,
    checkpoint: names.get(after),
  }));
}

function taskOf(group: ChangeGroup, { after, checkpoint }: Stretch): TimelineTask {
  const day = group.caller === group.principal ? new Date(group.at).toDateString() : "";
  return { ...group, checkpoint, key: [after, group.caller, group.client, day].join(" ") };
}

export function rangeOf({ caller, client, first, last }: ChangeGroup, project: string): TaskRange {
  return { filter: { ...inProject(project), caller, client, after: first - 1 }, last };
}

export async function changeNumbered({ store }: Sources, id: number): Promise<Change> {
  const found = await store.changes.get(id);
  if (found) return found;
  throw new ToolError("NOT_FOUND", `Change ${id} has been pruned.`, "Choose another.");
}

/** The whole task that a change belongs to. */
export async function taskAround(
  sources: Sources,
  project: string,
  { id, caller, client }: Change,
): Promise<TimelineTask> {
  const stretch = (await stretchesOf(sources, project)).find(({ after }) => after < id) as Stretch;
  const filter = { ...inProject(project), caller, client, after: stretch.after };
  const group = (await sources.store.changes.groups(filter, stretch.before)).find(
    ({ first, last }) => first <= id && id <= last,
  );
  if (group) return taskOf(group, stretch);
  throw new ToolError("NOT_FOUND", `Change ${id} is not of this project.`, "Choose another.");
}

async function entryOf(
  sources: Sources,
  { id, tool, at, undoes, undoneBy, roots, details }: Change,
): Promise<TimelineEntry> {
  const workspace = sources.workspaceFor(roots);
  const past = await attempt(() => new PastChanges(workspace, sources.store.changes).get(id));
  const titles = past instanceof ToolError ? [past.problem] : stepRows(workspace, past.steps).map(({ path }) => path);
  return {
    id,
    tool,
    at,
    undoes: undoes === null ? [] : [undoes, ...(details.alsoUndoes ?? [])],
    undoneBy,
    command: details.command,
    title: titles[0],
    moreFiles: Math.max(titles.length - 1, 0),
  };
}

/** Of each task, only the changes that pass the filters count. */
export async function timeline(
  { project, who, client, path, text, tasks: most, unfolded }: z.output<typeof timelineQuery>,
  sources: Sources,
): Promise<{ tasks: (TimelineTask & { entries: TimelineEntry[] })[]; hasOlder: boolean }> {
  const { changes } = sources.store;
  const pathPart = path
    ?.replace(project + paths.sep, "")
    .replace(/^\.\//, "")
    .replaceAll("/", paths.sep);
  const filter = { ...inProject(project), principal: who, client, pathPart, text };
  const found: TimelineTask[] = [];
  for (const stretch of await stretchesOf(sources, project)) {
    for (const group of await changes.groups({ ...filter, after: stretch.after }, stretch.before))
      found.push(taskOf(group, stretch));
    if (found.length > most) break;
  }
  const tasks = [];
  for (const task of found.slice(0, most)) {
    const entries: TimelineEntry[] = [];
    for await (const change of findChanges(changes, { ...filter, ...rangeOf(task, project).filter }, task.last + 1))
      if (entries.push(await entryOf(sources, change)) === Math.min(unfolded[task.key] ?? FIRST_ENTRIES, task.count))
        break;
    tasks.push({ ...task, entries });
  }
  return { tasks, hasOlder: found.length > most };
}
