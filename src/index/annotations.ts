/** The notes on one folder's files, by their paths in it. They follow a file that moves. */
import type { PlatformPath } from "node:path";
import { ToolError } from "../base/errors.ts";
import { grouped } from "../base/grouped.ts";
import { isWithin } from "../base/lineage.ts";
import type { InsightStore } from "../store/insight-store.ts";
import type { Note, NoteStore } from "../store/note-store.ts";
import type { View } from "../walk/view.ts";
import type { IndexedFile } from "./catalog.ts";

/** With `base`, the stores' paths are relative to it, so that they can move with their project. */
export interface NoteBook {
  store: NoteStore;
  insights: InsightStore;
  base?: string;
}

export function keyIn({ base }: NoteBook, absolute: string, paths: PlatformPath): string {
  return base === undefined ? absolute : paths.relative(base, absolute).replaceAll(paths.sep, "/");
}

export class Annotations {
  byPath: ReadonlyMap<string, Note> = new Map();
  /** Why they cannot be read. */
  failure?: string;
  readonly #view: View;
  readonly #top: string;
  readonly #book: NoteBook;
  #stored: ReadonlyMap<string, Note> = new Map();

  constructor(view: View, top: string, book: NoteBook) {
    this.#view = view;
    this.#top = top;
    this.#book = book;
  }

  get excluded(): Set<string> {
    return new Set([...this.byPath].filter(([, { isExcluded }]) => isExcluded).map(([path]) => path));
  }

  load(): void {
    const { paths } = this.#view;
    this.#despiteFailure(() => {
      const stored = this.#book.store.all();
      if (stored === this.#stored) return;
      this.#stored = stored;
      this.byPath = new Map(
        [...stored]
          .filter(([key]) => isWithin(this.#absolute(key), this.#top, paths))
          .map(([key, note]) => [keyIn({ ...this.#book, base: this.#top }, this.#absolute(key), paths), note]),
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
    const byHash = grouped(heirs, ({ hash }) => hash);
    for (const [key, { lastHash = "" }] of this.#stored) {
      const [heir, rival] = byHash.get(lastHash) ?? [];
      if (heir && !rival && !(await this.#view.statOf({ path: this.#absolute(key) })))
        steps.push([key, keyOf(heir.path), lastHash]);
    }
    if (steps.length === 0) return;
    this.#despiteFailure(() =>
      this.#book.store.update((notes) => {
        const taken = new Set(notes.keys());
        return steps.flatMap(([from, to, lastHash]): [string, Note][] => {
          const note = notes.get(from);
          if (!note || (from !== to && taken.has(to))) return [];
          taken.add(to);
          return [
            [from, {}],
            [to, { ...note, lastHash }],
          ];
        });
      }),
    );
    this.load();
  }

  #absolute(key: string): string {
    return this.#view.paths.resolve(this.#book.base ?? this.#top, key);
  }

  #despiteFailure(action: () => void): void {
    try {
      action();
      this.failure = undefined;
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      this.failure = error.sentences;
    }
  }
}
