/** Finds where a hunk's old lines are in a file, by content, forgiving more at each step. */
import { firstIndex } from "../../base/binary-search.ts";
import { commentLines } from "../edits/comments.ts";
import { plainPunctuation } from "../edits/no-match.ts";
import { occurrences } from "../edits/occurrences.ts";
import { trimmed, trimmedEnd } from "../lines.ts";

/** The file line of each old line. Undefined for a blank line that the file lacks. */
export type Positions = (number | undefined)[];

export interface Candidate {
  /** The file lines that it covers; `end` is exclusive. */
  start: number;
  end: number;
  forgave?: string;
  positions(): Positions;
}

/** The first and the last line on which a match may start. */
export type Starts = [first: number, last: number];

const LEVELS: { forgives?: string; key(line: string): string }[] = [
  { key: (line) => line },
  { forgives: "trailing space", key: trimmedEnd },
  { forgives: "indentation", key: trimmed },
  { forgives: "punctuation", key: (line) => trimmed(plainPunctuation(line)) },
];
const TRIMMED = 2;

/** A list of lines in which many runs of lines are looked for. Each search starts from its rarest line. */
class LineIndex {
  readonly keys: readonly string[];
  readonly #places = new Map<string, number[]>();

  constructor(keys: readonly string[]) {
    this.keys = keys;
    for (const [at, key] of keys.entries()) if (!this.#places.get(key)?.push(at)) this.#places.set(key, [at]);
  }

  placesOf(key: string): number[] {
    return this.#places.get(key) ?? [];
  }

  /** The starts from `first` to `last`. */
  find(wanted: readonly string[], [first, last]: Starts): number[] {
    const counts = wanted.map((key) => this.placesOf(key).length);
    const rarest = counts.reduce((best, count, at) => (count < (counts[best] as number) ? at : best), 0);
    const all = this.placesOf(wanted[rarest] as string);
    const places = all.slice(...[first, last + 1].map((start) => firstIndex(all, (at) => at - rarest >= start)));
    if (places.length * wanted.length > this.keys.length)
      return occurrences(this.keys, wanted).filter((start) => first <= start && start <= last);
    return places
      .map((at) => at - rarest)
      .filter((start) => wanted.every((key, offset) => this.keys[start + offset] === key));
  }
}

export class Locator {
  readonly lines: readonly string[];
  readonly #fileName: string;
  readonly #indexes: LineIndex[] = [];
  #comments?: boolean[];
  /** The lines of code, and where each is in the file. */
  #code?: { index: LineIndex; lines: number[] };

  constructor(lines: readonly string[], fileName: string) {
    this.lines = lines;
    this.#fileName = fileName;
  }

  get trimmed(): readonly string[] {
    return this.#index(TRIMMED).keys;
  }

  /** The lines that are this one, whatever their indentation. */
  placesOf(text: string): number[] {
    return this.#index(TRIMMED).placesOf(trimmed(text));
  }

  isCode(line: number): boolean {
    this.#comments ??= commentLines(this.trimmed, this.#fileName);
    return this.trimmed[line] !== "" && !this.#comments[line];
  }

  /** For lines that are to be added. */
  whichAreComments(lines: readonly string[]): boolean[] {
    return commentLines(lines.map(trimmed), this.#fileName);
  }

  exactlyAt(old: readonly string[], start: number): Candidate | undefined {
    return old.every((text, index) => this.lines[start + index] === text) ? run(old, start) : undefined;
  }

  /** The candidates of each way to match, the strictest first. */
  *find(old: readonly string[], starts: Starts = [0, Infinity]): Generator<Candidate[]> {
    for (const [level, { forgives, key }] of LEVELS.entries())
      yield this.#index(level)
        .find(old.map(key), starts)
        .map((start) => run(old, start, forgives));
    yield this.#findSkipping(old.map(trimmed), starts);
  }

  #index(level: number): LineIndex {
    this.#indexes[level] ??= new LineIndex(this.lines.map((LEVELS[level] as (typeof LEVELS)[number]).key));
    return this.#indexes[level];
  }

  /** Models leave blank lines and comments out of their context. Those stay in the file. */
  #findSkipping(wanted: readonly string[], [first, last]: Starts): Candidate[] {
    if (!this.#code) {
      const lines = this.lines.flatMap((_, line) => (this.isCode(line) ? line : []));
      this.#code = { lines, index: new LineIndex(lines.map((line) => this.trimmed[line] as string)) };
    }
    const { index, lines } = this.#code;
    const code = wanted.filter((text) => index.placesOf(text).length > 0);
    const anchor = code[0] ?? wanted.find(Boolean) ?? "";
    const [from, to] = [first, last].map((start) => firstIndex(lines, (line) => line >= start)) as Starts;
    const starts =
      code.length > 0
        ? index.find(code, [from - wanted.length, to]).map((at) => lines[at] as number)
        : this.placesOf(anchor);
    return starts.flatMap((line) => {
      const at = wanted.indexOf(anchor);
      const above = this.#follow(wanted.slice(0, at).reverse(), line, -1);
      const below = above && this.#follow(wanted.slice(at + 1), line, 1);
      if (!above || !below) return [];
      const positions = [...above.reverse(), line, ...below];
      const found = positions.filter((position) => position !== undefined);
      const [start, end] = [found[0] as number, (found.at(-1) as number) + 1];
      return { start, end, forgave: "skipped blank or comment lines", positions: () => positions };
    });
  }

  /** Matches lines one after another, away from `from`, passing over all but code. */
  #follow(wanted: readonly string[], from: number, direction: 1 | -1): Positions | undefined {
    const positions: Positions = [];
    let last = from;
    for (const [at, text] of wanted.entries()) {
      let line = last + direction;
      const next = text || wanted.find((other, index) => index > at && other !== "");
      const isPassed = (key: string | undefined): boolean =>
        key !== undefined && key !== text && key !== next && !this.isCode(line);
      while (isPassed(this.trimmed[line])) line += direction;
      const isThere = this.trimmed[line] === text;
      if (!isThere && text !== "") return undefined;
      positions.push(isThere ? line : undefined);
      if (isThere) last = line;
    }
    return positions;
  }
}

function run(old: readonly string[], start: number, forgave?: string): Candidate {
  return { start, end: start + old.length, forgave, positions: () => old.map((_, index) => start + index) };
}
