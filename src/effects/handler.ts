/** What every kind of effect has: one handler that authorizes, describes and performs it. */

import type { Risk } from "../base/plan.ts";
import type { Journal, LockHolder } from "../journal/journal.ts";
import type { LocalPolicy } from "../policy/command-rules.ts";
import type { Guard } from "../policy/guard.ts";
import type { ConfirmMode } from "../policy/host-rules.ts";
import { knownAliasIn } from "../policy/path-syntax.ts";
import type { Backends } from "../tools/capabilities.ts";
import type { Effect } from "../tools/effect.ts";
import type { Arguments } from "../tools/parse-arguments.ts";
import type { Tool } from "../tools/tool.ts";
import type { Workspace, WorkspaceContext } from "../workspace/workspace.ts";

/** The parts of a running Haft that effects act through. */
export interface Services extends Backends {
  journal: Journal;
  local: LocalPolicy;
  undoesCommands: boolean;
  confirm: ConfirmMode;
  transferRoots: readonly string[];
}

export interface WorkspaceOptions extends Partial<Pick<WorkspaceContext, "isAsSeen" | "renameFails">> {
  /** Opens the folders that only transfers may use. */
  forTransfer?: boolean;
  resultTokens?: number;
}

export interface EffectContext {
  services: Services;
  tool: Pick<Tool, "name" | "mode">;
  /** The client program's own name for itself. */
  client: string;
  canAsk: boolean;
  /** The one that the effect was planned in. */
  workspace: Workspace;
  /** Another under the same policy, which sees the files as they are now. */
  newWorkspace(options?: WorkspaceOptions): Workspace;
  holder: LockHolder;
  /** A time limit on an SSH host counts from here, so that it covers connecting. */
  startedAt: number;
}

/** What the policy says of an effect that it does not forbid. */
export interface Verdict {
  mustAsk: boolean;
  /** What a yes is bound to. Absent if the effect would do nothing. */
  subject?: unknown;
  risks?: readonly Risk[];
}

export interface EffectHandler<E extends Effect = Effect, V extends Verdict = Verdict, Outcome = unknown> {
  /** Throws if the policy forbids it. */
  authorize(effect: E, context: EffectContext): Promise<V>;
  /** What the user reads before saying yes. */
  describe(effect: E, context: EffectContext, verdict: V): Promise<string>;
  perform(effect: E, context: EffectContext, verdict: V): Promise<Outcome>;
  /** Called once the tool has reported on the outcome. */
  release?(outcome: Outcome, context: EffectContext): Promise<void>;
}

/** Whether every change or command at this path needs a yes. On an SSH host, everything counts as risky. */
export function asksAlways(path: string, { services: { confirm }, workspace }: EffectContext): boolean {
  const host = workspace.guard.hostOf(path);
  return host ? (host.rules.confirm ?? confirm) !== "never" : confirm === "changes";
}

export function isTransfer(tool: Tool, args: Arguments, hosts: Guard["hosts"]): boolean {
  return tool.transfers?.(args, (path) => knownAliasIn(path, hosts) !== undefined) === true;
}
