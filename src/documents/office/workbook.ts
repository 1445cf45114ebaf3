/** A sheet as its program shows it. Line N is row N. */

import { type CellObject, read, utils, type WorkBook, type WorkSheet } from "@e965/xlsx";
import { format, getFormatDateInfo, getFormatInfo } from "numfmt";
import { abridged } from "../../base/format.ts";
import { LeftOut, linked, MERGED, oneLine } from "../marks.ts";
import { badChoice, type Extracted, hasPassword, type Request } from "../messages.ts";
import { mendOpenSheets } from "./open-sheets.ts";
import { Package } from "./package.ts";

const DAYS_1900_TO_1904 = 1462;
const LISTED_SHEETS = 50;

/** Dates come in ISO form, as their own order of day and month is the reader's to guess. */
function numberText(value: number, pattern: string, is1904: boolean): string {
  if (/^(general|@)?$/i.test(pattern)) return String(Number(value.toPrecision(15)));
  const [{ isDate }, isSpan] = [getFormatInfo(pattern), /\[(h+|m+|s+)\]/i.test(pattern)];
  const { year, month, day, hours, minutes, seconds } = getFormatDateInfo(pattern);
  if (!isDate || isSpan) {
    const text = format(pattern, isSpan ? Math.abs(value) : value, { nbsp: false }).trim();
    // Some formats show that a number is negative only by its colour.
    return value < 0 && /[1-9]/.test(text) && !/[-−(]/.test(text) ? `-${text}` : text;
  }
  const time = hours || minutes || seconds ? `hh:mm${seconds ? `:ss${/s(\.0+)/i.exec(pattern)?.[1] ?? ""}` : ""}` : "";
  const hasDate = (year || month || day) && !(time && value < 1);
  const serial = value + (is1904 && hasDate ? DAYS_1900_TO_1904 : 0);
  if (!hasDate) return format(time, value);
  // A weekday, a month or a year by itself cannot be misread.
  if (!month || !(year || day)) return format(pattern, serial, { nbsp: false });
  const iso = format(`yyyy-mm${day ? "-dd" : ""} ${time}`.trim(), serial);
  const hasWords = pattern.match(/"[^"]*"|(\\.)+/g)?.some((literal) => /\p{L}{3}/u.test(literal.replaceAll("\\", "")));
  return hasWords ? `${format(pattern, serial, { nbsp: false })} (${iso})` : iso;
}

function valueText({ t: type, v: value, w: shown, z: pattern }: CellObject, is1904: boolean): string {
  if (type === "b") return value ? "TRUE" : "FALSE";
  if (type === "e") return shown ?? "#ERROR";
  if (typeof value !== "number") return String(value ?? "");
  try {
    return numberText(value, String(pattern ?? ""), is1904);
  } catch {
    // The format is one that Excel would not take either.
    return String(value);
  }
}

function cellText(cell: CellObject, book: WorkBook, formulas: boolean | undefined): string {
  const value = linked(valueText(cell, book.Workbook?.WBProps?.date1904 === true), cell.l?.Target.replace(/^#.*/s, ""));
  const isUncalculated = cell.t === "z" || cell.v === undefined;
  const text =
    cell.f && (formulas || isUncalculated) ? `=${cell.f} → ${isUncalculated ? "(not calculated)" : value}` : value;
  const comments = cell.c?.map(({ t }) => ` [comment: ${oneLine(t ?? "")}]`).join("") ?? "";
  return (/[\t\r\n]/.test(text) ? JSON.stringify(text.replaceAll("\r\n", "\n")) : text) + comments;
}

function rowsOf(sheet: WorkSheet, book: WorkBook, formulas?: boolean): string[][] {
  const rows = Array.from((sheet["!data"] ?? []) as (CellObject[] | undefined)[], (cells = []) =>
    Array.from(cells, (cell) => (cell ? cellText(cell, book, formulas) : "")),
  );
  const trimmed = rows.map((cells) => cells.slice(0, cells.findLastIndex(Boolean) + 1));
  const width = trimmed.reduce((most, { length }) => Math.max(most, length), 0);
  trimmed.length = trimmed.findLastIndex(({ length }) => length > 0) + 1;
  for (const { s: start, e: end } of (sheet["!merges"] ?? []).filter(({ s }) => trimmed[s.r]?.[s.c]))
    for (const [down, cells] of trimmed.slice(start.r, end.r + 1).entries())
      for (let column = start.c + (down ? 0 : 1); column <= Math.min(end.c, width - 1); column++)
        cells[column] ||= column > start.c ? MERGED.left : MERGED.up;
  return trimmed.map((cells) => Array.from(cells, (text) => text ?? ""));
}

function hiddenNotes(sheet: WorkSheet): string[] {
  const hiddenIn = (all: { hidden?: boolean }[] = []): number[] => all.flatMap((each, at) => (each?.hidden ? at : []));
  const lists = {
    rows: hiddenIn(sheet["!rows"]).map((at) => String(at + 1)),
    columns: hiddenIn(sheet["!cols"]).map(utils.encode_col),
  };
  return Object.entries(lists).flatMap(([what, all]) =>
    all.length > 0 ? `Hidden ${what}, which are shown here: ${abridged(all, 20)}` : [],
  );
}

function graphicsNotes(bytes: Buffer): string[] {
  if (bytes[0] !== "P".charCodeAt(0)) return ["Charts and pictures, if it has any, are not shown."];
  const leftOut = new LeftOut();
  const kinds = {
    chart: /\/charts\/chart[^/]*\.xml$|^Object \d+\/content\.xml$/,
    image: /\/media\/.|^Pictures\/./,
    "embedded object": /\/embeddings\/./,
    macro: /vbaProject\.bin$/,
  };
  for (const name of new Package(bytes).names)
    for (const [kind, test] of Object.entries(kinds)) if (test.test(name)) leftOut.add(kind);
  return leftOut.notes;
}

function parsed(bytes: Buffer): WorkBook {
  try {
    return read(bytes, { dense: true, cellNF: true, cellStyles: true, cellHTML: false, sheetStubs: true, UTC: true });
  } catch (error) {
    throw /password|encrypt/i.test(String(error)) ? hasPassword() : error;
  }
}

export function readWorkbook(bytes: Buffer, { sheet: asked, formulas, isWhole }: Request): Extracted {
  const book = parsed(bytes);
  const content = bytes[0] === "P".charCodeAt(0) ? new Package(bytes).xml("content.xml") : undefined;
  if (content) mendOpenSheets(book, content);
  const names = book.SheetNames;
  const isHidden = (at: number): boolean => Boolean(book.Workbook?.Sheets?.[at]?.Hidden);
  const nameText = (name: string, at: number): string => JSON.stringify(name) + (isHidden(at) ? " (hidden)" : "");
  const sheetOf = (name: string): WorkSheet => {
    if (book.Sheets[name]) return book.Sheets[name];
    throw new Error(`the sheet ${name} cannot be parsed`);
  };
  if (isWhole) {
    const lines = names.flatMap((name) =>
      rowsOf(sheetOf(name), book).map(
        (cells, at) => `${names.length > 1 ? `${name}!${at + 1}\t` : ""}${cells.join("\t")}\n`,
      ),
    );
    return { text: lines.join(""), summary: "spreadsheet" };
  }
  const chosen = asked
    ? [
        names.indexOf(asked),
        names.findIndex((name) => name.toLowerCase() === asked.toLowerCase()),
        Number(asked) - 1,
      ].find((at) => names[at] !== undefined)
    : Math.max(
        names.findIndex((_, at) => !isHidden(at)),
        0,
      );
  const all = abridged(names.map(nameText), LISTED_SHEETS);
  if (chosen === undefined || names.length === 0) throw badChoice(`has no such sheet, only ${all}`);
  const sheet = sheetOf(names[chosen] as string);
  const rows = rowsOf(sheet, book, formulas);
  const width = rows.reduce((most, { length }) => Math.max(most, length), 0);
  return {
    text: rows.map((cells) => `${cells.join("\t")}\n`).join(""),
    summary: `sheet ${nameText(names[chosen] as string, chosen)}${names.length > 1 ? ` of ${all}` : ""}`,
    heading: Array.from({ length: width }, (_, at) => utils.encode_col(at)).join("\t") || undefined,
    notes: [...hiddenNotes(sheet), ...graphicsNotes(bytes)],
  };
}
