/** What an operation is: a declaration. Signatures, search, the profile and the reference all come from it. */
import * as z from "zod";

export type RiskLevel = "normal" | "high" | "critical";

/** How a program uses a path. A tree is a folder with all that is in it. A `local` path is on Haft's own machine. */
export interface PathUse {
  access: "read" | "write";
  tree?: boolean;
  /** False to mean a link itself. */
  follow?: boolean;
  local?: boolean;
}

/** Lists are flattened and absent parts dropped, so that `flag && ["-x", value]` can stand in a command. */
export type Words = readonly (string | number | false | undefined | Words)[];

/** A call to one of Haft's own file tools. */
export interface ToolCall {
  tool: "read" | "search_text" | "create" | "edit" | "move" | "delete" | "link";
  args: Record<string, unknown>;
}

export interface HostFacts {
  alias: string;
  description?: string;
  readOnly: boolean;
  directories: Record<string, { path: string; description?: string }>;
}

type Values = Record<string, unknown>;

export interface Operation<Args = Values> {
  name: string;
  about: string;
  /** Further words that people use for it. */
  keywords?: string;
  /** Absent if it cannot change anything. */
  risk?: RiskLevel;
  input: z.ZodObject;
  /** The arguments that are paths. `command` and `tool` get them judged, and spelled so that none is an option. */
  paths?(args: Args): Partial<Record<keyof Args, PathUse>>;
  /** Further paths that it touches, with their access. */
  alsoTouches?(args: Args): [path: string, access: PathUse["access"]][];
  /** The argument vector. For one that goes to a file tool, it is what the user and the command rules see. */
  command?(args: Args): Words;
  /** Tried if the host lacks the command's program. Takes the place of the first word. */
  otherProgram?: readonly string[];
  /** Undefined leaves it to the command. `kindOf` tells what is at a path argument. */
  tool?(args: Args, kindOf: (name: keyof Args) => string | undefined): ToolCall | undefined;
  /** Answered from the config alone. */
  answer?(host: HostFacts, all: readonly HostFacts[]): string;
  /** Carried out by the pipeline itself. */
  role?: "batch" | "cd" | "ping" | "free" | "hosts";
  stdin?(args: Args): string | undefined;
  /** Text that the user should see before saying yes. */
  preview?(args: Args): string;
  /** Commands that list what it would unpack: by name, and with hard links. */
  members?(args: Args): { names: Words; details?: Words; replaces?: boolean };
  /** Whether it never ends by itself, and so is watched for a while. */
  watches?(args: Args): boolean;
  env?: Record<string, string>;
  /** Whether it runs under `sudo -n` on a host that allows that. */
  sudo?: boolean;
  /** Exit codes that are an answer, not a failure. */
  answerCodes?: readonly number[];
  /** Prints JSON with the `NAME=value` strings whose secrets its own output may hold in another shape. */
  environment?(args: Args): Words | undefined;
  /** What its output must be cleared of: secrets, or the parts that concern guarded paths. */
  outputFilter?: "secrets" | "paths" | "listing" | "diff";
}

export function operation<Shape extends z.ZodRawShape>(
  name: string,
  about: string,
  shape: Shape,
  rest: Omit<Operation<z.output<z.ZodObject<Shape>>>, "name" | "about" | "input">,
): Operation {
  return { name, about, input: z.strictObject(shape), ...rest } as Operation;
}

export function argvOf(words: Words): string[] {
  return words
    .flatMap((word) => (typeof word === "object" ? argvOf(word) : word === false ? [] : (word ?? [])))
    .map(String);
}

/** An option with its value, if there is one. */
export function option(name: string, value: string | number | undefined): Words | undefined {
  return value === undefined ? undefined : [name, value];
}
