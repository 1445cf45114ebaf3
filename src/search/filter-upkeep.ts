/** Brings an index's filters up to date, in a process of low priority that ends when it is done. */

import { constants, setPriority } from "node:os";
import { join } from "node:path";
import { MIB } from "../base/limits.ts";
import { forkHelper, Rpc } from "../base/rpc.ts";
import type { FilterBatch } from "./filter-batch.ts";
import { packed, unpack } from "./filter-batch.ts";
import { storedFilters, storeFilters } from "./filter-file.ts";
import type { IndexedFolders, Item } from "./indexed-folders.ts";

const BATCH_FILES = 1000;
/** Of the files, before their new filters are worth writing all of them again. */
const SHARE_TO_STORE = 0.01;

export class FilterUpkeep {
  readonly #top: string;
  readonly #folders: IndexedFolders;
  readonly #storedAt: string;
  #isLoaded = false;
  #unstored = 0;

  constructor(top: string, folders: IndexedFolders, storedAt: string) {
    [this.#top, this.#folders, this.#storedAt] = [top, folders, storedAt];
  }

  /** With `isThorough`, it also looks at files that have had no event. Returns how many it has read, and of how many. */
  async run(isThorough: boolean, signal: AbortSignal): Promise<{ read: number; files: number }> {
    for await (const batch of this.#isLoaded ? [] : storedFilters(this.#storedAt))
      unpack(batch, (path) => this.#folders.fileAt(join(this.#top, path)));
    this.#isLoaded = true;
    const read = await this.#read((item) => isThorough || item.state !== "current", signal);
    let files = 0;
    for (const _ of this.#folders.files()) files++;
    this.#unstored += read;
    if (this.#unstored > SHARE_TO_STORE * files) {
      this.#unstored = 0;
      await storeFilters(this.#storedAt, this.#stamped());
    }
    return { read, files };
  }

  async #read(isWanted: (item: Item) => boolean, signal: AbortSignal): Promise<number> {
    signal.throwIfAborted();
    const child = forkHelper("filter-process.js", this.#top);
    const rpc = new Rpc(child, {});
    const stop = (): void => void child.kill("SIGKILL");
    const ended = new Promise<never>((_, reject) => {
      child.on("error", reject).on("exit", (code, how) => reject(new Error(`its process ended (${how ?? code})`)));
    });
    ended.catch(() => {});
    signal.addEventListener("abort", stop);
    let read = 0;
    try {
      if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_LOW);
      for (const items of this.#batches(isWanted)) {
        for (const item of items.values()) if (item.state === "changed") item.state = "reading";
        const known = [...items].map(([path, { stamp }]) => [path, stamp]);
        const batch = await Promise.race([rpc.call<FilterBatch>("filter", known), ended]);
        unpack(batch, (path) => items.get(path));
        // One that has had an event meanwhile is `changed` again.
        for (const item of items.values()) if (item.state === "reading") item.state = "current";
        read += batch.files.length;
      }
      return read;
    } finally {
      signal.removeEventListener("abort", stop);
      stop();
    }
  }

  /** By relative path. */
  *#batches(isWanted: (item: Item) => boolean): Generator<Map<string, Item>> {
    let batch = new Map<string, Item>();
    for (const [folder, item] of this.#folders.files()) {
      if (isWanted(item)) batch.set(`${folder}/${item.name}`.slice(this.#top.length).replace(/^\//, ""), item);
      if (batch.size < BATCH_FILES) continue;
      yield batch;
      batch = new Map();
    }
    if (batch.size > 0) yield batch;
  }

  /** Each is valid until the next is asked for. */
  *#stamped(): Generator<FilterBatch> {
    const reused = Buffer.allocUnsafe(4 * MIB);
    for (const items of this.#batches(({ stamp }) => stamp !== "")) yield packed(items, reused);
  }
}
