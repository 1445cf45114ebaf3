/** Turns a row of a profile's table into a tool. It calls one of Haft's, so it can do nothing that Haft's cannot. */
import * as z from "zod";
import { attempt, ToolError } from "../../base/errors.ts";
import { refuseOverwriting } from "../../base/plan.ts";
import { estimateTokens } from "../../text/tokens.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { badCursor, optionalText } from "../arguments.ts";
import { type Arguments, parseArguments } from "../parse-arguments.ts";
import { type Answer, needsOf, type ReadingTool, type Tool } from "../tool.ts";

/** One of several calls to a reading tool. */
interface Part {
  label?: string;
  args: Arguments;
}

export interface Done {
  label?: string;
  outcome: string | ToolError;
}

type Given<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

interface Row<Shape extends z.ZodRawShape> {
  name: string;
  description: string;
  input: Shape;
  to: Tool;
  /** Without it, the arguments pass as they are. */
  args?(given: Given<Shape>, workspace: Workspace): Arguments | Part[];
  /** Refuses where Haft would ask before it overwrites. */
  neverOverwrites?: boolean;
  /** Words the result as the other server does, from a reading tool's data or a changing tool's plan. */
  text?(data: never, given: Given<Shape>, workspace: Workspace): string | Promise<string>;
  join?(parts: readonly Done[]): string;
}
type AnyRow = Row<z.ZodRawShape>;

function joined(parts: readonly Done[]): string {
  return parts
    .map(
      ({ label, outcome }) => (label ? `${label}:\n` : "") + (outcome instanceof ToolError ? outcome.message : outcome),
    )
    .join("\n");
}

function parsedFor(to: Tool, args: unknown): Arguments {
  return parseArguments(to, args).args;
}

/** The cursor is the number of the part to go on with, and that part's own cursor. */
async function runParts(
  row: AnyRow,
  to: ReadingTool,
  { cursor = "0~", ...given }: Arguments,
  workspace: Workspace,
): Promise<Answer<{ text: string }>> {
  const [, first, inner] = /^(\d{1,4})~(.*)$/s.exec(cursor as string) ?? [];
  if (first === undefined) throw badCursor();
  const mapped = row.args?.(given, workspace) ?? given;
  const parts: Part[] = Array.isArray(mapped) ? mapped : [{ args: mapped }];
  const done: Done[] = [];
  const answers: Answer<unknown>[] = [];
  let [at, room] = [Number(first), workspace.settings.resultTokens];
  for (; at < parts.length && room > 0; at++) {
    const { label, args } = parts[at] as Part;
    const own = { ...args, cursor: (done.length === 0 && inner) || undefined };
    const outcome = await attempt(async () => {
      const answer = await to.run(parsedFor(to, own), workspace);
      answers.push(answer);
      return row.text?.(answer.data as never, given, workspace) ?? to.render(answer.data);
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
    more: at < parts.length ? { cursor: `${at}~${answers.at(-1)?.more?.cursor ?? ""}` } : undefined,
  };
}

export function forward<Shape extends z.ZodRawShape>(typed: Row<Shape>): Tool {
  const row = typed as unknown as AnyRow;
  const { name, description, to } = row;
  if ("order" in to) throw new TypeError("Operations have no arguments to translate.");
  const input = z.strictObject({ ...row.input, ...(to.effect === "reads" && { cursor: optionalText }) });
  const declared = { name, description, input, needs: needsOf(to) };
  const argsFor = (given: Arguments, workspace: Workspace): Arguments =>
    parsedFor(to, row.args?.(given, workspace) ?? given);
  if (to.effect === "changes")
    return {
      ...declared,
      effect: "changes",
      async plan(given, workspace) {
        const proposal = await attempt(() => to.plan(argsFor(given, workspace), workspace));
        // Its advice would name an argument that this tool lacks.
        if (proposal instanceof ToolError)
          throw proposal.code === "AMBIGUOUS"
            ? new ToolError("AMBIGUOUS", proposal.problem, "Include a neighbouring line.")
            : proposal;
        if (row.neverOverwrites) refuseOverwriting(proposal.plan);
        return { ...proposal, text: await row.text?.(proposal.plan as never, given, workspace) };
      },
    };
  if (to.effect === "acts")
    return {
      ...to,
      ...declared,
      plan: (given: Arguments, workspace: Workspace) => to.plan(argsFor(given, workspace), workspace),
      report: (given, workspace, process) => to.report(argsFor(given, workspace), workspace, process),
    };
  return {
    ...declared,
    effect: to.effect,
    output: z.object({ text: z.string() }),
    run: (given: Arguments, workspace: Workspace) => runParts(row, to, given, workspace),
    render: ({ text }) => text as string,
  };
}

/** Ties a glob to the folder that is searched, as most libraries do. Haft's would match at any depth. */
export function fromTop(glob: string): string {
  // The braces keep a plain name from being taken as a part of one.
  return `./${glob}{,}`;
}
