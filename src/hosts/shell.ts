/** How a host runs commands. */
import { constants } from "node:os";
import { ToolError } from "../base/errors.ts";
import type { Guard } from "../policy/guard.ts";

export const SIGNALS = constants.signals;

export interface Launch {
  /** For a shell. */
  command: string;
  /** Run as it is, in place of `command`, which then only describes it. */
  argv?: [string, ...string[]];
  cwd: string;
  env?: Record<string, string>;
  stdin?: string;
  tty?: boolean;
  background?: boolean;
  timeoutMs?: number;
}

export interface Exit {
  /** As a shell would report it: 128 and more after a signal. */
  code: number;
  signal?: string;
  notes?: string[];
  /** Set if nobody knows how it has ended. */
  failure?: ToolError;
}

/** A command and all that it starts. */
export interface Child {
  /** When the command itself has ended, and its output so far has been delivered. */
  ended: Promise<Exit>;
  /** Whether something that it started still runs. Meaningful once it has ended. */
  hasSurvivors(): boolean;
  /** Only with a terminal. */
  type(text: string): void;
  signal(name: NodeJS.Signals): Promise<void>;
  /** TERM, then KILL. Resolves when nothing is left. */
  kill(): Promise<void>;
}

export interface SystemInfo {
  platform: string;
  hostname: string;
  user: string;
  shell: string;
  path: string;
  sandbox?: string;
}

export interface Shell {
  /** Both output streams arrive as one, in their order. A sandbox holds the command to `guard`. */
  start(launch: Launch, guard: Guard, onOutput: (bytes: Buffer) => void): Promise<Child>;
  describe(): Promise<SystemInfo>;
  /** Ends all that any command has left behind. */
  close(): Promise<void>;
}

/** Commands are POSIX shell, so the user's own shell runs them only if it is one of these. */
export const POSIX_SHELLS = "sh bash zsh dash ash ksh ksh93 mksh oksh pdksh yash".split(" ");

/** With these, zsh splits words and passes on a `[` or `=` as other POSIX shells do. */
export const ZSH_OPTIONS = ["-o", "shwordsplit", "+o", "nomatch", "+o", "equals"];

/** How long a process has between TERM and KILL. */
export const GRACE_MS = 1000;

/** How long output is awaited after the end, when a survivor keeps it open. */
export const DRAIN_MS = 40;
/** Wide, because a program that wraps its lines makes them hard to read. */
export const TERMINAL = { cols: 250, rows: 50 };

/** Variables under which programs wait for nobody. An editor that does nothing accepts git's own messages. */
export function unattended(tty: boolean | undefined): Record<string, string> {
  const each = (names: string, value: string): [string, string][] => names.split(" ").map((name) => [name, value]);
  return Object.fromEntries([
    ...each("PAGER GIT_PAGER MANPAGER SYSTEMD_PAGER GH_PAGER AWS_PAGER", "cat"),
    ...each("EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR", "true"),
    ["TERM", "dumb"],
    ...(tty ? [] : [...each("GIT_TERMINAL_PROMPT", "0"), ...each("DEBIAN_FRONTEND", "noninteractive")]),
  ]);
}

export function notStarted(timeoutMs: number | undefined, mayHaveRun: boolean): ToolError {
  return new ToolError(
    "TIMEOUT",
    `The host or disk gave no answer within ${timeoutMs} ms, so the command ${mayHaveRun ? "was given up" : "did not run"}.`,
    "Raise timeoutMs, or try later.",
  );
}
