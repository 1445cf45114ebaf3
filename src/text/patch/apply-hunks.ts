/** Turns placed hunks into line edits, with new lines at the file's own indentation. */
import { ToolError, withSubject } from "../../base/errors.ts";
import type { Editable } from "../edits/editable-text.ts";
import { lazyUnit, unclearIndentation, type WrittenLine, WrittenPassage, widthOf } from "../edits/indentation.ts";
import { applyLineEdits, type LineEdit } from "../edits/line-edits.ts";
import { indentOf, isBlank, splitLines } from "../lines.ts";
import { Locator, type Positions } from "./locate.ts";
import { type Hunk, isContext, oldTexts } from "./patch.ts";
import { type Placement, Placer } from "./place-hunks.ts";

/** A hunk's lines beside the file's. */
function writtenLines({ lines, positions }: Placement, file: readonly string[]): WrittenLine[] {
  let old = 0;
  const written = lines.map(({ mark, text }) => ({
    mark,
    text,
    actual: mark === "+" ? undefined : (file[positions[old++] ?? -1] ?? ""),
  }));
  // Context that lacks its mark has had its first space taken for one. New lines then line up with the file's.
  const lostMark = ({ mark, text, actual }: (typeof written)[number]): boolean =>
    mark === " " && ` ${text}` === actual && !isBlank(text);
  const [sample, added] = [written.find(lostMark), written.find(({ mark, text }) => mark === "+" && !isBlank(text))];
  const parity = (line = ""): number => (indentOf(line).length + Number(/^\s*\*/.test(line))) % 2;
  const lostMarks = sample && parity(sample.actual) === parity(added?.text);
  return written.map((line) => (lostMarks && lostMark(line) ? { ...line, text: line.actual as string } : line));
}

/**
 * Where new lines go among blank or comment lines that the hunk leaves out: `from` is before those, and `to` after.
 * The new lines must show it: by a blank line at one end, by their depth, by being a comment on what follows, or
 * by starting like the line above, as imports do.
 */
function placeAmongSkipped(added: readonly string[], from: number, to: number, locator: Locator): number {
  const file = locator.lines;
  const skipped = file.slice(from, to);
  const [above = "", below = "", first = ""] = [file[from - 1], file[to], added[0]];
  const [opensBlank, closesBlank] = [isBlank(first), isBlank(added.at(-1) as string)];
  if (skipped.every(isBlank) && added.every(isBlank)) return from;
  if (isBlank(above) || isBlank(below)) throw skippedBeside(from, to);
  const opensWithGap = isBlank(skipped[0] as string);
  if (opensBlank && !closesBlank && opensWithGap) return from;
  const isOneGap = opensWithGap && skipped.length === 1;
  if (
    !opensBlank &&
    isOneGap &&
    (closesBlank || (locator.whichAreComments(added).every(Boolean) && locator.isCode(from - 1)))
  )
    return to;
  if (opensBlank || closesBlank || !opensWithGap) throw skippedBeside(from, to);
  const next = file.slice(from, to + 1).find((line) => !isBlank(line)) ?? "";
  if (widthOf(indentOf(first)) > widthOf(indentOf(next))) return from;
  const [kind, kindAbove, kindBelow] = [first, above, next].map((line) => /^\s*\S+/.exec(line)?.[0]);
  if (kind === kindAbove && kind !== kindBelow && added.every((line) => line.startsWith(kind ?? ""))) return from;
  throw skippedBeside(from, to);
}

function skippedBeside(from: number, to: number): ToolError {
  return new ToolError(
    "AMBIGUOUS",
    `it leaves out ${to > from + 1 ? `lines ${from + 1}-${to}` : `line ${to}`} (blank or comment), right where it makes a change.`,
    "Add the missing lines, to show what goes where.",
  );
}

