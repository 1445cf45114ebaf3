/** The way of every call, inside its wrappers: parse, plan, authorize, confirm, perform, render. */

import type { Log } from "../base/log.ts";
import type { TaskContext } from "../base/task-context.ts";
import { filesHandler } from "../effects/files/files-handler.ts";
import { replanning } from "../effects/files/replanning.ts";
import type { EffectContext, EffectHandler, Services } from "../effects/handler.ts";
import { isTransfer } from "../effects/handler.ts";
import { processHandler } from "../effects/process/process-handler.ts";
import type { Rules } from "../policy/guard.ts";
import type { SearchIndexes } from "../search/search-indexes.ts";
import { capabilitiesOf } from "../tools/capabilities.ts";
import type { Effect } from "../tools/effect.ts";
import type { Arguments } from "../tools/parse-arguments.ts";
import { parseArguments } from "../tools/parse-arguments.ts";
import type { Answer, Tool } from "../tools/tool.ts";
import { textOf } from "../tools/tool.ts";
import type { RootResolver } from "../workspace/root-resolver.ts";
import type { Settings } from "../workspace/workspace.ts";
import { resultTokensFor, rowTokens } from "./budget.ts";
import type { Call, Outcome, PendingQuestion } from "./call.ts";
import { Consent } from "./consent.ts";
import { withWorkspaces } from "./workspaces.ts";

export interface RunOptions extends Services, Omit<Settings, "resultTokens"> {
  rules: Rules;
  roots: RootResolver;
  searchIndexes: SearchIndexes;
  maxResultTokens?: number;
  log: Log;
}

const HANDLERS: Record<Effect["kind"], () => Promise<EffectHandler>> = {
  files: async () => filesHandler,
  process: async () => processHandler,
  batch: async () => (await import("../effects/batch/batch-handler.ts")).batchHandler,
};

/** A tool returns data, which is the answer, or an effect, which only its handler can carry out. */
async function planAndPerform(
  tool: Tool,
  args: Arguments,
  context: EffectContext,
  consent: Consent,
): Promise<Answer<object> | PendingQuestion> {
  const capabilities = capabilitiesOf(tool.uses, context.workspace, context.services);
  const effect = await tool.run(args, capabilities);
  if (!("kind" in effect)) return effect;
  const handler = await HANDLERS[effect.kind]();
  const verdict = await handler.authorize(effect, context);
  const confirmation = await consent.forEffect(effect, verdict, () => handler.describe(effect, context, verdict));
  if (confirmation) return confirmation;
  const outcome = await handler.perform(effect, context, verdict);
  try {
    return (await tool.report?.(args, capabilities, outcome)) ?? (outcome as Answer<object>);
  } finally {
    await handler.release?.(outcome, context);
  }
}

export async function runCall(call: Call, task: TaskContext, services: RunOptions): Promise<Outcome> {
  const { tool, caller, client, canAsk } = call;
  const { given, args } = parseArguments(tool, call.args);
  const consent = new Consent(call, args, services.store.confirmations);
  const resultTokens = rowTokens(resultTokensFor(client, services.maxResultTokens), given);
  const forTransfer = isTransfer(tool, args, services.rules.hosts);
  const replans = {
    journal: services.journal,
    caller,
    key: () => consent.callDigest,
    onRenameBecameCopy: () => consent.allowCopyInstead(),
  };

  const answer = await withWorkspaces(
    { ...call, task, grants: consent.grants, resultTokens },
    services,
    async (newWorkspace) => {
      if (call.answer) await consent.receive(call.answer);
      const context = { services, tool, client, canAsk, newWorkspace, startedAt: task.startedAt };
      return consent.withAccess(services.confirm !== "never", (onWanted) =>
        replanning(replans, ({ holder, renameFails }) => {
          const workspace = newWorkspace({ forTransfer, renameFails });
          onWanted(workspace.wanted);
          return planAndPerform(tool, args, { ...context, workspace, holder }, consent);
        }),
      );
    },
  );
  if ("ticket" in answer) return answer;
  const { data, notes = [], media, more, repeatable = tool.mode !== "acts" } = answer;
  return {
    text: textOf(tool, answer),
    data,
    notes,
    media,
    repeatable,
    args: given,
    more: more && { ...given, ...more },
  };
}
