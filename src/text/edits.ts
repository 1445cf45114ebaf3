import { ToolError } from "../base/errors.ts";
import { abridged } from "../base/format.ts";
import type { Editable, Splice } from "./editable-text.ts";
import { type LineRange, lineStarts, linesAt, splitLines, toLf } from "./lines.ts";
import { findMatches } from "./match.ts";
import { nearestLines } from "./nearest.ts";
import { occurrences } from "./occurrences.ts";

export interface TextEdit {
  oldText: string;
  newText: string;
  replaceAll?: boolean;
}

/** Replaces whole lines; an `endLine` one below `startLine` inserts. */
export interface LineEdit extends LineRange {
  lines: string[];
}

const SHOWN_MATCHES = 20;

function notEditable(): ToolError {
  return new ToolError(
    "INVALID_INPUT",
    "Only the source of one cell can be edited, not headers or outputs.",
    'To change the notebook\'s JSON, read and edit it with encoding "utf8".',
  );
}

/** Slips that make text look right though it is not, each with its cure. */
const SLIPS: [advice: string, cure: (text: string) => string][] = [
  ["Leave out the line numbers that read adds.", (text) => text.replace(/^-?\d+(\t|:)/gm, "")],
  [
    "It is escaped twice: send real newlines, tabs and quotes.",
    (text) => text.replace(/\\[nt"]/g, (escaped) => JSON.parse(`"${escaped}"`)),
  ],
  ["Only its indentation differs: mind tabs and spaces.", (text) => text],
];

export function noMatch(subject: string, lines: readonly string[], wanted: readonly string[]): ToolError {
  const unindented = (some: readonly string[]): string => some.map((line) => line.trim()).join("\n");
  const text = unindented(lines);
  const given = wanted.join("\n");
  const isCure = (cured: string, last: boolean): boolean =>
    (last || cured !== given) && occurrences(text, unindented(cured.split("\n"))).length > 0;
  const [advice] =
    SLIPS.find(([, cure], index) => isCure(cure(given), index === SLIPS.length - 1 && wanted.length > 1)) ?? [];
  const nearest = nearestLines(lines, wanted);
  return nearest
    ? new ToolError("NO_MATCH", `${subject} not found. Nearest:\n${nearest}`, advice ?? "Copy the text exactly.")
    : new ToolError("NO_MATCH", `${subject} not found.`, advice ?? "Nothing is like it; read the file again.");
}

export function ambiguous(subject: string, lines: readonly number[], next: string): ToolError {
  return new ToolError("AMBIGUOUS", `${subject} matches at lines ${abridged(lines, SHOWN_MATCHES)}.`, next);
}

/** Returns the difference in white space that had to be forgiven, if any. */
export function applyTextEdit(target: Editable, edit: TextEdit, maxLength: number): string | undefined {
  const oldText = toLf(edit.oldText);
  const { splices: everywhere, forgave } = findMatches(target.text, oldText, toLf(edit.newText));
  if (everywhere.length === 0) throw noMatch("oldText", splitLines(target.text), splitLines(oldText));
  const splices = everywhere.filter((splice) => target.allows(splice));
  if (splices.length === 0) throw notEditable();
  if (splices.length > 1 && !edit.replaceAll) {
    const lines = linesAt(
      target.text,
      splices.map(({ start }) => start),
    );
    throw ambiguous("oldText", lines, "Include a neighbouring line, or set replaceAll.");
  }
  if (splices.length > 1 && splices.length * (edit.newText.length - oldText.length) > maxLength) {
    throw new ToolError(
      "TOO_LARGE",
      `Replacing all ${splices.length} matches would make the file too large.`,
      "Use a longer oldText.",
    );
  }
  let end = 0;
  target.replace(
    splices.filter((splice) => {
      if (splice.start < end) return false;
      end = splice.end;
      return true;
    }),
  );
  return forgave;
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
  if (!splices.every((splice) => target.allows(splice))) throw notEditable();
  target.replace(splices);
  // An empty last line is nothing but its newline.
  if (!(finalNewline ?? !unterminated) && /[^\n]\n$/.test(target.text.slice(-2))) {
    target.replace([{ start: target.text.length - 1, end: target.text.length, text: "" }]);
  }
}
