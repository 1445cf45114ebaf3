/** What applying a change and rolling it back must agree on. */

import type { PlatformPath } from "node:path";
import { folded } from "../base/paths.ts";
import { isRemoval, pathsOf, type Step } from "../base/plan.ts";
import { inParallel } from "../base/task-context.ts";
import type { Host, ReadableHost } from "../hosts/host.ts";
import { widthAt } from "../hosts/read-helpers.ts";

/** Enough syncs at once for the disk to commit them together. */
export const PARALLEL_WRITES = 16;

/** Where a step stages new content, or sets aside what it removes: beside its path, so on the same disk. */
export function temporaryPath(step: Step, position: number, token: string, paths: PlatformPath): string {
  return paths.join(paths.dirname(step.path), `.haft-${token}-${position}`);
}

export function writesFile(step: Step): boolean {
  return step.source === undefined && step.after?.kind === "file";
}

/** For the position of each removal that is carried out, the removals that go along inside it. */
export function topmostRemovals(steps: readonly Step[], paths: PlatformPath): Map<number, Step[]> {
  const topmost = new Map<number, Step[]>();
  const groups = new Map<string, Step[]>();
  for (let position = steps.length - 1; position >= 0; position--) {
    const step = steps[position] as Step;
    if (!isRemoval(step)) continue;
    const group = groups.get(paths.dirname(step.path));
    if (group) group.push(step);
    else topmost.set(position, []);
    groups.set(step.path, group ?? (topmost.get(position) as Step[]));
  }
  return topmost;
}

/** Whether a move's destination is taken. Where only the case changes, a disk may find the source under both names. */
export async function destinationExists(host: ReadableHost, source: string, destination: string): Promise<boolean> {
  if (folded(source) !== folded(destination)) return (await host.stat(destination)) !== undefined;
  const { dirname, basename } = host.paths;
  if (!(await host.stat(dirname(destination)))) return false;
  return (await host.list(dirname(destination))).some(({ name }) => name === basename(destination));
}

export function syncFolders(host: Host, steps: readonly Step[]): Promise<void> {
  const folders = new Set(steps.flatMap(pathsOf).map((path) => host.paths.dirname(path)));
  const width = Math.max(PARALLEL_WRITES, widthAt(steps[0]?.path ?? "", host.paths));
  return inParallel([...folders], width, (folder) => host.syncFolder(folder));
}
