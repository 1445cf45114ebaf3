/** Turns what a program writes for a terminal into plain lines: no escapes, and of a redrawn line only its last state. */
import { StringDecoder } from "node:string_decoder";

export interface Screen {
  write(text: string): void;
  /** Takes back the unfinished line, and this many above it. */
  erase(linesAbove: number): void;
  backspace(): void;
}

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: they are what this file is about
const CONTROL = /[\0-\x08\x0b-\x1f\x7f-\x9f]/;
/** A control sequence, a string such as a title, a short escape, or one control character. */
const TOKEN =
  /\x1b\[([0-?]{0,64})[ -/]{0,4}([@-~])|\x1b[\]PX^_][^\x07\x1b\n]{0,4096}(?:\x07|\x1b\\)|\x1b[ -/]{0,4}[0-~]|\0+|[\x01-\x08\x0b-\x1f\x7f-\x9f]/g;
const UNFINISHED = /\x1b(?:\[[0-?]{0,64}[ -/]{0,4}|[\]PX^_][^\x07\x1b\n]{0,4096}\x1b?|[ -/]{0,4})$/;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: see above
const LONGEST_ESCAPE = 4100;
const NUL = "\u2400";

export class TerminalText {
  readonly #screen: Screen;
  readonly #decoder = new StringDecoder();
  #unfinished = "";
  /** Set when the cursor has gone back. What is there stays until something is written over it. */
  #linesUp?: number;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  /** With no bytes, it ends the text. */
  add(bytes?: Buffer): void {
    const whole = this.#unfinished + (bytes ? this.#decoder.write(bytes) : this.#decoder.end());
    this.#unfinished = "";
    if (CONTROL.test(whole)) this.#interpret(whole, bytes !== undefined);
    else this.#write(whole);
  }

  #interpret(whole: string, mayGoOn: boolean): void {
    if (mayGoOn) this.#unfinished = UNFINISHED.exec(whole.slice(-LONGEST_ESCAPE))?.[0] ?? "";
    const text = whole.slice(0, whole.length - this.#unfinished.length).replaceAll("\r\n", "\n");
    let at = 0;
    for (const { 0: token, 1: parameter = "", 2: action, index } of text.matchAll(TOKEN)) {
      this.#write(text.slice(at, index));
      at = index + token.length;
      const count = Number.parseInt(parameter, 10) || 1;
      if (token === "\r" || (action === "G" && count === 1)) this.#linesUp ??= 0;
      else if (action === "A" || action === "F") this.#linesUp = (this.#linesUp ?? 0) + count;
      else if (action === "B" && this.#linesUp) this.#linesUp = Math.max(this.#linesUp - count, 0);
      else if ((action === "K" || action === "J") && (this.#linesUp !== undefined || parameter === "2")) this.#erase();
      else if (token === "\b") this.#screen.backspace();
      else if (token[0] === "\0") this.#write(NUL.repeat(token.length));
    }
    this.#write(text.slice(at));
  }

  #write(text: string): void {
    if (text === "") return;
    if (text[0] === "\n" && this.#linesUp === 0) this.#linesUp = undefined;
    if (this.#linesUp !== undefined) this.#erase();
    this.#screen.write(text);
  }

  #erase(): void {
    this.#screen.erase(this.#linesUp ?? 0);
    this.#linesUp = undefined;
  }
}

function isBinaryLine(line: string): boolean {
  const odd = line.match(/[\uFFFD\u2400]/g)?.length ?? 0;
  return odd > 4 && odd > line.length / 4;
}

/** Runs of lines that are not text become one line that says so. */
export function withoutBinary(text: string): string {
  if (!/[\uFFFD\u2400]/.test(text)) return text;
  const lines = text.split("\n");
  const binary = lines.map(isBinaryLine);
  // Random bytes make some lines that are too short to tell.
  const isDropped = (at: number): boolean =>
    binary[at] ||
    ((lines[at]?.length ?? 99) < 40 &&
      binary.slice(Math.max(at - 2, 0), at).includes(true) &&
      binary.slice(at, at + 3).includes(true));
  return lines
    .flatMap((line, at) =>
      !isDropped(at) ? line : isDropped(at - 1) ? [] : "[binary or not UTF-8: pipe it through xxd or iconv]",
    )
    .join("\n");
}
