/**
 * Estimates tokens without a tokenizer, which would cost megabytes at each start. The weights follow
 * how byte-pair encodings split text, and err high on base64, minified code and CJK.
 */

type Kind = "lower" | "upper" | "digit" | "space" | "newline" | "mark" | "other";

const KINDS: Kind[] = Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/[a-z]/.test(character)) return "lower";
  if (/[A-Z]/.test(character)) return "upper";
  if (/\d/.test(character)) return "digit";
  if (/[ \t]/.test(character)) return "space";
  if (character === "\n") return "newline";
  return /[!-~]/.test(character) ? "mark" : "other";
});
const IS_CONSONANT = Array.from({ length: 128 }, (_, code) => /[b-df-hj-np-tv-xz]/i.test(String.fromCharCode(code)));
/** Some clients cut by characters, so even the most compressible text has a price. */
const MIN_PER_CHARACTER = 0.21;

function costOutsideAscii(code: number): number {
  if (code < 0x80) return 1;
  if (code < 0x800) return code >= 0x400 && code < 0x460 ? 0.8 : 1.5;
  return code >= 0xd800 && code < 0xe000 ? 1.9 : 2.3;
}

function costInAscii(kind: Kind, previous: Kind, run: number, consonants: number, repeated: boolean): number {
  switch (kind) {
    case "lower":
    case "upper": {
      // Runs of consonants and very long words are not in the vocabulary.
      const oddness = (consonants > 2 ? 0.6 : 0) + (run > 10 ? 0.25 : 0);
      if (previous === kind) return (kind === "upper" ? 0.25 : 0.06) + oddness;
      if (previous === "upper") return 0.2 + oddness;
      return (previous === "mark" ? 0.7 : 1) + oddness;
    }
    case "digit":
      return run % 3 === 1 ? (previous === "space" ? 2 : 1) : 0;
    case "space":
      return run === 2 ? 0.9 : run > 2 && !repeated ? 0.5 : previous === "digit" ? 0.4 : 0.05;
    case "newline":
      return previous === "mark" ? 0.3 : 1;
    default:
      return run === 1 ? 0.9 : repeated ? 0.15 : 0.7;
  }
}

/** How many leading characters of `text` fit in `budget` tokens, and what they cost. */
export function fitTokens(text: string, budget: number): { length: number; tokens: number } {
  let tokens = 0;
  let previous: Kind = "newline";
  let run = 0;
  let consonants = 0;
  const longest = Math.min(text.length, Math.floor(budget / MIN_PER_CHARACTER));
  let length = 0;
  for (; length < longest; length++) {
    const code = text.charCodeAt(length);
    const kind: Kind = code < 128 ? (KINDS[code] as Kind) : "other";
    run = kind === previous ? run + 1 : 1;
    consonants = code < 128 && IS_CONSONANT[code] ? consonants + 1 : 0;
    const repeated = length > 0 && code === text.charCodeAt(length - 1);
    const cost = kind === "other" ? costOutsideAscii(code) : costInAscii(kind, previous, run, consonants, repeated);
    if (tokens + cost > budget) break;
    tokens += cost;
    previous = kind;
  }
  if (length < text.length && (text.codePointAt(length - 1) ?? 0) > 0xffff) length--;
  return { length: Math.max(length, 0), tokens: Math.max(tokens, length * MIN_PER_CHARACTER) };
}

export function estimateTokens(text: string): number {
  return fitTokens(text, Infinity).tokens;
}

/** The room left in one result. */
export class Budget {
  left: number;
  #unused = true;

  constructor(tokens: number) {
    this.left = tokens;
  }

  /** Pays for a line if it fits. */
  take(line: string): boolean {
    const { length, tokens } = fitTokens(`${line}\n`, this.left);
    if (length <= line.length) return false;
    this.left -= tokens;
    this.#unused = false;
    return true;
  }

  /** Like `take`, but a page's first row always goes in, so that paging moves on. */
  takeRow(row: string): boolean {
    if (this.take(row)) return true;
    if (!this.#unused) return false;
    this.left = 0;
    this.#unused = false;
    return true;
  }
}
