/** Turns a caller's search and replacement text into ripgrep's syntax, the one engine that runs them. */
import { ToolError } from "../base/errors.ts";

export interface Query {
  regex: string;
  caseSensitive: boolean;
  wholeWord: boolean;
  multiline: boolean;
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

/** An escape, a bracketed class, or the opening of a group with its name. */
const REGEX_PART = /\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\((?:\?P?<(\w+)>|\?)?|\r?\n/gs;
const ANY_NEWLINE = "(?:\\r?\\n)";

/** It errs towards none: whatever is in a group, a class or an escape, or may be left out, breaks a run. */
function requiredText(pattern: string, isRegex: boolean | undefined): string | undefined {
  let depth = 0;
  const plain = (part: string): string => {
    if (part[0] === "(") depth++;
    const isKept = depth === 0 && /^[\w ,;:=/'"@#%!&~<>|-]$/.test(part);
    if (part === ")") depth--;
    return isKept ? part : "\n";
  };
  const parts =
    /\\[xuUpP](?:\{[^}]*\}|\w+)|\\b\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|[^()|](?:[*?]|\{[^}]*\})|\{[^}]*\}|./gsu;
  const text = isRegex ? pattern.replace(parts, plain) : pattern.normalize("NFC");
  // Classes can nest, and a flag can make spaces mean nothing.
  if (isRegex && (text.includes("|") || /\[[^\]]*\[|\(\?\w*x/.test(pattern))) return undefined;
  return text.match(/[ -~]+/g)?.sort((a, b) => b.length - a.length)[0];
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
  const source = isRegex
    ? searchPattern
    : [...forms].map((form) => form.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")).join("|");
  const regex = source
    .replaceAll("\0", "\\x00")
    .replace(REGEX_PART, (part) => (part === "\\n" || part === "\n" || part === "\r\n" ? ANY_NEWLINE : part));
  const required = requiredText(searchPattern, isRegex);
  return { regex, caseSensitive, wholeWord, multiline: multiline || regex.includes(ANY_NEWLINE), required };
}

/** Expands `$1`, `${1}`, `$<name>`, `${name}`, `$&` and `$$`. A group that does not exist is refused, not left empty. */
export function toTemplate(replacement: string, regex: string): string {
  const groups = [...regex.matchAll(REGEX_PART)].filter(([part]) => part[0] === "(" && part !== "(?");
  if (groups.length > 0 && /(?<!\\)\\[1-9]/.test(replacement) && !/\$[\d{<&]/.test(replacement)) {
    throw new ToolError(
      "INVALID_INPUT",
      "The replacement has \\1, which would be written as it is.",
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
