/** Brings the store, and this process's copy of each file's surface, in line with the disk. */
import { isUtf8 } from "node:buffer";
import { attempt, ToolError } from "../../base/errors.ts";
import { hashOf } from "../../base/hash.ts";
import { KIB, LIMITS } from "../../base/limits.ts";
import { inParallel } from "../../base/task-context.ts";
import type { Stat } from "../../hosts/host.ts";
import { readAll } from "../../hosts/read-helpers.ts";
import type { Language } from "../../languages/language.ts";
import { languageOf } from "../../languages/languages.ts";
import type { Surface } from "../../languages/shared/facts.ts";
import { parse } from "../../languages/shared/parser-client.ts";
import { baseName, type SourceFile } from "../../languages/shared/resolver.ts";
import type { IndexStore, NewFile } from "../../store/sqlite/index-store.ts";
import { codecFor, isBinary } from "../../text/encoding/codec.ts";
import type { FileTree } from "../../walk/file-tree.ts";
import type { View } from "../../walk/view.ts";

/** A value: a file that changes gets a new one. */
export interface IndexedFile extends SourceFile {
  id: number;
  hash: string;
  /** When it got this content. */
  since: number;
  language: Language;
  /** Why it was skipped, or what is wrong with it. */
  problem?: string;
  isParsed: boolean;
}

const BATCH = 128;
/** A file written again within one tick of the disk's clock would keep its stamp. */
const CLOCK_TICK_MS = 2000;
const NOT_PARSED: Surface = { lines: 0, imports: [], declares: [], uses: [] };
const MINIFIED = { bytes: 4 * KIB, lineLength: 300 };

/** Empty if it cannot be relied on. */
export function stampOf({ size, modified, changed, inode }: Stat): string {
  return Math.abs(Date.now() - changed) < CLOCK_TICK_MS ? "" : `${size} ${modified} ${changed} ${inode}`;
}

function isMinified(path: string, text: string): boolean {
  // In other languages, long lines are data.
  if (!/\.[cm]?js$/.test(path)) return false;
  if (/\.min\.\w+$/.test(path)) return true;
  return text.length > MINIFIED.bytes && text.length > MINIFIED.lineLength * (text.match(/[\r\n]/g)?.length ?? 1);
}

async function factsOf(path: string, bytes: Buffer): Promise<Pick<NewFile, "facts" | "problem">> {
  if (isBinary(bytes)) return { problem: "binary" };
  const codec = await codecFor(bytes);
  const text = codec.decode(bytes.subarray(codec.bom.length));
  if (isMinified(path, text)) return { problem: "minified" };
  const facts = await attempt(() => parse("facts", baseName(path), text));
  if (facts instanceof ToolError) return { problem: "the parser failed" };
  return { facts, problem: codec.name === "utf-8" && !isUtf8(bytes) ? "not UTF-8" : null };
}

export class Catalog {
  readonly files = new Map<string, IndexedFile>();
  /** Goes up whenever `files` changes. */
  version = 0;
  parsedCount = 0;
  readonly #view: View;
  readonly #tree: FileTree;
  readonly #store: IndexStore;
  readonly #waiting = new Set<string>();
  readonly #batches: string[][] = [];

  constructor(view: View, tree: FileTree, store: IndexStore) {
    this.#view = view;
    this.#tree = tree;
    this.#store = store;
  }

  get waitingCount(): number {
    return this.#waiting.size;
  }

  /** These go ahead of all that is waiting. Batches are shuffled, so that processes which start together share the work. */
  expect(paths: Iterable<string>): void {
    const sources = [...paths].filter((path) => languageOf(baseName(path)));
    const floor = this.#batches.length;
    for (const path of sources) this.#waiting.add(path);
    for (let start = 0; start < sources.length; start += BATCH) {
      const place = floor + Math.floor(Math.random() * (this.#batches.length - floor + 1));
      this.#batches.splice(place, 0, sources.slice(start, start + BATCH));
    }
  }

  async checkNextBatch(): Promise<void> {
    const paths = (this.#batches.pop() ?? []).filter((path) => this.#waiting.has(path));
    const changes = new Map<string, NewFile | undefined>();
    // The parser should never wait for a file.
    await inParallel(paths, 16, (path) => this.#check(path, changes));
    this.#store.write(changes);
    for (const path of paths) {
      this.#waiting.delete(path);
      this.#adopt(path);
    }
    if (this.#waiting.size === 0) this.#batches.length = 0;
    await this.#view.task.pause();
  }

  async #check(path: string, changes: Map<string, NewFile | undefined>): Promise<void> {
    const place = { path: this.#tree.absolute(path) };
    const stat = this.#tree.paths.has(path) ? await this.#view.statOf(place) : undefined;
    if (stat?.kind !== "file") return void changes.set(path, undefined);
    const [stamp, row] = [stampOf(stat), this.#store.row(path)];
    if (stamp !== "" && stamp === row?.stamp) return;
    const { modified, changed } = stat;
    const bytes = await attempt(() => this.#view.open(place, (file) => readAll(file, LIMITS.parseBytes)));
    if (!bytes || bytes instanceof ToolError) {
      const problem = bytes ? "unreadable" : "too large";
      return void changes.set(path, { stamp: bytes ? "" : stamp, hash: problem, problem, modified, changed });
    }
    const hash = hashOf(bytes);
    if (hash !== row?.hash) this.parsedCount++;
    else if (stamp === row.stamp) return;
    changes.set(path, {
      stamp,
      hash,
      modified,
      changed,
      ...(hash === row?.hash ? { problem: null } : await factsOf(path, bytes)),
    });
  }

  #adopt(path: string): void {
    const row = this.#store.row(path);
    if (row?.id === this.files.get(path)?.id) return;
    this.version++;
    if (!row) return void this.files.delete(path);
    const { id, hash, problem, since } = row;
    const surface = this.#store.facts<Surface>(id, "surface");
    this.files.set(path, {
      ...(surface ?? NOT_PARSED),
      path,
      id,
      hash,
      since,
      language: languageOf(baseName(path)) as Language,
      problem: problem ?? undefined,
      isParsed: surface !== undefined,
    });
  }
}
