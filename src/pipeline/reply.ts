import type { ToolError } from "../base/errors.ts";
import type { Arguments } from "../tools/parse-arguments.ts";
import type { Media } from "../tools/tool.ts";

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
