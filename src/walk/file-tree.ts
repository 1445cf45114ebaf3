/** Which files a folder holds by the walking policy, kept current by a watcher and by sweeps. */

import { attempt, ToolError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { isWithin } from "../base/paths.ts";
import type { Entry, Watcher } from "../hosts/host.ts";
import { baseName, folderOf, join } from "../languages/shared/resolver.ts";
import type { WorkTree } from "./git/work-tree.ts";
import type { SkipReason } from "./skipped.ts";
import type { LocalView } from "./view.ts";
import type { WalkOptions } from "./walker.ts";
import { type Folder, Walker } from "./walker.ts";

export type LeftOut = { reason: SkipReason | "excluded"; count: number; examples: readonly string[] };

interface Listed {
  folder: Folder;
  /** By name: whether it is a folder. */
  entries: Map<string, boolean>;
  leftOut: LeftOut[];
}

/** These decide what is ignored at any depth below them. */
const RULE_FILES = [".gitignore", ".git"];

export class TooManyFiles extends ToolError {
  constructor(folder: string, limit: number) {
    super(
      "TOO_LARGE",
      `${folder} holds over ${limit} files and folders, too many to index.`,
      "Pass the path of one project in it, or leave folders out with annotate.",
    );
  }
}

interface TreeOptions {
  walk?: WalkOptions;
  /** By a folder's name, whether to count it as excluded. */
  skips?(name: string, path: string): boolean;
  maxEntries?: number;
  /** Set to sweep only when events have been lost. */
  trustsEvents?: boolean;
  /** Told of each folder that is listed, by its absolute path. There are no `entries` for one that is gone, or is not entered. */
  onListed?(path: string, entries?: readonly Entry[], admitted?: ReadonlyMap<string, boolean>): void;
}

/** Paths are relative to the top, with forward slashes. */
export class FileTree {
  readonly paths = new Set<string>();
  /** Goes up whenever `paths` changes. */
  version = 0;
  isWatched = true;
  readonly top: string;
  readonly #view: LocalView;
  readonly #options: TreeOptions;
  readonly #watcher: Watcher;
  readonly #folders = new Map<string, Listed>();
  /** By folder: the names in it that have had an event. */
  #events = new Map<string, Set<string>>();
  /** Git's index and settings change with no event in a watched folder. */
  readonly #workTrees = new Map<string, WorkTree>();
  #excluded: ReadonlySet<string> = new Set();
  #sweepAt = 0;

  constructor(view: LocalView, top: string, onChange: () => void, options: TreeOptions = {}) {
    this.#options = options;
    this.top = top;
    this.#view = view;
    this.#watcher = view.host.watch(top, (path) => {
      this.touch(path);
      onChange();
    });
  }

  get leftOut(): LeftOut[] {
    return [...this.#folders.keys()].sort().flatMap((path) => this.#folders.get(path)?.leftOut ?? []);
  }

  absolute(path: string): string {
    return this.#view.paths.join(this.top, path);
  }

  relative(absolute: string): string {
    const { paths } = this.#view;
    return paths.relative(this.top, absolute).replaceAll(paths.sep, "/");
  }

  has(path: string): boolean {
    return this.paths.has(path) || this.#folders.has(path);
  }

  exclude(paths: ReadonlySet<string>): void {
    if ([...paths].join("\0") !== [...this.#excluded].join("\0")) this.touch();
    this.#excluded = paths;
  }

  /** With no path, anything may have changed. */
  touch(absolute?: string): void {
    if (absolute === undefined || isWithin(this.top, absolute, this.#view.paths)) this.#sweepAt = 0;
    else if (isWithin(absolute, this.top, this.#view.paths)) {
      let path = this.relative(absolute);
      while (folderOf(path) !== "" && !this.#folders.has(folderOf(path))) path = folderOf(path);
      this.#events.set(folderOf(path), (this.#events.get(folderOf(path)) ?? new Set()).add(baseName(path)));
    }
  }

  /** Catches up with the disk. Returns the files that came, went or may have changed, unless nothing has happened. */
  async refresh(): Promise<Set<string> | undefined> {
    const events = this.#events;
    const suspects = new Set<string>();
    this.#events = new Map();
    for (const workTree of this.#workTrees.values()) if (await workTree.isOutdated(this.#view)) this.#sweepAt = 0;
    if (performance.now() >= this.#sweepAt) await this.#sweep(suspects);
    else if (events.size === 0) return undefined;
    else
      for (const [path, names] of events) {
        const listed = this.#folders.get(path);
        if (listed)
          await this.#list(
            path,
            listed.folder,
            RULE_FILES.some((name) => names.has(name)) ? undefined : names,
            suspects,
          );
      }
    return suspects;
  }

  /** As `refresh`, but sure to see every write that ended before the call. */
  async refreshExactly(): Promise<Set<string> | undefined> {
    const { host } = this.#view;
    if (!this.isWatched || !host.hasExactEvents(this.top)) this.touch();
    await host.eventsSoFar();
    return this.refresh();
  }

  close(): void {
    this.#watcher.close();
  }

  /** Some disks send no events, so even a watched tree is swept: rarely enough to cost next to nothing. */
  async #sweep(suspects: Set<string>): Promise<void> {
    const start = performance.now();
    this.#sweepAt = Infinity;
    this.isWatched = true;
    this.#workTrees.clear();
    await this.#list("", await new Walker(this.#view, this.top, this.#options.walk ?? {}).top(), undefined, suspects);
    const cost = performance.now() - start;
    const watchedPause = this.#options.trustsEvents ? Infinity : Math.max(10_000, 500 * cost);
    const pause = this.isWatched ? watchedPause : Math.max(200, 5 * cost);
    this.#sweepAt = Math.min(this.#sweepAt, performance.now() + pause);
  }

  /** Looks into the entries in `names` and the new ones; without `names`, into all. */
  async #list(path: string, folder: Folder, names: Set<string> | undefined, suspects: Set<string>): Promise<void> {
    // Watching starts first, so that nothing falls between it and the listing.
    if (!this.#watcher.add(folder.path)) this.#stopTrustingEvents();
    const walker = new Walker(this.#view, this.top, this.#options.walk ?? {});
    const listing = await attempt(() => walker.children(folder));
    if (listing instanceof ToolError) this.#stopTrustingEvents();
    for (const workTree of walker.workTrees) this.#workTrees.set(workTree.top, workTree);
    const listed: Listed = { folder, entries: new Map(), leftOut: [] };
    const found = (listing instanceof ToolError ? [] : listing).filter(({ name, kind, path: absolute }) => {
      const isExcluded =
        this.#excluded.has(join(path, name)) || (kind === "folder" && this.#options.skips?.(name, absolute));
      const reason = isExcluded ? "excluded" : kind === "link" ? kind : undefined;
      if (reason) listed.leftOut.push({ reason, count: 1, examples: [absolute] });
      return !reason && kind !== "special";
    });
    for (const [reason, skipped] of walker.skipped.counts) listed.leftOut.push({ reason, ...skipped });
    for (const { name, inside } of found) listed.entries.set(name, inside !== undefined);
    const before = this.#folders.get(path)?.entries;
    for (const [name, wasFolder] of before ?? [])
      if (listed.entries.get(name) !== wasFolder) this.#drop(join(path, name), suspects);
    this.#folders.set(path, listed);
    const { onListed, maxEntries = LIMITS.indexEntries } = this.#options;
    onListed?.(folder.path, walker.lastListed, listed.entries);
    if (this.paths.size + this.#folders.size + (before ? 0 : found.length) > maxEntries)
      throw new TooManyFiles(this.top, maxEntries);

    for (const { name, inside } of found) {
      const child = path === "" ? name : `${path}/${name}`;
      const isNew = !this.has(child);
      if (!isNew && names && !names.has(name)) continue;
      if (inside) await this.#list(child, inside, undefined, suspects);
      else {
        suspects.add(child);
        this.paths.add(child);
        if (isNew) this.version++;
      }
    }
  }

  #drop(path: string, suspects: Set<string>): void {
    for (const name of this.#folders.get(path)?.entries.keys() ?? []) this.#drop(join(path, name), suspects);
    if (this.#folders.delete(path)) {
      this.#watcher.remove(this.absolute(path));
      this.#options.onListed?.(this.absolute(path));
    }
    if (this.paths.delete(path)) {
      suspects.add(path);
      this.version++;
    }
  }

  #stopTrustingEvents(): void {
    this.isWatched = false;
    if (this.#sweepAt < Infinity) this.#sweepAt = 0;
  }
}
