/**
 * Sorts a change's steps into waves. No step depends on another of its wave, so a distant host can take them all at once.
 * Two steps depend on each other if one's path is, or is above, the other's.
 */

import type { PlatformPath } from "node:path";
import { KIB } from "../base/limits.ts";
import { ancestors, folded } from "../base/paths.ts";
import { isRemoval, pathsOf, type Step } from "../base/plan.ts";
import { inParallel, type TaskContext } from "../base/task-context.ts";
import { widthAt } from "../hosts/read-helpers.ts";
import { topmostRemovals, writesFile } from "./layout.ts";

/** By their positions. */
export interface Wave {
  /** The files whose content can be staged before this wave, and no sooner. */
  staged: number[];
  steps: number[];
}

const LARGE_FILE = 256 * KIB;
const LARGE_FILES_AT_ONCE = 4;

const sourcesOf = ({ content, linkTo }: Step): string[] =>
  [content?.from === "file" ? content.path : [], linkTo ?? []].flat();
const sizeOf = ({ before, after }: Step): number =>
  Math.max(...[before, after].map((item) => (item?.kind === "file" ? item.size : 0)));

/** Steps that only make a folder come first, so that all content can be staged before anything else changes. */
export async function wavesOf(steps: readonly Step[], paths: PlatformPath, task: TaskContext): Promise<Wave[]> {
  const removals = topmostRemovals(steps, paths);
  const makesFolder = ({ before, after, source }: Step): boolean =>
    !before && source === undefined && after?.kind === "folder";
  const waves: Wave[] = [];
  const waveAt = (number: number): Wave => (waves[number] ??= { staged: [], steps: [] });
  let floor = steps.some(makesFolder) ? Infinity : 0;
  for (;;) {
    const [at, below] = [new Map<string, number>(), new Map<string, number>()];
    const after = (keys: string[]): number => Math.max(-1, ...keys.map((key) => at.get(key) ?? -1)) + 1;
    for (const [position, step] of steps.entries()) {
      if (isRemoval(step) && !removals.has(position)) continue;
      await task.pause();
      const lines = [...pathsOf(step), ...sourcesOf(step)].map((path) => [...ancestors(folded(path), paths)]);
      if (step.before?.kind === "file" && step.before.inode) lines.push([step.before.inode]);
      const number = Math.max(
        makesFolder(step) ? 0 : floor,
        after(lines.flat()),
        ...lines.map(([key = ""]) => (below.get(key) ?? -1) + 1),
      );
      if (number < Infinity) waveAt(number).steps.push(position);
      // New content waits only for its folder, its source, and the file that it replaces.
      if (number < Infinity && writesFile(step))
        waveAt(Math.max(floor, after(lines.flat().slice(step.before ? 0 : 1)))).staged.push(position);
      for (const [key = "", ...above] of lines) {
        at.set(key, number);
        for (const folder of above) below.set(folder, Math.max(below.get(folder) ?? -1, number));
      }
    }
    if (floor < Infinity) return Array.from(waves, (_, number) => waveAt(number));
    floor = waves.splice(0).length;
  }
}

/** Runs an action for each of these steps: `localWidth` at a time on this machine, and many more where the time goes into waiting. */
export async function forSteps(
  steps: readonly Step[],
  positions: readonly number[],
  { paths, localWidth = 1 }: { paths: PlatformPath; localWidth?: number },
  action: (step: Step, position: number) => Promise<void>,
): Promise<void> {
  const stepAt = (position: number): Step => steps[position] as Step;
  const run = (position: number): Promise<void> => action(stepAt(position), position);
  const width = positions
    .map(stepAt)
    .reduce((most, step) => Math.max(most, ...[step.path, ...sourcesOf(step)].map((path) => widthAt(path, paths))), 1);
  if (width === 1) return inParallel(positions, localWidth, run);
  await inParallel(
    positions.filter((each) => sizeOf(stepAt(each)) <= LARGE_FILE),
    width,
    run,
  );
  await inParallel(
    positions.filter((each) => sizeOf(stepAt(each)) > LARGE_FILE),
    LARGE_FILES_AT_ONCE,
    run,
  );
}
