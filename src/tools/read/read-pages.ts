/** Reads ranges of a text into a result's budget, and says where to go on. */

import * as z from "zod";
import { cursorFormat } from "../../base/cursor.ts";
import { ToolError } from "../../base/errors.ts";
import type { TaskContext } from "../../base/task-context.ts";
import type { LineRange } from "../../text/lines.ts";
import type { Budget } from "../../text/tokens.ts";
import { LineReader } from "../../workspace/line-reader.ts";
import { invalid, pastTheEnd } from "../arguments.ts";
import type { TextView } from "./read-view.ts";

export const passageSchema = z.object({
  startLine: z.int(),
  endLine: z.int(),
  text: z.string(),
  /** Its first line began on the page before, or its last goes on in the next. */
  startsMidLine: z.boolean().optional(),
  endsMidLine: z.boolean().optional(),
});
export type Passage = z.output<typeof passageSchema>;

export const spanSchema = z.object({ start: z.int(), end: z.int(), size: z.int(), text: z.string() });

export type Selection = { tail: number } | LineRange;

/** `version` is the file's revision; for one too large to have any, its inode. `midLine` is 1 within a cut line. */
export const READ_CURSOR = cursorFormat({
  range: "number",
  line: "signed",
  offset: "number",
  version: "text",
  midLine: "number?",
});
export type Resume = ReturnType<typeof READ_CURSOR.parse>;

interface Request {
  shown: string;
  version: string;
  selections: readonly Selection[];
  numbered: boolean;
  budget: Budget;
  /** Whether this file opens the page, so that something of it must be shown. */
  opensPage: boolean;
  from?: Resume;
}

export interface Passages {
  passages?: Passage[];
  span?: z.output<typeof spanSchema>;
  totalLines?: number;
  invalidUtf8: boolean;
  next?: Resume;
}

const RANGE_LABEL = "00000-00000, ";

function requireSameVersion({ shown, version, from }: Request): void {
  if (from && from.version !== version) {
    throw new ToolError(
      "STALE",
      `${shown} has changed since the previous page${from.line ? `, which ended near line ${from.line}` : ""}.`,
      "Read it again without cursor.",
    );
  }
}

export async function readSpan(
  view: TextView,
  request: Request,
  { startByte = 0, endByte = Infinity }: { startByte?: number; endByte?: number },
  task: TaskContext,
): Promise<Passages> {
  requireSameVersion(request);
  const { size } = view.source;
  const { shown, version, from, budget } = request;
  const [start, last] = [Math.max(from?.offset ?? startByte, view.codec.bom.length), Math.min(endByte, size)];
  if (start > last)
    throw invalid(`${shown} has ${size} bytes, and none from ${start} to ${endByte}.`, "Use an earlier startByte.");
  const { text, end } = await new LineReader(view.source, view.codec, task).span(start, last, budget);
  const next = end < last ? { range: 0, line: 0, offset: end, version } : undefined;
  return { span: { start, end, size, text }, invalidUtf8: view.invalidUtf8 ?? false, next };
}

export async function readPassages(view: TextView, request: Request, task: TaskContext): Promise<Passages> {
  requireSameVersion(request);
  const { shown, version, selections, numbered, budget, from } = request;
  const reader = new LineReader(view.source, view.codec, task);
  const { totalLines } = view;
  const result = { passages: [] as Passage[], totalLines, invalidUtf8: view.invalidUtf8 ?? false };
  let lineStart = reader.start;

  for (let range = from?.range ?? 0; range < selections.length; range++) {
    const selection = selections[range] as Selection;
    const resumed = range === from?.range ? from : undefined;
    const { startLine, endLine } =
      "tail" in selection
        ? totalLines === undefined
          ? { startLine: -selection.tail, endLine: -1 }
          : { startLine: Math.max(totalLines - selection.tail + 1, 1), endLine: totalLines }
        : selection;
    const known = resumed
      ? { line: resumed.line, offset: resumed.offset }
      : lineStart.line <= startLine
        ? lineStart
        : reader.start;
    const start =
      startLine < 0 && !resumed ? await reader.seekFromEnd(-startLine) : await reader.seek(known, startLine);
    if (start.line < startLine || (startLine > 1 && reader.isAtEnd(start))) {
      if (result.passages.length > 0 || range > 0) continue;
      throw pastTheEnd(shown, startLine, reader.isAtEnd(start) ? start.line - 1 : start.line);
    }
    if (!resumed?.midLine) lineStart = start.line > 0 ? start : reader.start;

    if (result.passages.length > 0) budget.take(RANGE_LABEL);
    const page = await reader.page(start, endLine, budget, numbered, request.opensPage && result.passages.length === 0);
    result.invalidUtf8 ||= page.invalidUtf8;
    if (page.lines.length > 0) {
      result.passages.push({
        startLine: start.line,
        endLine: start.line + page.lines.length - 1,
        text: page.lines.map((line, index) => (numbered ? `${start.line + index}\t${line}` : line)).join("\n"),
        startsMidLine: resumed?.midLine ? true : undefined,
        endsMidLine: page.cutInside || undefined,
      });
    }
    if (page.next)
      return { ...result, next: { ...page.next, range, midLine: page.cutInside ? 1 : undefined, version } };
  }
  return result;
}
