/** A Jupyter notebook as plain text whose cells can be edited. Saving rewrites only the changed sources. */

import { stripVTControlCharacters } from "node:util";
import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import * as z from "zod";
import { firstIndex } from "../base/binary-search.ts";
import { ToolError } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { type Editable, EditableText, type Span, type Splice } from "./edits/editable-text.ts";
import { toLf } from "./lines.ts";

const multiline = z.union([z.string(), z.array(z.string()).transform((lines) => lines.join(""))]);
const outputSchema = z.object({
  text: multiline.optional(),
  traceback: z.array(z.string()).optional(),
  data: z.record(z.string(), z.unknown()).optional(),
});
const notebookSchema = z.object({
  cells: z.array(z.object({ cell_type: z.string(), source: multiline, outputs: z.array(outputSchema).default([]) })),
});

interface Cell {
  header: string;
  original: string;
  /** Always ends in a newline that is not part of the cell, so that its last line is like any other. */
  source: EditableText;
  outputs: string;
}

function showOutput({ text, traceback, data = {} }: z.infer<typeof outputSchema>): string {
  const plain = text ?? traceback?.join("\n") ?? multiline.safeParse(data["text/plain"]).data ?? "";
  const others = Object.keys(data).filter((type) => type !== "text/plain");
  const body = toLf(stripVTControlCharacters(plain)).trimEnd();
  return `# output${others.length > 0 ? ` (${others.join(", ")} not shown)` : ""}\n${body && `${body}\n`}`;
}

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

export class Notebook implements Editable {
  text = "";
  readonly #json: string;
  readonly #cells: Cell[];
  #spans: Span[] = [];

  constructor(json: string, shown: string) {
    this.#json = json;
    try {
      this.#cells = notebookSchema.parse(JSON.parse(json)).cells.map(({ cell_type, source, outputs }, index) => ({
        header: `# %% cell ${index + 1} ${cell_type}\n`,
        original: source,
        source: new EditableText(source + (source.includes("\r\n") ? "\r\n" : "\n")),
        outputs: outputs.map(showOutput).join(""),
      }));
    } catch {
      throw new ToolError(
        "NOT_TEXT",
        `${shown} is not a valid version 4 notebook.`,
        'Pass encoding "utf8" for its raw text.',
      );
    }
    this.#layOut();
  }

  refusal(span: Span): ToolError | undefined {
    if (this.#cellOf(span) !== undefined) return undefined;
    return new ToolError(
      "INVALID_INPUT",
      "Only the source of one cell can be edited, not headers or outputs.",
      'To change the notebook\'s JSON, read and edit it with encoding "utf8".',
    );
  }

  /** Unlike `refusal`, this leaves out the empty place after a cell's last line. */
  isInSource(span: Span): boolean {
    return span.start < (this.#spans[this.#cellOf(span) ?? -1]?.end ?? 0);
  }

  replace(splices: readonly Splice[]): void {
    if (splices.some(({ text }) => /^# %% cell \d/m.test(text))) {
      throw new ToolError(
        "INVALID_INPUT",
        "A cell header in the new text would not make a cell.",
        'To add one, read and edit the JSON with encoding "utf8".',
      );
    }
    const byCell = groupBy(splices, (splice) => this.#cellOf(splice));
    this.#spans.forEach((span, index) => {
      const { source } = this.#cells[index] as Cell;
      const own = byCell.get(index) ?? [];
      source.replace(own.map(({ start, end, text }) => ({ start: start - span.start, end: end - span.start, text })));
      if (!source.text.endsWith("\n"))
        source.replace([{ start: source.text.length, end: source.text.length, text: "\n" }]);
    });
    this.#layOut();
  }

  /** What to change in the JSON that it was made from. */
  jsonSplices(): Splice[] {
    const tree = parseTree(this.#json) as Node;
    return this.#cells.flatMap((cell, index) => {
      const source = cell.source.toString().replace(/\r?\n$/, "");
      if (source === cell.original) return [];
      const node = findNodeAtLocation(tree, ["cells", index, "source"]) as Node;
      return { start: node.offset, end: node.offset + node.length, text: sourceJson(source, this.#json, node) };
    });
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
