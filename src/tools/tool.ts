/** What a tool is: a declaration. Schemas, annotations, the reference manual and help all come from it. */

import * as z from "zod";
import type { Access } from "../policy/permit.ts";
import type { ProcessView } from "../processes/process.ts";
import type { Capabilities, Capability } from "./capabilities.ts";
import type { BatchEffect, Effect, FilesEffect, ProcessEffect } from "./effect.ts";
import type { Arguments } from "./parse-arguments.ts";

export interface Media {
  type: "image" | "audio";
  mimeType: string;
  data: string;
}

export type Block =
  | Media
  | { type: "text"; text: string }
  | { type: "resource"; resource: { uri: string; mimeType: string; blob: string } };

/** What the client gets. */
export interface Reply {
  text: string;
  isError?: boolean;
  media?: Media[];
  /** In place of the text and the media. */
  blocks?: Block[];
  structured?: Record<string, unknown>;
}

export interface Answer<Data> {
  data: Data;
  /** What was left out, or forgiven. */
  notes?: string[];
  /** The arguments that differ in the call for the next page. */
  more?: Record<string, unknown>;
  media?: Media[];
  /** In place of what the tool's `render` makes of the data. */
  text?: string;
  /** Whether the same call would give it again and change nothing. By default, unless the tool acts. */
  repeatable?: boolean;
}

interface Declaration<Input extends z.ZodObject, Uses extends Capability> {
  name: string;
  description: string;
  input: Input;
  uses: readonly Uses[];
  /** Accepted but left out of the listed schema, where every word costs tokens. `a.b` is in the items of `a`. */
  unlisted?: readonly `${keyof z.input<Input> & string}${"" | `.${string}`}`[];
  /** The access rules must allow one of these somewhere. With none, it is open to all. By default, as its mode says. */
  needs?: readonly Access[];
  /** Set if it keeps something for the caller, and so is not read-only to a client. */
  remembers?: true;
  /** Whether this call may use the folders that are open only to transfers. */
  transfers?(args: z.output<Input>, isRemote: (path: string) => boolean): boolean;
}

type Run<Input extends z.ZodObject, Uses extends Capability, Result> = (
  args: z.output<Input>,
  given: Pick<Capabilities, Uses>,
) => Promise<Result>;

interface Rendering<Output extends z.ZodObject> {
  output: Output;
  render(data: z.output<Output>): string;
}

/** Any tool, as the pipeline sees it. */
export interface Tool extends Declaration<z.ZodObject, Capability> {
  /** One that annotates changes no file of the user's, only what Haft remembers of it. */
  mode: "reads" | "annotates" | "changes" | "acts";
  /** Whether it reaches beyond files, by running programs. */
  isOpenWorld?: boolean;
  output: z.ZodObject;
  run(args: Arguments, given: Capabilities): Promise<Answer<object> | Effect>;
  /** Makes the answer from what its effect came to. Without it, that is the answer. */
  report?(args: Arguments, given: Capabilities, outcome: unknown): Promise<Answer<object>>;
  render?(data: object): string;
}

/** A tool that returns data. */
export function readingTool<
  Input extends z.ZodObject,
  Output extends z.ZodObject,
  Uses extends Exclude<Capability, "draft"> = never,
>(
  tool: Declaration<Input, Uses> &
    Rendering<Output> & { mode?: "annotates"; run: Run<Input, Uses, Answer<z.output<Output>>> },
): Tool {
  return { mode: "reads", ...tool } as Tool;
}

/** A tool that plans a change to files. With an argument `dryRun`, the plan is only shown. */
export function changingTool<Input extends z.ZodObject, Uses extends Capability = never>(
  tool: Declaration<Input, Uses> & { run: Run<Input, Uses, FilesEffect> },
): Tool {
  const run: typeof tool.run = async (args, given) => ({
    dryRun: args.dryRun === true,
    ...(await tool.run(args, given)),
  });
  return { ...tool, run, mode: "changes", output: changeOutput } as Tool;
}

/** A tool that may ask for something to be done to a process, and then reports on that process. */
export function processTool<Input extends z.ZodObject, Output extends z.ZodObject, Uses extends Capability = never>(
  tool: Declaration<Input, Uses> &
    Rendering<Output> & {
      run: Run<Input, Uses, ProcessEffect | Answer<z.output<Output>>>;
      report(
        args: z.output<Input>,
        given: Pick<Capabilities, Uses>,
        process: ProcessView,
      ): Promise<Answer<z.output<Output>>>;
    },
): Tool {
  return { ...tool, mode: "acts", isOpenWorld: true } as Tool;
}

/** A tool that asks for operations. One that reads is refused any that can change something. */
export function batchTool<Input extends z.ZodObject, Uses extends Capability = never>(
  tool: Declaration<Input, Uses> & { mode: "reads" | "acts"; run: Run<Input, Uses, BatchEffect> },
): Tool {
  const needs = tool.mode === "reads" ? ["read", "inspect"] : ["write", "exec"];
  return { ...tool, needs, isOpenWorld: true, output: batchOutput } as Tool;
}

const NEEDS = { reads: ["read"], annotates: ["write"], changes: ["write"], acts: ["exec"] } as const;

export function needsOf({ needs, mode }: Tool): readonly Access[] {
  return needs ?? NEEDS[mode];
}

export function textOf(tool: Tool, { text, data }: Answer<object>): string {
  return text ?? (tool.render?.(data) as string);
}

/** Whether making this call a second time does no harm. */
export function isRepeatable({ mode }: Tool, args: Arguments): boolean {
  return mode !== "acts" && (mode !== "changes" || args.dryRun === true || args.list === true);
}

export const batchOutput = z.object({
  results: z.array(z.object({ hosts: z.array(z.string()), text: z.string(), failed: z.boolean().optional() })),
});

/** The structured result of every changing tool. */
export const changeOutput = z.object({
  change: z.int().optional(),
  dryRun: z.boolean().optional(),
  summary: z.string().optional(),
  files: z.array(
    z.object({
      action: z.enum(["create", "edit", "move", "delete"]),
      path: z.string(),
      from: z.string().optional(),
      detail: z.string().optional(),
      rev: z.string().optional(),
    }),
  ),
  filesLeftOut: z.int().optional(),
  diff: z.string().optional(),
});
