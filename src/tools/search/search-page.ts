/** One page of matching lines, and the cursor that continues it. */

import * as z from "zod";
import { cursorFormat } from "../../base/cursor.ts";
import { KIB } from "../../base/limits.ts";
import type { FoundLine, OpenFile } from "../../hosts/host.ts";
import { codecFor } from "../../text/encoding/codec.ts";
import type { Query } from "../../text/search-pattern.ts";
import { Budget } from "../../text/tokens.ts";
import type { Hit, Search } from "../../workspace/search.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";

const lineSchema = z.object({ line: z.int(), text: z.string(), context: z.boolean().optional() });
export const fileSchema = z.object({
  path: z.string(),
  count: z.int().optional(),
  lines: z.array(lineSchema).optional(),
});
export type FileRow = z.output<typeof fileSchema>;

/** `fromLine` starts at byte `offset` while the file has this `stamp`. That saves searching a large file from its start. */
export const SEARCH_CURSOR = cursorFormat({
  line: "number",
  fromLine: "number?",
  offset: "number?",
  stamp: "text?",
  path: "text",
});
export type Cursor = ReturnType<typeof SEARCH_CURSOR.parse>;

const WORTH_A_RESTART = 256 * KIB;

export function lineText({ line, text, context }: z.output<typeof lineSchema>): string {
  return `${line}${context ? "-" : ":"}${text}`;
}

function stampOf({ stat }: OpenFile): string {
  return Math.floor(stat.modified + stat.size).toString(36);
}

export class LinePage {
  readonly files: FileRow[] = [];
  matches = 0;
  next?: Cursor;
  readonly #workspace: WorkspaceReader;
  readonly #search: Search;
  readonly #query: Query;
  readonly #options: { context: number; maxResults: number; from?: Cursor };
  readonly #budget: Budget;
  /** The open files that have a row on this page. */
  readonly #shown: OpenFile[] = [];
  #currentPath?: string;
  /** The latest match in the current file, from which its context can be found again. */
  #lastMatch?: FoundLine;

  constructor(
    workspace: WorkspaceReader,
    search: Search,
    query: Query,
    options: { context: number; maxResults: number; from?: Cursor },
  ) {
    this.#workspace = workspace;
    this.#search = search;
    this.#query = query;
    this.#options = options;
    this.#budget = new Budget(workspace.settings.resultTokens);
  }

  /** Adds these files' lines until the page is full, which sets `next`. */
  async fill(hits: readonly Hit[]): Promise<void> {
    for await (const group of this.#search.opened(hits)) {
      const firstRow = this.files.length;
      await this.#fillFrom(group.map(({ file }) => file));
      for (const [at, file] of this.#shown.splice(0).entries()) {
        const lines = (this.files[firstRow + at]?.lines ?? []).map(({ line }) => ({ startLine: line, endLine: line }));
        await this.#workspace.showedLines(file.decodedFrom ?? file, lines);
      }
      if (this.next) return;
    }
  }

  async #fillFrom(files: readonly OpenFile[]): Promise<void> {
    const { context, from } = this.#options;
    const resumed = from?.path === this.#search.walker.relative((files[0] as OpenFile).path) ? from : undefined;
    const restart =
      resumed?.stamp === stampOf(files[0] as OpenFile)
        ? { line: resumed.fromLine ?? 1, offset: resumed.offset ?? 0 }
        : undefined;
    const bomLength = restart ? await this.#bomLength(files[0] as OpenFile) : 0;
    const offset = restart && restart.offset + (bomLength ?? 0);
    for await (const lines of this.#search.lines(this.#query, files, { context, offset })) {
      for (const found of lines) {
        if (found.file === 0 && restart)
          [found.line, found.offset] = [found.line + restart.line - 1, found.offset + restart.offset];
        if (found.file === 0 && resumed && found.line < resumed.line) continue;
        if (!this.#add(found, files[found.file] as OpenFile)) return this.#close(found, files[found.file] as OpenFile);
      }
      await this.#workspace.task.pause(() => `found ${this.matches} matches`);
    }
  }

  #add(found: FoundLine, file: OpenFile): boolean {
    const isNewFile = file.path !== this.#currentPath;
    if (isNewFile) this.#lastMatch = undefined;
    const trailsMatch = this.#lastMatch !== undefined && found.line <= this.#lastMatch.line + this.#options.context;
    if (this.matches >= this.#options.maxResults && (found.isMatch || !trailsMatch)) return false;
    const row = { line: found.line, text: found.text, context: found.isMatch ? undefined : true };
    const path = isNewFile ? this.#workspace.show(file.path) : undefined;
    if (!this.#budget.takeRow(path ? `${path}\n${lineText(row)}` : lineText(row))) return false;
    if (path) {
      this.files.push({ path, lines: [] });
      this.#shown.push(file);
    }
    this.#currentPath = file.path;
    this.files.at(-1)?.lines?.push(row);
    if (found.isMatch) [this.matches, this.#lastMatch] = [this.matches + 1, found];
    return true;
  }

  async #close({ line }: FoundLine, file: OpenFile): Promise<void> {
    const match = this.#lastMatch;
    const canRestart =
      match && match.offset > WORTH_A_RESTART && !this.#query.multiline && (await this.#bomLength(file)) !== undefined;
    const restart = canRestart ? { fromLine: match.line, offset: match.offset, stamp: stampOf(file) } : undefined;
    this.next = { path: this.#search.walker.relative(file.path), line, ...restart };
  }

  /** Undefined for UTF-16, where the searcher's offsets are not the file's. */
  async #bomLength(file: OpenFile): Promise<number | undefined> {
    const { name, bom } = await codecFor(await file.read(0, 4));
    return name === "utf-8" ? bom.length : undefined;
  }
}
