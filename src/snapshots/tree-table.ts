/** The entries of a tree, in memory. */

import type { PlatformPath } from "node:path";
import { childOf } from "../base/paths.ts";
import type { TreeEntry } from "../store/snapshots.ts";

export class TreeTable {
  size = 0;
  readonly #paths: PlatformPath;
  readonly #folders = new Map<string, Map<string, TreeEntry>>();

  constructor(paths: PlatformPath) {
    this.#paths = paths;
  }

  get(path: string): TreeEntry | undefined {
    return this.#folders.get(this.#paths.dirname(path))?.get(this.#paths.basename(path));
  }

  set(path: string, entry: TreeEntry | undefined): void {
    const [folder, name] = [this.#paths.dirname(path), this.#paths.basename(path)];
    const entries = this.#folders.get(folder) ?? new Map<string, TreeEntry>();
    this.size += Number(entry !== undefined) - Number(entries.has(name));
    if (entry) entries.set(name, entry);
    else entries.delete(name);
    if (entries.size > 0) this.#folders.set(folder, entries);
    else this.#folders.delete(folder);
  }

  namesIn(folder: string): string[] {
    return [...(this.#folders.get(folder)?.keys() ?? [])];
  }

  pathsWhere(test: (entry: TreeEntry) => boolean): string[] {
    const found: string[] = [];
    for (const [folder, entries] of this.#folders)
      for (const [name, entry] of entries) if (test(entry)) found.push(childOf(folder, name, this.#paths));
    return found;
  }
}
