/** Records what each call came to, for the audit log, the metrics and the client's own log. It holds no content. */

import type { ErrorCode } from "../base/errors.ts";
import { ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import { commandWithoutSecrets } from "../policy/secrets.ts";
import type { AuditTrail } from "../workspace/workspace.ts";
import type { Call, Origin } from "./call.ts";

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

export type Observer = (record: CallRecord) => void;

const MAX_LISTED = 100;
const COMMAND_LENGTH = 4000;
const DECISIONS: Partial<Record<ErrorCode, CallRecord["decision"]>> = {
  ACCESS_DENIED: "denied",
  READ_ONLY: "denied",
  CONFIRMATION_REQUIRED: "asked",
  DECLINED: "declined",
};

function some<Item>(items: Iterable<Item>): Item[] | undefined {
  const all = [...items];
  return all.length > 0 ? all.slice(0, MAX_LISTED) : undefined;
}

export function newTrail(): AuditTrail {
  return { paths: new Set(), denied: new Set(), commands: new Set(), changes: [] };
}

/** A call whose work goes on after it has answered is recorded when that work ends. */
export function audit<T>(
  { caller, client, address, tool }: Origin & { tool: string },
  observers: readonly Observer[],
  action: (audited: Pick<Call, "trail" | "auditWhenDone">) => Promise<T>,
): Promise<T> {
  const [trail, start] = [newTrail(), performance.now()];
  const record = (ending: unknown): void => {
    const code = ending instanceof ToolError ? ending.code : undefined;
    const entry: CallRecord = {
      principal: caller.principal,
      client: client || undefined,
      address,
      tool: clipped(tool, 60),
      paths: some(trail.paths),
      pathsLeftOut: Math.max(trail.paths.size - MAX_LISTED, 0) || undefined,
      denied: some(trail.denied),
      commands: some(trail.commands)?.map((command) => clipped(commandWithoutSecrets(command), COMMAND_LENGTH)),
      decision: code ? (DECISIONS[code] ?? "failed") : "ticket" in Object(ending) ? "asked" : "allowed",
      code,
      changes: some(trail.changes),
      durationMs: Math.round(10 * (performance.now() - start)) / 10,
    };
    for (const observe of observers) observe(entry);
  };
  let task: Promise<unknown> | undefined;
  const answer = action({ trail, auditWhenDone: (promise) => (task = promise) });
  const recordAtEnd = (): unknown => (task ?? answer).then(record, record);
  if (observers.length > 0) answer.then(recordAtEnd, recordAtEnd);
  return answer;
}
