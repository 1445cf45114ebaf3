/** Content search: the walker chooses the files, in order, and the host's searcher matches them in batches. */

import { attempt, isHostFailure, ToolError } from "../base/errors.ts";
import { abridged } from "../base/format.ts";
import { aliasOf } from "../base/host-paths.ts";
import type { TaskContext } from "../base/task-context.ts";
import { documentKind } from "../documents/documents.ts";
import { isGzipName } from "../hosts/gunzipped.ts";
import type { FoundLine, FoundMatch, OpenFile, Tally } from "../hosts/host.ts";
import type { AllowedPath } from "../policy/guard.ts";
import { codecFor, isBinary, isWide, SNIFF_BYTES } from "../text/encoding/codec.ts";
import { requiredBy } from "../text/required-text.ts";
import { NOT_UTF8, orNotAscii, prefilterOf, type Query } from "../text/search-pattern.ts";
import { BINARY_NAME } from "../walk/shortlist.ts";
import { type Found, Walker, type WalkOptions } from "../walk/walker.ts";
import type { Existing } from "./place.ts";
import { requireFile } from "./place.ts";
import { isReadAsCells, searchedText } from "./searched-text.ts";
import type { Workspace } from "./workspace.ts";

export interface Hit {
  path: AllowedPath;
  /** By the tally that was asked for. */
  count: number;
}

/** Relative paths. */
interface Batch {
  /** For the searcher. A folder stands for all the files directly in it. */
  operands: string[];
  /** The files that may have to be decoded, whatever ripgrep makes of their bytes. */
  special: string[];
  /** Those whose bytes tell nothing of their text. */
  packed: string[];
  /** Set if the search index knows all others to be UTF-8. */
  unchecked?: string[];
}

/** The first batch is small, so that a common pattern fills its page at once. */
const FIRST_BATCH_FILES = 500;
const MAX_BATCH_FILES = 32_000;
/** A shortlist up to this size is not worth starting ripgrep twice. */
const ONE_BATCH_ENTRIES = 8000;
const BATCHES_UNDER_WAY = 2;
const NO_SUCH_FILE = ".haft-000000000000-0";
const NAMED_FILES = 10;
const OPEN_AT_ONCE = 100;

function inWalkOrder(hits: Hit[], separator: string): Hit[] {
  const keyed = hits.map((hit) => ({ hit, key: hit.path.replaceAll(separator, "\0") }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ hit }) => hit);
}

export interface SearchOptions extends WalkOptions {
  encoding?: string;
  /** Whether to search what `.gz` files and a named document hold, which no change can write back. */
  looksInside?: boolean;
}

export class Search {
  readonly walker: Walker;
  readonly #workspace: Workspace;
  readonly #encoding?: string;
  readonly #looksInside?: boolean;
  /** Files that are not UTF-8, in which the pattern may have missed something. */
  readonly #undecoded: string[] = [];
  readonly #gaps = new Set<string>();
  readonly #tried = new Set<Query>();
  readonly target: Existing;

  constructor(workspace: Workspace, target: Existing, options: SearchOptions) {
    const isFolder = target.stat.kind === "folder";
    this.#workspace = workspace;
    this.#looksInside = options.looksInside;
    this.#encoding = options.encoding || undefined;
    this.target = isFolder ? target : requireFile(target);
    this.walker = new Walker(workspace, isFolder ? target.path : workspace.host.paths.dirname(target.path), {
      ...options,
      unchecked: true,
    });
  }

  get isOneFile(): boolean {
    return this.target.stat.kind === "file";
  }

  get #isLocal(): boolean {
    return aliasOf(this.walker.start, this.#workspace.paths) === undefined;
  }

