import type { PlatformPath } from "node:path";
import { groupBy } from "../../base/group-by.ts";
import { ancestors, isWithin, overlap } from "../../base/paths.ts";
import type { Item, Step } from "../../base/plan.ts";
import { modeOf, pathsOf, sameItem, setsFolderMode } from "../../base/plan.ts";

function isExactly(a: Item | undefined, b: Item | undefined): boolean {
  // Writes to a hard link have reached other paths too.
  const isLinked = [a, b].some((item) => item?.kind === "file" && item.inode);
  return sameItem(a, b) && !isLinked && (modeOf(a) ?? modeOf(b)) === (modeOf(b) ?? modeOf(a));
}

/** Leaves out what later steps have taken back already, so that someone else's edit of such a file is no conflict. */
export function withoutRoundTrips(steps: readonly Step[], paths: PlatformPath): Step[] {
  const kept: Step[] = [];
  const dropped = new Set<Step>();
  /** By path, the steps that follow on from each other without a gap. */
  const chains = new Map<string, Step[]>();
  const arrivals = new Map<string, Step>();
  /** By folder, how many steps that are not dropped lie in it; and by step, how many lay in its path before it. */
  const [inside, insideBefore] = [new Map<string, number>(), new Map<Step, number>()];
  const count = (step: Step, by: number): void => {
    for (const path of pathsOf(step))
      for (const folder of ancestors(paths.dirname(path), paths)) inside.set(folder, (inside.get(folder) ?? 0) + by);
  };
  const [positions, byPath] = [new Map(steps.map((step, at) => [step, at])), groupBy(steps, ({ path }) => path)];
  /** Whether a folder above has come or gone in between, and not just gone and come back. */
  const isUprooted = (first: Step, last: Step): boolean => {
    const [from, to] = [positions.get(first) as number, positions.get(last) as number];
    const isBetween = (step: Step): boolean =>
      (positions.get(step) as number) > from && (positions.get(step) as number) < to;
    const above = [...ancestors(paths.dirname(last.path), paths)].flatMap((folder) => byPath.get(folder) ?? []);
    return above.some((step) => isBetween(step) && !dropped.has(step) && !setsFolderMode(step));
  };
  const drop = (step: Step): void => {
    dropped.add(step);
    count(step, -1);
  };
  for (const step of steps) {
    const { path, source, before, after } = step;
    kept.push(step);
    insideBefore.set(step, inside.get(path) ?? 0);
    count(step, 1);
    if (source === undefined) {
      const earlier = chains.get(path) ?? [];
      const chain = [...(isExactly(earlier.at(-1)?.after, before) ? earlier : []), step];
      const start = chain.findIndex(
        (each) =>
          isExactly(each.before, after) && insideBefore.get(each) === insideBefore.get(step) && !isUprooted(each, step),
      );
      for (const each of start < 0 ? [] : chain.splice(start)) drop(each);
      chains.set(path, chain);
      continue;
    }
    const there = arrivals.get(source);
    const isInvolved = (other: Step): boolean =>
      !dropped.has(other) && pathsOf(other).some((each) => overlap(each, path, paths) || overlap(each, source, paths));
    if (there?.source === path && !dropped.has(there) && !kept.slice(kept.lastIndexOf(there) + 1, -1).some(isInvolved))
      [there, step].forEach(drop);
    else arrivals.set(path, step);
    for (const each of after?.kind === "folder" ? [...chains.keys()] : [source, path])
      if (isWithin(each, source, paths) || isWithin(each, path, paths)) chains.delete(each);
  }
  return kept.filter((step) => !dropped.has(step));
}
