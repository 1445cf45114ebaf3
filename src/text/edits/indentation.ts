/**
 * Translates a caller's indentation into a file's. The lines that both have show how the two relate. A new line at
 * another depth is translated only if every likely reading of that relation gives the same answer.
 */

import { ToolError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { indentOf, isBlank } from "../lines.ts";

/** One line as the caller wrote it and, unless it is new, as the file has it. */
export interface WrittenLine {
  text: string;
  actual?: string;
}

/** One way in which the caller's indentation may stand for the file's. */
interface Interpretation {
  /** The caller's unit of indentation; `SAME_UNIT` where it is the file's. */
  unit: string;
  /** Whether it takes both another unit and another starting depth, which is the least likely. */
  isCompound?: boolean;
  translate(line: string): string | undefined;
}

const SAME_UNIT = "";
const UNITS = ["\t", "  ", "    ", "   ", "        "];
const TAB_WIDTH = 8;
/** A continuation line may be this many levels deeper than the line above. More is alignment. */
const MAX_STEP = 2;

export function widthOf(indent: string): number {
  let width = 0;
  for (const character of indent) width += character === "\t" ? TAB_WIDTH - (width % TAB_WIDTH) : 1;
  return width;
}

function opensBlock(line: string): boolean {
  return /([{:]|\b(do|then))\s*$/.test(line.slice(-20));
}

export function opensAnything(line: string): boolean {
  return opensBlock(line) || /[([]\s*$/.test(line.slice(-20));
}

export function unclearIndentation(): ToolError {
  return new ToolError(
    "NO_MATCH",
    "Its indentation differs from the file's, so the depth of the new lines is not clear.",
    "Copy whole lines, with the file's own tabs and spaces.",
  );
}

/** What each line adds to the indentation of the line above, where that line passes `follows`. */
function stepsIn(lines: readonly string[], follows: (above: string) => boolean): string[] {
  const code = lines.filter((line) => !isBlank(line));
  return code.flatMap((line, at) => {
    const [indent, above] = [indentOf(line), code[at - 1] ?? line];
    const step = indent.startsWith(indentOf(above)) ? indent.slice(indentOf(above).length) : "";
    return UNITS.includes(step) && follows(above) ? step : [];
  });
}

/** The usual step from one level to the next. */
export function unitOf(lines: readonly string[], orAnyStep = true): string | undefined {
  const afterBlocks = stepsIn(lines, opensBlock);
  const steps = afterBlocks.length > 0 ? afterBlocks : stepsIn(lines, orAnyStep ? () => true : opensAnything);
  const count = (unit: string): number => steps.filter((step) => step === unit).length;
  return steps.length > 0 ? UNITS.reduce((best, unit) => (count(unit) > count(best) ? unit : best)) : undefined;
}

/** The same prefix added to every line, or taken from it. */
export function shiftBetween(written: string, actual: string): Interpretation["translate"] {
  const [add, remove] = actual.endsWith(written)
    ? [actual.slice(0, actual.length - written.length), ""]
    : written.endsWith(actual)
      ? ["", written.slice(0, written.length - actual.length)]
      : [actual, written];
  return (line) => (line.startsWith(remove) ? add + indentOf(line).slice(remove.length) : undefined);
}

/** Whole levels, and the one space that lines up the stars of a block comment. */
function levelsOf(line: string, unit: string): { levels: number; rest: string } | undefined {
  const indent = indentOf(line);
  let levels = 0;
  while (indent.startsWith(unit, levels * unit.length)) levels++;
  const rest = indent.slice(levels * unit.length);
  return rest === "" || (rest === " " && line[indent.length] === "*") ? { levels, rest } : undefined;
}

function scaleBetween({ text, actual = "" }: WrittenLine, unit: string, fileUnit: string): Interpretation | [] {
  const [from, to] = [levelsOf(text, unit), levelsOf(actual, fileUnit)];
  if (!from || !to) return [];
  return {
    unit,
    isCompound: to.levels !== from.levels,
    translate(line) {
      const found = levelsOf(line, unit);
      const levels = found ? found.levels + to.levels - from.levels : -1;
      return levels < 0 ? undefined : fileUnit.repeat(levels) + found?.rest;
    },
  };
}

/** The column after the bracket that a line leaves open in its middle, with which the next may be aligned. */
function openBracketIn(line: string): number | undefined {
  const open: number[] = [];
  for (const { 0: mark, index } of line.matchAll(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[()[\]]/g)) {
    if (mark === "(" || mark === "[") open.push(index + 1);
    else if (mark.length === 1) open.pop();
  }
  return opensAnything(line) ? undefined : open.at(-1);
}

/** A passage as the caller wrote it: old and new lines, in order. */
export class WrittenPassage {
  readonly #lines: readonly WrittenLine[];
  readonly #old: readonly Required<WrittenLine>[];
  readonly #fileUnit: () => string | undefined;
  #regularLines?: Required<WrittenLine>[];

  constructor(lines: readonly WrittenLine[], fileUnit: () => string | undefined) {
    this.#lines = lines.filter(({ text }) => !isBlank(text));
    this.#old = this.#lines.filter((line): line is Required<WrittenLine> => line.actual !== undefined);
    this.#fileUnit = fileUnit;
  }

  get isExact(): boolean {
    return this.#old.every(({ text, actual }) => indentOf(text) === indentOf(actual));
  }

  /** Whether the old lines nest as the file's do. */
  get nestsAlike(): boolean {
    const known = new Map(this.#regular.map(({ text, actual }) => [indentOf(text), indentOf(actual)]));
    const depths = [...known].sort(([a], [b]) => widthOf(a) - widthOf(b)).map(([, actual]) => widthOf(actual));
    return (
      this.#regular.every(({ text, actual }) => known.get(indentOf(text)) === indentOf(actual)) &&
      depths.every((depth, at) => depth > (depths[at - 1] ?? -1))
    );
  }

  /** Whether a block of new lines is indented by another unit than the file's. */
  get hasForeignUnit(): boolean {
    const added = this.#lines.filter(({ actual }) => actual === undefined).map(({ text }) => text);
    const known = new Set(this.#old.map(({ actual }) => indentOf(actual)));
    if (added.every((line) => known.has(indentOf(line)) || indentOf(line) === "")) return false;
    const [unit, fileUnit] = [
      unitOf(
        this.#lines.map(({ text }) => text),
        false,
      ),
      this.#fileUnit(),
    ];
    return unit !== undefined && fileUnit !== undefined && unit !== fileUnit;
  }

  /** The units that the caller may have used. One caller keeps to one, so passages can narrow each other's. */
  get units(): string[] {
    return this.#readings().map(({ unit }) => unit);
  }

  /** Indents a new line as the file would. Undefined if that cannot be told for all of them. */
  reindenter(units?: readonly string[]): ((line: string) => string) | undefined {
    const added = this.#lines.filter(({ actual }) => actual === undefined);
    if (added.length === 0 || (this.isExact && (units?.includes(SAME_UNIT) ?? true))) return (line) => line;
    if (!this.nestsAlike) return undefined;
    const likeliest = this.#likeliest(units);
    const regular = new Map(this.#regular.map(({ text, actual }) => [indentOf(text), indentOf(actual)]));
    const byIndent = groupBy(this.#old, ({ text }) => indentOf(text));
    const results = new Map<string, string>();
    let above = { text: "", actual: "", isNew: false };
    for (const { text, actual } of this.#lines) {
      const indent = indentOf(text);
      const alike = (byIndent.get(indent) ?? []).map((line) => indentOf(line.actual));
      const isKnown = regular.has(indent) && (indent === indentOf(above.text) || !openBracketIn(above.text));
      const translated =
        actual !== undefined || isKnown ? [] : likeliest.map((reading) => this.#translated(text, above, reading));
      const answers = new Set([...alike, ...translated.filter((each) => each !== undefined || alike.length === 0)]);
      const [answer] = answers;
      if (actual === undefined && (answers.size !== 1 || answer === undefined)) return undefined;
      above = { text, actual: actual ?? answer + text.slice(indent.length), isNew: actual === undefined };
      if (above.isNew) results.set(text, above.actual);
    }
    return (line) => results.get(line) ?? line;
  }

  /** The old lines, less those that the file aligns with something above and not by whole levels. */
  get #regular(): readonly Required<WrittenLine>[] {
    const unit = this.#fileUnit();
    this.#regularLines ??= this.#old.filter(({ actual }) => !unit || levelsOf(actual, unit));
    return this.#regularLines.length > 0 ? this.#regularLines : this.#old;
  }

  /** Alignment counts columns, not levels. In another unit, only a bracket in the line above can restore it. */
  #translated(
    text: string,
    above: Required<WrittenLine> & { isNew: boolean },
    { unit, translate }: Interpretation,
  ): string | undefined {
    const [indent, indentAbove] = [indentOf(text), indentOf(above.text)];
    if (unit === SAME_UNIT) return translate(text);
    if (indent === indentAbove && above.text)
      return (above.isNew ? undefined : translate(text)) ?? indentOf(above.actual);
    const step = widthOf(indent) - widthOf(indentAbove);
    const column = step > 0 ? openBracketIn(above.actual) : undefined;
    if (column === undefined) return step > MAX_STEP * widthOf(unit) ? undefined : translate(text);
    const fileUnit = this.#fileUnit() as string;
    const levelled = unit.repeat(Math.floor(column / fileUnit.length)) + " ".repeat(column % fileUnit.length);
    const isAligned = indent.length === openBracketIn(above.text) || indent === levelled;
    return isAligned && fileUnit !== "\t" ? " ".repeat(column) : undefined;
  }

  /** Those that fit every old line. */
  #readings(): Interpretation[] {
    const [first] = this.#regular;
    const fileUnit = this.#fileUnit();
    if (!first) return [SAME_UNIT, ...UNITS].map((unit) => ({ unit, translate: () => undefined }));
    const scales = UNITS.flatMap((unit) => (fileUnit && unit !== fileUnit ? scaleBetween(first, unit, fileUnit) : []));
    const shift = { unit: SAME_UNIT, translate: shiftBetween(indentOf(first.text), indentOf(first.actual)) };
    const [theirs, ours] = [indentOf(first.text), indentOf(first.actual)];
    const canShift = ours.endsWith(theirs) || theirs.endsWith(ours);
    return [...(canShift ? [shift] : []), ...scales].filter(({ unit, translate }) =>
      (unit === SAME_UNIT ? this.#old : this.#regular).every(
        ({ text, actual }) => translate(text) === indentOf(actual),
      ),
    );
  }

  #likeliest(units?: readonly string[]): Interpretation[] {
    let readings = this.#readings();
    const prefer = (isLikely: (reading: Interpretation) => boolean): void => {
      if (readings.some(isLikely)) readings = readings.filter(isLikely);
    };
    const texts = this.#lines.map(({ text }) => text);
    const unitIn = ({ unit }: Interpretation): string => unit || (this.#fileUnit() ?? "");
    const steps = stepsIn(texts, opensBlock);
    const usesTabs = texts.some((text) => text[0] === "\t");
    prefer(({ unit }) => units?.includes(unit) ?? false);
    prefer((reading) => (unitIn(reading) === "\t") === usesTabs);
    prefer((reading) => steps.includes(unitIn(reading)));
    prefer(({ isCompound }) => !isCompound);
    if (readings.every(({ isCompound }) => isCompound)) prefer(({ unit }) => unit === unitOf(texts));
    return readings;
  }
}

/** A function that works out the unit of a text's indentation when it is first needed. */
export function lazyUnit(lines: () => readonly string[]): () => string | undefined {
  let found: { unit?: string } | undefined;
  return () => {
    found ??= { unit: unitOf(lines()) };
    return found.unit;
  };
}
