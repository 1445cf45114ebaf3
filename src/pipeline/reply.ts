import type { ToolError } from "../base/errors.ts";
import type { Media } from "../tools/tool.ts";
import type { Arguments } from "./parse-arguments.ts";

/** A tool's answer, not yet fitted to the budget. */
export interface Result {
  text: string;
  data: object;
  notes: string[];
  /** The complete arguments of the call for the next page. */
  more?: Arguments;
  media?: Media[];
  /** Whether the same call would give it again and change nothing. */
  repeatable: boolean;
}

export interface Reply {
  text: string;
  isError?: boolean;
  media?: Media[];
  structured?: Record<string, unknown>;
}

/** Nothing has run. The same call goes on once it comes back with the user's answer to this ticket. */
export interface Question {
  question: string;
  ticket: string;
}

export interface Job {
  outcome: Promise<Result | Question | ToolError>;
  controller: AbortController;
  progress?: string;
  onProgress?: (message: string) => void;
}

/** What a cursor that starts with `/` stands for. */
export interface Held {
  tool: string;
  /** The key of the permit that it was made under: the same caller may come back with a narrower token. */
  permit?: string;
  args: Arguments;
  result?: Result;
  job?: Job;
}
