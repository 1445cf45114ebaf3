/** What a tool is: a declaration. Schemas, annotations, the reference manual and help all come from it. */
import * as z from "zod";
import type { Action, Plan } from "../base/plan.ts";
import type { Access } from "../policy/permit.ts";
import type { Process } from "../processes/process.ts";
import type { Workspace } from "../workspace/workspace.ts";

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
}

/** What a changing tool returns. It cannot write; the pipeline runs the plan, and words the result. */
export interface Proposal {
  plan: Plan;
  summary?: string;
  /** Where all files got the same change, their paths say all. */
  isBulk?: boolean;
  /** In place of all that wording. */
  text?: string;
  /** By absolute path: a few words on what changed there. */
  details?: ReadonlyMap<string, string>;
  notes?: string[];
  dryRun?: boolean;
  showDiff?: boolean;
}

interface Declaration<Input extends z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  /** Accepted but left out of the listed schema, where every word costs tokens. `a.b` is in the items of `a`. */
  unlisted?: readonly `${keyof z.input<Input> & string}${"" | `.${string}`}`[];
  /** Where a profile gives its results another shape. */
  listedOutput?: z.ZodObject;
  /** Where its effect does not tell: the access rules must allow one of these somewhere. With none, it is open to all. */
  needs?: readonly Access[];
}

export interface ReadingTool<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject>
  extends Declaration<Input> {
  /** One that annotates changes no file of the user's, only what Haft remembers of it. */
  effect: "reads" | "annotates";
  /** Set if it keeps something for the caller, and so is not read-only to a client. */
  remembers?: true;
  output: Output;
  run(args: z.output<Input>, workspace: Workspace): Promise<Answer<z.output<Output>>>;
  render(data: z.output<Output>): string;
}

export interface ChangingTool<Input extends z.ZodObject = z.ZodObject> extends Declaration<Input> {
  effect: "changes";
  /** Whether this call may use the folders that are open only to transfers. */
  transfers?(args: z.output<Input>, isRemote: (path: string) => boolean): boolean;
  plan(args: z.output<Input>, workspace: Workspace): Promise<Proposal>;
}

/** It cannot act itself: the pipeline carries out what it plans, and hands it the process to report on. */
export interface ActingTool<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject>
  extends Declaration<Input> {
  effect: "acts";
  output: Output;
  plan(args: z.output<Input>, workspace: Workspace): Promise<Action | undefined>;
  report(args: z.output<Input>, workspace: Workspace, process?: Process): Promise<Answer<z.output<Output>>>;
  render(data: z.output<Output>): string;
}

/** Operations to run, not yet checked. No hosts means this machine. */
export interface Order {
  steps: { op: string; args?: Record<string, unknown> }[];
  hosts: string[];
  cwd?: string;
  keepGoing?: boolean;
  /** From a profile's tool, whose arguments hold neither a pattern of hosts nor a cursor. */
  isExact?: boolean;
}

export const operatingOutput = z.object({
  results: z.array(z.object({ hosts: z.array(z.string()), text: z.string(), failed: z.boolean().optional() })),
});

/** It only says what is wanted. The pipeline lets one that reads run nothing that changes. */
export interface OperatingTool<Input extends z.ZodObject = z.ZodObject> extends Declaration<Input> {
  effect: "reads" | "acts";
  output: typeof operatingOutput;
  order(args: z.output<Input>): Order;
}

export type Tool = ReadingTool | ChangingTool | ActingTool | OperatingTool;

const NEEDS = { reads: ["read"], annotates: ["write"], changes: ["write"], acts: ["exec"] } as const;

export function needsOf(tool: Tool): readonly Access[] {
  if (tool.needs || !("order" in tool)) return tool.needs ?? NEEDS[tool.effect];
  return [tool.effect === "reads" ? "read" : "write", "exec"];
}

export function operatingTool<Input extends z.ZodObject>(tool: Omit<OperatingTool<Input>, "output">): Tool {
  return { ...tool, output: operatingOutput } as Tool;
}

export function actingTool<Input extends z.ZodObject, Output extends z.ZodObject>(
  tool: Omit<ActingTool<Input, Output>, "effect">,
): Tool {
  return { ...tool, effect: "acts" } as Tool;
}

export function readingTool<Input extends z.ZodObject, Output extends z.ZodObject>(
  tool: Omit<ReadingTool<Input, Output>, "effect">,
): Tool {
  return { ...tool, effect: "reads" } as Tool;
}

export function annotatingTool<Input extends z.ZodObject, Output extends z.ZodObject>(
  tool: Omit<ReadingTool<Input, Output>, "effect">,
): Tool {
  return { ...tool, effect: "annotates" } as Tool;
}

export function changingTool<Input extends z.ZodObject>(tool: Omit<ChangingTool<Input>, "effect">): Tool {
  return { ...tool, effect: "changes" } as Tool;
}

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
