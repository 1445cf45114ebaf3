import * as z from "zod";
import { LIMITS } from "../../base/limits.ts";
import { escapeUnprintable } from "../../policy/path-syntax.ts";
import type { ProcessView } from "../../processes/process.ts";
import { invalid, optionalText } from "../arguments.ts";
import type { Capabilities } from "../capabilities.ts";
import type { Answer } from "../tool.ts";
import { processTool } from "../tool.ts";
import { linePattern } from "./line-pattern.ts";
import { freshOutput, OUTPUT_CURSOR, pagedOutput, processSchema, processText, stateOf } from "./process-report.ts";

const listedSchema = z.object({ id: z.string(), state: z.string(), seconds: z.int(), command: z.string() });

function listed([id, process]: [string, ProcessView]): z.output<typeof listedSchema> {
  return {
    id,
    state: process.isAlive ? "running" : `exit ${process.ending?.code}`,
    seconds: Math.round((Date.now() - process.startedAt) / 1000),
    command: escapeUnprintable(process.label),
  };
}

const schema = z.strictObject({
  id: optionalText,
  waitMs: z.int().min(0).optional(),
  until: z.string().max(LIMITS.globLength).optional(),
  input: z.string().max(LIMITS.commandLength).optional(),
  cursor: optionalText,
});
const outputSchema = processSchema.extend({ processes: z.array(listedSchema).optional() });

async function statusOf(
  { waitMs, until, input, cursor }: z.output<typeof schema>,
  { workspace, processes }: Pick<Capabilities, "workspace" | "processes">,
  process: ProcessView,
): Promise<Answer<z.output<typeof outputSchema>>> {
  const state = (): ReturnType<typeof stateOf> => stateOf(process, () => processes.keep(process));
  const hasNothingNew = process.ending && process.output.seen === process.output.length;
  const span = cursor ? OUTPUT_CURSOR.parse(cursor) : hasNothingNew && process.skipped;
  if (span) {
    process.skipped = undefined;
    const { text, next } = pagedOutput(process, workspace, span.from, span.to ?? Infinity);
    const rest = { cursor: OUTPUT_CURSOR.format({ ...span, from: next ?? 0 }), input: undefined };
    return next === undefined ? { data: { output: text, ...state() } } : { data: { output: text }, more: rest };
  }

  const waiting = {
    ms: Math.min(waitMs ?? (until || input ? Infinity : 0), processes.waitMs()),
    until: until ? await linePattern("until", until) : undefined,
    forPrompt: Boolean(input) && !until && waitMs === undefined,
  };
  const hasMatched = await process.wait(waiting, workspace.task);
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
}

export const processStatus = processTool({
  name: "process_status",
  description:
    "A process's new output. Types input first (tty only; end lines with \\n); waits for the regex until, or up to waitMs for its exit. No id lists processes.",
  uses: ["workspace", "processes"],
  input: schema,
  output: outputSchema,

  async run(args, given) {
    const { id, input, until, cursor } = args;
    if (!id && (input || until || cursor))
      throw invalid("id is missing.", "Leave all arguments out to list your processes.");
    if (until) await linePattern("until", until);
    if (!id) return { data: { processes: given.processes.all().map(listed) } };
    const process = given.processes.get(id);
    if (!input) return statusOf(args, given, process);
    const { launch, ending } = process;
    if (ending)
      throw invalid(
        `${id} has ended (exit ${ending.code}), so it takes no input.`,
        "Leave input out to see its output.",
      );
    if (!launch.tty) throw invalid(`${id} has no terminal, so its stdin is closed.`, "Run it with tty.");
    return { kind: "process", action: { kind: "type", id, text: input } };
  },

  report: statusOf,

  render: ({ processes, ...data }) =>
    processes
      ? processes
          .map(({ id, state, seconds, command }) => `${id} ${state}, started ${seconds} s ago: ${command}`)
          .join("\n") || "No processes."
      : processText(data),
});
