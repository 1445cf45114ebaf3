/** Tells a command's work from that of the changes which Haft recorded while it ran. */

import type { PlatformPath } from "node:path";
import { ancestors } from "../base/paths.ts";
import type { Item, Step } from "../base/plan.ts";
import { sameItem } from "../base/plan.ts";
import type { Change } from "../store/changes.ts";
import type { Transition, TreeEntry } from "../store/snapshots.ts";

/** Takes the others' part out of `net`. `others` are the oldest first. */
export function leaveOutOthers(
  net: Map<string, Transition>,
  others: readonly (Change & { steps: Step[] })[],
  paths: PlatformPath,
): void {
  const moved = new Set<string>();
  const theirs = new Map<string, { found?: Item; left?: Item; first: Change; last: Change }>();
  for (const change of others)
    for (const { path, source, before, after } of change.steps) {
      if (source !== undefined) moved.add(source).add(path);
      else theirs.set(path, { found: before, first: change, ...theirs.get(path), left: after, last: change });
    }
  for (const [path, transition] of net) {
    const other = theirs.get(path);
    if (moved.size > 0 && [...ancestors(path, paths)].some((above) => moved.has(above))) net.delete(path);
    if (!other) continue;
    const { before, after } = transition;
    const asEntry = (item?: Item): TreeEntry | undefined =>
      item && { item, identity: path, changed: after?.changed ?? 0 };
    if (!sameItem(after?.item, other.left)) {
      // The command came last, unless the other change has yet to write.
      if (other.last.state !== "running") transition.before = asEntry(other.left);
    } else if (other.first.details.command !== undefined || sameItem(before?.item, other.found)) net.delete(path);
    else transition.after = asEntry(other.found);
  }
}
