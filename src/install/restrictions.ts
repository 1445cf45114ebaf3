/** What an entry forbids goes on to the entry that replaces it. */
import { statSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import { ALL_SETTINGS, flagOf } from "../config/settings.ts";

const SWITCHES = ["--read-only", "--sandbox", "--single-command"];
const LISTS = ["--deny", "--command-blacklist"];
/** A new value takes the old one's place. */
const VALUES = ["--root-boundary", "--confirm", "--toolsets", "--audit-log", "--access-default"];

/** What may stand before the server itself. */
const RUNNER = /^(node|npx|p?npm|pnpx|yarn|dlx|exec|run|bunx?|deno|uvx?|python[\d.]*|cmd)(\.exe|\.cmd)?$/i;

const spelledOut = (words: readonly string[]): string[] =>
  words
    .flatMap((word) => /^(--?[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? word)
    .map((word) => word.replace(/^-config$/, "--config"));

/** The arguments of `old` that `args` lacks. `readsConfig` tells whether Haft can read the old `--config`. */
export function keptRestrictions(old: readonly string[], args: readonly string[], readsConfig: boolean): string[] {
  const words = spelledOut(old);
  return words.flatMap((word, at) => {
    const value = words[at + 1];
    if (SWITCHES.includes(word)) return args.includes(word) ? [] : word;
    const isList = LISTS.includes(word) || (word === "--config" && readsConfig);
    if (value === undefined || /^(never|allow)$/.test(value) || !(isList || VALUES.includes(word))) return [];
    return args.some((each, index) => each === word && (!isList || args[index + 1] === value)) ? [] : [word, value];
  });
}

/** Whether it starts its server through a program that has restrictions of its own, or hides them in one word. */
export function isWrapped([program = ""]: readonly string[]): boolean {
  return /^((ba|z|da|fi)?sh|pwsh|powershell|docker|podman|wsl|ssh|bwrap|firejail)(\.exe)?$/i.test(basename(program));
}

/** The folders that a command line serves, as it spells them. They need not exist now. */
export function foldersIn(command: readonly string[]): string[] {
  const words = spelledOut(command);
  const switches = ALL_SETTINGS.flatMap(([key, { placeholder }]) => (placeholder ? [] : flagOf(key)));
  const server = words.findIndex((word) => !RUNNER.test(basename(word)) && !/^(-|\/c$)/.test(word));
  const takesFolders = /haft|filesystem/i.test(words[server] ?? "");
  return words.filter((word, at) => {
    const before = words[at - 1] ?? "";
    if (at <= server || word[0] === "-" || (before[0] === "-" && !switches.includes(before))) return false;
    if (statSync(word, { throwIfNoEntry: false })?.isFile()) return false;
    return takesFolders || isAbsolute(word) || /^[~.$]/.test(word);
  });
}
