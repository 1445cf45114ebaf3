/** The steps of one change that would lead from a rewound model to the files as they are. */

import type { PlatformPath } from "node:path";
import { groupBy } from "../../base/group-by.ts";
import { childOf } from "../../base/paths.ts";
import type { Step } from "../../base/plan.ts";
import { modeOf, sameItem } from "../../base/plan.ts";
import type { Workspace } from "../workspace.ts";
import type { PastEntry, Rewind } from "./rewind.ts";

/** By path, the steps that undoing runs backwards. */
interface Parts {
  /** Undoing it frees this path on the disk. */
  leaving: Map<string, Step>;
  /** Undoing it fills this path. */
  arriving: Map<string, Step>;
  edits: Step[];
  modes: Step[];
}

/** The entries that can be renamed back whole, by where they are now. */
function renamedIn(entry: PastEntry | undefined, path: string, paths: PlatformPath, found: Map<string, string>): void {
  if (entry?.origin !== undefined && entry.origin !== path && !entry.isAltered) found.set(entry.origin, path);
  else for (const [name, child] of entry?.children ?? []) renamedIn(child, childOf(path, name, paths), paths, found);
}

/** A write to a hard link alters folders that no step has named. */
function noteRewrites(entry: PastEntry): boolean {
  for (const child of entry.children.values()) if (child && noteRewrites(child)) entry.isAltered = true;
  return entry.isAltered || entry.origin === undefined;
}

async function partsOf(rewind: Rewind, { paths, task }: Workspace, usesRenames: boolean): Promise<Parts> {
  const parts: Parts = { leaving: new Map(), arriving: new Map(), edits: [], modes: [] };
  const renamed = new Map<string, string>();
  // A folder that has moved and changed is taken apart, so all of its entries are needed.
  const unfold = async (entry: PastEntry | undefined, path: string): Promise<void> => {
    if (!entry || (!entry.isAltered && (usesRenames || entry.origin === path))) return;
    if (entry.item.kind === "folder" && entry.origin !== path)
      for (const name of await rewind.namesOnDisk(entry.origin)) await rewind.childOf(entry, name);
    for (const [name, child] of entry.children) await unfold(child, childOf(path, name, paths));
  };
  for (const [path, root] of rewind.roots) {
    noteRewrites(root);
    await unfold(root, path);
    if (usesRenames) renamedIn(root, path, paths, renamed);
  }

  /** `isThere` tells whether the folder that holds this path is on the disk, and stays. */
  async function compare(path: string, then: PastEntry | undefined, isThere: boolean): Promise<void> {
    await task.pause();
    if (then?.origin === path && !then.isAltered) return;
    const now = isThere && !renamed.has(path) ? await rewind.onDisk(path) : undefined;
    const isRenamed = then?.origin !== undefined && renamed.get(then.origin) === path;
    const before = isRenamed ? undefined : then?.item;
    const staysFolder = before?.kind === "folder" && now?.kind === "folder";
    if (before && now?.kind === before.kind && (now.kind !== "link" || sameItem(before, now))) {
      const isSame = sameItem(before, now) && (modeOf(before) ?? modeOf(now)) === modeOf(now);
      if (!isSame) (staysFolder ? parts.modes : parts.edits).push({ path, before, after: now });
    } else {
      if (now) parts.leaving.set(path, { path, after: now });
      if (before) parts.arriving.set(path, { path, before });
    }
    if (isRenamed) {
      const step = { path: then.origin as string, source: path, after: then.item };
      parts.leaving.set(step.path, step);
      parts.arriving.set(path, step);
    }
    const known = before ? [...(then?.children.keys() ?? [])] : [];
    const isFolderNow = now?.kind === "folder";
    const onDisk = isFolderNow && !(staysFolder && then?.origin === path) ? await rewind.namesOnDisk(path) : [];
    for (const name of new Set([...known, ...onDisk]))
      await compare(childOf(path, name, paths), before && then?.children.get(name), isFolderNow);
  }
  for (const [path, root] of rewind.roots)
    for (const [name, entry] of root.children) await compare(childOf(path, name, paths), entry, true);
  return parts;
}

/** In the order of undoing. Undefined if renames wait for each other, as in a swap. */
function ordered({ leaving, arriving, edits, modes }: Parts, paths: PlatformPath): Step[] | undefined {
  const inside = groupBy([...leaving.values()], ({ path }) => paths.dirname(path));
  const [done, begun] = [new Set<Step>(), new Set<Step>()];
  const run = (step: Step | undefined): boolean => {
    if (!step || done.has(step)) return true;
    if (begun.has(step)) return false;
    begun.add(step);
    const filled = step.source ?? (step.before && step.path);
    const first = filled ? [leaving.get(filled), arriving.get(paths.dirname(filled))] : (inside.get(step.path) ?? []);
    if (!first.every(run)) return false;
    done.add(step);
    return true;
  };
  return [...arriving.values(), ...leaving.values()].every(run) ? [...modes, ...done, ...edits] : undefined;
}

export async function netSteps(rewind: Rewind, workspace: Workspace): Promise<Step[]> {
  const { paths } = workspace;
  const steps =
    ordered(await partsOf(rewind, workspace, true), paths) ?? ordered(await partsOf(rewind, workspace, false), paths);
  return (steps as Step[]).reverse();
}
