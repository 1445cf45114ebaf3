/**
 * Takes back a change that failed or was cut off. It works out from the disk how far the change got,
 * touches only what is still as the change left it, and can itself be cut off and run again.
 */

import { ancestors } from "../base/paths.ts";
import { type FileItem, isRemoval, modeOf, pathsOf, sameItem, setsFolderMode } from "../base/plan.ts";
import { TaskContext } from "../base/task-context.ts";
import type { Host } from "../hosts/host.ts";
import { readFile } from "../hosts/read-helpers.ts";
import type { RecordedStep } from "../store/changes.ts";
import type { Store } from "../store/store.ts";
import { readImage } from "./images.ts";
import { collected, inspect } from "./items.ts";
import { destinationExists, syncFolders, temporaryPath, topmostRemovals, writesFile } from "./layout.ts";
import { putBack } from "./trash.ts";

/** Whether `now` can be a write of `after` over `before` that stopped partway. */
function isTorn(now: Buffer, before: Buffer, after: Buffer): boolean {
  return (
    now.length >= Math.min(before.length, after.length) &&
    now.every((byte, at) => byte === before[at] || byte === after[at])
  );
}

export class Rollback {
  /** Paths that another program has changed since, and that stay as it left them. */
  readonly leftAlone: string[] = [];
  readonly #steps: readonly RecordedStep[];
  readonly #host: Host;
  readonly #store: Store;
  readonly #token: string;
  /** Never cancelled: a half-done rollback helps nobody. */
  readonly #task = new TaskContext();

  constructor(steps: readonly RecordedStep[], host: Host, store: Store, token: string) {
    this.#steps = steps;
    this.#host = host;
    this.#store = store;
    this.#token = token;
  }

  /** `begun` is how many steps had started, where that is known. */
  async run(begun = this.#steps.length): Promise<void> {
    const host = this.#host;
    for (const [position, step] of this.#steps.entries()) {
      await this.#task.pause();
      if (writesFile(step) && (await host.stat(this.#temporary(position))))
        await host.remove(this.#temporary(position), "file");
    }
    const applied = await this.#appliedPositions(begun);
    for (const position of applied) {
      const { path, source, after } = this.#steps[position] as RecordedStep;
      if (source === undefined && after?.kind === "folder" && !(await host.isWritable(path)))
        await host.setFolderMode(path, 0o700);
    }
    for (const position of applied.toReversed()) {
      await this.#task.pause();
      await this.#revert(this.#steps[position] as RecordedStep, position);
    }
    await syncFolders(
      host,
      applied.map((position) => this.#steps[position] as RecordedStep),
    );
  }

  #temporary(position: number): string {
    return temporaryPath(this.#steps[position] as RecordedStep, position, this.#token, this.#host.paths);
  }

  /** A step can look applied because the old content is equal; but it cannot be if one that clears its way is not. */
  async #appliedPositions(begun: number): Promise<number[]> {
    const { paths } = this.#host;
    const removals = topmostRemovals(this.#steps, paths);
    const untouched = new Set<string>();
    const applied: number[] = [];
    for (const [position, step] of this.#steps.slice(0, begun).entries()) {
      await this.#task.pause();
      if (isRemoval(step) && !removals.has(position)) continue;
      const blocked = [...ancestors(step.path, paths)].some((path) => untouched.has(path));
      if (!blocked && (await this.#looksApplied(step, position))) applied.push(position);
      else for (const path of pathsOf(step)) untouched.add(path);
    }
    return applied;
  }

  async #looksApplied(step: RecordedStep, position: number): Promise<boolean> {
    const host = this.#host;
    if (isRemoval(step)) return (await host.stat(this.#temporary(position))) !== undefined;
    if (setsFolderMode(step)) return (await host.stat(step.path))?.kind === "folder";
    if (step.source !== undefined) return destinationExists(host, step.source, step.path);
    const now = await inspect(host, step.path, this.#task);
    if (sameItem(now, step.before)) return false;
    if (sameItem(now, step.after)) return true;
    if (step.inPlace && now?.kind === "file") {
      const image = (item: unknown): Promise<Buffer> =>
        collected(readImage(this.#store, (item as FileItem).hash as string));
      if (isTorn(await readFile(host, step.path), await image(step.before), await image(step.after))) return true;
    }
    this.leftAlone.push(step.path);
    return false;
  }

  async #revert(step: RecordedStep, position: number): Promise<void> {
    const host = this.#host;
    const { path, source, before, after } = step;
    if (!after) {
      await putBack(host, this.#temporary(position), path, (taken) => {
        this.leftAlone.push(taken);
        return `${taken}.recovered-${this.#token}`;
      });
    } else if (source !== undefined) {
      if (await destinationExists(host, path, source)) this.leftAlone.push(path);
      else await host.rename(path, source);
    } else if (setsFolderMode(step)) {
      await host.setFolderMode(path, modeOf(before) as number);
    } else if (before?.kind === "file") {
      const chunks = (): AsyncGenerator<Buffer> => readImage(this.#store, before.hash as string);
      if (!step.inPlace && !before.inode) {
        if (await host.createFile(this.#temporary(position), chunks(), { ...before, replaces: path }))
          return host.rename(this.#temporary(position), path);
        await host.remove(this.#temporary(position), "file");
      }
      await host.overwrite(path, 0, await collected(chunks()));
    } else if (after.kind === "folder" && (await host.list(path)).length > 0) this.leftAlone.push(path);
    else await host.remove(path, after.kind);
  }
}
