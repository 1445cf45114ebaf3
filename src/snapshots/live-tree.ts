/** One folder's table in the store, kept current: by the watcher's events where those are exact, and else by a sweep of all of it. */

import { ToolError } from "../base/errors.ts";
import { hashOf } from "../base/hash.ts";
import { TaskContext } from "../base/task-context.ts";
import type { LocalHost, Watcher } from "../hosts/host.ts";
import { identityOf } from "../hosts/read-helpers.ts";
import type { Journal } from "../journal/journal.ts";
import type { Rules } from "../policy/guard.ts";
import { Guard } from "../policy/guard.ts";
import type { Mark, SnapshotStore } from "../store/snapshots.ts";
import type { LocalView } from "../walk/view.ts";
import { View } from "../walk/view.ts";
import { Repositories } from "./repositories.ts";
import type { Purpose } from "./scan.ts";
import { Scan } from "./scan.ts";

export interface TreeContext {
  host: LocalHost;
  rules: Rules;
  store: SnapshotStore;
  journal: Pick<Journal, "exclusively">;
  signal: AbortSignal;
  /** `position` is that of the scan that asks. */
  hasRoom(purpose: Purpose, position: number): Promise<boolean>;
}

/** Past this many, a sweep is as quick. */
const MAX_SUSPECTS = 50_000;
/** A tree that is in use saves its position this often, so that it is not pruned as idle. */
const TOUCH_MS = 60_000;
const RETRY_TOO_LARGE_MS = 10 * 60_000;

export class LiveTree {
  readonly top: string;
  /** Whether a refresh costs only as much as has changed. */
  isWatched = false;
  sweptAt = 0;
  readonly #context: TreeContext;
  #watcher: Watcher;
  /** Where the latest scan of this process left it. */
  #position?: number;
  #suspects = new Set<string>();
  #identity?: string;
  /** Git has rewritten an index during the last scan. */
  #hasMissedIndex = false;
  readonly #repositories: Repositories;
  #queue: Promise<unknown> = Promise.resolve();
  #tooLarge?: { error: ToolError; at: number };

  constructor(top: string, context: TreeContext) {
    this.top = top;
    this.#context = context;
    this.#repositories = new Repositories(top);
    this.#watcher = context.host.watch(top, (path) => this.suspect(path));
  }

  suspect(path = this.top): void {
    this.#suspects.add(this.#suspects.size < MAX_SUSPECTS ? path : this.top);
  }

  /** Stores all that has changed up to now, and returns where the tree then stands. */
  refresh(): Promise<Mark[string]> {
    const refreshed = this.#queue.then(() => this.#refresh());
    this.#queue = refreshed.catch(() => {});
    return refreshed;
  }

  async close(): Promise<void> {
    await this.#queue;
    this.#watcher.close();
  }

  async #refresh(): Promise<Mark[string]> {
    const { top } = this;
    const { host, rules, store, journal, signal } = this.#context;
    signal.throwIfAborted();
    if (this.#tooLarge && this.#tooLarge.at > Date.now() - RETRY_TOO_LARGE_MS) throw this.#tooLarge.error;
    const view = new View({ host, guard: new Guard(rules, [top]), task: new TaskContext({ signal }) }, top);
    const [stat, hasNewIndex] = [await host.stat(top), await this.#repositories.refresh(view)];
    // No event tells that a folder above has been renamed.
    const identity = stat && `${stat.device}:${identityOf(stat)}`;
    if (!this.isWatched || identity !== this.#identity) this.suspect();
    // Nor that git now tracks something that is ignored.
    else if (hasNewIndex || this.#hasMissedIndex)
      for (const path of await store.ignoredPaths(top)) if (host.paths.basename(path) !== ".git") this.suspect(path);
    [this.#identity, this.#hasMissedIndex] = [identity, false];
    await host.eventsSoFar();

    const stored = this.#suspects.size === 0 ? await store.state(top) : undefined;
    if (stored && stored.position === this.#position && stored.position > (Date.now() - TOUCH_MS) * 1000)
      return { position: stored.position, heads: this.#repositories.heads };
    try {
      const position = await journal.exclusively(`tree ${hashOf(top)}`, view.task, () => this.#scan(view));
      if (await this.#repositories.refresh(view, await store.ignoredPaths(top))) this.#hasMissedIndex = true;
      return { position, heads: this.#repositories.heads };
    } catch (error) {
      this.isWatched = false;
      if (error instanceof ToolError && error.code === "TOO_LARGE") this.#tooLarge = { error, at: Date.now() };
      throw error;
    }
  }

  async #scan(view: LocalView): Promise<number> {
    const { top } = this;
    const { host, store, hasRoom } = this.#context;
    const stored = await store.state(top);
    if ((stored?.floor ?? Infinity) > (this.#position ?? 0)) this.suspect();
    const position = Math.max((stored?.position ?? 0) + 1, Date.now() * 1000);
    const paths = this.#suspects.has(top) ? [top] : [...this.#suspects];
    this.#suspects = new Set();
    const isSweep = paths[0] === top;
    let isWatched = isSweep || this.isWatched;
    const scan = new Scan(top, {
      view,
      store,
      watch: (folder, isOtherDisk) => {
        isWatched &&= (!isOtherDisk || host.hasExactEvents(folder)) && this.#watcher.add(folder);
      },
      unwatch: (folder) => this.#watcher.remove(folder),
      hasRoom: (purpose) => hasRoom(purpose, position),
      save: (update) => store.save(top, { ...update, position }),
    });
    // Pruning must not take this tree for an idle one.
    if (!stored || stored.position < position - TOUCH_MS * 1000)
      await store.save(top, { position, entries: [], log: [], contents: [], isFirst: !stored, isLast: false });
    await scan.run(paths, stored?.floor === undefined);
    // Watches that do not cover it all would only be missed by other programs.
    if (!isWatched) {
      this.#watcher.close();
      this.#watcher = host.watch(top, (path) => this.suspect(path));
    }
    if (isSweep) this.sweptAt = Date.now();
    [this.#position, this.isWatched] = [position, isWatched];
    return position;
  }
}
