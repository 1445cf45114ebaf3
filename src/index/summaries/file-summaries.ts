/** What has been written about each file, by an agent, an LLM or its own author, and whether that still holds. */

import { attempt } from "../../base/errors.ts";
import type { Insight, InsightKind, Insights, Note } from "../../store/notes.ts";
import type { Mark, Versions } from "../../store/sqlite/versions.ts";
import type { IndexedFile } from "../build/catalog.ts";
import type { NoteCache } from "./note-cache.ts";

export interface Summary {
  summary?: string;
  source?: "agent" | "llm" | "doc";
  isStale?: boolean;
}

export type Held<Of extends InsightKind> = Insight<Of> & { isStale?: boolean };

export class FileSummaries {
  readonly book: NoteCache;
  /** Why the store cannot be used. */
  failure?: string;
  readonly #versions: Versions;
  readonly #keyOf: (path: string) => string;
  #marks = new Map<number, Mark>();
  #notes: ReadonlyMap<string, Note> = new Map();
  #files: ReadonlyMap<string, IndexedFile> = new Map();
  #seen?: number;
  #searchable?: Map<string, string>;

  /** `keyOf` gives a path's name in the store. */
  constructor(book: NoteCache, versions: Versions, keyOf: (path: string) => string) {
    this.book = book;
    this.#versions = versions;
    this.#keyOf = keyOf;
  }

  /** Changes whenever a summary may have. */
  get version(): number {
    return this.book.version;
  }

  async refresh(
    files: ReadonlyMap<string, IndexedFile>,
    notes: ReadonlyMap<string, Note>,
    haveFilesChanged: boolean,
  ): Promise<void> {
    const failure = await attempt(async () => {
      await this.book.loadSummaries();
      if (haveFilesChanged && this.book.insights.size > 0) await this.hold(files.values());
    });
    this.failure = failure?.sentences;
    if (haveFilesChanged) this.#marks = this.#versions.marks();
    if (haveFilesChanged || notes !== this.#notes || this.#seen !== this.version) this.#searchable = undefined;
    [this.#files, this.#notes, this.#seen] = [files, notes, this.version];
  }

  /** Ties summaries to the paths that have their content now, so that they still show, as stale, after an edit there. */
  async hold(files: Iterable<IndexedFile>): Promise<void> {
    const pairs = [...files]
      .filter((file) => this.insightsOn(file)?.summary ?? this.insightsOn(file)?.concepts)
      .map(({ path, hash }): [string, string] => [this.#keyOf(path), hash])
      .filter(([key, hash]) => this.book.holders.get(key) !== hash);
    if (pairs.length > 0) await this.book.writeSummaries((store, folder) => store.hold(folder, pairs));
  }

  /** On its present content. */
  insightsOn({ hash }: IndexedFile): Insights | undefined {
    return this.book.insights.get(hash);
  }

  markOf({ id }: IndexedFile): Mark | undefined {
    return this.#marks.get(id);
  }

  /** The LLM's last word on the file. */
  held<Of extends InsightKind>(file: IndexedFile, kind: Of): Held<Of> | undefined {
    const own = this.insightsOn(file)?.[kind] as Insight<Of> | undefined;
    if (own) return kind !== "impact" && this.#isOvertaken(file, own.at) ? { ...own, isStale: true } : own;
    const hash = this.book.holders.size > 0 ? this.book.holders.get(this.#keyOf(file.path)) : undefined;
    const old = this.book.insights.get(hash ?? "")?.[kind] as Insight<Of> | undefined;
    return old && { ...old, isStale: true };
  }

  /** `hash` is that of the content which the caller is looking at. */
  summaryOf(path: string, hash?: string): Summary {
    const [note, file] = [this.#notes.get(path), this.#files.get(path)];
    const now = hash ?? (file?.isParsed ? file.hash : undefined);
    if (note?.summary !== undefined) {
      const isOld = note.summaryHash !== undefined && now !== undefined && note.summaryHash !== now;
      const isStale = isOld || (file !== undefined && this.#isOvertaken(file, note.summaryAt ?? 0));
      return { summary: note.summary, source: "agent", isStale: isStale || undefined };
    }
    const written = file && this.held(file, "summary");
    if (written)
      return { summary: written.value, source: "llm", isStale: written.isStale || now !== file.hash || undefined };
    return file?.doc ? { summary: file.doc, source: "doc" } : {};
  }

  /** By path: what a query is matched against, besides the code. The same map for as long as it holds. */
  get searchable(): ReadonlyMap<string, string> {
    if (this.#searchable) return this.#searchable;
    const texts = new Map([...this.#notes].map(([path, { summary = "" }]) => [path, summary]));
    for (const file of this.book.insights.size > 0 ? this.#files.values() : []) {
      const { purpose, concepts = [] } = this.held(file, "concepts")?.value ?? {};
      const text = [texts.get(file.path) || this.held(file, "summary")?.value, purpose, ...concepts].join(" ").trim();
      if (text) texts.set(file.path, text);
    }
    this.#searchable = texts;
    return texts;
  }

  #isOvertaken(file: IndexedFile, writtenAt: number): boolean {
    return (this.markOf(file)?.at ?? 0) > writtenAt;
  }
}
