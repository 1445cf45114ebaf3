/** Turns a caller's search and replacement text into ripgrep's syntax, the one engine that runs them. */

import { ToolError } from "../base/errors.ts";
import { longestRequired, requiredBy, requiredWords } from "./required-text.ts";
import { escapedForRegex } from "./words.ts";

export interface Query {
  regex: string;
  caseSensitive: boolean;
  wholeWord: boolean;
  multiline: boolean;
  /** Whether the pattern names a carriage return, which is then a character like any other. */
  namesCr?: boolean;
  /** Whether what it matches hangs on how bytes outside ASCII are read. */
  dependsOnEncoding?: boolean;
  /** ASCII text that every match holds, in some case. */
  required?: string;
}

interface QueryOptions {
  searchPattern: string;
  isRegex?: boolean;
  caseSensitive?: boolean;
  wholeWord?: boolean;
  multiline?: boolean;
}

/** A line break, an escape, a bracketed class, or the opening of a group with its name. */
const REGEX_PART =
  /\\r\?\\n|\\(?:x\w\w|u\w{4}|[xu]\{\w+\}|.)|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\((?:\?P?<(\w+)>|\?)?|[\r\n]/gs;
const ESCAPES = /\\(?:x\w\w|u\w{4}|[xu]\{\w+\}|.)|[\r\n]/gs;
const LF = /^(\n|\\n|\\[xu]\{?0*a\}?)$/i;
const CR = /^(\r|\\r|\\[xu]\{?0*d\}?)$/i;
const EITHER_ENDING = "\\r?\\n";

/** Every way in which bytes can fail to be UTF-8. */
export const NOT_UTF8: Query = {
  regex: `(?-u)${[
    "(?:^|[^H])[T]|[\\xC0\\xC1\\xF5-\\xFF]|[T]{4}",
    "(?:[\\xC2-\\xF4]|[\\xE0-\\xF4][T]|[\\xF0-\\xF4][T]{2})(?:[^T]|$)|[\\xC2-\\xDF][T]{2}|[\\xE0-\\xEF][T]{3}",
    "\\xE0[\\x80-\\x9F]|\\xED[\\xA0-\\xBF]|\\xF0[\\x80-\\x8F]|\\xF4[\\x90-\\xBF]",
  ].join("|")}`
    .replaceAll("T", "\\x80-\\xBF")
    .replaceAll("H", "\\x80-\\xFF"),
  caseSensitive: true,
  wholeWord: false,
  multiline: false,
};

/** Whether a part of a regex asks for this character. A class that leaves it out does not. */
function names(part: string, character: RegExp): boolean {
  if (part[0] !== "[") return character.test(part);
  return part[1] !== "^" && (part.match(ESCAPES) ?? []).some((inner) => character.test(inner));
}

/** Within lines, ripgrep takes these for a line's ends; and it finds no empty match at the end of a file. */
function checkFileAnchors(pattern: string, parts: readonly string[], spansLines: boolean): void {
  if (!spansLines && (parts.includes("\\A") || parts.includes("\\z")))
    throw new ToolError("INVALID_INPUT", "\\A and \\z need multiline.", "For the ends of a line, use ^ and $.");
  if (parts.includes("\\z") && /^(\(\?\w+\))?((\\.|\[[^\]]*\]|\([^)]*\)|[^\\[(])[*?])*\\z$/.test(pattern))
    throw new ToolError(
      "INVALID_INPUT",
      "An empty match at the end of a file cannot be found.",
      "Match at least one character, as \\n+\\z does; or append with create.",
    );
}

export function toQuery({
  searchPattern,
  isRegex,
  caseSensitive = false,
  wholeWord = false,
  multiline,
}: QueryOptions): Query {
  // `é` may be stored as one character or two.
  const forms = new Set([searchPattern, searchPattern.normalize("NFC"), searchPattern.normalize("NFD")]);
  const source = isRegex ? searchPattern : [...forms].map(escapedForRegex).join("|");
  const parts: string[] = source.match(REGEX_PART) ?? [];
  const namesCr = source === EITHER_ENDING || parts.some((part) => names(part, CR));
  const isBreak = (part: string): boolean => part === EITHER_ENDING || LF.test(part);
  const spansLines = multiline || parts.some((part) => isBreak(part) || names(part, LF));
  if (isRegex) checkFileAnchors(searchPattern, parts, spansLines);
  const spelled = (part: string): string =>
    isBreak(part) && !namesCr ? `(?:${EITHER_ENDING})` : part.replaceAll("\r", "\\r").replaceAll("\n", "\\n");
  return {
    regex: source.replaceAll("\0", "\\x00").replace(REGEX_PART, spelled),
    caseSensitive,
    wholeWord,
    multiline: spansLines,
    namesCr,
    dependsOnEncoding:
      wholeWord ||
      /[^\0-\x7f]/.test(searchPattern) ||
      (isRegex && /\.|\[\^|\\[wWsSDbBpPxuU<>]/.test(searchPattern.replace(/\\[\\.[]/g, ""))),
    required: longestRequired(requiredBy(isRegex ? searchPattern : escapedForRegex(searchPattern.normalize("NFC")))),
  };
}

/** A quick query that finds every file which `query` could match, in any 8-bit encoding and in JSON. */
export function prefilterOf({ regex }: Query): Query | undefined {
  const words = requiredWords(requiredBy(regex));
  return words && toQuery({ searchPattern: [...new Set(words)].join("|"), isRegex: true });
}

/** Finds, in one pass, every file that `query` matches or that may not be UTF-8. */
export function orNotAscii(query: Query): Query {
  return { ...query, regex: `(?-u:[\\x80-\\xFF])|${query.regex}`, wholeWord: false, required: undefined };
}

/** Expands `$1`, `${1}`, `$<name>`, `${name}`, `$&` and `$$`. A group that does not exist is refused, not left empty. */
export function toTemplate(replacement: string, regex: string): string {
  const groups = [...regex.matchAll(REGEX_PART)].filter(([part]) => part[0] === "(" && part !== "(?");
  const foreign = /(?<!\\)\\([1-9]|g<\w+>)/.exec(replacement)?.[0];
  if (groups.length > 0 && foreign && !/\$[\d{<&]/.test(replacement)) {
    throw new ToolError(
      "INVALID_INPUT",
      `The replacement has ${foreign}, which would be written as it is.`,
      "Write $1 for a group.",
    );
  }
  return replacement.replace(/\$(?:(\d+)|\{(\w+)\}|<(\w+)>|(&)|\$?)/g, (written, number, braced, angled, whole) => {
    const group: string | undefined = whole ? "0" : (number ?? braced ?? angled);
    if (group === undefined) return "$$";
    if (Number(group) <= groups.length || groups.some(([, name]) => name === group)) return `\${${group}}`;
    throw new ToolError(
      "INVALID_INPUT",
      `The replacement uses ${written}, but the pattern has no such group.`,
      "Write $$ for a dollar sign.",
    );
  });
}
