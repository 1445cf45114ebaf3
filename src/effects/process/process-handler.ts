/** Starting a command, typing into one, or signalling one. */

import { ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import type { Launch } from "../../hosts/shell.ts";
import { checkCommand, type LocalPolicy } from "../../policy/command-rules.ts";
import { printable } from "../../policy/path-syntax.ts";
import { accessDenied } from "../../policy/refusals.ts";
import type { AfterExit, Process } from "../../processes/process.ts";
import type { ProcessEffect } from "../../tools/effect.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { EffectContext, EffectHandler, Verdict } from "../handler.ts";
import { asksAlways } from "../handler.ts";
import { recordCommand } from "./command-change.ts";

type Action = ProcessEffect["action"];

const SHOWN_INPUT = 4000;

/** Throws if the policy refuses it. Returns whether it needs no confirmation even where all commands do. */
async function authorizeAction(
  action: Action,
  cwd: string,
  local: LocalPolicy,
  workspace: Workspace,
): Promise<boolean> {
  const { guard } = workspace;
  const refusal = guard.refusal(cwd, "exec");
  if (refusal === "rule") throw accessDenied(workspace.show(cwd), refusal, guard.roots);
  if (action.kind === "signal") return true;
  const host = guard.hostOf(cwd)?.rules;
  const rules = host ? host.shell && host.commands : local.takesFreeCommands && local.commands;
  if (!rules) {
    const next = host ? "The user can set shell for it." : "Pass host; or the user can start Haft with --shell.";
    throw new ToolError("ACCESS_DENIED", `${host?.alias ?? "This machine"} takes no free commands.`, next);
  }
  if (action.kind === "type") return checkCommand(action.text, rules, true);
  if (refusal) throw accessDenied(workspace.show(action.cwd), refusal, guard.roots);
  const isWhitelisted = await checkCommand(action.command, rules);
  // Variables such as BASH_ENV make any command run another.
  const hasVariables = Object.keys(action.env ?? {}).length > 0;
  if (hasVariables && rules.singleCommand)
    throw new ToolError("ACCESS_DENIED", "Only one simple command is allowed, with no env.", "Leave env out.");
  return isWhitelisted && !hasVariables && !action.stdin;
}

function actionQuestion(action: Action, { client, workspace, services }: EffectContext): string {
  if (action.kind !== "run") {
    const { label } = workspace.caller.processes.get(action.id);
    return `${client} wants to type into \`${label}\`:\n${"text" in action && action.text}`;
  }
  const { command, cwd, env = {}, stdin = "" } = action;
  const lines = [
    `${client} wants to run, in ${printable(cwd)}:`,
    command,
    ...Object.entries(env).map(([name, value]) => `with ${printable(name)}=${printable(value)}`),
    stdin && `with this input (${stdin.length} characters):\n${clipped(stdin, SHOWN_INPUT)}`,
    services.undoesCommands && !action.background && !workspace.guard.hostOf(cwd)
      ? "Only what it does to files in the roots can be undone."
      : "This cannot be undone.",
  ];
  return lines.filter(Boolean).join("\n");
}

/** It must have been authorized. */
export async function startProcess(
  launch: Launch,
  { workspace, services, startedAt }: EffectContext,
  afterExit?: AfterExit,
): Promise<Process> {
  const { caller, guard, task } = workspace;
  const shell = await services.hosts.shell(guard.hostOf(launch.cwd)?.rules.alias);
  // A login can take long enough for the call to be cancelled.
  task.signal.throwIfAborted();
  return caller.processes.start(launch, shell, guard, startedAt, afterExit);
}

export const processHandler = {
  async authorize({ action }, context) {
    const { workspace, services } = context;
    const { cwd } = action.kind === "run" ? action : workspace.caller.processes.get(action.id).launch;
    if (action.kind === "run") workspace.trail.commands.add(action.command);
    const isExempt = await authorizeAction(action, cwd, services.local, workspace);
    return { subject: action, isExempt, mustAsk: !isExempt && asksAlways(cwd, context) };
  },

  describe: async ({ action }, context) => actionQuestion(action, context),

  async perform({ action }, context) {
    const { caller, guard } = context.workspace;
    if (action.kind === "run") {
      const isRecorded = !action.background && !guard.hostOf(action.cwd);
      const afterExit = isRecorded ? await recordCommand(action.command, action.cwd, context) : undefined;
      return startProcess(action, context, afterExit).catch(async (error: unknown) => {
        await afterExit?.();
        throw error;
      });
    }
    const process = caller.processes.get(action.id);
    if (action.kind === "type") process.child.type(action.text);
    else await (action.signal ? process.child.signal(action.signal) : process.kill());
    return process;
  },

  release: (process, { workspace }) => workspace.caller.processes.release(process),
} satisfies EffectHandler<ProcessEffect, Verdict, Process>;