function editsOf(placement: Placement, reindent: (line: string) => string, locator: Locator): LineEdit[] {
  const { lines, positions } = placement;
  const edits: LineEdit[] = [];
  let [next, old] = [placement.start, 0];
  for (let at = 0; at < lines.length; ) {
    if (isContext(lines[at])) {
      next = (positions[old++] ?? next - 1) + 1;
      at++;
      continue;
    }
    const [removed, added]: [number[], string[]] = [[], []];
    for (; lines[at]?.mark === "-"; at++, old++)
      if (positions[old] !== undefined) removed.push(positions[old] as number);
    for (; lines[at]?.mark === "+"; at++) added.push(reindent(lines[at]?.text as string));
    const gap = removed.findIndex((position, index) => position !== (removed[0] as number) + index);
    if (gap > 0) throw skippedBeside((removed[gap - 1] as number) + 1, removed[gap] as number);
    if (removed.length + added.length === 0) continue;
    const start = removed[0] ?? insertionPoint(added, next, positions.slice(old), locator);
    next = start + removed.length;
    // New lines that end in a comment may be meant for what follows the gap.
    const following = positions[old] ?? next;
    if (removed.length > 0 && following > next && locator.isCode(next - 1) && locator.whichAreComments(added).at(-1))
      throw skippedBeside(next, following);
    edits.push({ startLine: start + 1, endLine: next, lines: added });
  }
  return edits;
}

/** `from` is the line after the old lines so far, and `rest` has the positions of the others. */
function insertionPoint(added: readonly string[], from: number, rest: Positions, locator: Locator): number {
  const found = rest.filter((position) => position !== undefined);
  const [to = from] = found;
  if (to > from) return placeAmongSkipped(added, from, to, locator);
  // Of several blank lines in a row, the hunk does not say which one it shows.
  const isGap = (line: number): boolean => locator.trimmed[line] === "";
  const blanks = found.findIndex((position, index) => position !== from + index || !isGap(position));
  const hidesBlank = blanks > 0 && found[blanks] !== from + blanks && isGap(from + blanks);
  if (hidesBlank && !isBlank(added[0] as string)) throw skippedBeside(from + blanks, from + blanks + 1);
  return from;
}

/** Whether new lines start with spaces in a file that has only tabs, or the reverse. */
function mixesTabsAndSpaces(file: readonly string[], edits: readonly LineEdit[]): boolean {
  const kindsIn = (lines: readonly string[]): Set<string> =>
    new Set(lines.flatMap((line) => /^(\t| {2})(?=\s*\S)/.exec(line)?.[0] ?? []));
  const own = kindsIn(file);
  return own.size === 1 && [...kindsIn(edits.flatMap(({ lines }) => lines))].some((kind) => !own.has(kind));
}

/** `fileName` tells what a comment looks like. */
export function applyHunks(
  target: Editable,
  hunks: readonly Hunk[],
  fileName: string,
): { forgiven: string[]; hasForeignUnit: boolean } {
  const file = splitLines(target.text);
  const locator = new Locator(file, fileName);
  const placer = new Placer(locator, hunks);
  const forHunk = <T>(index: number, action: () => T): T => withSubject(`hunk ${index + 1}`, action);
  const placements = hunks.map((hunk, index) => forHunk(index, () => placer.place(hunk, index)));

  const fileUnit = lazyUnit(() => file);
  const passages = placements.map((placement) => new WrittenPassage(writtenLines(placement, file), fileUnit));
  const shared = passages.every(({ isExact }) => isExact)
    ? []
    : passages.map(({ units }) => units).reduce((common, units) => common.filter((unit) => units.includes(unit)));
  let hasForeignUnit = false;
  const edits = placements.flatMap((placement, index) =>
    forHunk(index, () => {
      const passage = passages[index] as WrittenPassage;
      const reindent = passage.reindenter(shared.length > 0 ? shared : undefined);
      const isForeign = shared.length === 0 && passage.isExact && passage.hasForeignUnit;
      // A patch that needs no forgiving is taken at its word, as git would take it.
      if (!reindent || (isForeign && placer.forgiven.size > 0)) throw unclearIndentation();
      hasForeignUnit ||= isForeign;
      return editsOf(placement, reindent, locator);
    }),
  );
  applyLineEdits(target, edits, hunks.findLast((hunk) => hunk.finalNewline !== undefined)?.finalNewline);
  return { forgiven: [...placer.forgiven], hasForeignUnit: hasForeignUnit || mixesTabsAndSpaces(file, edits) };
}

/** The lines after which hunks add text with only their line number to go by. */
export function insertionsByNumber(hunks: readonly Hunk[]): number[] {
  return hunks.flatMap(({ lines, line }) => (line !== undefined && oldTexts(lines).length === 0 ? line : []));
}
