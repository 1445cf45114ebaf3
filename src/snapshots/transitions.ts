/** Turns how a tree's entries have changed into the steps of a change. */

import type { PlatformPath } from "node:path";
import { firstIndex } from "../base/binary-search.ts";
import type { Step } from "../base/plan.ts";
import { modeOf, sameItem } from "../base/plan.ts";
import type { Transition, TreeEntry } from "../store/snapshots.ts";

export interface TreeSteps {
  steps: Step[];
  /** What has changed, and cannot be taken back. A folder ends in a separator. */
  gaps: string[];
}

/** How far the clock that stamps files can be behind. */
const CLOCK_LAG_MS = 20;

/** Times and owners do not count. */
export function differs({ before, after }: Transition): boolean {
  if (!before || !after) return before !== after;
  if (!sameItem(before.item, after.item)) return true;
  const isUnlisted = before.item.kind === "folder" && before.gap && after.gap;
  return isUnlisted ? before.identity !== after.identity : modeOf(before.item) !== modeOf(after.item);
}

/** By path, from its first state to its last. */
export function netOf(log: readonly Transition[]): Map<string, Transition> {
  const net = new Map<string, Transition>();
  for (const each of log) net.set(each.path, { ...(net.get(each.path) ?? each), after: each.after });
  return net;
}

/** 0 on a disk that keeps no birth times. */
function birthOf({ identity }: TreeEntry): number {
  return Number(identity.split(":")[1]);
}

/** An entry that has only come into view is new if it was born since. An older one that has been written is a gap. */
function withoutRevealed(transition: Transition, since: number, gaps: string[]): Transition {
  const { path, before } = transition;
  if (!before?.isRevealed) return transition;
  if (birthOf(before) >= since) return { ...transition, before: undefined };
  if (before.item.kind !== "folder" && before.changed >= since - CLOCK_LAG_MS) gaps.push(path);
  return transition;
}

/** Takes out what has been moved in from a place that is not covered. Undo cannot move it back, and must not delete it. */
function takeArrivals(
  changed: Map<string, Transition>,
  all: readonly Transition[],
  since: number,
  paths: PlatformPath,
): string[] {
  const known = new Set(all.map(({ before }) => before?.identity));
  const [arrived, gaps] = [new Set<string>(), [] as string[]];
  for (const { path, before, after } of changed.values()) {
    if (before || !after) continue;
    const isOld = birthOf(after) > 0 && birthOf(after) < since - CLOCK_LAG_MS;
    const isOnlyName = !known.has(after.identity) && !(after.item.kind === "file" && after.item.inode);
    if (!arrived.has(paths.dirname(path))) {
      if (!isOld || !isOnlyName) continue;
      gaps.push(after.item.kind === "folder" ? path + paths.sep : path);
    }
    arrived.add(path);
    changed.delete(path);
  }
  return gaps;
}

/** Takes the renames out of `changed`, which is sorted. A folder is one rename if nothing in it has changed. */
function takeMoves(
  changed: Map<string, Transition>,
  paths: PlatformPath,
  isListed: (path: string) => boolean,
): TreeSteps {
  const sorted = [...changed.values()];
  const from = (key: string): number => firstIndex(sorted, ({ path }) => path >= key);
  const inside = ({ path }: Transition): Transition[] =>
    sorted.slice(from(path + paths.sep), from(`${path}${paths.sep}\uffff`));
  const gone = new Map(sorted.flatMap((each) => (each.before && !each.after ? [[each.before.identity, each]] : [])));
  const moves: TreeSteps = { steps: [], gaps: [] };
  for (const made of sorted) {
    const { path, before, after } = made;
    const source = after && !before && changed.has(path) ? gone.get(after.identity) : undefined;
    if (!after || !source?.before || !changed.has(source.path) || source.before.item.kind !== after.item.kind) continue;
    const [left, arrived] = [inside(source), inside(made)];
    const isBarred = [source.path, path].some((each) => isListed(each) || paths.basename(each) === ".git");
    // With no birth time, a new folder may just have been given an old inode.
    const wasUnlisted = source.before.gap && after.item.kind === "folder" && birthOf(after) > 0;
    const isIntact = (each: Transition): boolean => {
      const old = changed.get(source.path + each.path.slice(path.length))?.before;
      return old?.identity === each.after?.identity && !differs({ ...each, before: old });
    };
    const isPure =
      after.item.kind !== "special" && left.length === arrived.length && [made, ...arrived].every(isIntact);
    if (!wasUnlisted && (isBarred || !isPure)) continue;
    for (const each of [source, made, ...left, ...arrived]) changed.delete(each.path);
    // What was in such a folder only seems new, and undo must not delete it.
    if (isBarred) moves.gaps.push(source.path + paths.sep);
    else moves.steps.push({ path, source: source.path, after: after.item });
  }
  return moves;
}

/** The steps come in an order that works both ways. A path that `isListed`, as sensitive say, takes part in no rename. */
export function stepsBetween(
  net: Iterable<Transition>,
  since: number,
  paths: PlatformPath,
  isListed: (path: string) => boolean,
): TreeSteps {
  const gaps: string[] = [];
  const all = [...net].map((each) => withoutRevealed(each, since, gaps));
  const sorted = all.filter(differs).sort((a, b) => (a.path < b.path ? -1 : 1));
  const changed = new Map(sorted.map((each) => [each.path, each]));
  const { steps: moves, gaps: unmoved } = takeMoves(changed, paths, isListed);
  for (const path of [...unmoved, ...takeArrivals(changed, all, since, paths)]) gaps.push(path);
  const [folders, removals, writes, modes]: [Step[], Step[], Step[], Step[]] = [[], [], [], []];
  for (const { path, before: old, after: now } of changed.values()) {
    const before = old?.gap ? undefined : old?.item;
    // A file can be removed or overwritten without a copy of it.
    const isRemovable =
      now?.item.kind === "file" && now.gap !== "denied" && now.gap !== "unreadable" && paths.basename(path) !== ".git";
    const after = !now?.gap || isRemovable ? now?.item : undefined;
    if ((old && !before) || (now && !after))
      gaps.push((old?.gap ? old : now)?.item.kind === "folder" ? path + paths.sep : path);
    if (old?.item.kind === now?.item.kind && old?.item.kind !== "link") {
      if (before && after) (after.kind === "folder" ? modes : writes).push({ path, before, after });
      continue;
    }
    if (before)
      (after?.kind === "folder" ? folders : after && before.kind !== "folder" ? writes : removals).push({
        path,
        before,
      });
    if (after) (after.kind === "folder" ? folders : writes).push({ path, after });
  }
  return { steps: [...folders, ...moves, ...removals.reverse(), ...writes, ...modes.reverse()], gaps };
}
