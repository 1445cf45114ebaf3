/** How plain text shows what a page shows by position or by type, the same for every format. */

import { counted } from "../base/format.ts";
import { groupBy } from "../base/group-by.ts";

export const MERGED = { left: "←", up: "↑" };
/** A header or footer has another on each page, so the one that was saved with it means nothing. */
export const PAGE_NUMBER = "[page number]";

const grouped = (text: string): string => (/^[\p{L}\p{N}]+$/u.test(text) ? text : `{${text}}`);

/** Spaces around the text stay outside its marks. */
function wrapped(text: string, mark: (core: string) => string): string {
  const core = text.trim();
  return core === "" ? text : text.replace(core, () => mark(core));
}

export const MARKS = {
  // A raised "st" or "®" says nothing by being raised.
  raised: (text: string) =>
    wrapped(text, (core) => (/^(st|nd|rd|th|[®™©*†‡])$/.test(core) ? core : `^${grouped(core)}`)),
  lowered: (text: string) => wrapped(text, (core) => `_${core.length > 1 ? `{${core}}` : core}`),
  struck: (text: string) => wrapped(text, (core) => `~~${core}~~`),
  hidden: (text: string) => wrapped(text, (core) => `[hidden: ${core}]`),
  inserted: (text: string) => wrapped(text, (core) => `[inserted: ${core}]`),
  deleted: (text: string) => wrapped(text, (core) => `[deleted: ${core}]`),
};
export type Mark = keyof typeof MARKS;

/** Text with the marks that it carries, the outermost last. */
export interface Piece {
  text: string;
  marks: readonly Mark[];
}

/** Programs split text into runs anywhere, so neighbours with equal marks are joined first. */
export function marked(pieces: readonly Piece[]): string {
  const joined: Piece[] = [];
  for (const piece of pieces.filter(({ text }) => text !== "")) {
    const last = joined.at(-1);
    if (last && String(last.marks) === String(piece.marks)) last.text += piece.text;
    else joined.push({ ...piece });
  }
  return joined
    .map(({ text, marks }, at) => {
      const shown = marks.reduce((inner, mark) => MARKS[mark](inner), text);
      // `10^6` and then `7` would read as `10^67`.
      const runsOn =
        /^[\p{L}\p{N}]/u.test(joined[at + 1]?.text ?? "") &&
        (marks[0] === "raised" || (marks[0] === "lowered" && /^\d/.test(joined[at + 1]?.text ?? "")));
      return runsOn ? shown.replace(/([\^_])([\p{L}\p{N}]+)$/u, "$1{$2}") : shown;
    })
    .join("");
}

export function linked(text: string, target: string | undefined): string {
  return !target || text.trim() === "" || target.replace(/^mailto:|\/$/g, "") === text.trim().replace(/\/$/, "")
    ? text
    : `[${text}](${target})`;
}

/** Without the spaces and hyphens that only steer line breaks, which nobody sees or would search for. */
export function asTyped(text: string): string {
  return text
    .replace(/[\u00a0\u202f]/g, " ")
    .replaceAll("\u2011", "-")
    .replaceAll("\u00ad", "");
}

/** Boxes that have a place come from the top left, whenever they were added. The others keep their turn. */
export function byPlace<T>(boxes: readonly T[], placeOf: (box: T) => [top: number, left: number] | undefined): T[] {
  const placed = boxes.flatMap((box) => [placeOf(box)].flatMap((place) => (place ? { box, place } : [])));
  placed.sort((a, b) => a.place[0] - b.place[0] || a.place[1] - b.place[1]);
  return boxes.map((box) => (placeOf(box) ? (placed.shift()?.box as T) : box));
}

export const checkBox = (isChecked: boolean): string => (isChecked ? "☒" : "☐");
export const oneLine = (text: string): string =>
  text
    .trim()
    .replace(/\s*\n\s*/g, " / ")
    .replaceAll("\t", " | ");
export const rowText = (cells: readonly string[]): string => `${cells.map(oneLine).join("\t").replace(/\t+$/, "")}\n`;

/** Counts what cannot be shown as text. */
export class LeftOut {
  readonly #kinds: string[] = [];

  /** Returns the mark for its place. */
  add(kind: string, description = ""): string {
    this.#kinds.push(kind);
    return `[${kind}${description.trim() && `: ${oneLine(description)}`}]`;
  }

  get notes(): string[] {
    const counts = [...groupBy(this.#kinds, String)].map(([kind, { length }]) => counted(length, kind));
    return counts.length > 0 ? [`Not shown: ${counts.join(", ")}.`] : [];
  }
}
