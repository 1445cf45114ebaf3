/**
 * Takes back a change that failed or was cut off. It works out from the disk how far the change got,
 * touches only what is still as the change left it, and can itself be cut off and run again.
 */

import { ancestors } from "../base/paths.ts";
import { type FileItem, isRemoval, modeOf, pathsOf, sameItem, setsFolderMode, tailOf } from "../base/plan.ts";
import { TaskContext } from "../base/task-context.ts";
import type { Host } from "../hosts/host.ts";
import { readFile } from "../hosts/read-helpers.ts";
import type { RecordedStep } from "../store/changes.ts";
import type { Store } from "../store/store.ts";
import { readImage } from "./images.ts";
import { collected, inspect } from "./items.ts";
import { destinationExists, syncFolders, temporaryPath, writesFile } from "./layout.ts";
import { revertTail } from "./tails.ts";
import { putBack } from "./trash.ts";
import { forSteps, wavesOf } from "./waves.ts";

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

  /** `begun` has the steps that had started, where that is known. */
  async run(begun?: ReadonlySet<number>): Promise<void> {
    const host = this.#host;
    const waves = await wavesOf(this.#steps, host.paths, this.#task);
    await this.#forEach([...this.#steps.keys()], async (step, position) => {
      if (writesFile(step) && (await host.stat(this.#temporary(position))))
        await host.remove(this.#temporary(position), "file");
    });
    const applied = await this.#applied(
      waves.map(({ steps }) => steps.filter((position) => begun?.has(position) ?? true)),
    );
    for (const wave of applied)
      await this.#forEach(wave, async ({ path, source, after }) => {
        if (source === undefined && after?.kind === "folder" && !(await host.isWritable(path)))
          await host.setFolderMode(path, 0o700);
      });
    for (const wave of applied.toReversed())
      await this.#forEach(wave.toReversed(), (step, position) => this.#revert(step, position));
    await syncFolders(
      host,
      applied.flat().map((position) => this.#steps[position] as RecordedStep),
    );
  }

  #forEach(
    positions: readonly number[],
    action: (step: RecordedStep, position: number) => Promise<void>,
  ): Promise<void> {
    return forSteps(this.#steps, positions, this.#host, (step, position) =>
      this.#task.pause().then(() => action(step, position)),
    );
  }

  #temporary(position: number): string {
    return temporaryPath(this.#steps[position] as RecordedStep, position, this.#token, this.#host.paths);
  }

  /** A step can look applied because the old content is equal; but it cannot be if one that clears its way is not. */
  async #applied(waves: readonly number[][]): Promise<number[][]> {
    const [untouched, applied] = [new Set<string>(), new Set<number>()];
    for (const wave of waves)
      await this.#forEach(wave, async (step, position) => {
        const blocked = [...ancestors(step.path, this.#host.paths)].some((path) => untouched.has(path));
        if (!blocked && (await this.#looksApplied(step, position))) applied.add(position);
        else for (const path of pathsOf(step)) untouched.add(path);
      });
    return waves.map((wave) => wave.filter((position) => applied.has(position)));
  }

  async #looksApplied(step: RecordedStep, position: number): Promise<boolean> {
    const host = this.#host;
    if (tailOf(step)) return true;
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
    if (tailOf(step)) {
      if (!(await revertTail(step, host, this.#store))) this.leftAlone.push(path);
    } else if (!after) {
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
