/** A process's output as plain text. Positions count its UTF-8 bytes. */
import { KIB } from "../base/limits.ts";
import { type Screen, TerminalText } from "../text/terminal-text.ts";
import { Spool } from "./spool.ts";

export interface Passage {
  text: string;
  from: number;
  to: number;
}

/** The last characters, which a program may still redraw. */
const REDRAWABLE = 8 * KIB;

const isContinuation = (byte = 0): boolean => (byte & 0xc0) === 0x80;

export class Output implements Screen {
  /** How far the caller has looked. It moves back when that part is redrawn. */
  seen = 0;
  changedAt = performance.now();
  readonly #spool = new Spool();
  readonly #terminal = new TerminalText(this);
  #screen = "";

  get length(): number {
    return this.#spool.length + Buffer.byteLength(this.#screen);
  }

  get lost(): [from: number, to: number] {
    return this.#spool.lost;
  }

  /** Whether the last line is unfinished, as a prompt is. */
  get endsMidLine(): boolean {
    return this.#screen !== "" && !this.#screen.endsWith("\n");
  }

  get lastLine(): string {
    const text = this.#screen.trimEnd();
    return text.slice(text.lastIndexOf("\n") + 1);
  }

  /** With no bytes, the output has ended. */
  add(bytes?: Buffer): void {
    this.changedAt = performance.now();
    this.#terminal.add(bytes);
  }

  /** Whole characters from `from` on, up to `to` or to what is lost. A start that is lost moves past it. */
  read(from: number, to: number): Passage {
    const [lostFrom, lostTo] = this.lost;
    const start = Math.min(from >= lostFrom && from < lostTo ? lostTo : from, this.length);
    const limit = start < lostFrom && lostFrom < lostTo ? lostFrom : this.length;
    const end = Math.min(start + Math.max(to - from, 0), limit);
    const settled = this.#spool.length;
    // One byte more tells whether the end splits a character.
    const after = Math.min(end + 1, limit);
    const bytes = Buffer.concat([
      this.#spool.read(Math.min(start, settled), Math.min(after, settled)),
      Buffer.from(this.#screen).subarray(Math.max(start - settled, 0), Math.max(after - settled, 0)),
    ]);
    let [first, last] = [0, end - start];
    while (isContinuation(bytes[first])) first++;
    while (last > first && isContinuation(bytes[last])) last--;
    return { text: bytes.toString("utf8", first, last), from: start + first, to: start + Math.max(last, first) };
  }

  close(): void {
    this.#spool.close();
  }

  write(text: string): void {
    this.#screen += text;
    if (this.#screen.length < 2 * REDRAWABLE) return;
    const splitsPair = (this.#screen.codePointAt(this.#screen.length - REDRAWABLE - 1) ?? 0) > 0xffff;
    const cut = this.#screen.length - REDRAWABLE - (splitsPair ? 1 : 0);
    this.#spool.append(Buffer.from(this.#screen.slice(0, cut)));
    this.#screen = this.#screen.slice(cut);
  }

  erase(linesAbove: number): void {
    let end = this.#screen.lastIndexOf("\n");
    for (let line = 0; line < linesAbove && end >= 0; line++)
      end = end === 0 ? -1 : this.#screen.lastIndexOf("\n", end - 1);
    this.#cut(end + 1);
  }

  backspace(): void {
    const isPair = (this.#screen.codePointAt(this.#screen.length - 2) ?? 0) > 0xffff;
    if (this.endsMidLine) this.#cut(this.#screen.length - (isPair ? 2 : 1));
  }

  #cut(length: number): void {
    this.#screen = this.#screen.slice(0, length);
    if (this.seen > this.#spool.length) this.seen = Math.min(this.seen, this.length);
  }
}
