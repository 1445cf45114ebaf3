/** What one call came to, for the audit log, the metrics and the client's own log. It holds no content. */
import type { ErrorCode, ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import { commandWithoutSecrets } from "../policy/secrets.ts";
import type { Reply } from "../tools/tool.ts";
import type { Trail } from "../workspace/workspace.ts";
import type { Question, Result } from "./reply.ts";

export interface CallRecord {
  principal?: string;
  client?: string;
  /** Over HTTP. */
  address?: string;
  tool: string;
  paths?: string[];
  pathsLeftOut?: number;
  /** Those of the paths that were refused. */
  denied?: string[];
  commands?: string[];
  decision: "allowed" | "denied" | "asked" | "declined" | "failed";
  code?: ErrorCode;
  /** Why a token was refused. */
  reason?: string;
  changes?: number[];
  durationMs: number;
}

export type Ending = Result | Reply | Question | ToolError | undefined;

const MOST_LISTED = 100;
const COMMAND_LENGTH = 4000;
const DECISIONS: Partial<Record<ErrorCode, CallRecord["decision"]>> = {
  ACCESS_DENIED: "denied",
  READ_ONLY: "denied",
  CONFIRMATION_REQUIRED: "asked",
  DECLINED: "declined",
};

export class CallTrail implements Trail {
  readonly paths = new Set<string>();
  readonly denied = new Set<string>();
  readonly commands = new Set<string>();
  readonly changes: number[] = [];
  /** Set once a job has taken the call over: it is recorded when that ends. */
  hasJob = false;
  readonly #start = performance.now();

  record(who: Pick<CallRecord, "principal" | "client" | "address" | "tool">, ending: Ending): CallRecord {
    const code = ending && "code" in ending ? ending.code : undefined;
    const some = <Item>(items: Iterable<Item>): Item[] | undefined => {
      const all = [...items];
      return all.length > 0 ? all.slice(0, MOST_LISTED) : undefined;
    };
    return {
      ...who,
      paths: some(this.paths),
      pathsLeftOut: Math.max(this.paths.size - MOST_LISTED, 0) || undefined,
      denied: some(this.denied),
      commands: some(this.commands)?.map((command) => clipped(commandWithoutSecrets(command), COMMAND_LENGTH)),
      decision: code ? (DECISIONS[code] ?? "failed") : ending && "question" in ending ? "asked" : "allowed",
      code,
      changes: some(this.changes),
      durationMs: Math.round(10 * (performance.now() - this.#start)) / 10,
    };
  }
}
