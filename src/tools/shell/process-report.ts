/** What `exec`, `process_status` and `process_kill` say of a process. */

import * as z from "zod";
import { cursorFormat } from "../../base/cursor.ts";
import { formatSize } from "../../base/format.ts";
import type { Output, Passage } from "../../processes/output.ts";
import type { ProcessView } from "../../processes/process.ts";
import { withoutBinary } from "../../text/terminal-text.ts";
import { fitTokens } from "../../text/tokens.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { optionalText } from "../arguments.ts";

export const processSchema = z.object({
  output: optionalText,
  remarks: z.array(z.string()).optional(),
  exitCode: z.int().optional(),
  id: optionalText,
});
export type ProcessData = z.output<typeof processSchema>;

export const OUTPUT_CURSOR = cursorFormat({ from: "number", to: "number?" });

const NOT_FOUND = 127;
const NOT_ON_PATH = "If it is installed: PATH lacks what a profile adds (nvm, pyenv). Use its full path, or bash -lic.";
/** Above what any text needs. */
const BYTES_PER_TOKEN = 5;
/** Of the budget, when not all fits. Errors and totals are mostly at the end. */
const SHARES = { head: 0.12, tail: 0.38 };

/** As much as fits from `from` on, in whole lines if it has any. */
function forwards(output: Output, from: number, to: number, tokens: number): Passage {
  const passage = output.read(from, Math.min(to, from + Math.ceil(tokens * BYTES_PER_TOKEN)));
  const fitting = passage.text.slice(0, fitTokens(passage.text, tokens).length);
  const isAll = passage.to >= to && fitting === passage.text;
  const text = isAll ? fitting : fitting.slice(0, fitting.lastIndexOf("\n") + 1 || undefined);
  return { text, from: passage.from, to: passage.from + Buffer.byteLength(text) };
}

function backwards(output: Output, least: number, to: number, tokens: number): Passage {
  for (let size = Math.ceil(tokens * BYTES_PER_TOKEN); ; ) {
    const passage = output.read(Math.max(to - size, least), to);
    const { length } = fitTokens(passage.text, tokens);
    if (length === passage.text.length) {
      const text = passage.text.slice(passage.text.slice(0, length / 2).indexOf("\n") + 1);
      return { text, from: to - Buffer.byteLength(text), to };
    }
    size = Math.floor((0.95 * (to - passage.from) * length) / passage.text.length);
  }
}

function tidy(text: string): string {
  return withoutBinary(text).replace(/\n$/, "");
}

/** The output since the last look. If that is long, its head and tail, with `hint` saying how to get the rest. */
export function freshOutput(
  process: ProcessView,
  { settings }: WorkspaceReader,
  hint: (cursor: string) => string,
): string {
  const { output } = process;
  const [from, to] = [output.seen, output.length];
  const whole = forwards(output, from, to, settings.resultTokens - 50);
  output.seen = to;
  if (whole.to >= to && whole.from === from) return tidy(whole.text);
  const head = forwards(output, from, to, settings.resultTokens * SHARES.head);
  const tail = backwards(output, head.to, to, settings.resultTokens * SHARES.tail);
  const start = head.from > from ? from : head.to;
  process.skipped = { from: start, to: tail.from };
  const gap = `[${formatSize(tail.from - start)} left out${hint(OUTPUT_CURSOR.format(process.skipped))}]`;
  return [...(head.from > from ? [] : [tidy(head.text)]), gap, tidy(tail.text)].join("\n");
}

/** One page of a span. */
export function pagedOutput(
  { output }: ProcessView,
  { settings }: WorkspaceReader,
  from: number,
  end: number,
): { text: string; next?: number } {
  const to = Math.min(end, output.length);
  const [lostFrom, lostTo] = output.lost;
  const start = from >= lostFrom && from < lostTo ? Math.min(lostTo, to) : from;
  const page = forwards(output, start, to, settings.resultTokens - 50);
  const lost = start > from ? [`[${formatSize(start - from)} were not kept]`] : [];
  return { text: [...lost, tidy(page.text)].join("\n"), next: page.to < to && page.text !== "" ? page.to : undefined };
}

/** `keep` gives the process an id. */
export function stateOf(process: ProcessView, keep: () => string): Omit<ProcessData, "output"> {
  const { ending, hasTimedOut, launch } = process;
  if (!ending) return { id: keep() };
  const remarks = [
    ...(ending.notes ?? []),
    ...(ending.code === NOT_FOUND ? [NOT_ON_PATH] : []),
    ...(ending.failure ? [ending.failure.message] : []),
    ...(hasTimedOut ? [`timed out after ${launch.timeoutMs} ms`] : ending.signal ? [`killed by ${ending.signal}`] : []),
    ...(process.isAlive ? [`What it started runs on as ${keep()}.`] : []),
    ...process.changeLines,
  ];
  return { exitCode: ending.code, remarks: remarks.length > 0 ? remarks : undefined };
}

export function processText({ output, remarks = [], exitCode, id }: ProcessData): string {
  const last = exitCode === undefined ? id && `process ${id}` : `exit ${exitCode}`;
  return [output, ...remarks, last].filter(Boolean).join("\n");
}
