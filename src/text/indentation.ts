import { indentOf } from "./lines.ts";

export type Reindent = (line: string) => string;

/**
 * How to indent new lines, given that `written` stands for `actual` in the file. Undefined unless
 * every line is off by the same indentation.
 */
export function uniformShift(written: readonly string[], actual: (index: number) => string): Reindent | undefined {
  let shift: { add: string; remove: string } | undefined;
  for (const [index, line] of written.entries()) {
    if (line.trim() === "") continue;
    const [theirs, ours] = [indentOf(line), indentOf(actual(index))];
    shift ??= ours.endsWith(theirs)
      ? { add: ours.slice(0, ours.length - theirs.length), remove: "" }
      : { add: "", remove: theirs.slice(0, theirs.length - ours.length) };
    if (shift.add + theirs !== shift.remove + ours) return undefined;
  }
  const { add = "", remove = "" } = shift ?? {};
  return (line) => (line.trim() === "" ? line : add + (line.startsWith(remove) ? line.slice(remove.length) : line));
}
