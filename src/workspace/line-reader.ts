/** Reads lines from a file of any size and encoding, holding one chunk of it at a time. */
import { isUtf8 } from "node:buffer";
import { MIB } from "../base/limits.ts";
import type { TaskContext } from "../base/task-context.ts";
import type { ByteSource } from "../hosts/host.ts";
import { chunksOf } from "../hosts/read-helpers.ts";
import type { Codec } from "../text/encoding/codec.ts";
import { type Budget, fitTokens } from "../text/tokens.ts";

export interface Position {
  /** Negative when counted from the end. */
  line: number;
  offset: number;
}

export interface Page {
  lines: string[];
  /** Where to go on, if the range is not finished. */
  next?: Position;
  /** Whether `next` is in the middle of the last line. */
  cutInside: boolean;
  invalidUtf8: boolean;
}

/** No text is so cheap that a page holds more bytes than this for each token and code unit. */
const BYTES_PER_TOKEN = 8;
const LONGEST_CHARACTER = 4;
const LINE_NUMBER_TOKENS = 8;

export class LineReader {
  readonly start: Position;
  readonly #source: ByteSource;
  readonly #codec: Codec;
  readonly #newline: Buffer;
  readonly #task: TaskContext;

  constructor(source: ByteSource, codec: Codec, task: TaskContext) {
    this.start = { line: 1, offset: codec.bom.length };
    this.#source = source;
    this.#codec = codec;
    this.#newline = codec.encode("\n");
    this.#task = task;
  }

  /** The start of `line`; or of the last line, if the file ends first. */
  async seek(from: Position, line: number): Promise<Position> {
    const position = { ...from };
    if (position.line >= line) return position;
    let chunkStart = from.offset;
    for await (const chunk of chunksOf(this.#source, this.#task, from.offset)) {
      for (let at = this.#find(chunk, 0); at >= 0; at = this.#find(chunk, at + this.#newline.length)) {
        position.offset = chunkStart + at + this.#newline.length;
        if (++position.line === line) return position;
      }
      chunkStart += chunk.length;
    }
    return position;
  }

  isAtEnd({ offset }: Position): boolean {
    return offset >= this.#source.size;
  }

  async count(): Promise<number> {
    const last = await this.seek(this.start, Infinity);
    return this.isAtEnd(last) ? last.line - 1 : last.line;
  }

  /** The start of the last `count` lines, without reading what comes before them. */
  async seekFromEnd(count: number): Promise<Position> {
    const unit = this.#newline.length;
    const reused = Buffer.allocUnsafe(MIB);
    let found = 0;
    // The last code unit is left out: a newline there ends the last line and starts none.
    for (let end = Math.ceil(this.#source.size / unit - 1) * unit; end > this.start.offset; end -= MIB) {
      await this.#task.pause();
      const chunkStart = Math.max(end - MIB, this.start.offset);
      const chunk = await this.#source.read(chunkStart, end - chunkStart, reused);
      for (
        let at = chunk.lastIndexOf(this.#newline);
        at >= 0;
        at = at === 0 ? -1 : chunk.lastIndexOf(this.#newline, at - 1)
      ) {
        if (at % unit === 0 && ++found === count) return { line: -count, offset: chunkStart + at + unit };
      }
    }
    return { line: -found - 1, offset: this.start.offset };
  }

  /** As many lines up to `lastLine` as the budget allows. With `mustAdvance`, a first line that is too long is cut. */
  async page(from: Position, lastLine: number, budget: Budget, numbered: boolean, mustAdvance: boolean): Promise<Page> {
    const unit = this.#newline.length;
    const wanted = this.#mostBytes(budget);
    const window = await this.#source.read(from.offset, wanted);
    const page: Page = { lines: [], cutInside: false, invalidUtf8: false };
    let at = 0;
    for (let line = from.line; line <= lastLine && (at < window.length || window.length === wanted); line++) {
      const newline = this.#find(window, at);
      const bytes = window.subarray(at, newline < 0 ? window.length : newline);
      const decoded = this.#codec.decode(bytes);
      const text = newline >= 0 && decoded.endsWith("\r") ? decoded.slice(0, -1) : decoded;
      const isWhole = newline >= 0 || window.length < wanted;
      if (isWhole && budget.take(numbered ? `${line}\t${text}` : text)) {
        page.lines.push(text);
        at = newline < 0 ? window.length : newline + unit;
        continue;
      }
      if (mustAdvance && page.lines.length === 0) {
        at = this.#cut(bytes, Math.max(fitTokens(text, budget.left - LINE_NUMBER_TOKENS).length, 2));
        page.lines.push(this.#codec.decode(bytes.subarray(0, at)));
        page.cutInside = true;
        budget.left = 0;
      }
      page.next = { line, offset: from.offset + at };
      break;
    }
    page.invalidUtf8 = this.#codec.name === "utf-8" && !isUtf8(window.subarray(0, at));
    return page;
  }

  /** The bytes from `start` to `end` with their line ends, as far as the budget allows. Returns where they stop. */
  async span(start: number, end: number, budget: Budget): Promise<{ text: string; end: number }> {
    const bytes = await this.#source.read(start, Math.min(end - start, this.#mostBytes(budget)));
    const whole = this.#codec.decode(bytes);
    const { length, tokens } = fitTokens(whole, budget.left);
    budget.left -= tokens;
    if (length === whole.length && start + bytes.length >= end) return { text: whole, end };
    const cut = this.#cut(bytes, Math.max(whole.lastIndexOf("\n", length - 1) + 1 || length - 1, 2));
    return { text: this.#codec.decode(bytes.subarray(0, cut)), end: start + cut };
  }

  #mostBytes({ left }: Budget): number {
    return (Math.ceil(left) * BYTES_PER_TOKEN + 64) * this.#newline.length;
  }

  #find(bytes: Buffer, from: number): number {
    const unit = this.#newline.length;
    if (unit === 1) return bytes.indexOf(this.#newline[0] as number, from);
    let at = bytes.indexOf(this.#newline, from);
    while (at >= 0 && at % unit !== 0) at = bytes.indexOf(this.#newline, at + 1);
    return at;
  }

  /** How many bytes hold at most `characters` characters and split none. */
  #cut(bytes: Buffer, characters: number): number {
    const unit = this.#newline.length;
    const decode = (from: number, to: number): string => this.#codec.decode(bytes.subarray(from, to));
    let [low, high] = [1, Math.floor(bytes.length / unit)];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (decode(0, middle * unit).length <= characters) low = middle;
      else high = middle - 1;
    }
    const beyond = low * unit + 2 * LONGEST_CHARACTER;
    const whole = decode(0, beyond);
    for (let cut = low * unit; cut > 0 && cut > low * unit - LONGEST_CHARACTER; cut -= unit) {
      const before = decode(0, cut);
      if (before.isWellFormed() && before + decode(cut, beyond) === whole) return cut;
    }
    return low * unit;
  }
}
