/** A Jupyter notebook as plain text whose cells can be edited. Saving rewrites only the cells that have changed. */

import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import * as z from "zod";
import { firstIndex } from "../base/binary-search.ts";
import { ToolError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { hashOf } from "../base/hash.ts";
import { applySplices, type Editable, EditableText, type Span, type Splice } from "./edits/editable-text.ts";
import { multiline, outputSchema, PLOT_LINE, showOutputs } from "./notebook-outputs.ts";

const notebookSchema = z.object({
  nbformat_minor: z.number().default(0),
  cells: z.array(z.object({ cell_type: z.string(), source: multiline, outputs: z.array(outputSchema).default([]) })),
});

interface Cell {
  header: string;
  /** Its place in the JSON, and its source there. A new cell has neither. */
  index?: number;
  original?: string;
  /** Always ends in a newline that is not part of the cell, so that its last line is like any other. */
  source: EditableText;
  outputs: string;
  images: string[];
}

const HEADER = /^# %% cell (?:\d+ )?(code|markdown|raw)\n/m;
const HOW_TO_RESTRUCTURE =
  'To add a cell, write the line "# %% cell code" above its source. To remove one, replace it from its header on.';

/** A source in the layout that the file already uses for it. */
function sourceJson(source: string, json: string, node: Node): string {
  if (node.type === "string") return JSON.stringify(source);
  const lines = source
    .split(/(?<=\n)/)
    .filter(Boolean)
    .map((line) => JSON.stringify(line));
  const [, open = "", close = ""] =
    /^\[(\s*)\S(?:.*\S)?(\s*)\]$/s.exec(json.slice(node.offset, node.offset + node.length)) ?? [];
  return lines.length === 0 ? "[]" : `[${open}${lines.join(`,${open}`)}${close}]`;
}

/** What stands before the first header, and then each cell from its header on. */
function piecesOf(text: string): string[] {
  return `\n${text}`
    .split(/(?<=\n)(?=# %% cell (?:\d+ )?(?:code|markdown|raw)\n)/)
    .map((piece, at) => (at === 0 ? piece.slice(1) : piece));
}

function newCell(piece: string): Cell {
  const [header = "", type] = HEADER.exec(piece) ?? [];
  return {
    header: `# %% cell ${type}\n`,
    source: new EditableText(`${piece.slice(header.length).trimEnd()}\n`),
    outputs: "",
    images: [],
  };
}

export class Notebook implements Editable {
  text = "";
  readonly #json: string;
  readonly #hasIds: boolean;
  #cells: Cell[];
  #spans: Span[] = [];

  constructor(json: string, shown: string) {
    this.#json = json;
    try {
      const { cells, nbformat_minor } = notebookSchema.parse(JSON.parse(json));
      this.#hasIds = nbformat_minor >= 5;
      this.#cells = cells.map(({ cell_type, source, outputs }, index) => {
        const { text, images } = showOutputs(outputs);
        const editable = new EditableText(source + (source.includes("\r\n") ? "\r\n" : "\n"));
        return {
          header: `# %% cell ${index + 1} ${cell_type}\n`,
          index,
          original: source,
          source: editable,
          outputs: text,
          images,
        };
      });
    } catch {
      throw new ToolError(
        "NOT_TEXT",
        `${shown} is not a valid version 4 notebook.`,
        'Pass encoding "utf8" for its raw text.',
      );
    }
    this.#layOut();
  }

  get plots(): { line: number; data: string }[] {
    let line = 1;
    return this.#cells.flatMap(({ source, outputs, images }) => {
      const [first, lines] = [line + source.text.split("\n").length, outputs.split("\n")];
      line = first + lines.length - 1;
      const at = lines.flatMap((text, offset) => (text === PLOT_LINE ? first + offset : []));
      return images.map((data, number) => ({ line: at[number] as number, data }));
    });
  }

  refusal(span: Span): ToolError | undefined {
    const isBetweenCells =
      span.start === span.end && (span.end === this.text.length || this.text.startsWith("# %% cell ", span.end));
    if (this.#cellOf(span) !== undefined || isBetweenCells || HEADER.test(`${this.text.slice(span.start, span.end)}\n`))
      return undefined;
    return new ToolError(
      "INVALID_INPUT",
      "A cell's outputs cannot be edited, nor a part of its header.",
      HOW_TO_RESTRUCTURE,
    );
  }

  /** Unlike `refusal`, this leaves out the empty place after a cell's last line. */
  isInSource(span: Span): boolean {
    return span.start < (this.#spans[this.#cellOf(span) ?? -1]?.end ?? 0);
  }

  replace(splices: readonly Splice[]): void {
    if (splices.some((splice) => this.#cellOf(splice) === undefined)) this.#restructure(splices);
    else this.#replaceInSources(splices);
    this.#layOut();
  }

  #replaceInSources(splices: readonly Splice[]): void {
    const hasHeader = splices.some(({ text }) => HEADER.test(`${text}\n`));
    if (hasHeader) this.#refuseLookalikes();
    const byCell = groupBy(splices, (splice) => this.#cellOf(splice));
    this.#spans.forEach((span, index) => {
      const { source } = this.#cells[index] as Cell;
      const own = byCell.get(index) ?? [];
      source.replace(own.map(({ start, end, text }) => ({ start: start - span.start, end: end - span.start, text })));
      if (!source.text.endsWith("\n"))
        source.replace([{ start: source.text.length, end: source.text.length, text: "\n" }]);
    });
    if (!hasHeader) return;
    // The outputs stay with the cell that had them.
    this.#cells = this.#cells.flatMap((cell) => {
      const [own = "", ...added] = piecesOf(cell.source.text);
      return added.length === 0 ? cell : [{ ...cell, source: new EditableText(own || "\n") }, ...added.map(newCell)];
    });
  }

  /** A cell stays itself, with its outputs and metadata, as long as its header is there. */
  #restructure(splices: readonly Splice[]): void {
    this.#refuseLookalikes();
    const text = applySplices(this.text, splices);
    // A cell that is replaced up to its outputs takes those along.
    const gone = this.#cells.filter(({ header, outputs }) => outputs && !text.includes(header));
    const [before = "", ...pieces] = piecesOf(text.endsWith("\n") ? text : `${text}\n`).map((piece) =>
      gone.reduceRight(
        (rest, { outputs }) =>
          rest.trimEnd().endsWith(outputs.trimEnd()) ? rest.trimEnd().slice(0, -outputs.trimEnd().length) : rest,
        piece,
      ),
    );
    const owners = new Map<number, Cell>();
    for (const cell of this.#cells) {
      const whole = cell.header + cell.source.text + cell.outputs;
      const same = pieces.findIndex((piece, at) => !owners.has(at) && piece.trimEnd() === whole.trimEnd());
      const at =
        same >= 0
          ? same
          : cell.index === undefined
            ? -1
            : pieces.findLastIndex((piece) => piece.startsWith(cell.header));
      const piece = pieces[at];
      if (piece === undefined) continue;
      if (same < 0 && !piece.endsWith(cell.outputs))
        throw new ToolError("INVALID_INPUT", "A cell's outputs cannot be edited.", HOW_TO_RESTRUCTURE);
      owners.set(
        at,
        same >= 0
          ? cell
          : {
              ...cell,
              source: new EditableText(piece.slice(cell.header.length, piece.length - cell.outputs.length) || "\n"),
            },
      );
    }
    if (before.trim())
      throw new ToolError("INVALID_INPUT", "That would leave text outside of any cell.", HOW_TO_RESTRUCTURE);
    this.#cells = pieces.map((piece, at) => owners.get(at) ?? newCell(piece));
  }

  #refuseLookalikes(): void {
    if (this.#cells.some(({ source, outputs }) => HEADER.test(source.text + outputs)))
      throw new ToolError(
        "INVALID_INPUT",
        "A cell has a line that looks like a header.",
        'To add or remove cells, edit the JSON with encoding "utf8".',
      );
  }

  /** What to change in the JSON that it was made from. */
  jsonSplices(): Splice[] {
    const json = this.#json;
    const list = findNodeAtLocation(parseTree(json) as Node, ["cells"]) as Node;
    const nodes = list.children ?? [];
    const textOf = ({ source }: Cell): string => source.toString().replace(/\r?\n$/, "");
    const sourceSplices = (cell: Cell, from = 0): Splice[] => {
      const node = findNodeAtLocation(nodes[cell.index as number] as Node, ["source"]) as Node;
      const start = node.offset - from;
      return textOf(cell) === cell.original
        ? []
        : [{ start, end: start + node.length, text: sourceJson(textOf(cell), json, node) }];
    };
    if (this.#cells.length === nodes.length && this.#cells.every(({ index }, at) => index === at))
      return this.#cells.flatMap((cell) => sourceSplices(cell));
    const unit = /^\{\n([ \t]+)/.exec(json)?.[1] ?? "";
    const gap = unit && `\n${unit}${unit}`;
    const texts = this.#cells.map((cell) => {
      const node = nodes[cell.index ?? -1];
      if (node)
        return applySplices(json.slice(node.offset, node.offset + node.length), sourceSplices(cell, node.offset));
      const type = HEADER.exec(cell.header)?.[1];
      const made = {
        cell_type: type,
        ...(type === "code" && { execution_count: null }),
        ...(this.#hasIds && { id: hashOf(`${json.length} ${this.#cells.indexOf(cell)} ${textOf(cell)}`).slice(0, 8) }),
        metadata: {},
        ...(type === "code" && { outputs: [] }),
        source: textOf(cell)
          .split(/(?<=\n)/)
          .filter(Boolean),
      };
      return JSON.stringify(made, undefined, unit).replaceAll("\n", gap);
    });
    const text = texts.length > 0 ? `[${gap}${texts.join(`,${gap}`)}${unit && `\n${unit}`}]` : "[]";
    return [{ start: list.offset, end: list.offset + list.length, text }];
  }

  #cellOf({ start, end }: Span): number | undefined {
    const index = firstIndex(this.#spans, (span) => span.end >= end);
    return (this.#spans[index]?.start ?? Infinity) <= start ? index : undefined;
  }

  #layOut(): void {
    this.text = "";
    this.#spans = this.#cells.map(({ header, source, outputs }) => {
      const start = this.text.length + header.length;
      this.text += header + source.text + outputs;
      return { start, end: start + source.text.length };
    });
  }
}
