/** Decides which folders get a search index. All that builds one is loaded when the first is due. */

import { LIMITS } from "../base/limits.ts";
import { isWithin } from "../base/paths.ts";
import type { Shortlist, Shortlister, Sought } from "../walk/shortlist.ts";
import type { SearchIndex, SearchIndexOptions } from "./search-index.ts";

/** The search that has made it due goes first. */
const START_DELAY_MS = 300;
/** An index holds memory, and a watch on every folder. */
const IDLE_MS = 3600_000;

interface Slot {
  index?: SearchIndex;
  timer: NodeJS.Timeout;
}

export class SearchIndexes implements Shortlister {
  readonly #options: SearchIndexOptions;
  /** By top, the least recently used first. One that has given up stays, so that it is not tried again at once. */
  readonly #slots = new Map<string, Slot>();

  constructor(options: SearchIndexOptions) {
    this.#options = options;
  }

  async shortlist(start: string, sought: Sought): Promise<Shortlist | undefined> {
    for (const [top, slot] of this.#around(start)) {
      const found = slot.index?.isClosed ? undefined : await slot.index?.shortlist(start, sought);
      if (!found) continue;
      slot.timer.refresh();
      if (this.#slots.delete(top)) this.#slots.set(top, slot);
      return found;
    }
    return undefined;
  }

  scanned(start: string, root: string, entries: number, sought: Sought): void {
    if (
      entries < LIMITS.unindexedEntries ||
      this.#around(start).length > 0 ||
      !this.#options.host.hasExactEvents(start)
    )
      return;
    for (const top of this.#slots.keys())
      if (isWithin(top, start, this.#options.host.paths) || this.#slots.size >= LIMITS.searchIndexes) this.#remove(top);
    const begin = async (): Promise<void> => {
      const { SearchIndex } = await import("./search-index.ts");
      if (this.#slots.get(start) !== slot) return;
      slot.timer = setTimeout(() => this.#remove(start), IDLE_MS).unref();
      slot.index = new SearchIndex(this.#options, root, start);
      await slot.index.start(sought);
    };
    const slot: Slot = { timer: setTimeout(begin, START_DELAY_MS).unref() };
    this.#slots.set(start, slot);
  }

  close(): void {
    for (const top of this.#slots.keys()) this.#remove(top);
  }

  #around(path: string): [string, Slot][] {
    return [...this.#slots].filter(([top]) => isWithin(path, top, this.#options.host.paths));
  }

  #remove(top: string): void {
    const slot = this.#slots.get(top);
    clearTimeout(slot?.timer);
    slot?.index?.close();
    this.#slots.delete(top);
  }
}
