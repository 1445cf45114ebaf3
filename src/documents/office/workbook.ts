/** A sheet as its program shows it. Line N is row N. */

import { type CellObject, read, utils, type WorkBook, type WorkSheet } from "@e965/xlsx";
import { format, getFormatDateInfo, getFormatInfo } from "numfmt";
import { abridged } from "../../base/format.ts";
import { LeftOut, linked, MERGED, oneLine } from "../marks.ts";
import { badChoice, type Extracted, hasPassword, type Request } from "../messages.ts";
import { Package } from "./package.ts";

const DAYS_1900_TO_1904 = 1462;
const LISTED_SHEETS = 50;

/** Dates come in ISO form, as their own order of day and month is the reader's to guess. */
function numberText(value: number, pattern: string, is1904: boolean): string {
  if (/^(general|@)?$/i.test(pattern)) return String(Number(value.toPrecision(15)));
  const [{ isDate }, isSpan] = [getFormatInfo(pattern), /\[(h+|m+|s+)\]/i.test(pattern)];
  if (!isDate || isSpan)
    return isSpan && value < 0 ? `-${format(pattern, -value)}` : format(pattern, value, { nbsp: false }).trim();
  const { year, month, day, hours, minutes, seconds } = getFormatDateInfo(pattern);
  const time = hours || minutes || seconds ? `hh:mm${seconds ? `:ss${/s(\.0+)/i.exec(pattern)?.[1] ?? ""}` : ""}` : "";
  const hasDate = year || month || day;
  return format(hasDate ? `yyyy-mm-dd ${time}`.trim() : time, value + (is1904 && hasDate ? DAYS_1900_TO_1904 : 0));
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

/** The library does not read this of an OpenDocument file. */
function hiddenTables(bytes: Buffer): Set<string | undefined> {
  const archive = bytes[0] === "P".charCodeAt(0) ? new Package(bytes) : undefined;
  const content = archive?.text("content.xml")?.includes(':display="false"') ? archive.xml("content.xml") : undefined;
  const styles = content
    ?.below("style")
    .filter((style) => style.child("table-properties")?.attributes.display === "false");
  const tables = content?.child("body", "spreadsheet")?.all("table") ?? [];
  return new Set(
    tables
      .filter(({ attributes }) => styles?.some((style) => style.attributes.name === attributes["style-name"]))
      .map(({ attributes }) => attributes.name),
  );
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
  const names = book.SheetNames;
  const hidden = hiddenTables(bytes);
  const isHidden = (at: number): boolean => Boolean(book.Workbook?.Sheets?.[at]?.Hidden) || hidden.has(names[at]);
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
