/** One folder's search index. Events tell which files have changed; those are searched in full until they have been read again. */

import { messageOf } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Log } from "../base/log.ts";
import { TaskContext } from "../base/task-context.ts";
import type { LocalHost, Stat } from "../hosts/host.ts";
import { identityOf } from "../hosts/read-helpers.ts";
import { Guard, type Rules } from "../policy/guard.ts";
import { FileTree } from "../walk/file-tree.ts";
import type { Shortlist, Sought } from "../walk/shortlist.ts";
import type { LocalView } from "../walk/view.ts";
import { View } from "../walk/view.ts";
import { filterFilePath } from "./filter-file.ts";
import { FilterUpkeep } from "./filter-upkeep.ts";
import { IndexedFolders } from "./indexed-folders.ts";

export interface SearchIndexOptions {
  host: LocalHost;
  rules: Rules;
  stateDir: string;
  log: Log;
}

/** Fewer changed files cost a search less than reading them for the index would. */
const CHANGES_TO_READ = 50;
/** A write through `mmap`, or through a new link outside, gives no event. */
const THOROUGH_MS = 60_000;
const CHECKED_FOR_LINKS = 1000;

export class SearchIndex {
  readonly top: string;
  readonly #log: Log;
  readonly #view: LocalView;
  readonly #tree: FileTree;
  readonly #folders = new IndexedFolders();
  readonly #upkeep: FilterUpkeep;
  readonly #life = new AbortController();
  #queue: Promise<unknown> = Promise.resolve();
  #identity?: string;
  #isListed = false;
  #isReading = false;
  #changes = 0;
  #thoroughAt = 0;

  constructor({ host, rules, stateDir, log }: SearchIndexOptions, root: string, top: string) {
    [this.top, this.#log] = [top, log];
    const task = new TaskContext({ signal: this.#life.signal });
    this.#view = new View({ host, guard: new Guard(rules, [root]), task }, top);
    this.#upkeep = new FilterUpkeep(top, this.#folders, filterFilePath(stateDir, top));
    this.#tree = new FileTree(this.#view, top, () => {}, {
      maxEntries: LIMITS.walkEntries,
      trustsEvents: true,
      skips: (_, path) => !host.hasExactEvents(path),
      onListed: (path, entries, admitted) => this.#folders.set(path, entries, admitted),
    });
  }

  /** It has given up, and searches scan. */
  get isClosed(): boolean {
    return this.#life.signal.aborted;
  }

  async start(sought: Sought): Promise<void> {
    await this.#inTurn(() => undefined);
    this.#isListed = true;
    this.#readLater(sought);
  }

  async shortlist(start: string, sought: Sought): Promise<Shortlist | undefined> {
    if (!this.#isListed) return undefined;
    const found = await this.#inTurn(() =>
      this.#folders.has(start) ? this.#folders.shortlist(start, sought) : undefined,
    );
    this.#readLater(sought);
    return found;
  }

  close(): void {
    this.#life.abort();
    this.#tree.close();
  }

  #giveUp(error: unknown): undefined {
    if (!this.isClosed) this.#log("info", `no search index for ${this.top}: ${messageOf(error)}`);
    this.close();
  }

  /** Runs `look` once the folders are as on the disk. */
  #inTurn<T>(look: () => T): Promise<T | undefined> {
    const turn = this.#queue
      .then(() => this.#catchUp())
      .then(look)
      .catch((error: unknown) => this.#giveUp(error));
    this.#queue = turn;
    return turn;
  }

  async #catchUp(): Promise<void> {
    const tree = this.#tree;
    this.#life.signal.throwIfAborted();
    // A folder above may have been swapped, which gives no event.
    const stat = await this.#view.statOf({ path: this.top });
    const identity = stat && `${stat.device} ${identityOf(stat)}`;
    if (identity !== this.#identity) tree.touch();
    this.#identity = identity;
    const suspects = (await tree.refreshExactly()) ?? new Set();
    if (!tree.isWatched) throw new Error("its folders cannot all be watched");
    this.#changes += suspects.size;
    for (const path of this.#isListed ? suspects : []) {
      const item = this.#folders.fileAt(tree.absolute(path));
      if (item) item.state = "changed";
      await this.#view.task.pause();
    }
    if (this.#isListed && suspects.size > 0 && (await this.#hasNewLink(suspects))) {
      for (const [, item] of this.#folders.files()) item.state = "changed";
      this.#changes = Infinity;
    }
  }

  /** A file that gets a second name has no event of its own, then or when it is written under that name. */
  async #hasNewLink(suspects: ReadonlySet<string>): Promise<boolean> {
    if (suspects.size > CHECKED_FOR_LINKS) return true;
    const stats: (Stat | undefined)[] = [];
    for (const path of suspects) stats.push(await this.#view.statOf({ path: this.#tree.absolute(path) }));
    return stats.some((stat) => stat?.kind === "file" && stat.links > 1);
  }

  #readLater({ content }: Sought): void {
    const isThorough = performance.now() >= this.#thoroughAt;
    if (!content || this.#isReading || this.isClosed || (!isThorough && this.#changes < CHANGES_TO_READ)) return;
    [this.#isReading, this.#changes] = [true, 0];
    this.#upkeep.run(isThorough, this.#life.signal).then(
      ({ read, files }) => {
        this.#isReading = false;
        if (isThorough) this.#thoroughAt = performance.now() + THOROUGH_MS;
        this.#log("debug", `search index of ${this.top}: read ${read} of ${files} files`);
      },
      (error: unknown) => this.#giveUp(error),
    );
  }
}
