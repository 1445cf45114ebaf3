/** The notes on one folder's files, by their paths in it. They follow a file that moves. */

import type { PlatformPath } from "node:path";
import { attempt } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { isWithin } from "../../base/paths.ts";
import type { Note } from "../../store/notes.ts";
import type { View } from "../../walk/view.ts";
import type { IndexedFile } from "../build/catalog.ts";
import type { NoteCache } from "./note-cache.ts";

export function keyIn({ base }: Pick<NoteCache, "base">, absolute: string, paths: PlatformPath): string {
  return base === undefined ? absolute : paths.relative(base, absolute).replaceAll(paths.sep, "/");
}

export class Annotations {
  byPath: ReadonlyMap<string, Note> = new Map();
  /** Why they cannot be read. */
  failure?: string;
  readonly #view: View;
  readonly #top: string;
  readonly #book: NoteCache;
  #stored: ReadonlyMap<string, Note> = new Map();

  constructor(view: View, top: string, book: NoteCache) {
    this.#view = view;
    this.#top = top;
    this.#book = book;
  }

  get excluded(): Set<string> {
    return new Set([...this.byPath].filter(([, { isExcluded }]) => isExcluded).map(([path]) => path));
  }

  load(): Promise<void> {
    const { paths } = this.#view;
    return this.#despiteFailure(async () => {
      await this.#book.loadNotes();
      const stored = this.#book.notes;
      if (stored === this.#stored) return;
      this.#stored = stored;
      this.byPath = new Map(
        [...stored]
          .filter(([key]) => isWithin(this.#absolute(key), this.#top, paths))
          .map(([key, note]) => [keyIn({ base: this.#top }, this.#absolute(key), paths), note]),
      );
    });
  }

  /** Notes each annotated file's content, and moves the note of one that has gone to the only file that now holds it. */
  async follow(files: ReadonlyMap<string, IndexedFile>): Promise<void> {
    const { paths } = this.#view;
    if (this.#stored.size === 0) return;
    const keyOf = (path: string): string => keyIn(this.#book, paths.join(this.#top, path), paths);
    const steps: [from: string, to: string, hash: string][] = [];
    for (const [path, { lastHash }] of this.byPath) {
      const file = files.get(path);
      if (file?.isParsed && file.hash !== lastHash) steps.push([keyOf(path), keyOf(path), file.hash]);
    }
    const hashes = new Set([...this.#stored.values()].map(({ lastHash }) => lastHash));
    const heirs = [...files.values()].filter(
      ({ path, hash, lines }) => lines > 0 && hashes.has(hash) && !this.byPath.has(path),
    );
    const byHash = groupBy(heirs, ({ hash }) => hash);
    for (const [key, { lastHash = "" }] of this.#stored) {
      const [heir, rival] = byHash.get(lastHash) ?? [];
      if (heir && !rival && !(await this.#view.statOf({ path: this.#absolute(key) })))
        steps.push([key, keyOf(heir.path), lastHash]);
    }
    if (steps.length === 0) return;
    await this.#despiteFailure(() => this.#book.store.notes.follow(this.#book.folder, steps));
    await this.load();
  }

  #absolute(key: string): string {
    return this.#view.paths.resolve(this.#book.base ?? this.#top, key);
  }

  async #despiteFailure(action: () => Promise<void>): Promise<void> {
    this.failure = (await attempt(action))?.sentences;
  }
}
