import * as z from "zod";
import { attempt, ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import { hashOf } from "../../base/hash.ts";
import type { CodeSymbol } from "../../languages/shared/facts.ts";
import { printable } from "../../policy/path-syntax.ts";
import { LONE_CR } from "../../text/lines.ts";
import { Budget } from "../../text/tokens.ts";
import { hasOutline, outlineOf, requireOutline, symbolsNamed } from "../../workspace/code/symbols.ts";
import type { Place } from "../../workspace/place.ts";
import { type ShownPart, WHOLE_FILE } from "../../workspace/revisions.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { batchOf, checkedRange, flag, invalid, lineNumber, lineRange, optionalText, pathList } from "../arguments.ts";
import { type Media, readingTool } from "../tool.ts";
import {
  type Passage,
  passageSchema,
  READ_CURSOR,
  type Resume,
  readPassages,
  readSpan,
  type Selection,
  spanSchema,
} from "./read-pages.ts";
import { plotsAmong, type TextView, viewOf } from "./read-view.ts";

const input = z.strictObject({
  path: optionalText,
  paths: batchOf(z.string()).optional(),
  startLine: lineNumber.optional(),
  endLine: lineNumber.optional(),
  ranges: batchOf(lineRange).optional(),
  head: lineNumber.optional(),
  tail: lineNumber.optional(),
  symbol: optionalText.describe("name or Class.method; needs no path"),
  symbols: batchOf(z.string()).optional(),
  lineNumbers: z.boolean().default(true),
  encoding: optionalText,
  pages: optionalText.describe("or slides: 1-3,7"),
  as: z.literal("image").optional().describe("for PDF pages"),
  sheet: optionalText,
  formulas: flag,
  startByte: z.int().min(0).optional().describe("from 0; the text keeps its line ends"),
  endByte: z.int().min(0).optional().describe("exclusive"),
  includeHash: flag,
  cursor: optionalText,
});
type Args = z.output<typeof input>;

const fileSchema = z.object({
  path: z.string(),
  error: z.string().optional(),
  kind: z.string().optional(),
  rev: z.string().optional(),
  totalLines: z.int().optional(),
  columns: z.string().optional(),
  passages: z.array(passageSchema).optional(),
  span: spanSchema.optional(),
  invalidUtf8: z.boolean().optional(),
  sha256: z.string().optional(),
});
export type FileResult = z.output<typeof fileSchema>;

const MAX_MEDIA = 20;
const READ_AHEAD = 50;

function selectionsOf({
  startLine,
  endLine,
  ranges,
  head,
  tail,
  symbol,
  symbols,
  startByte,
  endByte,
}: Args): Selection[] {
  if (
    [startLine ?? endLine, startByte ?? endByte, ranges, head, tail, symbol || symbols].filter(
      (given) => given !== undefined,
    ).length > 1
  ) {
    throw invalid(
      "startLine/endLine, ranges, head, tail and symbol exclude each other.",
      "Pass one; ranges takes several spans.",
    );
  }
  if (tail !== undefined) return [{ tail }];
  return (ranges ?? [{ startLine, endLine: head ?? endLine }]).map(checkedRange);
}

/** Each declaration of those names, with its doc comment and attributes. */
async function symbolRanges(
  workspace: WorkspaceReader,
  place: Place,
  view: TextView | undefined,
  names: readonly string[],
): Promise<Selection[]> {
  requireOutline(workspace, place, view?.source.size ?? 0);
  const text = view?.codec.decode(await view.source.read(view.codec.bom.length, view.source.size)) ?? "";
  const outline = await outlineOf(workspace, place, text);
  const symbols = [...new Set(names.flatMap((name) => symbolsNamed(place, outline, name)))];
  // One that lies inside another is shown already.
  const isInside = (inner: CodeSymbol): boolean =>
    symbols.some(
      (outer) => outer.depth < inner.depth && outer.leadLine <= inner.leadLine && inner.endLine <= outer.endLine,
    );
  const ranges = symbols.filter((symbol) => !isInside(symbol)).sort((a, b) => a.leadLine - b.leadLine);
  return [
    ...new Map(
      ranges.map(({ leadLine, endLine }) => [`${leadLine} ${endLine}`, { startLine: leadLine, endLine }]),
    ).values(),
  ];
}

function rangeText({ startLine, endLine }: Passage): string {
  return `${startLine}${startLine < 0 ? " to " : "-"}${endLine}`;
}

function header({ path, kind, rev, totalLines, passages, span }: FileResult): string {
  const total = totalLines === undefined ? "" : ` of ${totalLines}`;
  const lines = passages && (passages.length > 0 ? `lines ${passages.map(rangeText).join(", ")}${total}` : "(empty)");
  return [
    path,
    kind && `(${kind})`,
    lines,
    span && `bytes ${span.start}-${span.end} of ${span.size}`,
    rev && `rev ${rev}`,
  ]
    .filter(Boolean)
    .join(" ");
}

function fileText(file: FileResult): string {
  if (file.error) return `${file.path}: ${file.error}`;
  const { passages = [] } = file;
  const [first, last] = [passages[0], passages.at(-1)];
  return [
    header(file) + (first?.startsMidLine ? `, line ${first.startLine} continued` : ""),
    ...(file.columns ? [file.columns] : []),
    ...(file.span ? [file.span] : passages).map(({ text }) => text),
    ...(last?.endsMidLine ? [`Line ${last.endLine} is cut here.`] : []),
    ...(file.invalidUtf8 ? ['Not valid UTF-8: bad bytes show as \uFFFD. Pass encoding, such as "latin1".'] : []),
    ...((file.totalLines ?? 1) === 1 && first?.endLine === 1 && first.text.includes("\r") ? [LONE_CR] : []),
    ...(file.sha256 ? [`sha256 ${file.sha256}`] : []),
  ].join("\n");
}

/** Byte spans are paged from the start to the end, so the last one completes a look. */
function shownPartOf({ passages, span, totalLines }: FileResult, fromStart: boolean): ShownPart {
  if (passages) return { lines: passages, lineCount: totalLines };
  return !span || (fromStart && span.end === span.size) ? WHOLE_FILE : {};
}

/** One result being filled, file by file. */
class ReadPage {
  readonly files: FileResult[] = [];
  readonly media: Media[] = [];
  readonly notes: string[] = [];
  readonly #workspace: WorkspaceReader;
  readonly #args: Args;
  readonly #selections: Selection[];
  readonly #budget: Budget;

  constructor(workspace: WorkspaceReader, args: Args) {
    this.#workspace = workspace;
    this.#args = args;
    this.#selections = selectionsOf(args);
    this.#budget = new Budget(workspace.settings.resultTokens);
  }

  #hasRoomFor(more: readonly Media[]): boolean {
    const all = [...this.media, ...more];
    return (
      all.length <= MAX_MEDIA &&
      all.reduce((sum, { data }) => sum + Buffer.byteLength(data, "base64"), 0) <= this.#workspace.settings.maxMediaSize
    );
  }

  /** False if there is no room for it. */
  addError(path: string, error: ToolError): boolean {
    const file = { path: printable(clipped(path, 200)), error: error.message };
    return this.#budget.takeRow(fileText(file)) && this.files.push(file) > 0;
  }

  /** Says whether the file is done, must wait for the next page, or goes on there. */
  async add(
    path: string,
    from: Resume | undefined,
    symbols?: readonly string[],
  ): Promise<"done" | "deferred" | Resume> {
    const place = await this.#workspace.file(path);
    return this.#workspace.openInside(place, async (file) => {
      const opensPage = this.files.length === 0;
      const view = await viewOf(this.#workspace, place, file, this.#args);
      const { text, hash, rev, kind, heading } = view;
      // A later page of the text does not send them again.
      const { media = [], notes = [] } = from ? {} : view;
      const result: FileResult = {
        path: place.shown,
        kind,
        rev,
        columns: heading && (this.#args.lineNumbers ? "\t" : "") + heading,
      };
      if (!this.#budget.takeRow(`${header(result)} lines 0000-0000 of 0000\n${heading ?? ""}${notes.join()}`))
        return "deferred";
      if (!opensPage && !this.#hasRoomFor(media)) return "deferred";
      const request = {
        shown: place.shown,
        version: rev ?? `i${file.stat.inode}`,
        selections: symbols ? await symbolRanges(this.#workspace, place, text, symbols) : this.#selections,
        numbered: this.#args.lineNumbers,
        budget: this.#budget,
        opensPage,
        from,
      };
      const { task } = this.#workspace;
      const isBytes = (this.#args.startByte ?? this.#args.endByte) !== undefined;
      const read =
        text && (await (isBytes ? readSpan(text, request, this.#args, task) : readPassages(text, request, task)));
      if (read?.next && read.passages?.length === 0) return "deferred";
      if (read)
        Object.assign(result, {
          passages: read.passages,
          span: read.span,
          totalLines: read.totalLines,
          invalidUtf8: read.invalidUtf8 || undefined,
        });
      if (read && this.#args.includeHash)
        result.sha256 = hashOf(read.span?.text ?? (read.passages ?? []).map((passage) => passage.text).join("\n"));
      const plots = await plotsAmong(this.#workspace, view, read?.passages ?? []);
      const all = [...media, ...(plots.media ?? [])];
      const fitting = all.filter((_, at) => this.#hasRoomFor(all.slice(0, at + 1)));
      this.media.push(...fitting);
      const unsent =
        fitting.length < all.length ? [`Only ${fitting.length} of ${all.length} images fit; read less at once.`] : [];
      const prefix = this.#args.paths ? `${place.shown}: ` : "";
      this.notes.push(...[...notes, ...(plots.notes ?? []), ...unsent].map((note) => prefix + note));
      if (hash) this.#workspace.saw(place, hash, shownPartOf(result, !this.#args.startByte));
      this.files.push(result);
      const readsAll =
        this.#selections.every((selection) => "endLine" in selection && selection.endLine === Infinity) && !symbols;
      if (
        read?.next &&
        opensPage &&
        !from &&
        readsAll &&
        this.#workspace.settings.toolNames.has("outline") &&
        hasOutline(this.#workspace, place, file.size)
      ) {
        this.notes.push("Long file: outline lists its symbols, and symbol reads one.");
      }
      return read?.next ?? "done";
    });
  }
}

export const read = readingTool({
  name: "read",
  description: "Read text of any size, images, audio, PDF, Office files, notebooks.",
  uses: ["workspace", "codeIndex"],
  input,
  unlisted: ["includeHash", "startByte", "endByte"],
  output: z.object({ files: z.array(fileSchema) }),

  async run(args, { workspace, codeIndex }) {
    const wanted = args.symbol ? [args.symbol, ...(args.symbols ?? [])] : args.symbols;
    const { byPath, missing = [] } = wanted
      ? await (await import("./symbol-files.ts")).symbolsByFile(wanted, args, workspace, codeIndex)
      : {};
    const paths = byPath ? [...byPath.keys()] : pathList(args);
    await workspace.locateAhead(paths.slice(0, READ_AHEAD), { isRead: true });
    const reading = new ReadPage(workspace, args);
    reading.notes.push(...missing);
    const from = args.cursor ? READ_CURSOR.parse(args.cursor) : undefined;
    const answer = { data: { files: reading.files }, media: reading.media, notes: reading.notes };
    const errors: ToolError[] = [];
    for (const [index, path] of paths.entries()) {
      await workspace.task.pause(() => `read ${index} of ${paths.length} files`);
      let outcome = await attempt(() => reading.add(path, index === 0 ? from : undefined, byPath?.get(path)));
      if (outcome instanceof ToolError) {
        errors.push(outcome);
        outcome = reading.addError(path, outcome) ? "done" : "deferred";
      }
      if (outcome === "done") continue;
      const cursor = outcome === "deferred" ? undefined : READ_CURSOR.format(outcome);
      const rest = paths.slice(index);
      const symbols = args.symbols && {
        symbol: undefined,
        symbols: [...new Set(rest.flatMap((each) => byPath?.get(each) ?? []))],
      };
      return { ...answer, more: { ...((args.paths || !args.path) && { paths: rest }), ...symbols, cursor } };
    }
    if (paths.length === 1 && errors[0]) throw errors[0];
    return answer;
  },

  render: ({ files }) => files.map(fileText).join("\n\n"),
});
