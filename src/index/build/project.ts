/** One folder's index: keeps its parts current, and hands out snapshots to answer from. */

import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import { BoundedCache } from "../../base/bounded-cache.ts";
import type { IndexStore } from "../../store/sqlite/index-store.ts";
import { FileTree } from "../../walk/file-tree.ts";
import type { LocalView, View } from "../../walk/view.ts";
import { Graph } from "../graph/graph.ts";
import { Linker } from "../graph/linker.ts";
import { Annotations, keyIn } from "../summaries/annotations.ts";
import { FileSummaries } from "../summaries/file-summaries.ts";
import type { NoteCache } from "../summaries/note-cache.ts";
import { Catalog } from "./catalog.ts";
import { type FileFacts, Snapshot } from "./snapshot.ts";
import { spreadStaleness } from "./staleness.ts";

/** Events are left to gather for this long, unless a question comes first. */
const SETTLE_MS = 300;
/** Once a build has used up its wait, a question still waits this long. */
const LATER_WAIT_MS = 2000;
/** In symbols and references. */
const CACHED_FACTS = 600_000;

export class Project {
  readonly tree: FileTree;
  readonly catalog: Catalog;
  readonly annotations: Annotations;
  readonly fileSummaries: FileSummaries;
  readonly view: View;
  /** Called when it has caught up with the disk by itself. */
  onSettled?: () => void;
  readonly #store: IndexStore;
  readonly #linker: Linker;
  readonly #facts = new BoundedCache<FileFacts>(CACHED_FACTS);
  /** Every step that changes state takes its turn here. After a failure none runs, and the project is opened anew. */
  #queue: Promise<unknown> = Promise.resolve();
  #building?: { done: Promise<void>; since: number };
  #timer?: NodeJS.Timeout;
  #linked?: { graph: Graph; versions: string; isWhole?: boolean };
  #isClosed = false;

  constructor(view: LocalView, top: string, store: IndexStore, notes: NoteCache) {
    this.#store = store;
    this.tree = new FileTree(view, top, () => {
      // A failure stays in the queue, where the next question meets it.
      this.#timer ??= setTimeout(() => this.#catchUp().catch(() => {}), SETTLE_MS).unref();
    });
    this.catalog = new Catalog(view, this.tree, store);
    this.annotations = new Annotations(view, top, notes);
    this.fileSummaries = new FileSummaries(notes, store.versions, (path) =>
      keyIn(notes, this.tree.absolute(path), view.paths),
    );
    this.view = view;
    this.#linker = new Linker(view, this.tree);
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** Finds out what has changed, but parses nothing. */
  async look(): Promise<void> {
    // Events from just before the question may still be on their way through the event loop.
    await nextTurn();
    await nextTurn();
    await this.#inTurn(async () => {
      await this.annotations.load();
      this.tree.exclude(this.annotations.excluded);
      const suspects = await this.tree.refresh();
      const others = this.#store.news();
      this.catalog.expect(new Set([...(suspects ?? []), ...others]));
      if (suspects && (await this.#linker.checkManifests())) this.#linked = undefined;
    });
  }

  /** Parses what has changed. A build gets `waitMs` in all, so that a huge one does not hold up every question. */
  async snapshot(waitMs: number): Promise<Snapshot> {
    const { done, since } = this.#build();
    const stop = new AbortController();
    const left = Math.max(since + waitMs - performance.now(), Math.min(waitMs, LATER_WAIT_MS));
    await Promise.race([done, delay(Math.min(left, 2 ** 31 - 1), undefined, stop)]).finally(() => stop.abort());
    return this.#inTurn(async () => {
      const { catalog, tree } = this;
      const versions = `${catalog.version} ${tree.version}`;
      const wasWhole = this.#linked?.versions === versions && this.#linked.isWhole;
      if (this.#linked?.versions !== versions) {
        const files = [...catalog.files.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
        this.#linked = { graph: new Graph(await this.#linker.link(files)), versions };
      }
      const linked = this.#linked;
      const taken = (): Snapshot => new Snapshot(this, linked.graph, this.#store, this.#facts);
      if (!wasWhole && catalog.waitingCount === 0) {
        await this.annotations.follow(catalog.files);
        await spreadStaleness(taken(), this.view.task);
        linked.isWhole = true;
      }
      await this.fileSummaries.refresh(catalog.files, this.annotations.byPath, !wasWhole);
      return taken();
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await this.#queue.catch(() => {});
    this.tree.close();
    this.#store.close();
  }

  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(() => (this.#isClosed ? Promise.reject(new Closed()) : step()));
    this.#queue = result;
    return result;
  }

  async #catchUp(): Promise<void> {
    this.#timer = undefined;
    await this.look();
    await this.#build().done;
    this.onSettled?.();
  }

  #build(): { done: Promise<void>; since: number } {
    const run = async (): Promise<void> => {
      await null;
      while (this.catalog.waitingCount > 0) await this.#inTurn(() => this.catalog.checkNextBatch());
      this.#building = undefined;
    };
    this.#building ??= { done: run(), since: performance.now() };
    return this.#building;
  }
}

/** The project was closed under a question, which should open it again. */
export class Closed extends Error {}
