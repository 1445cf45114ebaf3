import { ToolError } from "../../base/errors.ts";
import { type LineRange, lineStarts } from "../lines.ts";
import type { Editable, Splice } from "./editable-text.ts";

/** Replaces whole lines; an `endLine` one below `startLine` inserts. */
export interface LineEdit extends LineRange {
  lines: string[];
}

/** All line numbers refer to the text as it is now. Whether it ends in a newline is kept, unless `finalNewline` says. */
export function applyLineEdits(target: Editable, edits: readonly LineEdit[], finalNewline?: boolean): void {
  if (edits.length === 0) return;
  const unterminated = target.text !== "" && !target.text.endsWith("\n");
  if (unterminated) target.replace([{ start: target.text.length, end: target.text.length, text: "\n" }]);
  const starts = lineStarts(target.text);
  const lineCount = starts.length - 1;
  let previousEnd = 0;
  const splices = edits
    .toSorted((a, b) => a.startLine - b.startLine || a.endLine - b.endLine)
    .map(({ startLine, endLine, lines }): Splice => {
      const range = `Lines ${startLine}-${endLine}`;
      if (endLine < startLine - 1)
        throw new ToolError("INVALID_INPUT", `${range} run backwards.`, "To insert, set endLine to startLine - 1.");
      if (endLine > lineCount)
        throw new ToolError(
          "INVALID_INPUT",
          `${range} go past the last line, ${lineCount}.`,
          `To append, use startLine ${lineCount + 1} and endLine ${lineCount}.`,
        );
      if (startLine <= previousEnd)
        throw new ToolError("INVALID_INPUT", `${range} overlap another edit.`, "Join the two.");
      previousEnd = endLine;
      const text = lines.map((line) => `${line}\n`).join("");
      return { start: starts[startLine - 1] as number, end: starts[endLine] as number, text };
    });
  for (const splice of splices) {
    const refusal = target.refusal(splice);
    if (refusal) throw refusal;
  }
  target.replace(splices);
  // An empty last line is nothing but its newline.
  if (!(finalNewline ?? !unterminated) && /[^\n]\n$/.test(target.text.slice(-2))) {
    target.replace([{ start: target.text.length - 1, end: target.text.length, text: "" }]);
  }
}
