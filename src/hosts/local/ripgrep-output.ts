/** Reads ripgrep's output as it streams, holding little of even the longest line. */
import { ToolError } from "../../base/errors.ts";
import { MIB } from "../../base/limits.ts";
import type { FoundLine, FoundMatch } from "../host.ts";

const NEWLINE = 10;
/** Enough for any path and the numbers after it. */
const HEADER_BYTES = 8192;
const SHOWN_BYTES = 300;
const BYTES_BEFORE_MATCH = 80;
const LONGEST_JSON_LINE = 64 * MIB;

/** The pieces of each output line, and whether the line ends with that piece. */
function* piecesOf(chunk: Buffer): Generator<[piece: Buffer, ends: boolean]> {
  for (let start = 0; start < chunk.length; ) {
    const end = chunk.indexOf(NEWLINE, start);
    yield [chunk.subarray(start, end < 0 ? chunk.length : end), end >= 0];
    start = end < 0 ? chunk.length : end + 1;
  }
}

interface Header extends Omit<FoundLine, "file" | "text"> {
  name: string;
  length: number;
  windowStart: number;
}

/** One `path NUL line:column:offset:text` or `path NUL line-offset-text`, of which only a window is kept. */
class OutputLine {
  #head: Buffer = Buffer.alloc(0);
  #length = 0;
  #header?: Header;
  readonly #window: Buffer[] = [];

  add(piece: Buffer, ends: boolean): void {
    if (this.#header) {
      this.#keep(piece);
      return;
    }
    this.#head = this.#head.length === 0 ? piece : Buffer.concat([this.#head, piece]);
    if (!ends && this.#head.length < HEADER_BYTES) return;
    const nul = this.#head.indexOf(0);
    const numbers = /^(\d+)(?::(\d+):|-)(\d+)[:-]/.exec(this.#head.toString("latin1", nul + 1, nul + 64));
    if (!numbers) throw new Error("ripgrep printed a line that Haft does not understand");
    const length = nul + 1 + numbers[0].length;
    const textLength = ends ? this.#head.length - length : Infinity;
    const skipped = Math.max(0, Math.min(Number(numbers[2] ?? 0) - BYTES_BEFORE_MATCH, textLength - SHOWN_BYTES));
    const [line, offset, isMatch] = [Number(numbers[1]), Number(numbers[3]), numbers[2] !== undefined];
    this.#header = {
      name: this.#head.toString("utf8", 0, nul),
      line,
      offset,
      isMatch,
      length,
      windowStart: length + skipped,
    };
    this.#keep(this.#head);
  }

  finish(names: ReadonlyMap<string, number>): FoundLine {
    const { name, line, offset, isMatch, length, windowStart } = this.#header as Header;
    let text = Buffer.concat(this.#window)
      .toString("utf8")
      .replace(/\r$/, "")
      .replace(/\0{4,}/g, "…");
    // A cut may fall inside a character.
    if (windowStart > length) text = `…${text.replace(/^\uFFFD+/, "")}`;
    if (windowStart + SHOWN_BYTES < this.#length) text = `${text.replace(/\uFFFD$/, "")}…`;
    return { file: names.get(name) as number, line, offset, isMatch, text };
  }

  #keep(piece: Buffer): void {
    const from = (this.#header?.windowStart ?? 0) - this.#length;
    if (from < piece.length && from + SHOWN_BYTES > 0)
      this.#window.push(piece.subarray(Math.max(from, 0), from + SHOWN_BYTES));
    this.#length += piece.length;
  }
}

export async function* foundLines(
  output: AsyncIterable<Buffer>,
  names: ReadonlyMap<string, number>,
): AsyncGenerator<FoundLine[]> {
  let current = new OutputLine();
  for await (const chunk of output) {
    const lines: FoundLine[] = [];
    for (const [piece, ends] of piecesOf(chunk)) {
      current.add(piece, ends);
      if (!ends) continue;
      lines.push(current.finish(names));
      current = new OutputLine();
    }
    yield lines;
  }
}

type JsonText = { text: string } | { bytes: string };

interface JsonEvent {
  type: string;
  data: {
    path: JsonText;
    lines: JsonText;
    absolute_offset: number;
    submatches: { match: JsonText; replacement?: JsonText; start: number }[];
  };
}

function bytesOf(value: JsonText): Buffer {
  return "text" in value ? Buffer.from(value.text) : Buffer.from(value.bytes, "base64");
}

/** The end of a file with no final newline, where a pattern that can match nothing at all has matched. */
export interface OpenEnd {
  matches: FoundMatch[];
  offset: number;
  lines: Buffer;
}

export async function foundMatches(
  output: AsyncIterable<Buffer>,
  names: ReadonlyMap<string, number>,
  onOpenEnd?: (end: OpenEnd) => void,
): Promise<FoundMatch[][]> {
  const matches = Array.from(names, (): FoundMatch[] => []);
  let pieces: Buffer[] = [];
  let length = 0;
  for await (const chunk of output) {
    for (const [piece, ends] of piecesOf(chunk)) {
      pieces.push(piece);
      length += piece.length;
      if (length > LONGEST_JSON_LINE)
        throw new ToolError("TOO_LARGE", "One passage has too many matches.", "Use a narrower pattern.");
      if (!ends) continue;
      const { type, data } = JSON.parse(Buffer.concat(pieces).toString()) as JsonEvent;
      [pieces, length] = [[], 0];
      if (type !== "match") continue;
      const ofFile = matches[names.get(bytesOf(data.path).toString()) as number] as FoundMatch[];
      if (data.submatches.length === 0 || data.submatches.some(({ match }) => "text" in match && match.text === "")) {
        const lines = bytesOf(data.lines);
        if (lines.at(-1) !== NEWLINE) onOpenEnd?.({ matches: ofFile, offset: data.absolute_offset, lines });
      }
      for (const { match, replacement, start } of data.submatches) {
        ofFile.push({
          start: data.absolute_offset + start,
          matched: bytesOf(match),
          replacement: replacement && bytesOf(replacement),
        });
      }
    }
  }
  return matches;
}
