/** This process's copy of the annotations and summaries that one folder's store holds. */

import type { Insights, Note, SummaryStore } from "../../store/notes.ts";
import type { Store } from "../../store/store.ts";

export class NoteCache {
  /** By key. The same map for as long as no note changes. */
  notes: ReadonlyMap<string, Note> = new Map();
  readonly insights = new Map<string, Insights>();
  /** By key: the last content there that has a summary. */
  readonly holders = new Map<string, string>();
  readonly store: Pick<Store, "notes" | "summaries">;
  readonly folder: string;
  /** With it, keys are relative paths, so that they can move with their project. */
  readonly base?: string;
  readonly #position = { insights: 0, holders: 0 };
  #notesVersion?: string;

  constructor(store: NoteCache["store"], { folder, base }: Pick<NoteCache, "folder" | "base">) {
    this.store = store;
    this.folder = folder;
    this.base = base;
  }

  /** Goes up whenever the summaries change. */
  get version(): number {
    return this.#position.insights + this.#position.holders;
  }

  async loadNotes(): Promise<void> {
    const news = await this.store.notes.all(this.folder, this.#notesVersion);
    if (news) [this.notes, this.#notesVersion] = [news.notes, news.version];
  }

  async loadSummaries(): Promise<void> {
    const position = this.#position;
    const { insights, holders } = await this.store.summaries.after(this.folder, position);
    for (const { id, hash, kind, value, at, base } of insights.filter(({ id }) => id > position.insights)) {
      this.insights.set(hash, { ...this.insights.get(hash), [kind]: { value, at, base } });
      position.insights = id;
    }
    for (const { id, path, hash } of holders.filter(({ id }) => id > position.holders)) {
      this.holders.set(path, hash);
      position.holders = id;
    }
  }

  async writeSummaries(write: (store: SummaryStore, folder: string) => Promise<void>): Promise<void> {
    await write(this.store.summaries, this.folder);
    await this.loadSummaries();
  }
}
