/** Turns a page's runs of text into lines. Cells of a table get the tabs of their columns. */

import { marked, type Piece } from "../marks.ts";

/** Along and across its own direction of writing, in points. */
export interface Run {
  text: string;
  start: number;
  end: number;
  baseline: number;
  size: number;
  angle: number;
}

interface Span {
  start: number;
  end: number;
}

type Cell = Span & { pieces: Piece[] };
type Line = { cells: Cell[]; main: Run };

/** In units of the type's size. */
const [WORD_GAP, CELL_GAP, LINE_SHIFT, SCRIPT_SHIFT] = [0.12, 1, 0.65, 0.12];
/** A table goes on over this many lines of one cell, which are cells that wrap. */
const WRAPPED_LINES = 4;
/** A page with more is a map or a drawing. */
const MOST_ORDERED_LINES = 2000;

function linesOf(runs: readonly Run[]): Line[] {
  const lines: Line[] = [];
  for (const run of runs) {
    const line = lines.at(-1);
    const cell = line?.cells.at(-1);
    const size = Math.max(line?.main.size ?? 0, run.size);
    const shift = run.baseline - (line?.main.baseline ?? 0);
    if (!line || !cell || run.angle !== line.main.angle || Math.abs(shift) > LINE_SHIFT * size) {
      if (run.text.trim()) lines.push({ main: run, cells: [{ ...run, pieces: [{ text: run.text, marks: [] }] }] });
      continue;
    }
    const gap = Math.max(run.start - cell.end, cell.start - run.end);
    if (run.text.trim() === "") cell.pieces.push({ text: " ", marks: [] });
    else if (gap > CELL_GAP * size) line.cells.push({ ...run, pieces: [{ text: run.text, marks: [] }] });
    else {
      const isScript = run.size < 0.9 * line.main.size && Math.abs(shift) > SCRIPT_SHIFT * size;
      if (gap > WORD_GAP * size && !isScript) cell.pieces.push({ text: " ", marks: [] });
      cell.pieces.push({ text: run.text, marks: isScript ? [shift > 0 ? "raised" : "lowered"] : [] });
      [cell.start, cell.end] = [Math.min(cell.start, run.start), Math.max(cell.end, run.end)];
    }
    if (run.text.trim() && (run.size > line.main.size || gap > CELL_GAP * size)) line.main = run;
  }
  return lines;
}

const overlaps = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;

/** As they are drawn, which keeps columns apart, except that no line follows one that lies under it. */
function inReadingOrder(lines: readonly Line[]): readonly Line[] {
  if (lines.length > MOST_ORDERED_LINES) return lines;
  const spanOf = ({ cells }: Line): Span => ({
    start: Math.min(...cells.map(({ start }) => start)),
    end: Math.max(...cells.map(({ end }) => end)),
  });
  const placed: (Line & Span)[] = [];
  const isOver = (a: Line & Span, b: Line & Span): boolean =>
    a.main.angle === b.main.angle && a.main.baseline > b.main.baseline && overlaps(a, b);
  let next = 0;
  for (const line of lines.map((each) => ({ ...each, ...spanOf(each) }))) {
    const under = placed.findIndex((other) => isOver(line, other));
    next =
      under >= 0 && under < next ? under : Math.max(next, placed.findLastIndex((other) => isOver(other, line)) + 1);
    placed.splice(next++, 0, line);
  }
  return placed;
}

/** The fullest rows go first, so that a heading over two columns does not make them one. */
function columnsOf(rows: readonly Line[]): Span[] {
  const columns: Span[] = [];
  for (const { cells } of rows.filter((row) => row.cells.length > 1).sort((a, b) => b.cells.length - a.cells.length))
    for (const cell of cells) {
      const [column, other] = columns.filter((each) => overlaps(each, cell));
      if (!column) columns.push({ start: cell.start, end: cell.end });
      else if (!other)
        [column.start, column.end] = [Math.min(column.start, cell.start), Math.max(column.end, cell.end)];
    }
  return columns.sort((a, b) => a.start - b.start);
}

function lineText({ cells }: Line, columns: readonly Span[]): string {
  const texts: string[] = [];
  for (const cell of cells.toSorted((a, b) => a.start - b.start))
    texts[
      Math.max(
        columns.findIndex((column) => column.end > cell.start),
        texts.length,
      )
    ] = marked(cell.pieces).replace(/ +/g, " ").trim();
  return Array.from(texts, (text) => text ?? "").join("\t");
}

export function pageText(runs: readonly Run[]): string {
  const [lines, texts] = [inReadingOrder(linesOf(runs)), [] as string[]];
  for (let first = 0; first < lines.length; ) {
    let last = first;
    if ((lines[first] as Line).cells.length > 1)
      for (let next = first + 1; next < lines.length && next - last <= WRAPPED_LINES + 1; next++) {
        const { cells, main } = lines[next] as Line;
        // It has gone on in the page's next column.
        if (main.baseline > (lines[first] as Line).main.baseline + main.size) break;
        // Prose runs across the columns, and ends the table.
        if (
          cells.length === 1 &&
          (lines[last] as Line).cells.filter((cell) => overlaps(cell, cells[0] as Cell)).length > 1
        )
          break;
        if (cells.length > 1) last = next;
      }
    const columns = columnsOf(lines.slice(first, last + 1));
    // A last row may have only one cell, in a later column.
    const [lone] = lines[last + 1]?.cells ?? [];
    if (last > first && lone && columns.filter((column) => overlaps(column, lone)).length === 1) last++;
    for (const line of lines.slice(first, last + 1)) texts.push(lineText(line, columns));
    first = last + 1;
  }
  return texts.join("\n");
}
