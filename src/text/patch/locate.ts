/** Finds where a hunk's old lines are in a file, by content, forgiving more at each step. */
import { occurrences } from "../occurrences.ts";
import type { HunkLine } from "./patch.ts";

export interface Candidates {
  /** Where the first old line would be, in order. */
  starts: number[];
  forgave?: string;
  /** The file line of each old line, for one of `starts`. Undefined for a blank line that the file lacks. */
  positions(start: number): (number | undefined)[];
}

const COMMENT = /^(\/\/|#|\/\*|\*|--|;|<!--)/;

function plainPunctuation(line: string): string {
  return line
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, " ")
    .trim();
}

const LEVELS: { forgives?: string; key(line: string): string }[] = [
  { key: (line) => line },
  { forgives: "trailing space", key: (line) => line.trimEnd() },
  { forgives: "indentation", key: (line) => line.trim() },
  { forgives: "punctuation", key: plainPunctuation },
];

export class Locator {
  readonly lines: readonly string[];
  readonly #keyed: string[][] = [];

  constructor(lines: readonly string[]) {
    this.lines = lines;
  }

  isExactlyAt(old: readonly HunkLine[], start: number): boolean {
    return old.every(({ text }, index) => this.lines[start + index] === text);
  }

  has(text: string): boolean {
    return this.#keys(2).includes(text.trim());
  }

  /** The first line at or after `from` that is `anchor`, or failing that starts with it. */
  findAnchor(anchor: string, from: number): number {
    const trimmed = this.#keys(2);
    const whole = trimmed.indexOf(anchor, from);
    return whole >= 0 ? whole : trimmed.findIndex((line, index) => index >= from && line.startsWith(anchor));
  }

  find(old: readonly HunkLine[]): Candidates {
    for (const [level, { forgives, key }] of LEVELS.entries()) {
      const starts = occurrences(
        this.#keys(level),
        old.map(({ text }) => key(text)),
      );
      if (starts.length > 0)
        return { starts, forgave: forgives, positions: (start) => old.map((_, index) => start + index) };
    }
    return this.#findSkipping(old);
  }

  #keys(level: number): string[] {
    this.#keyed[level] ??= this.lines.map((LEVELS[level] as (typeof LEVELS)[number]).key);
    return this.#keyed[level];
  }

  /** Models leave blank lines and comments out of their context. Those stay in the file. */
  #findSkipping(old: readonly HunkLine[]): Candidates {
    const trimmed = this.#keys(2);
    const wanted = old.map(({ text }) => text.trim());
    const mentioned = new Set(wanted);
    const kept = trimmed.flatMap((line, index) =>
      line === "" || (COMMENT.test(line) && !mentioned.has(line)) ? [] : index,
    );
    const found = occurrences(
      kept.map((index) => trimmed[index] as string),
      wanted.filter(Boolean),
    );
    const positions = (start: number): (number | undefined)[] => {
      let next = kept.indexOf(start);
      let previous = start - 1 - wanted.findIndex(Boolean);
      return wanted.map((text) => {
        if (text === "" && trimmed[previous + 1] !== "") return undefined;
        previous = text === "" ? previous + 1 : (kept[next++] as number);
        return previous;
      });
    };
    return { starts: found.map((at) => kept[at] as number), forgave: "skipped blank or comment lines", positions };
  }
}
