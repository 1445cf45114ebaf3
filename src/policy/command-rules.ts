/** Judges a command line by its parse. It is a guard rail: a command can hide another in endless ways. */

import type { Command, ParsedScript } from "unbash";
import { ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import { LIMITS } from "../base/limits.ts";

export interface CommandRules {
  /** Regexes that ignore case, and match anywhere. */
  blacklist: readonly string[];
  /** Regexes for the first words of a simple command. */
  whitelist: readonly string[];
  /** Regexes that ignore case, and match anywhere in a simple command. */
  looseWhitelist?: readonly string[];
  singleCommand: boolean;
  /** Whether cmd.exe will read the command, whose syntax no parser here knows. */
  isCmd?: boolean;
}

/** What this machine allows. */
export interface LocalPolicy {
  takesOperations: boolean;
  takesFreeCommands: boolean;
  commands: CommandRules;
}

type Parse = (text: string) => ParsedScript;

interface ParsedLine {
  /** Each simple command at any depth, as its words without their quotes. */
  commands: string[][];
  /** One command, with no redirection, assignment or substitution. */
  isSimple: boolean;
  flaw?: string;
}

/** Programs that run a later argument. */
const WRAPPER =
  /^(sudo|doas|env|command|builtin|exec|nohup|nice|ionice|time|timeout|xargs|setsid|stdbuf|watch|busybox|find|chroot|flock)$/;
const SHELL = /^((ba|da|z|k|a)?sh|su)$/;
const SUBSTITUTION = /^(CommandExpansion|ProcessSubstitution|Arithmetic.*|ParameterExpansion)$/;
/** Of a wrapper's words, each of which may start the command that it runs. */
const MAX_WRAPPED = 32;

const SPECIAL_TO_CMD = /[&|<>^%!()\r\n]/;

const programOf = (word = ""): string => word.slice(word.lastIndexOf("/") + 1);

/** The parser fills some parts in only when they are asked for, which its JSON form does. */
function nodesOf(script: ParsedScript): { type?: string; errors?: ParsedScript["errors"] }[] {
  const nodes: object[] = [JSON.parse(JSON.stringify(script))];
  for (const node of nodes)
    for (const value of Object.values(node)) if (value && typeof value === "object") nodes.push(value);
  return nodes;
}

function read(parse: Parse, text: string): ParsedLine {
  // The parser's time grows with the square of the depth.
  let depth = 0;
  for (const [bracket] of text.matchAll(/[()]/g)) {
    depth = Math.max(depth + (bracket === "(" ? 1 : -1), 0);
    if (depth > LIMITS.commandBrackets) throw new RangeError();
  }
  const script = parse(text);
  const nodes = nodesOf(script);
  const commands = nodes.filter((node): node is Command => node.type === "Command");
  const [statement, another] = script.commands;
  const flaw = nodes.flatMap(({ errors = [] }) => errors)[0]?.message;
  const isPlain = ({ prefix, suffix }: Command): boolean =>
    prefix.length === 0 && suffix.every(({ type }) => type === "Word");
  return {
    commands: commands.map(({ name, suffix }) =>
      [name ?? [], suffix].flat().flatMap((word) => (word.type === "Word" ? word.value : [])),
    ),
    isSimple:
      statement?.command.type === "Command" &&
      !(another || statement.background || flaw) &&
      commands.every(isPlain) &&
      !nodes.some(({ type = "" }) => SUBSTITUTION.test(type)),
    flaw,
  };
}

/** A command as typed, without its program's folder, and as what it passes to a wrapper, a shell or `eval`. */
function* spellings(parse: Parse, commands: readonly string[][], depth = 0): Generator<string> {
  for (const words of commands) {
    yield words.join(" ");
    for (const [start, word] of words.slice(0, WRAPPER.test(programOf(words[0])) ? MAX_WRAPPED : 1).entries()) {
      const [program, args] = [programOf(word), words.slice(start + 1)];
      yield [program, ...args].join(" ");
      const flag = SHELL.test(program) ? args.findIndex((arg) => /^-\w*c\w*$/.test(arg)) : -1;
      const script =
        program === "eval" ? args.join(" ") : flag >= 0 && args.slice(flag + 1).find((arg) => arg[0] !== "-");
      if (script && depth === LIMITS.commandNesting) throw new RangeError();
      if (script) yield* spellings(parse, read(parse, script).commands, depth + 1);
      if (script) break;
    }
  }
}

function refuseListed(candidates: Iterable<string>, { blacklist }: CommandRules): void {
  const patterns = blacklist.map((source) => new RegExp(source, "i"));
  for (const candidate of patterns.length > 0 ? candidates : []) {
    const pattern = patterns.find((each) => each.test(candidate));
    if (!pattern) continue;
    const problem = `\`${clipped(candidate, 100)}\` is blacklisted (${pattern.source}). Nothing was run.`;
    throw new ToolError("ACCESS_DENIED", problem, "Only the user can change that.");
  }
}

function isWhitelisted(text: string, { whitelist, looseWhitelist = [] }: CommandRules): boolean {
  // The match must not end inside a word: `ls` is not `lsof`.
  const fits = (source: string): boolean => new RegExp(`^(?:${source})(?:(?<!\\S)|(?!\\S))`).test(text.trim());
  return whitelist.some(fits) || looseWhitelist.some((source) => new RegExp(source, "i").test(text));
}

function readAsCmd(text: string): ParsedLine {
  const parts = text.replace(/["^]/g, "").split(/[&|()\r\n]/);
  return {
    commands: parts.map((part) =>
      part
        .replace(/^[\s@,;]+/, "")
        .replace(/^(\S*\\)?(\S+?)(\.exe)?(?!\S)/i, "$2")
        .split(/\s+/),
    ),
    isSimple: !SPECIAL_TO_CMD.test(text.trim()),
  };
}

/**
 * Throws if the rules refuse the text, and returns whether they whitelist it. What is typed into a running program need
 * not be shell syntax.
 */
export async function checkCommand(text: string, rules: CommandRules, isTyped = false): Promise<boolean> {
  const { blacklist, whitelist, singleCommand } = rules;
  if (blacklist.length + whitelist.length === 0 && !singleCommand) return false;
  const { parse } = await import("unbash");
  try {
    const { commands, isSimple, flaw } = rules.isCmd ? readAsCmd(text) : read(parse, text);
    refuseListed([text], rules);
    refuseListed(spellings(parse, commands), rules);
    if (isTyped) return false;
    if (flaw && (singleCommand || blacklist.length > 0))
      throw new ToolError(
        "INVALID_INPUT",
        `The command does not parse (${flaw}), so the rules cannot judge it.`,
        "Correct it.",
      );
    if (singleCommand && !isSimple)
      throw new ToolError(
        "ACCESS_DENIED",
        "Only one simple command is allowed: no pipe, list, redirection, assignment or substitution.",
        "Make one call for each command.",
      );
    return isSimple && isWhitelisted(text, rules);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new ToolError("TOO_LARGE", "The command is nested too deeply for the rules to judge.", "Simplify it.");
  }
}
