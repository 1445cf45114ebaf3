/** Works out the plan that takes steps back. */

import { changedMeanwhile, ToolError } from "../../base/errors.ts";
import type { FileItem, Item, Plan, Step } from "../../base/plan.ts";
import { modeOf, pathsOf, sameItem, tailOf } from "../../base/plan.ts";
import type { ReadableHost } from "../../hosts/host.ts";
import { inspect } from "../../journal/items.ts";
import { sizeWithTail } from "../../journal/tails.ts";
import type { ChangeDetails, ImageStore } from "../../store/changes.ts";
import { gitStateAround, movedHeads } from "../../walk/git/head.ts";
import { Draft } from "../draft.ts";
import type { Workspace } from "../workspace.ts";
import { gapNote, headWarning, isSeen } from "./command-notes.ts";
import { survivingLinks } from "./hard-links.ts";
import type { PastChange, PastChanges } from "./past-changes.ts";
import { withTheirFolders } from "./past-changes.ts";

export interface UndoPlan {
  plan: Plan;
  /** The folders that stay because they have gained content. */
  keptFolders: string[];
  /** The files that come back on their own, though they were hard links to files that are still there. */
  unlinked: string[];
}

/** One change, or the net effect of several. */
export interface Undone {
  id?: number;
  steps: readonly Step[];
  details: Pick<ChangeDetails, "carriesListed">;
}

export interface UndoSources {
  workspace: Workspace;
  /** It must not answer from listings, which have no inodes on an SSH host. */
  freshHost: ReadableHost;
  past: PastChanges;
  images: ImageStore;
}

/** Whatever is put back where it was. A rename only if both its names are on the same list, or a secret could come to light. */
function listedPaths(steps: readonly Step[], { guard }: Workspace): Set<string> {
  const listOf = (path: string, { after }: Step): unknown => guard.listOf(path, after?.kind === "folder");
  const isSafe = (step: Step): boolean =>
    step.source === undefined || listOf(step.source, step) === listOf(step.path, step);
  return new Set(steps.filter(isSafe).flatMap(pathsOf));
}

/** Whether only a new file can be what the old one was: writing keeps a file's mode and its other names. */
function needsNewFile(before: FileItem, after: Item | undefined): boolean {
  if (after?.kind !== "file") return false;
  return before.mode !== after.mode || (after.inode !== undefined && after.inode !== before.inode);
}

/** What another program has appended since is never cut off, not even by force. */
async function undoTail({ path, before, after }: Step, draft: Draft, workspace: Workspace): Promise<void> {
  const [was, became, now] = [before as FileItem, after as FileItem, await workspace.statOf({ path })];
  const { tail, ...plain } = became.tail ? became : was;
  const size =
    now?.kind !== "file" ? undefined : became.tail ? await sizeWithTail(workspace.host, path, became) : now.size;
  if (size === undefined || !tail)
    throw new ToolError(
      "STALE",
      `${workspace.show(path)} no longer ends in what was appended.`,
      "Undo later changes first. What others have written stays.",
    );
  if (became.tail) await draft.changeTail(path, { ...plain, size, tail }, { ...plain, size: size - tail.size });
  else
    await draft.changeTail(path, { ...plain, size }, { ...plain, size: size + tail.size, tail }, { from: "journal" });
}

