/** What an entry forbids goes on to the entry that replaces it. */
import { statSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import { ALL_SETTINGS, flagOf } from "../config/settings.ts";

const SWITCHES = ["--read-only", "--sandbox", "--single-command"];
const LISTS = ["--deny", "--command-blacklist"];
/** A new value takes the old one's place. */
const VALUES = ["--root-boundary", "--confirm", "--toolsets", "--audit-log"];

const spelledOut = (words: readonly string[]): string[] =>
  words.flatMap((word) => /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? word);

/** The arguments of `old` that `args` lacks. Another server's `--config` is not in Haft's terms. */
export function keptRestrictions(old: readonly string[], args: readonly string[], isHafts: boolean): string[] {
  const words = spelledOut(old);
  return words.flatMap((word, at) => {
    const value = words[at + 1];
    if (SWITCHES.includes(word)) return args.includes(word) ? [] : word;
    const isList = LISTS.includes(word) || (word === "--config" && isHafts);
    if (value === undefined || value === "never" || !(isList || VALUES.includes(word))) return [];
    return args.some((each, index) => each === word && (!isList || args[index + 1] === value)) ? [] : [word, value];
  });
}

/** The folders that a command line serves. */
export function foldersIn(command: readonly string[]): string[] {
  const words = spelledOut(command);
  const switches = ALL_SETTINGS.flatMap(([key, { placeholder }]) => (placeholder ? [] : flagOf(key)));
  const first = /^(node|python|deno|bun)/.test(basename(words[0] ?? "")) ? 2 : 1;
  return words.filter((word, at) => {
    const before = words[at - 1] ?? "";
    if (at < first || !isAbsolute(word) || (before[0] === "-" && !switches.includes(before))) return false;
    return statSync(word, { throwIfNoEntry: false })?.isDirectory();
  });
}
