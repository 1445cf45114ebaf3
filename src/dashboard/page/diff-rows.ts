/** Hunks as lines in coloured pieces, paired up for showing side by side. */
import { diffWordsWithSpace } from "diff";
import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";

export interface Piece {
  text: string;
  /** The highlighter's class names. */
  scope?: string;
  isChanged?: boolean;
}

export interface Line {
  kind: "plain" | "added" | "removed";
  /** In the old text, and in the new. */
  numbers: [number?, number?];
  pieces: Piece[];
  isUnended?: boolean;
}

/** Lines that were replaced by others; or one that stays, on both sides. */
export interface Block {
  old: Line[];
  now: Line[];
}

const highlighter = createLowlight(common);
highlighter.registerAlias({ xml: ["vue", "svelte", "htm"], json: ["ipynb"] });
const MAX_EDITS = 60;
/** Lines that share less than this are not one line reworded. */
const MIN_SHARED = 0.4;

function highlighted(text: string, name: string): Piece[][] {
  const language = (name.split(/[./\\]/).at(-1) as string).toLowerCase();
  if (!highlighter.registered(language)) return [];
  const lines: Piece[][] = [[]];
  const add = (node: RootContent, scope?: string): void => {
    if (node.type === "element")
      for (const child of node.children) add(child, String(node.properties.className).replaceAll(",", " "));
    if (node.type === "text")
      for (const [at, part] of node.value.split("\n").entries()) {
        if (at > 0) lines.push([]);
        lines.at(-1)?.push({ text: part, scope });
      }
  };
  for (const node of highlighter.highlight(language, text).children) add(node);
  return lines;
}

/** `parts` cut the line's text in another way. */
function mark(line: Line, parts: { value: string; added: boolean; removed: boolean }[]): void {
  const isChanged = parts.flatMap(({ value, added, removed }) => Array<boolean>(value.length).fill(added || removed));
  let at = 0;
  line.pieces = line.pieces.flatMap(({ text, scope }) => {
    const pieces: Piece[] = [];
    for (const character of text) {
      const last = pieces.at(-1);
      if (last && last.isChanged === isChanged[at]) last.text += character;
      else pieces.push({ text: character, scope, isChanged: isChanged[at] });
      at += character.length;
    }
    return pieces;
  });
}

function markWords(old: Line, now: Line): void {
  const [before = "", after = ""] = [old, now].map(({ pieces }) => pieces.map(({ text }) => text).join(""));
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MAX_EDITS }) ?? [];
  const shared = parts.flatMap(({ value, added, removed }) => (added || removed ? [] : value.trim())).join("");
  if (!shared || shared.length < MIN_SHARED * Math.min(before.trim().length, after.trim().length)) return;
  mark(
    old,
    parts.filter(({ added }) => !added),
  );
  mark(
    now,
    parts.filter(({ removed }) => !removed),
  );
}

/** By hunk. `name` is the file's. */
export function blocksOf(hunks: string, name: string, texts: readonly string[] = []): Block[][] {
  const [before, after] = texts.map((text) => highlighted(text, name));
  return hunks.split(/\n(?=@@)/).map((hunk) => {
    const [header = "", ...rows] = hunk.split("\n");
    let [old = 0, now = 0] = [/-(\d+)/, /\+(\d+)/].map((number) => Number(number.exec(header)?.[1]));
    const blocks: Block[] = [];
    let line: Line | undefined;
    for (const row of rows) {
      if (line && row.startsWith("\\")) {
        line.isUnended = true;
        continue;
      }
      const kind = row.startsWith("+") ? "added" : row.startsWith("-") ? "removed" : "plain";
      if (kind === "plain" || (line?.kind ?? "plain") === "plain") blocks.push({ old: [], now: [] });
      const pieces = (kind === "removed" ? before?.[old - 1] : after?.[now - 1]) ?? [{ text: row.slice(1) }];
      line = { kind, pieces, numbers: [kind === "added" ? undefined : old++, kind === "removed" ? undefined : now++] };
      if (kind !== "added") blocks.at(-1)?.old.push(line);
      if (kind !== "removed") blocks.at(-1)?.now.push(line);
    }
    for (const block of blocks)
      for (const [at, each] of block.old.entries())
        if (block.now[at] && block.now[at] !== each) markWords(each, block.now[at]);
    return blocks;
  });
}
