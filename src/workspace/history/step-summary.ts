/** A plan in the words that results, questions and the history all use. */

import type { PlatformPath } from "node:path";
import { counted, formatSize } from "../../base/format.ts";
import { revisionOf } from "../../base/hash.ts";
import { isRemoval, modeOf, type Step } from "../../base/plan.ts";
import { topmostRemovals, writesFile } from "../../journal/layout.ts";
import { asFolder, printable } from "../../policy/path-syntax.ts";
import type { WorkspaceReader } from "../workspace.ts";

export interface StepRow {
  action: "create" | "edit" | "move" | "delete";
  path: string;
  from?: string;
  detail?: string;
  rev?: string;
}

/** A new folder with more in it than this is one row. */
const FOLDED_FOLDER = 10;

/** A secret that goes along with its folder is counted, but never named or read. */
export function isShown({ path }: Step, { guard }: WorkspaceReader): boolean {
  return guard.refusalByName(path, "read") !== "sensitive";
}

function contentSummary(inside: readonly Step[]): string | undefined {
  const items = inside.map(({ before, after }) => after ?? before).filter((item) => item?.kind !== "folder");
  if (items.length === 0) return undefined;
  const size = items.reduce((sum, item) => sum + (item?.kind === "file" ? item.size : 0), 0);
  return `(${counted(items.length, "file")}, ${formatSize(size)})`;
}

/** For each outermost new folder, the steps that fill it. */
function newFolders(steps: readonly Step[], paths: PlatformPath): Map<Step, Step[]> {
  const outermost = new Map<Step, Step[]>();
  const groups = new Map<string, Step[]>();
  for (const step of steps.filter(({ after }) => after)) {
    const group = groups.get(paths.dirname(step.path));
    group?.push(step);
    if (step.source !== undefined || step.before || step.after?.kind !== "folder") continue;
    if (!group) outermost.set(step, []);
    groups.set(step.path, group ?? (outermost.get(step) as Step[]));
  }
  return outermost;
}

export function stepRows(
  workspace: WorkspaceReader,
  steps: readonly Step[],
  details?: ReadonlyMap<string, string>,
  spelling?: "absolute",
): StepRow[] {
  const { paths } = workspace;
  const removals = topmostRemovals(steps, paths);
  const folded = new Map(
    [...newFolders(steps, paths)].filter(
      ([, inside]) => inside.length > FOLDED_FOLDER && inside.every(({ source }) => !source),
    ),
  );
  const hidden = new Set([...folded.values()].flat());
  const parents = new Set(steps.filter(({ after }) => after).map(({ path }) => paths.dirname(path)));
  const isReplaced = (at: number): boolean =>
    steps[at]?.before?.kind === "file" &&
    !steps[at].after &&
    steps[at + 1]?.path === steps[at].path &&
    writesFile(steps[at + 1] as Step);
  return steps.flatMap((recorded, position): StepRow | [] => {
    // A file that makes way for a new one at once reads as edited.
    if (isReplaced(position)) return [];
    const step = isReplaced(position - 1) ? { ...recorded, before: steps[position - 1]?.before } : recorded;
    const item = step.after ?? step.before;
    const [oldMode, mode] = [modeOf(step.before), modeOf(step.after)];
    const newMode =
      oldMode !== undefined && mode !== undefined && mode !== oldMode ? `(mode ${mode.toString(8)})` : undefined;
    const inside = folded.get(step) ?? removals.get(position);
    const isMadeParent = !step.source && !step.before && step.after?.kind === "folder" && parents.has(step.path);
    if (hidden.has(recorded) || !isShown(step, workspace) || (!inside && (isRemoval(step) || isMadeParent))) return [];
    const show = (path: string): string => {
      const shown = spelling ? printable(path) : workspace.show(path);
      return item?.kind === "folder" ? asFolder(shown) : shown;
    };
    const hash =
      step.after?.kind === "file" && step.after.size <= workspace.settings.maxFileSize ? step.after.hash : undefined;
    return {
      action: step.source ? "move" : isRemoval(step) ? "delete" : step.before ? "edit" : "create",
      path: show(step.path),
      from: step.source && show(step.source),
      detail: inside ? contentSummary(inside) : (details?.get(step.path) ?? newMode),
      rev: hash && revisionOf(hash),
    };
  });
}

export const DONE = { create: "created", edit: "edited", move: "moved", delete: "deleted" };

/** A rename deep in a tree names its folder once, as git does. */
function moveText(from: string, to: string): string {
  const [, folder, before, after] = /^((?:[^/\0]*\/){3,})([^/\0]+)\0\1([^/]+)$/.exec(`${from}\0${to}`) ?? [];
  return folder ? `${folder}{${before} -> ${after}}` : `${from} -> ${to}`;
}

export function rowText({ action, path, from, detail, rev }: StepRow, done: boolean): string {
  // A move leaves the content, and so the revision, as it was.
  const hasNewRevision = done && rev && (action !== "move" || detail);
  return [done ? DONE[action] : action, from ? moveText(from, path) : path, detail, hasNewRevision && `rev ${rev}`]
    .filter(Boolean)
    .join(" ");
}
