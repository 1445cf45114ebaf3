/** Mends what the library makes of an OpenDocument spreadsheet, whose formats it misreads and whose hidden parts it misses. */

import type { CellObject, WorkBook, WorkSheet } from "@e965/xlsx";
import type { Element } from "./package.ts";

const SECONDS_A_DAY = 86_400;

/** Each row, column or cell with its first position and the one past its last. */
function* spans(elements: readonly Element[], what: "rows" | "columns"): Generator<[Element, number, number]> {
  let at = 0;
  for (const element of elements) {
    const from = at;
    at += Number(element.attributes[`number-${what}-repeated`] ?? 1);
    yield [element, from, at];
  }
}

/** A number shows the text that was saved with it. A date keeps its value, for the ISO form. */
function mendCell(cell: CellObject | undefined, saved: Element): void {
  const { "office:value-type": type, "date-value": date } = saved.attributes;
  const text = saved
    .all("p")
    .map((paragraph) => paragraph.text)
    .join("\n")
    .trim();
  if (!cell || type === "string" || saved.all("p").length === 0) return;
  // Words other than a weekday and a month are a label.
  const isLabel = (text.match(/\p{L}{3,}/gu) ?? []).length > 2;
  const isDate = date && !isLabel && /\d\D+\d|\d.*\p{L}|\p{L}.*\d/u.test(text);
  const hasTime = /\d:\d/.test(text) && (Date.parse(`${date}Z`) / 1000) % SECONDS_A_DAY !== 0;
  const isUnsigned = typeof cell.v === "number" && !date && cell.v < 0 && /[1-9]/.test(text) && !/[-−(]/.test(text);
  Object.assign(cell, {
    t: "s",
    v: isDate ? date.slice(0, hasTime ? undefined : 10).replace("T", " ") : (isUnsigned ? "-" : "") + text,
  });
}

function mendSheet(sheet: WorkSheet, table: Element): void {
  const data = (sheet["!data"] ?? []) as (CellObject[] | undefined)[];
  const hiddenOf = (name: string, what: "rows" | "columns", count: number): { hidden: boolean }[] =>
    [...spans(table.below(name), what)].flatMap(([{ attributes }, from, to]) =>
      Array(Math.max(Math.min(to, count) - from, 0)).fill({
        hidden: (attributes.visibility ?? "visible") !== "visible",
      }),
    );
  sheet["!rows"] = hiddenOf("table-row", "rows", data.length);
  sheet["!cols"] = hiddenOf(
    "table-column",
    "columns",
    data.reduce((most, row) => Math.max(most, row?.length ?? 0), 0),
  );
  for (const [row, top, bottom] of spans(table.below("table-row"), "rows"))
    for (const cells of data.slice(top, bottom))
      for (const [saved, left, right] of spans(row.children, "columns"))
        for (const cell of cells?.slice(left, right) ?? []) mendCell(cell, saved);
}

export function mendOpenSheets(book: WorkBook, content: Element): void {
  const hidden = content
    .below("style")
    .filter((style) => style.child("table-properties")?.attributes.display === "false");
  const tables = content.child("body", "spreadsheet")?.all("table") ?? [];
  const isHidden = ({ attributes }: Element): boolean =>
    hidden.some((style) => style.attributes.name === attributes["style-name"]);
  book.Workbook = { ...book.Workbook, Sheets: tables.map((table) => ({ Hidden: isHidden(table) ? 1 : 0 })) };
  for (const [at, table] of tables.entries()) mendSheet(book.Sheets[book.SheetNames[at] ?? ""] ?? {}, table);
}
