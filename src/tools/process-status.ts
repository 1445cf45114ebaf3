import * as z from "zod";
import { LIMITS } from "../base/limits.ts";
import { escapeUnprintable } from "../policy/path-syntax.ts";
import type { Process } from "../processes/process.ts";
import { badCursor, invalid, optionalText } from "./arguments.ts";
import { linePattern } from "./line-pattern.ts";
import { freshOutput, pagedOutput, processSchema, processText, stateOf } from "./process-report.ts";
import { actingTool } from "./tool.ts";

const listedSchema = z.object({ id: z.string(), state: z.string(), seconds: z.int(), command: z.string() });

function listed([id, process]: [string, Process]): z.output<typeof listedSchema> {
  return {
    id,
    state: process.isAlive ? "running" : `exit ${process.ending?.code}`,
    seconds: Math.round((Date.now() - process.startedAt) / 1000),
    command: escapeUnprintable(process.label),
  };
}

export const processStatus = actingTool({
  name: "process_status",
  description:
    "A process's new output. Types input first (tty only; end lines with \\n); waits for the regex until, or up to waitMs for its exit. No id lists processes.",
  input: z.strictObject({
    id: optionalText,
    waitMs: z.int().min(0).optional(),
    until: z.string().max(LIMITS.globLength).optional(),
    input: z.string().max(LIMITS.commandLength).optional(),
    cursor: optionalText,
  }),
  output: processSchema.extend({ processes: z.array(listedSchema).optional() }),

  async plan({ id, input, until, cursor }, workspace) {
    if (!id && (input || until || cursor))
      throw invalid("id is missing.", "Leave all arguments out to list your processes.");
    if (until) await linePattern("until", until);
    if (!id || !input) return undefined;
    const { launch, ending } = workspace.context.caller.processes.get(id);
    if (ending)
      throw invalid(
        `${id} has ended (exit ${ending.code}), so it takes no input.`,
        "Leave input out to see its output.",
      );
    if (!launch.tty) throw invalid(`${id} has no terminal, so its stdin is closed.`, "Run it with tty.");
    return { kind: "type", id, text: input };
  },

  async report({ id, waitMs, until, input, cursor }, workspace) {
    const { processes } = workspace.context.caller;
    if (!id) return { data: { processes: [...processes.kept].map(listed) } };
    const process = processes.get(id);
    const state = (): ReturnType<typeof stateOf> => stateOf(process, () => processes.keep(process));
    const hasNothingNew = process.ending && process.output.seen === process.output.length;
    const span = cursor || (hasNothingNew && process.skipped?.join("-"));
    if (span) {
      const [, from, to] = /^(\d{1,15})(?:-(\d{1,15}))?$/.exec(span) ?? [];
      if (from === undefined) throw badCursor();
      process.skipped = undefined;
      const { text, next } = pagedOutput(process, workspace, Number(from), Number(to ?? Infinity));
      const rest = { cursor: [next, to].filter(Boolean).join("-"), input: undefined };
      return next === undefined ? { data: { output: text, ...state() } } : { data: { output: text }, more: rest };
    }

    const waiting = {
      ms: Math.min(waitMs ?? (until || input ? Infinity : 0), workspace.waitMs),
      until: until ? await linePattern("until", until) : undefined,
      forPrompt: Boolean(input) && !until && waitMs === undefined,
    };
    const hasMatched = await process.wait(waiting, workspace.work);
    let more: Record<string, unknown> | undefined;
    const output = freshOutput(process, workspace, (skipped) => {
      more = { cursor: skipped, input: undefined, until: undefined, waitMs: undefined };
      return "";
    });
    const { remarks = [], ...rest } = state();
    return {
      data: { output, remarks: [...(until && !hasMatched ? ["until did not match."] : []), ...remarks], ...rest },
      more,
    };
  },

  render: ({ processes, ...data }) =>
    processes
      ? processes
          .map(({ id, state, seconds, command }) => `${id} ${state}, started ${seconds} s ago: ${command}`)
          .join("\n") || "No processes."
      : processText(data),
});
