/** Content search: the walker chooses the files, in order, and the host's searcher matches them in batches. */
import { attempt, isHostFailure, ToolError } from "../base/errors.ts";
import { aliasOf } from "../base/host-paths.ts";
import type { FoundLine, FoundMatch, OpenFile, Tally } from "../hosts/host.ts";
import { isBinary, SNIFF_BYTES } from "../text/codec.ts";
import type { Query } from "../text/search-pattern.ts";
import { type Found, Walker, type WalkOptions } from "../walk/walker.ts";
import { type Existing, requireFile, type Workspace } from "./workspace.ts";

export interface Hit {
  path: string;
  /** By the tally that was asked for. */
  count: number;
}

/** Never text, and often huge: not worth reading to the end to find that out. */
const BINARY_NAME =
  /\.(png|jpe?g|gif|webp|ico|tiff?|psd|heic|mp[34]|m4[av]|mov|avi|mkv|webm|wav|flac|ogg|zip|gz|tgz|bz2|xz|zst|7z|rar|jar|iso|dmg|deb|rpm|exe|dll|dylib|wasm|class|pyc|pdf|docx|xlsx|pptx|woff2?|ttf|otf|sqlite3?|parquet|npy|gguf|safetensors|onnx|qcow2|vmdk)$/i;
/** The first batch is small, so that a common pattern fills its page at once. */
const FIRST_BATCH_FILES = 500;
const MOST_BATCH_FILES = 32_000;
const BATCHES_UNDER_WAY = 2;
const OPEN_AT_ONCE = 100;

function inWalkOrder(hits: Hit[], separator: string): Hit[] {
  const keyed = hits.map((hit) => ({ hit, key: hit.path.replaceAll(separator, "\0") }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ hit }) => hit);
}

export class Search {
  readonly walker: Walker;
  readonly #workspace: Workspace;
  #sawNotebook = false;
  readonly target: Existing;

  constructor(workspace: Workspace, target: Existing, options: WalkOptions) {
    const isFolder = target.stat.kind === "folder";
    this.#workspace = workspace;
    this.target = isFolder ? target : requireFile(target);
    this.walker = new Walker(workspace, isFolder ? target.path : workspace.context.host.paths.dirname(target.path), {
      ...options,
      unchecked: true,
    });
  }

  get isOneFile(): boolean {
    return this.target.stat.kind === "file";
  }

  /** What was left out; and if nothing was found, what may be the reason. */
  async notes(
    nothingFound: boolean,
    { searchPattern, isRegex }: { searchPattern: string; isRegex?: boolean },
  ): Promise<string[]> {
    const hints = [
      !isRegex &&
        /\||\.[*+]|\\[bdsw(.]|^\^/.test(searchPattern) &&
        "Searched as literal text; for a regex set isRegex.",
      /[^\0-\x7f]/.test(searchPattern) && "Non-ASCII text is found only in UTF-8 and UTF-16 files.",
      /["\\\n]/.test(searchPattern) &&
        (this.#sawNotebook || this.target.path.endsWith(".ipynb")) &&
        "Notebooks are searched as JSON, where quotes and newlines are escaped.",
    ];
    return [
      ...(nothingFound ? hints.filter((hint) => hint !== false) : []),
      ...(await this.walker.notes(nothingFound)),
    ];
  }

  /** For each batch of files, those that match each query. */
  async *hits(queries: readonly Query[], tally: Tally, from?: string): AsyncGenerator<Hit[][]> {
    const { host, guard } = this.#workspace.context;
    const { work, stop } = this.#workspace.work.branch();
    const count = async (query: Query, operands: string[]): Promise<Hit[]> => {
      const { counts, unreadable } = await host.searcher.count(query, tally, this.walker.start, operands, work);
      for (const path of query === queries[0] ? unreadable.map((name) => this.#absolute(name)) : []) {
        // Folders are the walker's to report.
        if (!guard.refusal(path, "read") && (await this.#workspace.statOf({ path }))?.kind !== "folder")
          this.walker.skipped.add("unreadable", path);
      }
      const hits = [...counts].map(([name, found]) => ({ path: this.#absolute(name), count: found }));
      // A file may have appeared in a folder since the walker saw it.
      return inWalkOrder(
        hits.filter(({ path }) => !guard.refusal(path, "read")),
        host.paths.sep,
      );
    };
    const underWay: Promise<Hit[][]>[] = [];
    try {
      for await (const batch of this.#batches(from)) {
        const counting = Promise.all(queries.map((query) => count(query, batch)));
        // It is awaited in its turn, or not at all if the reader stops first.
        counting.catch(() => {});
        if (underWay.push(counting) >= BATCHES_UNDER_WAY) yield await (underWay.shift() as Promise<Hit[][]>);
      }
      for (const counting of underWay) yield await counting;
    } finally {
      stop();
    }
  }

  /** Opens the text files among `hits`, a group at a time, and closes each group when the next is asked for. */
  async *opened<H extends { path: string }>(hits: readonly H[]): AsyncGenerator<(H & { file: OpenFile })[]> {
    const { host, work } = this.#workspace.context;
    for (let start = 0; start < hits.length; start += OPEN_AT_ONCE) {
      const files: OpenFile[] = [];
      const group: (H & { file: OpenFile })[] = [];
      try {
        const some = hits.slice(start, start + OPEN_AT_ONCE);
        await work.pause();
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
          if (!isBinary(await file.read(0, SNIFF_BYTES))) group.push({ ...hit, file });
          else this.walker.skipped.add(this.isOneFile ? "binary" : "binary with a match", hit.path);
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
    return this.#workspace.context.host.searcher.lines(query, files, options, this.#workspace.work);
  }

  matches(query: Query, files: readonly OpenFile[], template?: string): Promise<FoundMatch[][]> {
    return this.#workspace.context.host.searcher.matches(query, files, template, this.#workspace.work);
  }

  #absolute(relative: string): string {
    return this.#workspace.context.host.paths.join(this.walker.start, relative);
  }

  /** A folder stands for its files where all of them are wanted, which spares the searcher a look at each. */
  async *#batches(from?: string): AsyncGenerator<string[]> {
    const { walker } = this;
    if (this.isOneFile) {
      yield [walker.relative(this.target.path)];
      return;
    }
    const partial = new Map<Found["parent"], string[]>();
    const whole: string[] = [];
    const isLocal = aliasOf(walker.start, this.#workspace.paths) === undefined;
    let [size, limit] = [0, FIRST_BATCH_FILES];
    const take = (): string[] => {
      const paths = [...whole.splice(0), ...[...partial.values()].flat()];
      partial.clear();
      [size, limit] = [0, Math.min(4 * limit, MOST_BATCH_FILES)];
      return paths.map((path) => walker.relative(path));
    };
    for await (const entries of walker.entries(from)) {
      for (const { kind, name, path, parent } of entries) {
        if (kind === "link") walker.skipped.add("link", path);
        if (kind !== "file") continue;
        if (BINARY_NAME.test(name)) {
          walker.skipped.add("binary", path);
          continue;
        }
        size++;
        if (name.endsWith(".ipynb")) this.#sawNotebook = true;
        const siblings = partial.get(parent) ?? [];
        if (siblings.push(path) === 1) partial.set(parent, siblings);
        if (isLocal && siblings.length === parent.fileCount && partial.delete(parent)) whole.push(parent.path);
      }
      if (size >= limit) yield take();
    }
    if (size > 0) yield take();
  }
}