export async function planUndo(
  { workspace, freshHost, past, images }: UndoSources,
  { id, steps, details }: Undone,
  force: boolean,
): Promise<UndoPlan> {
  const { maxKeptSize } = workspace.settings;
  await past.contactHostsOf(steps);
  const { found: links, missing: unlinked } = await survivingLinks(workspace, freshHost, steps);
  const carried = details.carriesListed ? listedPaths(steps, workspace) : withTheirFolders(steps, workspace);
  const draft = new Draft(workspace, { links, carried });
  const keptFolders: string[] = [];
  const stale = async (
    path: string,
    next = "To undo anyway, set force (in a terminal, --force).",
  ): Promise<ToolError> => {
    if (id === undefined) return changedMeanwhile(workspace.show(path));
    const { value: later } = await past.find({ path, standing: true, after: id }).next();
    return later
      ? new ToolError("STALE", `${workspace.show(path)} was changed again by change ${later.id}.`, "Undo that first.")
      : new ToolError("STALE", `${workspace.show(path)} has changed since change ${id}.`, next);
  };
  const expect = async (path: string, now: Item | undefined, then: Item | undefined): Promise<void> => {
    if (!force && !sameItem(now, then)) throw await stale(path);
  };

  await draft.lookAhead(steps.filter((step) => !tailOf(step)).map(({ path }) => path));
  workspace.listAhead?.(steps.flatMap(({ path, after }) => (after?.kind === "folder" ? path : [])));
  for (const step of steps.toReversed()) {
    const { path, source, before, after } = step;
    await workspace.task.pause(() => "checking the files");
    if (tailOf(step)) {
      await undoTail(step, draft, workspace);
      continue;
    }
    // What is to be removed needs its hash, unless it is too large to be kept anyway.
    const hashUpTo = after?.kind !== "file" || after.hash ? Infinity : source === undefined ? maxKeptSize : -1;
    const now = await draft.itemAt(path, hashUpTo);
    if (source !== undefined) {
      if (!now) throw await stale(path, "It is gone, so it cannot be moved back.");
      await expect(path, now, after);
      if (await draft.isTaken(source, path)) {
        if (!force) throw await stale(source);
        await draft.remove(source);
      }
      await draft.move(path, source);
      continue;
    }
    const restoresMode = before && after && modeOf(before) !== modeOf(after) && modeOf(before) !== modeOf(now);
    if (sameItem(now, before) && !restoresMode) continue;
    await expect(path, now, after);
    if (now?.kind === "folder" && before?.kind === "folder") {
      draft.setFolderMode(path, now, before.mode);
      continue;
    }
    if (now?.kind === "folder" && after?.kind === "folder" && (await draft.hasContent(path))) {
      keptFolders.push(path);
      continue;
    }
    if (before?.kind === "file" && !(before.hash && (await images.has(before.hash))))
      throw new ToolError(
        "NOT_FOUND",
        `The earlier content of ${workspace.show(path)} is no longer kept.`,
        "The user can raise --snapshot-max-size, so that more is.",
      );
    const isRewritten = now?.kind === "file" && before?.kind === "file";
    const isWritable = isRewritten && (!details.carriesListed || (await workspace.host.isWritable(path)));
    const overwritten = isRewritten && isWritable && now.hash && !needsNewFile(before, after) ? now : undefined;
    if (now && !overwritten)
      await (now.kind === "folder" && after?.kind !== "folder" ? draft.remove(path) : draft.removeEntry(path, now));
    // With its old time, a build would take it for unchanged.
    const item = isRewritten && now.hash !== before.hash ? { ...before, modified: undefined } : before;
    if (item) await draft.put(path, overwritten, item, item.kind === "file" ? { from: "journal" } : undefined);
  }
  return { plan: { ...draft.plan(id), carriesListed: details.carriesListed }, keptFolders, unlinked };
}

/** With what there is to say of a command's change. */
export async function planUndoOfChange(
  sources: UndoSources,
  change: PastChange,
  force: boolean,
): Promise<UndoPlan & { notes: string[] }> {
  const { workspace } = sources;
  const { command, doubt, gaps, mark = {} } = change.details;
  const steps = [...change.steps];
  // A name that has been split off since no longer changes along.
  for (const step of change.steps)
    for (const path of change.details.hardLinks?.[step.path] ?? []) {
      const now = workspace.guard.refusal(path, "write")
        ? undefined
        : await inspect(workspace.host, path, workspace.task);
      const isSplit = async (): Promise<boolean> =>
        (await workspace.statOf({ path }))?.inode !== (await workspace.statOf(step))?.inode;
      if (sameItem(now, step.after) && (await isSplit())) steps.push({ ...step, path });
    }
  const planned = await planUndo(sources, { ...change, steps }, force);
  if (command === undefined) return { ...planned, notes: [] };
  const notes = [...gapNote(workspace, gaps), ...(doubt ? [doubt] : [])];
  if (doubt) planned.plan.risks.push({ reason: doubt, mild: true });
  for (const [workTree, head] of Object.values(mark).flatMap(({ heads = {} }) => Object.entries(heads))) {
    const now = isSeen(workTree, workspace) ? await gitStateAround(workspace, workTree) : undefined;
    for (const moved of movedHeads({ [workTree]: head }, now && { [now.workTree]: now.head }))
      notes.push(headWarning(workspace, moved));
  }
  return { ...planned, notes };
}
