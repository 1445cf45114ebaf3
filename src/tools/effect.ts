/** What a tool can ask for, as plain data. A tool cannot do any of it; the handlers in `effects/` do. */

import type { Plan } from "../base/plan.ts";
import type { Launch } from "../hosts/shell.ts";
import type { Operation } from "../ops/operation.ts";
import type { StepRow } from "../workspace/history/step-summary.ts";
import type { Arguments } from "./parse-arguments.ts";

/** A change of the same kind to more files than this is a bulk change. */
export const DETAILED_FILES = 5;

export interface FilesEffect {
  kind: "files";
  plan: Plan;
  dryRun?: boolean;
  summary?: string;
  /** Where all files got the same change, their paths say all. */
  isBulk?: boolean;
  /** By absolute path: a few words on what changed there. */
  details?: ReadonlyMap<string, string>;
  /** In place of the rows that its steps would give. */
  rows?: StepRow[];
  notes?: string[];
  showDiff?: boolean;
  /** Set if a language server has already found that it breaks nothing. */
  isChecked?: boolean;
  /** In place of the usual wording of the result. */
  text?: string;
}

export interface ProcessEffect {
  kind: "process";
  /** A signal that is not named is TERM, and then KILL. */
  action:
    | ({ kind: "run" } & Launch)
    | { kind: "type"; id: string; text: string }
    | { kind: "signal"; id: string; signal?: NodeJS.Signals };
}

export interface BatchStep {
  operation: Operation;
  args: Arguments;
}

/** Operations to run in order, on each host. Every step becomes a files or process effect when its turn comes. */
export interface BatchEffect {
  kind: "batch";
  steps: BatchStep[];
  /** Undefined stands for this machine. */
  aliases: (string | undefined)[];
  cwd?: string;
  /** Whether a failure on one host lets the next go ahead. */
  keepGoing?: boolean;
  /** Whether a failed step takes back what the host's earlier steps have done to files. */
  undoOnFailure?: boolean;
  /** Whether the result names the host above each output. */
  namesHosts: boolean;
}

export type Effect = FilesEffect | ProcessEffect | BatchEffect;
