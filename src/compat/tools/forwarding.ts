/** Turns a row of a profile's table into a tool. It calls one of Haft's, so it can do nothing that Haft's cannot. */

import * as z from "zod";
import { cursorFormat } from "../../base/cursor.ts";
import { attempt, ToolError } from "../../base/errors.ts";
import { refuseOverwriting } from "../../base/plan.ts";
import { estimateTokens } from "../../text/tokens.ts";
import { optionalText } from "../../tools/arguments.ts";
import type { Capabilities } from "../../tools/capabilities.ts";
import type { FilesEffect } from "../../tools/effect.ts";
import { type Arguments, parseArguments } from "../../tools/parse-arguments.ts";
import { type Answer, needsOf, type Tool, textOf } from "../../tools/tool.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";

/** One of several calls to a reading tool. */
interface Part {
  label?: string;
  args: Arguments;
}

export interface PartResult {
  label?: string;
  outcome: string | ToolError;
}

type Given<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

/** What a row may look at, besides what its tool uses. */
export type Context = Pick<Capabilities, "settings" | "scratch" | "workspace">;

interface Row<Shape extends z.ZodRawShape> {
  name: string;
  description: string;
  input: Shape;
  to: Tool;
  /** Without it, the arguments pass as they are. */
  args?(given: Given<Shape>, context: Context): Arguments | Part[];
  /** Refuses where Haft would ask before it overwrites. */
  neverOverwrites?: boolean;
  /** Words the result as the other server does, from a reading tool's data or a changing tool's plan. */
  text?(data: never, given: Given<Shape>, workspace: WorkspaceReader): string | Promise<string>;
  join?(parts: readonly PartResult[]): string;
}
type AnyRow = Row<z.ZodRawShape>;

function joined(parts: readonly PartResult[]): string {
  return parts
    .map(
      ({ label, outcome }) => (label ? `${label}:\n` : "") + (outcome instanceof ToolError ? outcome.message : outcome),
    )
    .join("\n");
}

function parsedFor(to: Tool, args: unknown): Arguments {
  return parseArguments(to, args).args;
}

const PARTS_CURSOR = cursorFormat({ part: "number", inner: "text?" });

async function runParts(
  row: AnyRow,
  { cursor, ...given }: Arguments,
  context: Capabilities,
): Promise<Answer<{ text: string }>> {
  const [{ to }, { workspace }] = [row, context];
  const { part: first, inner } = PARTS_CURSOR.parse((cursor as string) || "0");
  const mapped = row.args?.(given, context) ?? given;
  const parts: Part[] = Array.isArray(mapped) ? mapped : [{ args: mapped }];
  const done: PartResult[] = [];
  const answers: Answer<unknown>[] = [];
  let [at, room] = [first, workspace.settings.resultTokens];
  for (; at < parts.length && room > 0; at++) {
    const { label, args } = parts[at] as Part;
    const own = { ...args, cursor: (done.length === 0 && inner) || undefined };
    const outcome = await attempt(async () => {
      const answer = (await to.run(parsedFor(to, own), context)) as Answer<object>;
      answers.push(answer);
      return row.text?.(answer.data as never, given, workspace) ?? textOf(to, answer);
    });
    if (outcome instanceof ToolError && parts.length === 1 && !row.join) throw outcome;
    done.push({ label, outcome });
    if (answers.at(-1)?.more) break;
    room -= estimateTokens(outcome instanceof ToolError ? outcome.message : outcome);
  }
  // They would name arguments that this tool lacks.
  const notes = answers
    .flatMap(({ notes = [] }) => notes)
    .map((note) => note.replace(/ \(include\w+\)|; include\w+/g, ""));
  return {
    data: { text: (row.join ?? joined)(done) },
    notes: [...new Set(notes)],
    media: answers.flatMap(({ media = [] }) => media),
    more:
      at < parts.length
        ? { cursor: PARTS_CURSOR.format({ part: at, inner: answers.at(-1)?.more?.cursor as string }) }
        : undefined,
  };
}

export function forward<Shape extends z.ZodRawShape>(typed: Row<Shape>): Tool {
  const row = typed as unknown as AnyRow;
  const { name, description, to } = row;
  const { mode, isOpenWorld, output, render, report } = to;
  const input = z.strictObject({ ...row.input, ...(mode === "reads" && { cursor: optionalText }) });
  const uses = [...to.uses, "settings", "scratch", "workspace"] as const;
  const declared = { name, description, input, uses, needs: needsOf(to), mode, isOpenWorld, output, render };
  const argsFor = (given: Arguments, context: Context): Arguments => parsedFor(to, row.args?.(given, context) ?? given);
  if (mode === "changes")
    return {
      ...declared,
      async run(given, context) {
        const effect = (await attempt(() => to.run(argsFor(given, context), context))) as FilesEffect | ToolError;
        // Its advice would name an argument that this tool lacks.
        if (effect instanceof ToolError)
          throw effect.code === "AMBIGUOUS"
            ? new ToolError("AMBIGUOUS", effect.problem, "Include a neighbouring line.")
            : effect;
        if (row.neverOverwrites) refuseOverwriting(effect.plan);
        return { ...effect, text: await row.text?.(effect.plan as never, given, context.workspace) };
      },
    };
  if (report)
    return {
      ...declared,
      run: (given, context) => to.run(argsFor(given, context), context),
      report: (given, context, outcome) => report(argsFor(given, context), context, outcome),
    };
  return {
    ...declared,
    output: z.object({ text: z.string() }),
    run: (given, context) => runParts(row, given, context),
    render: ({ text }: { text: string }) => text,
  };
}

/** Ties a glob to the folder that is searched, as most libraries do. Haft's would match at any depth. */
export function fromTop(glob: string): string {
  // The braces keep a plain name from being taken as a part of one.
  return `./${glob}{,}`;
}
