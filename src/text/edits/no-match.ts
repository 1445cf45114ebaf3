/** Explains why a caller's text was not found, or was found too often. */
import { ToolError } from "../../base/errors.ts";
import { abridged } from "../../base/format.ts";
import { splitLines, trimmed } from "../lines.ts";
import { nearestLines } from "../nearest.ts";
import { occurrences } from "./occurrences.ts";

const SHOWN_MATCHES = 20;
const INVISIBLE = /[\u00ad\u200b-\u200f\u2060\ufeff]/g;

/** Typographic dashes, quotes and spaces as the plain ones that they look like. */
export function plainPunctuation(text: string): string {
  return text
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, " ");
}

/** Slips that make text look right though it is not, each with its cure. */
const SLIPS: [advice: string, cure: (text: string) => string][] = [
  ["Leave out the line numbers that read adds.", (text) => text.replace(/^-?\d+(\t|:)/gm, "")],
  [
    "It is escaped twice: send real newlines, tabs and quotes.",
    (text) => text.replace(/\\[nt"]/g, (escaped) => JSON.parse(`"${escaped}"`)),
  ],
  ["Only its indentation differs: mind tabs and spaces.", (text) => text],
];

const unindented = (lines: readonly string[]): string => lines.map(trimmed).join("\n");

/** Names the characters that only look like the caller's, where those are all that differs. */
function lookAlikeAdvice(lines: readonly string[], wanted: readonly string[]): string | undefined {
  const plain = (text: string): string => plainPunctuation(text).replace(INVISIBLE, "");
  const [text, given] = [lines, wanted].map((some) => unindented(some.map(plain))) as [string, string];
  const [at] = occurrences(text, given);
  if (at === undefined) return undefined;
  const first = splitLines(`${text.slice(0, at)}.`).length - 1;
  const [actual, written] = [lines.slice(first, first + wanted.length).join("\n"), wanted.join("\n")];
  const count = (some: string, character: string): number => some.split(character).length;
  const oddIn = (some: string, other: string): string[] =>
    [...new Set(some)]
      .filter((character) => plain(character) !== character && count(some, character) > count(other, character))
      .map((character) => `U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")} (${character})`);
  const [theirs, ours] = [oddIn(written, actual), oddIn(actual, written)];
  if (ours.length > 0) return `The file has ${abridged(ours, 5)} there; send that very character.`;
  return theirs.length > 0 ? `Your text has ${abridged(theirs, 5)}, and the file has not.` : undefined;
}

export function noMatch(subject: string, lines: readonly string[], wanted: readonly string[]): ToolError {
  const text = unindented(lines);
  const given = wanted.join("\n");
  const isCure = (cured: string, last: boolean): boolean =>
    (last || cured !== given) && occurrences(text, unindented(cured.split("\n"))).length > 0;
  const [advice = lookAlikeAdvice(lines, wanted)] =
    SLIPS.find(([, cure], index) => isCure(cure(given), index === SLIPS.length - 1 && wanted.length > 1)) ?? [];
  const nearest = nearestLines(lines, wanted);
  return nearest
    ? new ToolError("NO_MATCH", `${subject} not found. Nearest:\n${nearest}`, advice ?? "Copy the text exactly.")
    : new ToolError("NO_MATCH", `${subject} not found.`, advice ?? "Nothing is like it; read the file again.");
}

export function ambiguous(subject: string, lines: readonly number[], next: string): ToolError {
  return new ToolError("AMBIGUOUS", `${subject} matches at lines ${abridged(lines, SHOWN_MATCHES)}.`, next);
}
