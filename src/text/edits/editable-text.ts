import { diffArrays } from "diff";
import type { ToolError } from "../../base/errors.ts";
import { countNewlines, toLf } from "../lines.ts";

export interface Span {
  start: number;
  end: number;
}

export interface Splice extends Span {
  text: string;
}

/** What edits work on: text with LF line ends, as `read` shows it. */
export interface Editable {
  readonly text: string;
  /** Why a span may not be changed, if it may not. */
  refusal(span: Span): ToolError | undefined;
  /** Whether one refused match stops an edit. Otherwise it does not count as a match. */
  readonly refusesAll?: boolean;
  /** The splices must be in order and must not overlap. */
  replace(splices: readonly Splice[]): void;
}

type SpanCheck = (text: string, span: Span) => ToolError | undefined;

const MAX_DIFFERING_LINES = 1000;

export function applySplices(text: string, splices: readonly Splice[]): string {
  let result = "";
  let position = 0;
  for (const splice of splices) {
    result += text.slice(position, splice.start) + splice.text;
    position = splice.end;
  }
  return result + text.slice(position);
}

/** The endings for `after`'s lines: a line that was in `before` keeps its own. */
function carryEndings(before: string, after: string, endings: string[], usual: string): string[] {
  const wanted = countNewlines(after);
  if (wanted === endings.length) return endings;
  const parts =
    new Set(endings).size > 1 &&
    diffArrays(before.split("\n").slice(0, -1), after.split("\n").slice(0, -1), {
      maxEditLength: MAX_DIFFERING_LINES,
    });
  if (!parts) return new Array<string>(wanted).fill(endings[0] ?? usual);
  let at = 0;
  return parts.flatMap(({ added, removed, count }) => {
    if (added) return new Array<string>(count).fill(endings[Math.max(at - 1, 0)] ?? usual);
    at += count;
    return removed ? [] : endings.slice(at - count, at);
  });
}

/** Text that is edited as if its lines ended in LF, and remembers how each really ends. */
export class EditableText implements Editable {
  text: string;
  readonly refusesAll = true;
  /** One for each line, or a single one for all. */
  #endings: string[] | string;
  readonly #check?: SpanCheck;

  constructor(original: string, check?: SpanCheck) {
    this.#check = check;
    this.text = toLf(original);
    const crlfCount = original.length - this.text.length;
    if (crlfCount === 0) this.#endings = "\n";
    else this.#endings = crlfCount === countNewlines(original) ? "\r\n" : (original.match(/\r?\n/g) ?? []);
  }

  get hasCrlf(): boolean {
    return this.#endings !== "\n";
  }

  refusal(span: Span): ToolError | undefined {
    return this.#check?.(this.text, span);
  }

  replace(splices: readonly Splice[]): void {
    const endings = this.#endings;
    if (typeof endings !== "string") {
      const parts: string[][] = [];
      let [line, position] = [0, 0];
      for (const { start, end, text } of splices) {
        const first = line + countNewlines(this.text, position, start);
        const last = first + countNewlines(this.text, start, end);
        const usual = endings[first] ?? endings.at(-1) ?? "\n";
        parts.push(
          endings.slice(line, first),
          carryEndings(this.text.slice(start, end), text, endings.slice(first, last), usual),
        );
        [line, position] = [last, end];
      }
      this.#endings = [...parts, endings.slice(line)].flat();
    }
    this.text = applySplices(this.text, splices);
  }

  /** The text with its real line ends. */
  toString(): string {
    const endings = this.#endings;
    if (typeof endings === "string") return endings === "\n" ? this.text : this.text.replaceAll("\n", endings);
    let line = 0;
    return this.text.replaceAll("\n", () => endings[line++] as string);
  }
}
