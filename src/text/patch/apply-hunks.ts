/** Applies hunks where their content is. Line numbers only choose between equal places; a real tie is refused. */
import { concerning, ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import type { Editable } from "../editable-text.ts";
import { ambiguous, applyLineEdits, type LineEdit, noMatch } from "../edits.ts";
import { uniformShift } from "../indentation.ts";
import { indentOf, splitLines } from "../lines.ts";
import { Locator } from "./locate.ts";
import type { Hunk, HunkLine } from "./patch.ts";

/** Trying to split a hunk costs a search for each of its lines. */
const LONGEST_REPAIRED_HUNK = 300;

function oldLines(lines: readonly HunkLine[]): HunkLine[] {
  return lines.filter(({ mark }) => mark !== "+");
}

function isContext(line: HunkLine | undefined): boolean {
  return line?.mark === " " || line?.mark === "?";
}

class Placer {
  readonly edits: LineEdit[] = [];
  readonly forgiven = new Set<string>();
  readonly #locator: Locator;
  readonly #hunks: readonly Hunk[];
  /** Where the previous hunk ended, and how far it was from where it said. */
  #from = 0;
  #drift = 0;
  #latestStarts?: number[];

  constructor(lines: readonly string[], hunks: readonly Hunk[]) {
    this.#locator = new Locator(lines);
    this.#hunks = hunks;
  }

  place(hunk: Hunk, index: number): void {
    const old = oldLines(hunk.lines);
    // In a unified diff, what follows `@@` may be cut short or out of date, so only a heading that is found binds.
    if (hunk.needsAnchors && hunk.anchors.length > 0 && this.#anchorLine(hunk) === undefined) {
      throw noMatch("its @@ line was", this.#locator.lines, hunk.anchors);
    }
    if (old.length === 0) this.#insert(hunk);
    else if (!this.#tryPlace(hunk, index) && !this.#tryRepaired(hunk, index)) {
      const heading = this.#anchorLine(hunk, [0]);
      const below = this.#locator.lines.map((line, at) => (at < (heading ?? 0) ? "" : line));
      throw noMatch(
        heading === undefined ? "its old lines were" : "below its @@ line, its old lines were",
        below,
        old.map(({ text }) => text),
      );
    }
  }

  #insert(hunk: Hunk): void {
    const count = this.#locator.lines.length;
    const heading = this.#anchorLine(hunk, hunk.line === undefined ? undefined : [0]);
    const at = heading === undefined ? (hunk.line ?? count) : Math.max(heading + 1, hunk.line ?? 0);
    if (at > count)
      throw new ToolError("NO_MATCH", `it adds after line ${at}, but the file has ${count}.`, "Give it context lines.");
    this.edits.push({ startLine: at + 1, endLine: at, lines: hunk.lines.map(({ text }) => text) });
    this.#from = at;
  }

  #tryPlace(hunk: Hunk, index: number): boolean {
    const old = oldLines(hunk.lines);
    const hinted = hunk.line === undefined ? [] : [hunk.line + this.#drift, hunk.line];
    const heading = this.#anchorLine(hunk, [0]) ?? -1;
    const isBelowHeading = (start: number): boolean => start + old.length > heading;
    const exact = hinted.find((start) => isBelowHeading(start) && this.#locator.isExactlyAt(old, start));
    if (exact !== undefined) {
      this.#record(
        hunk,
        old.map((_, offset) => exact + offset),
      );
      return true;
    }
    const { starts: anywhere, forgave, positions } = this.#locator.find(old);
    const starts = anywhere.filter(isBelowHeading);
    if (starts.length === 0) return false;
    this.#record(hunk, positions(hinted.find((start) => starts.includes(start)) ?? this.#choose(starts, hunk, index)));
    if (forgave) this.forgiven.add(forgave);
    return true;
  }

  #choose(all: number[], hunk: Hunk, index: number): number {
    let starts = all;
    const narrow = (keep: (start: number) => boolean): void => {
      if (starts.length > 1 && starts.some(keep)) starts = starts.filter(keep);
    };
    if (hunk.atEnd) narrow((start) => start + oldLines(hunk.lines).length === this.#locator.lines.length);
    const anchor = this.#anchorLine(hunk);
    const anchored = anchor === undefined ? undefined : starts.find((start) => start >= Math.max(anchor, this.#from));
    if (anchored !== undefined) return anchored;
    narrow((start) => start >= this.#from);
    narrow((start) => start < this.#latestStart(index + 1));
    if (starts.length === 1) return starts[0] as number;
    throw ambiguous(
      "it",
      starts.map((start) => start + 1),
      "Add context lines, or give the right line number.",
    );
  }

  /** By default also above the previous hunk, since several hunks in one function repeat its heading. */
  #anchorLine({ anchors }: Hunk, searchFrom = [this.#from, 0]): number | undefined {
    for (const from of searchFrom) {
      let line = from - 1;
      const found = anchors.every((anchor) => {
        line = this.#locator.findAnchor(anchor, line + 1);
        return line >= 0;
      });
      if (found && anchors.length > 0) return line;
    }
    return undefined;
  }

  /** The last line at which hunk `index` could start with all later hunks still in order. */
  #latestStart(index: number): number {
    if (!this.#latestStarts) {
      this.#latestStarts = [];
      for (let at = this.#hunks.length - 1, limit = Infinity; at >= 0; at--) {
        limit =
          this.#locator.find(oldLines((this.#hunks[at] as Hunk).lines)).starts.findLast((start) => start < limit) ??
          limit;
        this.#latestStarts[at] = limit;
      }
    }
    return this.#latestStarts[index] ?? Infinity;
  }

  #tryRepaired(hunk: Hunk, index: number): boolean {
    if (hunk.lines.length > LONGEST_REPAIRED_HUNK) return false;
    const lines = hunk.lines.map((line, at): HunkLine => {
      const neighbours = [hunk.lines[at - 1], hunk.lines[at + 1]];
      if (!isContext(line) || !neighbours.every((other) => other?.mark === "+")) return line;
      if (line.text === "") return { mark: "+", text: "" };
      const text = line.mark === " " ? ` ${line.text}` : line.text;
      // Wrong context is indented like its neighbours after its mark; a line that lost its plus, with it.
      const linesUp = neighbours.some((other) => indentOf(other?.text ?? "") === indentOf(text));
      return linesUp && !this.#locator.has(text) ? { mark: "+", text } : line;
    });
    const repaired = lines.find((line, at) => line !== hunk.lines[at]);
    if (repaired && oldLines(lines).length > 0 && this.#tryPlace({ ...hunk, lines }, index)) {
      this.forgiven.add(`a missing + before ${JSON.stringify(clipped(repaired.text.trim(), 40))}`);
      return true;
    }
    return this.#trySplit(hunk, index);
  }

  /** A hunk that jumps ahead with no new `@@`: the longest start that matches, then the rest further down. */
  #trySplit(hunk: Hunk, index: number): boolean {
    const { lines } = hunk;
    const startsOf = (part: HunkLine[]): number[] =>
      this.#locator.find(oldLines(part)).starts.filter((start) => start >= this.#from);
    this.#from = Math.max(this.#from, this.#anchorLine(hunk, [0]) ?? 0);
    for (let cut = lines.length - 1; cut > 0; cut--) {
      if (!isContext(lines[cut]) || !isContext(lines[cut - 1])) continue;
      const [head, rest] = [lines.slice(0, cut), lines.slice(cut)];
      if (startsOf(head).length !== 1) continue;
      this.#tryPlace({ anchors: [], lines: head }, index);
      this.forgiven.add("a missing @@");
      const remainder = { anchors: [], lines: rest };
      return startsOf(rest).length > 0 ? this.#tryPlace(remainder, index) : this.#trySplit(remainder, index);
    }
    return false;
  }

  #record(hunk: Hunk, positions: (number | undefined)[]): void {
    const old = oldLines(hunk.lines).map(({ text }) => text);
    const reindent =
      uniformShift(old, (index) => this.#locator.lines[positions[index] as number] ?? "") ??
      ((line: string): string => line);
    const first = positions.find((position) => position !== undefined) as number;
    let [next, oldIndex] = [first, 0];
    let open: LineEdit | undefined;
    const editAt = (line: number): LineEdit => {
      if (open?.endLine !== line) {
        open = { startLine: line + 1, endLine: line, lines: [] };
        this.edits.push(open);
      }
      return open as LineEdit;
    };
    for (const { mark, text } of hunk.lines) {
      if (mark === "+") {
        editAt(next).lines.push(reindent(text));
        continue;
      }
      const position = positions[oldIndex++];
      if (position === undefined) continue;
      if (mark === "-") editAt(position).endLine++;
      next = position + 1;
    }
    this.#from = next;
    if (hunk.line !== undefined) this.#drift = first - hunk.line;
  }
}

/** Returns what had to be forgiven. */
export function applyHunks(target: Editable, hunks: readonly Hunk[]): string[] {
  const placer = new Placer(splitLines(target.text), hunks);
  for (const [index, hunk] of hunks.entries()) concerning(`hunk ${index + 1}`, () => placer.place(hunk, index));

  const finalNewline = hunks.findLast((hunk) => hunk.finalNewline !== undefined)?.finalNewline;
  applyLineEdits(target, placer.edits, finalNewline);
  return [...placer.forgiven];
}

/** Whether a hunk has only its line number to go by. */
export function restsOnLineNumbers(hunks: readonly Hunk[]): boolean {
  return hunks.some(({ lines, line }) => line !== undefined && oldLines(lines).length === 0);
}
