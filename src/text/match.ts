/** Finds an edit's `oldText`: exactly, or else forgiving white space. Never by similarity. */
import type { Splice } from "./editable-text.ts";
import { uniformShift } from "./indentation.ts";
import { lineStarts, linesAt, splitLines } from "./lines.ts";
import { occurrences } from "./occurrences.ts";

interface Matcher {
  forgives?: string;
  /** Every place, in order; they may overlap. */
  find(text: string, oldText: string, newText: string): Splice[];
}

/** Bounds the comparing of indentation in a file whose lines are all alike. */
const MOST_LINE_COMPARISONS = 5_000_000;

function exactly(text: string, oldText: string, newText: string): Splice[] {
  return occurrences(text, oldText).map((start) => ({ start, end: start + oldText.length, text: newText }));
}

function withoutTrailingSpace(text: string): string {
  const lines = text.split("\n");
  return lines.map((line, index) => (index < lines.length - 1 ? line.trimEnd() : line)).join("\n");
}

function ignoringTrailingSpace(text: string, oldText: string, newText: string): Splice[] {
  const trimmed = withoutTrailingSpace(text);
  const found = exactly(trimmed, withoutTrailingSpace(oldText), newText);
  if (found.length === 0) return found;
  const [real, short] = [lineStarts(text), lineStarts(trimmed)];
  const restore = (offsets: number[]): number[] =>
    linesAt(trimmed, offsets).map(
      (line, index) => (offsets[index] as number) + (real[line - 1] as number) - (short[line - 1] as number),
    );
  const ends = restore(found.map(({ end }) => end));
  return restore(found.map(({ start }) => start)).map((start, index) => ({
    start,
    end: ends[index] as number,
    text: newText,
  }));
}

function ignoringIndentation(text: string, oldText: string, newText: string): Splice[] {
  const [lines, wanted, starts] = [splitLines(text), splitLines(oldText), lineStarts(text)];
  const trim = (line: string): string => line.trim();
  const places = occurrences(lines.map(trim), wanted.map(trim));
  if (places.length * wanted.length > MOST_LINE_COMPARISONS) return [];
  return places.flatMap((first) => {
    const reindent = uniformShift(wanted, (index) => lines[first + index] as string);
    if (!reindent) return [];
    const last = first + wanted.length - 1;
    const lineEnd = (starts[last] as number) + (lines[last] as string).length;
    const takesNewline = oldText.endsWith("\n") && lineEnd < text.length;
    const replacement = oldText.endsWith("\n") && !takesNewline ? newText.replace(/\n$/, "") : newText;
    const start = starts[first] as number;
    return { start, end: takesNewline ? lineEnd + 1 : lineEnd, text: replacement.split("\n").map(reindent).join("\n") };
  });
}

/** `é` may be one character or two, and no reader can tell. */
function inOtherUnicodeForm(text: string, oldText: string, newText: string): Splice[] {
  const form = oldText === oldText.normalize("NFD") ? "NFC" : "NFD";
  return exactly(text, oldText.normalize(form), newText.normalize(form));
}

const MATCHERS: Matcher[] = [
  { find: exactly },
  { find: ignoringTrailingSpace, forgives: "trailing space" },
  { find: ignoringIndentation, forgives: "indentation" },
  { find: inOtherUnicodeForm, forgives: "how accents are encoded" },
];

export function findMatches(text: string, oldText: string, newText: string): { splices: Splice[]; forgave?: string } {
  for (const { find, forgives } of oldText.trim() === "" ? MATCHERS.slice(0, 1) : MATCHERS) {
    const splices = find(text, oldText, newText);
    if (splices.length > 0) return { splices, forgave: forgives };
  }
  return { splices: [] };
}
