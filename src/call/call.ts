/** A call, and what it can come to. The wrappers around a call know these types, and nothing of each other. */

import { messageOf, ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import type { Log } from "../base/log.ts";
import type { Permit } from "../policy/permit.ts";
import type { Arguments } from "../tools/parse-arguments.ts";
import type { Answer, Media, Tool } from "../tools/tool.ts";
import type { Caller } from "../workspace/caller.ts";
import type { AuditTrail } from "../workspace/workspace.ts";

/** Who a call or a read comes from. */
export interface Origin {
  caller: Caller;
  /** The client program's own name for itself. */
  client: string;
  permit?: Permit;
  /** Over HTTP. */
  address?: string;
}

export interface UserAnswer {
  ticket: string;
  /** A headless client declines without asking anyone. */
  says: "yes" | "no" | "declined";
}

export interface Call extends Origin {
  tool: Tool;
  /** As the client sent them. */
  args: unknown;
  /** Whether the user can be asked a question. */
  canAsk: boolean;
  answer?: UserAnswer;
  signal?: AbortSignal;
  onProgress?: (message: string) => void;
  trail: AuditTrail;
  /** To be told of work that may go on after the call has answered. */
  auditWhenDone(task: Promise<unknown>): void;
}

/** A tool's whole answer, not yet cut into pages. */
export interface Result extends Required<Pick<Answer<object>, "text" | "data" | "notes" | "repeatable">> {
  /** The arguments that led to it, without defaults. */
  args: Arguments;
  /** The complete arguments of the call that goes on from it. */
  more?: Arguments;
  media?: Media[];
}

/** Nothing has run. The same call goes on once it comes back with the user's answer to this ticket. */
export interface PendingQuestion {
  question: string;
  ticket: string;
}

export type Outcome = Result | PendingQuestion;

/** Fails with a `ToolError`. */
export type CallStep<Out = Outcome> = (call: Call) => Promise<Out>;

/** An error that is no `ToolError` is a bug. Its details go to the log, not to the model. */
export function asToolError(error: unknown, log: Log): ToolError {
  if (error instanceof ToolError) return error;
  log("error", (error as Error).stack ?? messageOf(error));
  const problem = `Haft failed unexpectedly (${clipped(messageOf(error), 200)}).`;
  return new ToolError("IO_ERROR", problem, "This is a bug; its log has the details.");
}
