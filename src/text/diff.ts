import { diffArrays } from "diff";
import { LIMITS } from "../base/limits.ts";

/** `removed` lines at index `oldAt` of the old text became `added` lines at `newAt` of the new. */
interface Block {
  oldAt: number;
  newAt: number;
  removed: number;
  added: number;
}

export interface Difference {
  added: number;
  removed: number;
  /** The first line of the new text that differs. */
  firstLine?: number;
  hunks(context?: number, firstLines?: [number, number]): string;
}

/** Lines keep their newline, so that a missing last one is a difference. */
function linesOf(text: string): string[] {
  const lines = text.split("\n");
  const last = lines.pop();
  const ended = lines.map((line) => `${line}\n`);
  return last ? [...ended, last] : ended;
}

/**
 * The indexes of the lines that both sides share, as pairs. Lines found on one side only are set
 * aside first: they cannot pair, and the search is quadratic in what differs.
 */
function sharedLines(a: string[], b: string[], timeout: number): [number, number][] {
  const alsoIn = (lines: string[], other: Set<string>): number[] =>
    lines.flatMap((line, at) => (other.has(line) ? at : []));
  const [inA, inB] = [alsoIn(a, new Set(b)), alsoIn(b, new Set(a))];
  const parts = diffArrays(
    inA.map((at) => a[at]),
    inB.map((at) => b[at]),
    { timeout },
  );
  const pairs: [number, number][] = [];
  let [x, y] = [0, 0];
  // Out of time, no pairs: a diff that replaces everything is long, but true.
  for (const { added, removed, count } of parts ?? []) {
    if (added) y += count;
    else if (removed) x += count;
    else for (let n = 0; n < count; n++) pairs.push([inA[x++] as number, inB[y++] as number]);
  }
  return pairs;
}

function blocksOf(a: string[], b: string[], timeout: number): Block[] {
  let head = 0;
  while (head < a.length && a[head] === b[head]) head++;
  let tail = 0;
  while (tail < Math.min(a.length, b.length) - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  const [middleA, middleB] = [a.slice(head, a.length - tail), b.slice(head, b.length - tail)];
  const blocks: Block[] = [];
  let [x, y] = [0, 0];
  for (const [nextX, nextY] of [...sharedLines(middleA, middleB, timeout), [middleA.length, middleB.length] as const]) {
    if (nextX > x || nextY > y) blocks.push({ oldAt: head + x, newAt: head + y, removed: nextX - x, added: nextY - y });
    [x, y] = [nextX + 1, nextY + 1];
  }
  return blocks;
}

function formatHunks(
  a: string[],
  b: string[],
  blocks: Block[],
  context: number,
  [oldFirst, newFirst]: [number, number],
): string {
  const marked = (mark: string, lines: string[]): string =>
    lines
      .map((line) => (line.endsWith("\n") ? mark + line : `${mark}${line}\n\\ No newline at end of file\n`))
      .join("");
  const range = (first: number, count: number): string => `${count === 0 ? first - 1 : first},${count}`;
  let text = "";
  for (let index = 0; index < blocks.length; ) {
    const first = blocks[index] as Block;
    const start = Math.max(0, first.oldAt - context);
    let [position, growth, body] = [start, 0, ""];
    for (
      let block = blocks[index];
      block && (block === first || block.oldAt - position <= 2 * context);
      block = blocks[++index]
    ) {
      body += marked(" ", a.slice(position, block.oldAt));
      position = block.oldAt + block.removed;
      body +=
        marked("-", a.slice(block.oldAt, position)) + marked("+", b.slice(block.newAt, block.newAt + block.added));
      growth += block.added - block.removed;
    }
    const end = Math.min(a.length, position + context);
    const newStart = start + first.newAt - first.oldAt;
    text += `@@ -${range(start + oldFirst, end - start)} +${range(newStart + newFirst, end - start + growth)} @@\n`;
    text += body + marked(" ", a.slice(position, end));
  }
  return text.slice(0, -1);
}

const STRIDE = 4096;

/** The length and number of the whole lines that both texts start with. */
function sharedStart(before: string, after: string): { length: number; lines: number } {
  let at = 0;
  while (at + STRIDE <= before.length && before.slice(at, at + STRIDE) === after.slice(at, at + STRIDE)) at += STRIDE;
  let [length, lines] = [0, 0];
  for (let end = before.indexOf("\n"); end >= 0 && end < at; end = before.indexOf("\n", length))
    [length, lines] = [end + 1, lines + 1];
  return { length, lines };
}

/** The length of the whole lines that both texts end with. */
function sharedEnd(before: string, after: string): number {
  const part = (text: string, back: number): string => text.slice(text.length - back - STRIDE, text.length - back);
  let back = 0;
  while (back + STRIDE <= Math.min(before.length, after.length) && part(before, back) === part(after, back))
    back += STRIDE;
  const lineEnd = before.indexOf("\n", before.length - back);
  return lineEnd < 0 ? 0 : before.length - lineEnd - 1;
}

export function difference(before: string, after: string, timeout: number = LIMITS.diffMs): Difference {
  // Most edits are small, and splitting all of a long file into lines would be most of their cost.
  const start = sharedStart(before, after);
  const rests = [before, after].map((text) => text.slice(start.length)) as [string, string];
  const end = sharedEnd(...rests);
  const [a, b] = rests.map((rest) => linesOf(rest.slice(0, rest.length - end))) as [string[], string[]];
  const blocks = blocksOf(a, b, timeout).map((block) => ({
    ...block,
    oldAt: block.oldAt + start.lines,
    newAt: block.newAt + start.lines,
  }));
  return {
    added: blocks.reduce((sum, block) => sum + block.added, 0),
    removed: blocks.reduce((sum, block) => sum + block.removed, 0),
    firstLine: blocks[0] && blocks[0].newAt + 1,
    hunks: (context = 3, firstLines = [1, 1]) =>
      formatHunks(linesOf(before), linesOf(after), blocks, context, firstLines),
  };
}
