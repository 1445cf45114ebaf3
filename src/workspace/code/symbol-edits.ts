/** Turns edits of symbols into line edits that keep each declaration's depth, doc comment and attributes. */

import { firstIndex } from "../../base/binary-search.ts";
import { withSubject } from "../../base/errors.ts";
import { abridged, clipped } from "../../base/format.ts";
import type { LaidOutSymbol, Layout, LeadPart, LongString } from "../../languages/shared/layout.ts";
import { parse } from "../../languages/shared/parser-client.ts";
import { EditableText } from "../../text/edits/editable-text.ts";
import { lazyUnit, shiftBetween, unitOf, WrittenPassage } from "../../text/edits/indentation.ts";
import { applyLineEdits, type LineEdit } from "../../text/edits/line-edits.ts";
import { indentOf, isBlank, type LineRange, splitLines, trimmed } from "../../text/lines.ts";
import type { Place } from "../place.ts";
import type { WorkspaceReader } from "../workspace.ts";
import { requireOutline, symbolToEdit } from "./symbols.ts";

/** One line before a declaration. A new text's lines replace the old ones of the same kind. */
interface LeadLine {
  text: string;
  kind: string;
}

const ATTRIBUTE = "attribute";
/** Comments that speak of the whole file, and only happen to stand above its first declaration. */
const FILE_COMMENT =
  /^(#!|\/\/!|\/\*!|#.*coding[:=]|#\s*(frozen_string_literal|typed|warn_indent|shareable_constant_value|mypy|ruff|flake8|pyright):|\/\/\/\s*<reference|\/[/*]+\s*(@ts-(no)?check|@flow|@jsx|eslint-disable\s))|SPDX-License|\bCopyright\b/;
const DIRECTIVE = /^(\/\/|#)\s*(go:|eslint|@ts-|biome-ignore|prettier-ignore|nolint|type:|noqa|pylint|rubocop)/;

function kindOf({ text, isComment }: LeadPart): string {
  if (!isComment) return ATTRIBUTE;
  return DIRECTIVE.exec(text)?.[2] ?? /^(\/\*\*|\/\/\/|\/\*|\/\/|.)/.exec(text)?.[0] ?? "";
}

function ownLead({ lead }: LaidOutSymbol): LeadPart[] {
  return lead.slice(lead.findLastIndex(({ text, isComment }) => isComment && FILE_COMMENT.test(text)) + 1);
}

function firstLineOf(symbol: LaidOutSymbol): number {
  return ownLead(symbol)[0]?.startLine ?? symbol.startLine;
}

function leadLines(symbol: LaidOutSymbol, lineAt: (line: number) => string): LeadLine[] {
  const first = firstLineOf(symbol);
  return Array.from({ length: symbol.startLine - first }, (_, offset) => {
    const part = symbol.lead.find(({ endLine }) => endLine >= first + offset) ?? symbol.lead.at(-1);
    return { text: lineAt(first + offset), kind: kindOf(part as LeadPart) };
  });
}

function within<Range extends LineRange>(sorted: readonly Range[], { startLine, endLine }: LineRange): Range[] {
  const [from, to] = [startLine - 1, endLine].map((line) => firstIndex(sorted, (each) => each.startLine > line));
  return sorted.slice(from, to);
}

/** The new lines at the old declaration's depth. */
function atDepth(written: string[], old: string[], fileUnit: () => string | undefined): string[] {
  const [first = "", ...rest] = written.filter((line) => !isBlank(line));
  const [from, to] = [indentOf(first), indentOf(old[0] as string)];
  const [theirs, unit] = [unitOf(written, false), unitOf(old) ?? fileUnit()];
  const lines = [{ text: first, actual: to + trimmed(first) }, ...written.map((text) => ({ text }))];
  if (from === to) {
    if (to !== "" || !theirs || theirs === unit || theirs === fileUnit()) return written;
    return written.map(new WrittenPassage(lines, () => unit).reindenter([theirs]) ?? String);
  }
  const leastDepth = (lines: string[]): number =>
    lines.reduce((least, line) => (isBlank(line) ? least : Math.min(least, indentOf(line).length)), Infinity);
  // Text that was copied from the declaration's first word lacks only the first line's indentation.
  const restDepth = /^[@#/[]/.test(first) ? to.length : leastDepth(old.slice(1));
  if (from === "" && restDepth >= to.length && leastDepth(rest) === restDepth)
    return written.with(written.indexOf(first), to + first);
  const shift = shiftBetween(from, to);
  const scale = unitOf(written) === unit ? undefined : new WrittenPassage(lines, () => unit).reindenter();
  const move =
    scale ?? ((line) => (line === "" ? line : (shift(line) ?? indentOf(line)) + line.slice(indentOf(line).length)));
  // An indented terminator would not end its heredoc.
  const terminators = new Set(written.flatMap((line) => /<<["']?(\w+)/.exec(line)?.[1] ?? []));
  return written.map((line) => (terminators.has(line) ? line : move(line)));
}

/**
 * The inner lines of one string. The caller may have moved them with the code, or left them as they must be.
 * The old strings tell which; a new one is taken as written, unless it is a docstring.
 */
function stringLines(
  written: string[],
  moved: string[],
  oldStrings: string[][],
  { isStatement }: LongString,
): string[] {
  const isSame = (old: string[]): boolean =>
    old.length === written.length &&
    old.every(
      (line, at) => line === written[at] || line === moved[at] || (isBlank(line) && isBlank(written[at] as string)),
    );
  const known = new Set(oldStrings.flat().filter((line) => !isBlank(line)));
  const [asWritten = 0, asMoved = 0] = [written, moved].map((lines) => lines.filter((line) => known.has(line)).length);
  return oldStrings.find(isSame) ?? (asMoved > asWritten || (asMoved === asWritten && isStatement) ? moved : written);
}

/** One symbol and its new text. */
class Replacement {
  readonly notes: string[] = [];
  readonly range: LineRange;
  readonly #old: LaidOutSymbol;
  readonly #file: readonly string[];
  readonly #written: string[];
  lines: string[];

  constructor(old: LaidOutSymbol, newText: string, file: readonly string[], fileUnit: () => string | undefined) {
    this.#old = old;
    this.#file = file;
    this.range = { startLine: firstLineOf(old), endLine: old.endLine };
    this.#written = newText.trim() === "" ? [] : splitLines(newText);
    this.lines =
      newText.trim() === "" ? [] : atDepth(this.#written, file.slice(old.startLine - 1, old.endLine), fileUnit);
  }

  /** `after` is the file with the new text in place of the old and its lead, from line `top`. */
  finish(before: Layout, after: Layout, top: number): LineEdit {
    const range = { startLine: top, endLine: top + this.lines.length - 1 };
    const oldStrings = within(before.strings, this.range).map(({ startLine, endLine }) =>
      this.#file.slice(startLine, endLine),
    );
    for (const string of within(after.strings, range)) {
      const [from, to] = [string.startLine - top + 1, string.endLine - top + 1];
      const kept = stringLines(this.#written.slice(from, to), this.lines.slice(from, to), oldStrings, string);
      for (const [offset, line] of kept.entries()) this.lines[from + offset] = line;
    }
    const declared = within(after.symbols, range).filter(({ depth }) => depth <= this.#old.depth);
    const successor = declared.find(({ name }) => name === this.#old.name) ?? declared[0];
    const lines = this.lines.length === 0 ? [] : this.#withLead(successor, top);
    const { startLine, endLine } = this.range;
    let same = 0;
    while (startLine + same < this.#old.startLine && lines[same] === this.#file[startLine + same - 1]) same++;
    return { startLine: startLine + same, endLine, lines: lines.slice(same) };
  }

  #withLead(successor: LaidOutSymbol | undefined, top: number): string[] {
    const { lines } = this;
    const old = this.#old;
    const oldLead = leadLines(old, (line) => this.#file[line - 1] as string);
    if (old.kind === "heading" && successor?.startLine !== top && !lines[0]?.startsWith("#")) {
      const heading = this.#file.slice(old.startLine - 1, old.startLine + 1);
      return [...heading.filter((line, at) => at === 0 || /^\s*(=*|-+)\s*$/.test(line)), ...lines];
    }
    if (!successor) return [...oldLead.map(({ text }) => text).filter((line) => !lines.includes(line)), ...lines];
    const given = ownLead(successor).filter(({ startLine }) => startLine >= top);
    const givenKinds = new Set(given.map(kindOf));
    const kept = oldLead.filter(({ kind }) => !givenKinds.has(kind));
    const isBelowGiven = ({ kind }: LeadLine): boolean => given.length > 0 && kind === ATTRIBUTE;
    const [leadAt, startAt] = [(given[0] ?? successor).startLine - top, successor.startLine - top];
    const declaration = lines[startAt] as string;
    const inline = (this.#file[old.startLine - 1] as string).slice(0, old.column).trimStart();
    const keepsInline = !givenKinds.has(ATTRIBUTE) && !declaration.includes(inline);
    this.#noteDropped(given);
    return [
      ...lines.slice(0, leadAt),
      ...kept.filter((line) => !isBelowGiven(line)).map(({ text }) => text),
      ...lines.slice(leadAt, startAt),
      ...kept.filter(isBelowGiven).map(({ text }) => text),
      keepsInline ? declaration.slice(0, successor.column) + inline + declaration.slice(successor.column) : declaration,
      ...lines.slice(startAt + 1),
    ];
  }

  #noteDropped(given: readonly LeadPart[]): void {
    const namesIn = (parts: readonly LeadPart[]): string[] =>
      parts.filter(({ isComment }) => !isComment).map(({ text }) => clipped(text.replace(/\(.*?(\]?)$/s, "$1"), 40));
    const names = namesIn(given);
    const dropped = names.length > 0 ? namesIn(this.#old.lead).filter((name) => !names.includes(name)) : [];
    if (dropped.length > 0)
      this.notes.push(
        `${this.#old.fullName} lost ${abridged(dropped, 5)}: attributes in newText replace all old ones.`,
      );
  }
}

export async function symbolEditsAsLines(
  workspace: WorkspaceReader,
  place: Place,
  text: string,
  edits: readonly { symbol: string; newText: string }[],
): Promise<{ edits: LineEdit[]; notes: string[] }> {
  if (edits.length === 0) return { edits: [], notes: [] };
  requireOutline(workspace, place, text.length);
  const layoutOf = (source: string): Promise<Layout> => parse("layout", workspace.paths.basename(place.path), source);
  const [before, file] = [await layoutOf(text), splitLines(text)];
  const fileUnit = lazyUnit(() => file);
  const replacements = edits
    .map(({ symbol, newText }) => new Replacement(symbolToEdit(place, before, symbol), newText, file, fileUnit))
    .sort((a, b) => a.range.startLine - b.range.startLine);
  // Only a parse in its place tells which parts of a new text are attributes, comments and strings.
  const trial = new EditableText(text);
  withSubject(place.shown, () =>
    applyLineEdits(
      trial,
      replacements.map(({ range, lines }) => ({ ...range, lines })),
    ),
  );
  const after = await layoutOf(trial.text);
  let growth = 0;
  const lineEdits = replacements.map((replacement) => {
    const { startLine, endLine } = replacement.range;
    const top = startLine + growth;
    growth += replacement.lines.length - (endLine - startLine + 1);
    return replacement.finish(before, after, top);
  });
  return { edits: lineEdits, notes: replacements.flatMap(({ notes }) => notes) };
}
