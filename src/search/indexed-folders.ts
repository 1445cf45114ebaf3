/** A tree's folders in memory, each file with its filter, and the shortlists that come of them. */

import { posix } from "node:path";
import { firstIndex } from "../base/binary-search.ts";
import { childOf, folded } from "../base/paths.ts";
import { isNotebook } from "../documents/notebooks.ts";
import type { Entry } from "../hosts/host.ts";
import type { Shortlist, Sought } from "../walk/shortlist.ts";
import { BINARY_NAME } from "../walk/shortlist.ts";
import type { Stamped } from "./filter-batch.ts";
import { filterTest } from "./trigram-filter.ts";

/** `reading` and `changed` files are always searched. So is a `passed` entry: a link, or what the walk skips. */
type State = "current" | "reading" | "changed" | "passed";

export interface Item extends Entry, Stamped {
  state: State;
}

interface Folder {
  items: readonly Item[];
  /** All its names in lower case, for one quick look. */
  names: string;
  /** Of its folders. */
  paths: Map<Item, string>;
}

const NO_ENTRIES: readonly Entry[] = [];
const NO_BYTES = Buffer.alloc(0);

const hasFilter = ({ state, length }: Item): boolean => state === "current" && length > 0;

/** Paths are absolute, and this is Linux. */
export class IndexedFolders {
  readonly #folders = new Map<string, Folder>();

  /** `admitted` are the names that the walk lets in. Without `entries`, the folder is listed at each walk. */
  set(path: string, entries: readonly Entry[] | undefined, admitted: { has(name: string): boolean } = new Set()): void {
    if (!entries) return void this.#folders.delete(path);
    const old = new Map(this.#folders.get(path)?.items.map((item) => [item.name, item]));
    const items = entries.map(({ name, kind }): Item => {
      const isFiltered = kind === "file" && admitted.has(name) && !BINARY_NAME.test(name) && !isNotebook(name);
      const known = old.get(name);
      if (isFiltered && known && known.state !== "passed") return known;
      return { name, kind, state: isFiltered ? "changed" : "passed", stamp: "", bytes: NO_BYTES, start: 0, length: 0 };
    });
    this.#folders.set(path, {
      items,
      names: folded(items.map(({ name }) => name).join("/")),
      paths: new Map(
        items.filter(({ kind }) => kind === "folder").map((item) => [item, childOf(path, item.name, posix)]),
      ),
    });
  }

  has(folder: string): boolean {
    return this.#folders.has(folder);
  }

  /** Unless it has no filter by nature. */
  fileAt(path: string): Item | undefined {
    const slash = path.lastIndexOf("/");
    const [{ items = [] } = {}, name] = [this.#folders.get(path.slice(0, slash) || "/"), path.slice(slash + 1)];
    const item = items[firstIndex(items, (each) => each.name >= name)];
    return item?.name === name && item.state !== "passed" ? item : undefined;
  }

  *files(): Generator<[folder: string, Item]> {
    for (const [path, { items }] of this.#folders)
      for (const item of items) if (item.state !== "passed") yield [path, item];
  }

  shortlist(start: string, { namePart, content }: Sought): Shortlist {
    const mayHold = content && filterTest(content);
    const isCandidate = (item: Item): boolean =>
      (!mayHold || (item.kind !== "folder" && (!hasFilter(item) || mayHold(item)))) &&
      (!namePart || folded(item.name).includes(namePart));
    const chosen = new Map<string, readonly Entry[]>();
    let size = 0;
    const hasAny = (path: string): boolean => {
      const folder = this.#folders.get(path);
      if (!folder) return true;
      const hasName = !namePart || folder.names.includes(namePart);
      let entries: Item[] | undefined;
      for (const item of hasName ? folder.items : folder.paths.keys()) {
        if (!(item.kind === "folder" && hasAny(folder.paths.get(item) as string)) && !(hasName && isCandidate(item)))
          continue;
        entries ??= [];
        entries.push(item);
      }
      if (entries) chosen.set(path, entries);
      size += entries?.length ?? 0;
      return entries !== undefined;
    };
    const isNarrowed = Boolean(mayHold || namePart);
    if (isNarrowed) hasAny(start);
    return {
      size: isNarrowed ? size : Infinity,
      listing: (path) => {
        const all = this.#folders.get(path)?.items;
        return all && { all, entries: isNarrowed ? (chosen.get(path) ?? NO_ENTRIES) : all };
      },
      isUtf8: (path) => {
        const item = this.fileAt(path);
        return item !== undefined && hasFilter(item);
      },
    };
  }
}
