/** What a task has done to one file, for the page to draw. */

import { KIB, MIB } from "../base/limits.ts";
import { modeOf, type Step, sameItem, tailOf } from "../base/plan.ts";
import { terminalSafe } from "../policy/path-syntax.ts";
import { difference } from "../text/diff.ts";
import { toLf } from "../text/lines.ts";
import { recordedSides, textsOf } from "../workspace/history/step-diffs.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Sources } from "./sources.ts";

export interface FileDiff {
  added?: number;
  removed?: number;
  hunks?: string;
  /** Whole, as a hunk may start inside a comment. Absent for a large file. */
  texts?: [before: string, after: string];
  /** What the hunks do not show. */
  remark?: string;
}

/** Of one file's diff; and a page takes no more files once it has as much. */
export const MAX_LINES = 5000;
export const MAX_CHARACTERS = 4 * MIB;
const MAX_HIGHLIGHTED = 200 * KIB;

function lineEndsOf(text: string): string | undefined {
  return [text.includes("\r\n") && "CRLF", /(?<!\r)\n/.test(text) && "LF"].filter(Boolean).join(" and ") || undefined;
}

function changeText(what: string, [before, after]: (string | undefined)[]): string | false {
  return before !== undefined && after !== undefined && before !== after && `${what} ${before} → ${after}.`;
}

export async function diffOf(sources: Sources, workspace: Workspace, file: Step): Promise<FileDiff> {
  const { before, after } = file;
  const item = after ?? before;
  const mode = changeText(
    "Mode",
    [before, after].map((each) => modeOf(each)?.toString(8)),
  );
  const remarks = (...all: (string | false | undefined)[]): FileDiff => ({
    remark: [...all, mode].filter(Boolean).join(" "),
  });
  if (item?.kind === "link") return remarks(`A link to ${terminalSafe(item.target)}.`);
  if (item?.kind !== "file") return remarks(file.source && "All that it holds has moved with it, and would move back.");
  if (sameItem(before, after) && !tailOf(file)) return remarks("Its content is the same.");
  const read = recordedSides(workspace, sources.store);
  const decoded = await textsOf(workspace, file, read);
  // Bytes that are no UTF-8 would all look alike.
  const isLossy = decoded.some((text) => text?.includes("\uFFFD"));
  const sides = isLossy ? await textsOf(workspace, file, read, "latin1") : decoded;
  const [old, now] = sides.map((text) => text && terminalSafe(sources.masked(toLf(text))));
  if (old === undefined || now === undefined)
    return remarks("No text to show: it is binary or large, or a side of it was not kept.");
  const ends = changeText("Line ends", (sides as string[]).map(lineEndsOf));
  const { added, removed, hunks } = difference(old, now);
  if (added + removed === 0)
    return remarks(ends || (before && after ? "Only line ends, the encoding or a masked secret differ." : "Empty."));
  const whole = hunks();
  const shown = whole.split("\n", MAX_LINES).join("\n").slice(0, MAX_CHARACTERS);
  return {
    ...{ added, removed, hunks: shown.toWellFormed() },
    texts: Math.max(old.length, now.length) <= MAX_HIGHLIGHTED ? [old, now] : undefined,
    ...remarks(
      shown !== whole && "Only the start of this diff is shown; haft history --change has each change whole.",
      tailOf(file) && "At the end of the file.",
      isLossy && "Shown as Latin-1.",
      ends,
    ),
  };
}
