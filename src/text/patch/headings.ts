/** Finds the lines that a hunk's `@@` heading names, and how far the declaration on each reaches. */
import { opensAnything, widthOf } from "../edits/indentation.ts";
import { indentOf } from "../lines.ts";
import type { Locator } from "./locate.ts";

export interface Scope {
  line: number;
  /** The next declaration at its depth. A hunk may start on that line, as git's do, but no later. */
  end: number;
  /** False for a line that only marks a place, such as an import. */
  isBlock: boolean;
}

/** `diff -p` cuts a heading at this length, and git at twice that, even inside a word. */
const CUT_LENGTH = 40;
const WORDS = /[\p{L}\p{N}_$]+/gu;
const WORD_CHARACTER = /[\p{L}\p{N}_$]/u;
/** Lines at a declaration's own depth that are still part of it. */
const CONTINUES = /^([^\p{L}_$"'.[]|(end|else|elif|elsif|except|finally|catch|rescue|ensure|when|where|throws)\b)/u;
const DECLARATION = /^((export|default|async|pub|public|private|static)\s+)*(def|class|function|func|fn|impl)\s/;

/** Whether a heading is meant as a line of code, and is not some remark. */
export function isDeclaration(heading: string): boolean {
  return DECLARATION.test(heading);
}

export class Headings {
  readonly #locator: Locator;
  readonly #scopes = new Map<string, Scope[]>();
  #linesByWord?: Map<string, number[]>;

  constructor(locator: Locator) {
    this.#locator = locator;
  }

  /** Each heading is looked for inside the one before. */
  scopesOf(headings: readonly string[]): Scope[] {
    const [first = [], ...inner] = headings.map((heading) => this.#scopesOf(heading));
    return inner.reduce(
      (outer, scopes) =>
        scopes.filter(({ line }) => outer.some((scope) => line > scope.line && (line < scope.end || !scope.isBlock))),
      first,
    );
  }

  #scopesOf(heading: string): Scope[] {
    const scopes = this.#scopes.get(heading) ?? this.#find(heading);
    this.#scopes.set(heading, scopes);
    return scopes;
  }

  /** The whole line; or else its start; or else a declaration with other modifiers or parameters. */
  #find(heading: string): Scope[] {
    const scopesAt = (lines: number[]): Scope[] => lines.map((line) => this.#scopeAt(line));
    const whole = this.#locator.placesOf(heading);
    if (whole.length > 0) return scopesAt(whole);
    const started = this.#linesWith(heading, (at) => at === 0);
    if (started.length > 0) return scopesAt(started);
    if (/^[\w$]+((\.|::)[\w$]+)+$/.test(heading) && this.#linesWith(heading, () => true).length === 0)
      return this.scopesOf(heading.split(/\.|::/));
    const name = heading.replace(/\s*(\(.*|[:{]$)/s, "");
    return scopesAt(this.#linesWith(name, () => true)).filter(({ isBlock }) => isBlock);
  }

  #linesWith(text: string, isPlace: (offset: number) => boolean): number[] {
    const mayBeCut = Buffer.byteLength(text) >= CUT_LENGTH - 1;
    const words = (text.match(WORDS) ?? []).slice(0, mayBeCut ? -1 : undefined);
    this.#linesByWord ??= this.#indexWords();
    const [rarest = []] = words.map((word) => this.#linesByWord?.get(word) ?? []).sort((a, b) => a.length - b.length);
    const joins = (a = "", b = ""): boolean => WORD_CHARACTER.test(a) && WORD_CHARACTER.test(b);
    return rarest.filter((line) => {
      const whole = this.#locator.trimmed[line] as string;
      const at = whole.indexOf(text);
      if (at < 0 || !isPlace(at) || joins(whole[at - 1], text[0])) return false;
      return mayBeCut || !joins(text.at(-1), whole[at + text.length]);
    });
  }

  #indexWords(): Map<string, number[]> {
    const index = new Map<string, number[]>();
    for (const [line, text] of this.#locator.trimmed.entries())
      for (const word of new Set(text.match(WORDS))) if (!index.get(word)?.push(line)) index.set(word, [line]);
    return index;
  }

  /** By indentation, which every language shares. */
  #scopeAt(line: number): Scope {
    const { lines, trimmed } = this.#locator;
    const heading = trimmed[line] as string;
    const depthOf = (at: number): number => widthOf(indentOf(lines[at] as string));
    // Git takes only lines that start with a letter for headings, so the others lie under the last such line.
    const isPeer = (text: string): boolean => /^\p{L}/u.test(text) || !/^\p{L}/u.test(heading) || depthOf(line) > 0;
    const isLabel = (text: string): boolean => /^\w+:$/.test(text) && !heading.endsWith(":");
    let [end, hasBody] = [line + 1, false];
    for (; end < lines.length; end++) {
      const text = trimmed[end] as string;
      if (!this.#locator.isCode(end)) continue;
      if (depthOf(end) > depthOf(line)) hasBody = true;
      else if (!CONTINUES.test(text) && !isLabel(text) && isPeer(text)) break;
    }
    const isBlock = !heading.startsWith("#") && (hasBody || opensAnything(heading) || isDeclaration(heading));
    return { line, end, isBlock };
  }
}