  /** What was left out; and if nothing was found, what may be the reason. */
  async notes(
    nothingFound: boolean,
    { searchPattern, isRegex, multiline }: { searchPattern: string; isRegex?: boolean; multiline?: boolean },
  ): Promise<string[]> {
    const hints = [
      !isRegex &&
        /\||\.[*+]|\\[bdsw(.]|^\^/.test(searchPattern) &&
        "Searched as literal text; for a regex set isRegex.",
      isRegex &&
        !multiline &&
        /\(\?\w*s|\[\\s\\S\]|(\\s|\[\^[^\]]+\])[*+]/.test(searchPattern) &&
        "A match stays within a line, unless multiline is set.",
      isRegex &&
        multiline &&
        /^(?!.*\(\?\w*s).*(?<!\\)\.[*+]/.test(searchPattern) &&
        "A dot matches a line break only after (?s).",
    ];
    const undecoded = abridged(
      this.#undecoded.sort().map((path) => this.#workspace.show(path)),
      NAMED_FILES,
    );
    return [
      ...(nothingFound ? hints.filter((hint) => typeof hint === "string") : []),
      ...(undecoded ? [`Not UTF-8, so not searched in full (pass encoding): ${undecoded}`] : []),
      ...this.#gaps,
      ...(await this.walker.notes(nothingFound)),
    ];
  }

  /** For each batch of files, those that match each query. */
  async *hits(queries: readonly Query[], tally: Tally, from?: string): AsyncGenerator<Hit[][]> {
    // A bad name is refused even if no file would need it.
    await codecFor(Buffer.alloc(0), this.#encoding);
    const { task, stop } = this.#workspace.task.branch();
    const underWay: Promise<Hit[][]>[] = [];
    try {
      for await (const batch of this.#batches(queries, from)) {
        const counting = this.#hitsIn(batch, queries, tally, task);
        // It is awaited in its turn, or not at all if the reader stops first.
        counting.catch(() => {});
        if (underWay.push(counting) >= BATCHES_UNDER_WAY) yield await (underWay.shift() as Promise<Hit[][]>);
      }
      for (const counting of underWay) yield await counting;
      // A bad regex is refused even if no file could match it.
      for (const query of queries.filter((each) => !this.#tried.has(each)))
        await this.#count(query, tally, [NO_SUCH_FILE], task);
    } finally {
      stop();
    }
  }

  /** For a file that was searched without `hits`: finds out whether it could be read in full. */
  async checkEncoding(query: Query): Promise<void> {
    if (!query.dependsOnEncoding || this.#encoding || BINARY_NAME.test(this.target.path)) return;
    const { task } = this.#workspace;
    const operands = await this.#narrowed([this.walker.relative(this.target.path)], query, task);
    await this.#noteUndecoded(await this.#count(NOT_UTF8, "files", operands, task));
  }

  /** Opens the text files among `hits`, a group at a time, and closes each group when the next is asked for. */
  async *opened<H extends { path: AllowedPath }>(hits: readonly H[]): AsyncGenerator<(H & { file: OpenFile })[]> {
    const { host, task } = this.#workspace;
    for (let start = 0; start < hits.length; start += OPEN_AT_ONCE) {
      const files: OpenFile[] = [];
      const group: (H & { file: OpenFile })[] = [];
      try {
        const some = hits.slice(start, start + OPEN_AT_ONCE);
        await task.pause();
        // All at once, for a remote host's sake.
        const outcomes = await Promise.all(some.map(({ path }) => attempt(() => host.open(path))));
        files.push(...outcomes.filter((file): file is OpenFile => !(file instanceof ToolError)));
        for (const [at, hit] of some.entries()) {
          const file = outcomes[at] as OpenFile | ToolError;
          if (file instanceof ToolError) {
            if (this.isOneFile || isHostFailure(file)) throw file;
            this.walker.skipped.add("unreadable", hit.path);
            continue;
          }
          const text = await attempt(() => searchedText(this.#workspace, file, this.#encoding, this.#looksInside));
          if (text instanceof ToolError) {
            if (this.isOneFile || isHostFailure(text)) throw text;
            this.walker.skipped.add("unreadable", hit.path);
          } else if (typeof text !== "string") {
            group.push({ ...hit, file: text });
            if (text !== file) files.push(text);
            for (const note of text.notes ?? []) this.#gaps.add(note);
          } else if (text !== "binary") this.walker.skipped.add(text, hit.path);
          else if (isGzipName(hit.path)) this.walker.skipped.add("binary", hit.path);
          else if (this.isOneFile || "count" in hit)
            this.walker.skipped.add(this.isOneFile ? "binary" : "binary with a match", hit.path);
        }
        if (group.length > 0) yield group;
      } finally {
        for (const file of files) await file.close();
      }
    }
  }

  lines(
    query: Query,
    files: readonly OpenFile[],
    options: { context: number; offset?: number },
  ): AsyncIterable<FoundLine[]> {
    return this.#workspace.host.searcher.lines(query, files, options, this.#workspace.task);
  }

  matches(query: Query, files: readonly OpenFile[], template?: string): Promise<FoundMatch[][]> {
    return this.#workspace.host.searcher.matches(query, files, template, this.#workspace.task);
  }

  async #count(
    query: Query,
    tally: Tally,
    operands: string[],
    task: TaskContext,
    tellsUnreadable = false,
  ): Promise<Hit[]> {
    if (operands.length === 0) return [];
    this.#tried.add(query);
    const { host, guard } = this.#workspace;
    const { counts, unreadable } = await host.searcher.count(query, tally, this.walker.start, operands, task);
    for (const path of tellsUnreadable ? unreadable.map((name) => this.#absolute(name)) : []) {
      // Folders are the walker's to report.
      if (!guard.refusal(path, "read") && (await this.#workspace.statOf({ path }))?.kind !== "folder")
        this.walker.skipped.add("unreadable", path);
    }
    const hits = [...counts].map(([name, count]) => ({ path: this.#absolute(name), count }));
    // A file may have appeared in a folder since the walker saw it.
    return hits.filter((hit): hit is Hit => !guard.refusal(hit.path, "read"));
  }

  /** Leaves out files that cannot match, however they are read. */
  async #narrowed(operands: string[], query: Query, task: TaskContext, isFirstPass = false): Promise<string[]> {
    const isAsStored = isFirstPass && !this.#encoding && this.#isLocal && !this.isOneFile;
    const prefilter = isWide(this.#encoding ?? "")
      ? undefined
      : (prefilterOf(query) ?? (isAsStored ? orNotAscii(query) : undefined));
    if (!prefilter) return operands;
    const hits = await this.#count(prefilter, "files", operands, task, isFirstPass);
    return hits.map(({ path }) => this.walker.relative(path));
  }

  async #hitsIn(batch: Batch, queries: readonly Query[], tally: Tally, task: TaskContext): Promise<Hit[][]> {
    const first = queries[0] as Query;
    const checksEncoding = Boolean(first.dependsOnEncoding || this.#encoding);
    const isNarrowedFirst = checksEncoding && !batch.unchecked;
    const operands = isNarrowedFirst ? await this.#narrowed(batch.operands, first, task, true) : batch.operands;
    const toCheck = async (): Promise<string[]> =>
      batch.unchecked?.length ? this.#narrowed(batch.unchecked, first, task) : (batch.unchecked ?? operands);
    const [asStored, notUtf8, special] = await Promise.all([
      Promise.all(queries.map((query) => this.#count(query, tally, operands, task, query === first))),
      checksEncoding ? toCheck().then((some) => this.#count(NOT_UTF8, "files", some, task)) : [],
      this.isOneFile ? batch.special : this.#narrowed(batch.special, first, task),
    ]);
    if (!this.#encoding) await this.#noteUndecoded(notUtf8);
    const paths = new Set([
      ...[...special, ...batch.packed].map((name) => this.#absolute(name)),
      ...(this.#encoding ? notUtf8 : []).map(({ path }) => path),
    ]);
    const decoded = new Map<string, number[]>();
    for await (const group of this.opened([...paths].map((path) => ({ path: path as AllowedPath })))) {
      const files = group.flatMap(({ file }) => (file.decodedFrom || isGzipName(file.path) ? file : []));
      for (const file of files) decoded.set(file.path, []);
      for (const query of files.length > 0 ? queries : [])
        for (const [at, count] of (await this.#countsIn(files, query, tally)).entries())
          decoded.get(files[at]?.path ?? "")?.push(count);
    }
    return asStored.map((hits, at) => {
      const others = [...decoded].map(([path, counts]) => ({ path: path as AllowedPath, count: counts[at] ?? 0 }));
      const all = [...hits.filter(({ path }) => !decoded.has(path)), ...others.filter(({ count }) => count > 0)];
      return inWalkOrder(all, this.#workspace.paths.sep);
    });
  }

  async #countsIn(files: readonly OpenFile[], query: Query, tally: Tally): Promise<number[]> {
    if (tally === "matches") return (await this.matches(query, files)).map(({ length }) => length);
    const counts = files.map(() => 0);
    for await (const lines of this.lines(query, files, { context: 0 }))
      for (const { file } of lines) (counts[file] as number)++;
    return counts;
  }

  async #noteUndecoded(hits: readonly Hit[]): Promise<void> {
    for (const hit of hits) {
      await this.#workspace.task.pause();
      const head = await attempt(() => this.#workspace.open(hit, (file) => file.read(0, SNIFF_BYTES)));
      if (!(head instanceof ToolError) && !isBinary(head)) this.#undecoded.push(hit.path);
    }
  }

  #absolute(relative: string): string {
    return this.#workspace.host.paths.join(this.walker.start, relative);
  }

  /** A folder stands for its files where all of them are wanted, which spares the searcher a look at each. */
  async *#batches(queries: readonly Query[], from?: string): AsyncGenerator<Batch> {
    const { walker } = this;
    if (this.isOneFile) {
      const operands = [walker.relative(this.target.path)];
      yield { operands, special: operands, packed: [] };
      return;
    }
    const partial = new Map<Found["parent"], string[]>();
    const whole: string[] = [];
    let [size, limit] = [0, FIRST_BATCH_FILES];
    const [special, packed, unchecked]: [string[], string[], string[]] = [[], [], []];
    const isAllSpecial = isWide(this.#encoding ?? "");
    const take = (): Batch => {
      const paths = [...whole.splice(0), ...[...partial.values()].flat()];
      partial.clear();
      const isKnown = walker.shortlist && !this.#encoding && unchecked.length <= FIRST_BATCH_FILES;
      [size, limit] = [0, Math.min(4 * limit, MAX_BATCH_FILES)];
      const [operands, unknown] = [paths, unchecked.splice(0)].map((all) =>
        all.map((path) => walker.relative(path)),
      ) as [string[], string[]];
      return {
        operands,
        special: special.splice(0),
        packed: packed.splice(0),
        unchecked: isKnown ? unknown : undefined,
      };
    };
    const content = { any: queries.map(({ regex }) => requiredBy(this.#encoding ? "" : regex)) };
    for await (const entries of walker.entries(from, content)) {
      for (const { kind, name, path, parent } of entries) {
        if (kind === "link") walker.skipped.add("link", path);
        if (kind !== "file") continue;
        if (BINARY_NAME.test(name)) {
          if (this.#looksInside && isGzipName(name)) packed.push(walker.relative(path));
          else walker.skipped.add(this.#looksInside && documentKind(name) ? "document" : "binary", path);
          continue;
        }
        size++;
        if (queries[0]?.dependsOnEncoding && unchecked.length <= FIRST_BATCH_FILES && !walker.shortlist?.isUtf8(path))
          unchecked.push(path);
        if (isAllSpecial || isReadAsCells(name, this.#encoding)) special.push(walker.relative(path));
        const siblings = partial.get(parent) ?? [];
        if (siblings.push(path) === 1) partial.set(parent, siblings);
        if (this.#isLocal && siblings.length === parent.fileCount && partial.delete(parent)) whole.push(parent.path);
      }
      if (size >= limit && (walker.shortlist?.size ?? Infinity) > ONE_BATCH_ENTRIES) yield take();
    }
    if (size + packed.length > 0) yield take();
  }
}
