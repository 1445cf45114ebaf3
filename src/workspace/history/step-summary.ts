/** A plan in the words that results, questions and the history all use. */

import type { PlatformPath } from "node:path";
import { attempt, ToolError } from "../../base/errors.ts";
import { counted, formatSize } from "../../base/format.ts";
import { revisionOf } from "../../base/hash.ts";
import { MIB } from "../../base/limits.ts";
import { type FileItem, hashIn, isRemoval, type Step } from "../../base/plan.ts";
import type { Chunks } from "../../hosts/host.ts";
import { fileContent, newContent } from "../../journal/content.ts";
import { readImage } from "../../journal/images.ts";
import { collected } from "../../journal/items.ts";
import { topmostRemovals, writesFile } from "../../journal/layout.ts";
import { asFolder, printable } from "../../policy/path-syntax.ts";
import type { Store } from "../../store/store.ts";
import { difference } from "../../text/diff.ts";
import { decodeFile, isBinary } from "../../text/encoding/codec.ts";
import { toLf } from "../../text/lines.ts";
import type { Workspace, WorkspaceReader } from "../workspace.ts";

export interface StepRow {
  action: "create" | "edit" | "move" | "delete";
  path: string;
  from?: string;
  detail?: string;
  rev?: string;
}

/** A new folder with more in it than this is one row. */
const FOLDED_FOLDER = 10;
const MAX_DIFF_CHARACTERS = 4 * MIB;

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
    if (step.source !== undefined || step.after?.kind !== "folder") continue;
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
  return steps.flatMap((step, position): StepRow | [] => {
    const item = step.after ?? step.before;
    const inside = folded.get(step) ?? removals.get(position);
    const isMadeParent = !step.source && step.after?.kind === "folder" && parents.has(step.path);
    if (hidden.has(step) || !isShown(step, workspace) || (!inside && (isRemoval(step) || isMadeParent))) return [];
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
      detail: inside ? contentSummary(inside) : details?.get(step.path),
      rev: hash && revisionOf(hash),
    };
  });
}

const DONE = { create: "created", edit: "edited", move: "moved", delete: "deleted" };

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

type ReadSide = (step: Step, side: "before" | "after") => Chunks | Promise<Chunks>;

/** A unified diff of the files that the steps write or remove. */
async function stepsDiff(
  workspace: Workspace,
  steps: readonly Step[],
  read: ReadSide,
  most = MAX_DIFF_CHARACTERS,
): Promise<string> {
  const parts: string[] = [];
  let length = 0;
  const files = steps.filter((step) => (writesFile(step) || step.before?.kind === "file") && isShown(step, workspace));
  for (const step of files) {
    if (length > most) return `${parts.join("\n")}\n… no diff for ${counted(files.length - parts.length, "more file")}`;
    const encoding = step.content?.from === "bytes" ? step.content.encoding : undefined;
    const textOf = async (side: "before" | "after"): Promise<string | undefined> => {
      const item = step[side] as FileItem | undefined;
      if (!item) return "";
      const bytes =
        item.hash && item.size <= workspace.settings.maxFileSize
          ? await attempt(async () => collected(await read(step, side)))
          : undefined;
      return !bytes || bytes instanceof ToolError || (!encoding && isBinary(bytes))
        ? undefined
        : toLf(await decodeFile(bytes, encoding));
    };
    const [before, after] = [await textOf("before"), await textOf("after")];
    const name = (item: unknown): string => (item ? workspace.show(step.path) : "/dev/null");
    const hunks =
      before === undefined || after === undefined ? "(binary, large or not kept)" : difference(before, after).hunks();
    parts.push(`--- ${name(step.before)}\n+++ ${name(step.after)}\n${hunks || "(no line differs)"}`);
    length += (parts.at(-1) as string).length;
    await workspace.task.pause();
  }
  return parts.join("\n");
}

/** The diff of a plan that has not run yet. */
export function plannedDiff(
  workspace: Workspace,
  store: Store,
  steps: readonly Step[],
  most?: number,
): Promise<string> {
  const { host, task } = workspace;
  const read: ReadSide = async (step, side) =>
    side === "before"
      ? fileContent(host, step.path, hashIn(step.before) as string, task)
      : newContent(step, host, store, task);
  return stepsDiff(workspace, steps, read, most);
}

/** The diff of a change in the journal. New content that was not kept may still be on disk. */
export function recordedDiff(
  workspace: Workspace,
  store: Store,
  steps: readonly Step[],
  most?: number,
): Promise<string> {
  const { host, task } = workspace;
  const read: ReadSide = async (step, side) => {
    const hash = hashIn(step[side]) as string;
    return (await store.images.has(hash)) ? readImage(store, hash) : fileContent(host, step.path, hash, task);
  };
  return stepsDiff(workspace, steps, read, most);
}
