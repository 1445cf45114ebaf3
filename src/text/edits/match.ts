/** Finds an edit's `oldText`: exactly, or else forgiving white space. Never by similarity. */
import { groupBy } from "../../base/group-by.ts";
import { indentOf, isBlank, lineStarts, linesAt, splitLines, trimmed, trimmedEnd } from "../lines.ts";
import type { Span, Splice } from "./editable-text.ts";
import { lazyUnit, opensAnything, WrittenPassage, widthOf } from "./indentation.ts";
import { occurrences } from "./occurrences.ts";
import { TextIndex } from "./text-index.ts";

export interface Match extends Span {
  /** What replaces it. Undefined if the indentation of its new lines cannot be told. */
  text?: string;
}

export interface Matches {
  /** In order; they may overlap. */
  matches: Match[];
  forgave?: string;
  /** How far down the list of ways to match it took; 0 is exact. */
  tier: number;
}

/** Bounds the comparing of indentation in a file whose lines are all alike. */
const MAX_LINE_COMPARISONS = 5_000_000;
/** A line that may rightly stand left of the one above it. */
const OUTDENTS = /^([)\]}#]|<\/|(end|else|elif|elsif|except|finally|catch|case|default|fi|done)\b)/;

const OPENS_STRING = /^(?:(?!"""|'''|`).)*("""|'''|`)(?!.*\1)|<<[-~<]?["']?[A-Z_]{2}/;

/** For each new line that repeats an old one, the trailing space that the file has there and the caller left out. */
function keptSpace(added: readonly string[], wanted: readonly string[], actual: readonly string[]): string[] {
  const places = groupBy([...wanted.keys()].reverse(), (at) => wanted[at] as string);
  return added.map((line) => {
    const old = line === trimmedEnd(line) ? (actual[places.get(line)?.pop() ?? -1] ?? "") : "";
    return old.slice(trimmedEnd(old).length);
  });
}

function ignoringTrailingSpace(text: string, oldText: string, newText: string): Splice[] {
  const tidy = (some: string): string => {
    const lines = some.split("\n");
    return lines.map((line, index) => (index < lines.length - 1 ? trimmedEnd(line) : line)).join("\n");
  };
  const [tidied, wanted] = [tidy(text), tidy(oldText)];
  const starts = occurrences(tidied, wanted);
  if (starts.length === 0) return [];
  const [real, short] = [lineStarts(text), lineStarts(tidied)];
  const restore = (offsets: number[]): number[] =>
    linesAt(tidied, offsets).map(
      (line, index) => (offsets[index] as number) + (real[line - 1] as number) - (short[line - 1] as number),
    );
  const ends = restore(starts.map((start) => start + wanted.length));
  const [added, old] = [newText.split("\n"), oldText.split("\n").slice(0, -1)];
  return restore(starts).map((start, index) => {
    const end = ends[index] as number;
    const space = keptSpace(added.slice(0, -1), old, text.slice(start, end).split("\n"));
    return { start, end, text: added.map((line, at) => line + (space[at] ?? "")).join("\n") };
  });
}

/** One text, to be searched for the `oldText` of any number of edits. */
export class Matcher {
  readonly #text: string;
  readonly #index: TextIndex;
  readonly #fileUnit: () => string | undefined;

  constructor(text: string) {
    this.#text = text;
    this.#index = new TextIndex(text);
    this.#fileUnit = lazyUnit(() => splitLines(text));
  }

  find(oldText: string, newText: string, lastTier = Infinity): Matches {
    // `é` may be one character or two, and no reader can tell.
    const form = oldText === oldText.normalize("NFD") ? "NFC" : "NFD";
    const tiers: [find: () => Match[], forgives?: string][] = [
      [() => this.#exactly(oldText, newText)],
      [() => this.#ignoringTrailingSpace(oldText, newText), "trailing space"],
      [() => this.#nearby(oldText, (part) => this.#ignoringIndentation(part, oldText, newText)), "indentation"],
      [() => this.#exactly(oldText.normalize(form), newText.normalize(form)), "how accents are encoded"],
    ];
    for (const [tier, [find, forgave]] of tiers.slice(0, oldText.trim() === "" ? 1 : lastTier + 1).entries()) {
      const matches = find();
      if (matches.length > 0) return { matches, forgave, tier };
    }
    return { matches: [], tier: tiers.length };
  }

  #exactly(oldText: string, newText: string): Match[] {
    return this.#index
      .find(oldText)
      .map((start) => this.#aligned({ start, end: start + oldText.length, text: newText }, oldText));
  }

  #ignoringTrailingSpace(oldText: string, newText: string): Match[] {
    return this.#nearby(oldText, (part) => ignoringTrailingSpace(part, oldText, newText)).map((splice) =>
      this.#aligned(splice, oldText),
    );
  }

  /** Runs `find` on the passages around the longest line of `oldText`, which every match must hold. */
  #nearby<Found extends Span>(oldText: string, find: (part: string) => Found[]): Found[] {
    const text = this.#text;
    const lines = oldText.split("\n").map(trimmed);
    const key = lines.reduce((longest, line) => (line.length > longest.length ? line : longest));
    const places = this.#index.find(key);
    if (places.length * oldText.length > text.length) return find(text);
    const passages: Span[] = [];
    for (const place of places) {
      let [start, end] = [place, place];
      const known = passages.at(-1);
      for (let count = 0; count < lines.length; count++) {
        start = start > 1 ? text.lastIndexOf("\n", start - 2) + 1 : 0;
        end = text.indexOf("\n", end) + 1 || text.length;
      }
      if (known && start <= known.end) known.end = end;
      else passages.push({ start: start > 1 ? text.lastIndexOf("\n", start - 2) + 1 : 0, end });
    }
    return passages.flatMap(({ start, end }) =>
      find(text.slice(start, end)).map((found) => ({ ...found, start: start + found.start, end: start + found.end })),
    );
  }

  #ignoringIndentation(text: string, oldText: string, newText: string): Match[] {
    const [lines, wanted, starts] = [splitLines(text), splitLines(oldText), lineStarts(text)];
    const places = occurrences(lines.map(trimmed), wanted.map(trimmed));
    if (places.length * wanted.length > MAX_LINE_COMPARISONS) return [];
    return places.flatMap((first) => {
      const last = first + wanted.length - 1;
      const lineEnd = (starts[last] as number) + (lines[last] as string).length;
      const takesNewline = oldText.endsWith("\n") && lineEnd < text.length;
      const added = (oldText.endsWith("\n") && !takesNewline ? newText.replace(/\n$/, "") : newText).split("\n");
      const old = wanted.map((line, at) => ({ text: line, actual: lines[first + at] }));
      const passage = new WrittenPassage([...old, ...added.map((line) => ({ text: line }))], this.#fileUnit);
      if (!passage.nestsAlike) return [];
      const reindent = passage.reindenter();
      const end = takesNewline ? lineEnd + 1 : lineEnd;
      const whole = oldText.endsWith("\n") && takesNewline ? added.slice(0, -1) : added;
      const space = keptSpace(whole, wanted, lines.slice(first, last + 1));
      const written = reindent && added.map((line, at) => reindent(line) + (space[at] ?? "")).join("\n");
      return { start: starts[first] as number, end, text: written };
    });
  }

  /** A match that leaves out some of its line's indentation must not leave new lines at another depth. */
  #aligned(splice: Splice, oldText: string): Match {
    const text = this.#text;
    let lineStart = splice.start;
    while (text[lineStart - 1] === " " || text[lineStart - 1] === "\t") lineStart--;
    if (lineStart === splice.start || (lineStart > 0 && text[lineStart - 1] !== "\n")) return splice;
    const [[oldFirst = "", ...oldRest], [newFirst = "", ...newRest]] = [oldText.split("\n"), splice.text.split("\n")];
    if (isBlank(oldFirst)) return splice;
    // What was left out would otherwise be added to the next line's indentation.
    if (splice.text === "" && oldText.endsWith("\n")) return { ...splice, start: lineStart };
    const second = newRest.find((line) => !isBlank(line));
    if (second === undefined || (indentOf(oldFirst) === "" && OPENS_STRING.test(newFirst))) return splice;
    const unclear = { ...splice, text: undefined };
    // Later old lines have matched exactly, so the caller knows the real depth, unless it repeats the first line's.
    if (!oldRest.every(isBlank)) return newRest.includes(oldFirst) && !oldRest.includes(oldFirst) ? unclear : splice;
    const missing = text.slice(lineStart, splice.start);
    const [written, depth, next] = [oldFirst, missing + oldFirst, second].map((line) => widthOf(indentOf(line))) as [
      number,
      number,
      number,
    ];
    if (opensAnything(newFirst) ? next > depth : next >= depth) return splice;
    if (written === 0) {
      const isStray = next === 0 ? second === newRest[0] : opensAnything(newFirst);
      return isStray && !OUTDENTS.test(trimmed(second)) ? unclear : splice;
    }
    const lines = [{ text: oldFirst, actual: missing + oldFirst }, ...[newFirst, ...newRest].map((text) => ({ text }))];
    const reindent = next >= written ? new WrittenPassage(lines, this.#fileUnit).reindenter() : undefined;
    return reindent ? { ...splice, start: lineStart, text: [newFirst, ...newRest].map(reindent).join("\n") } : unclear;
  }
}
