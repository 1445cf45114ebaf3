/** A batch of operations: every step is checked on every host, the user is asked once, and then the hosts take turns. */

import { attempt, isHostFailure, ToolError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { inParallel } from "../../base/task-context.ts";
import type { Operation } from "../../ops/operation.ts";
import { invalid } from "../../tools/arguments.ts";
import type { BatchEffect } from "../../tools/effect.ts";
import type { Answer } from "../../tools/tool.ts";
import type { EffectContext, EffectHandler, Verdict } from "../handler.ts";
import { authorizeStep, requireOperationsAllowed } from "./authorization.ts";
import { runFileStep } from "./file-steps.ts";
import type { Site } from "./prepared-step.ts";
import { asksFirst, nameOf, prepare } from "./prepared-step.ts";
import type { StepResult } from "./step-runner.ts";
import { runStep } from "./step-runner.ts";
import { questionText, reportOf, reportText, stepsText, stepText } from "./wording.ts";

/** Each step as the user reads it, or why the host cannot be reached. */
type Script = { lines: string[]; isExempt: boolean } | ToolError;

interface BatchVerdict extends Verdict {
  /** For a batch that changes something. One that only reads is checked host by host, as it runs. */
  scripts?: Script[];
}

const changeIn = ({ steps }: BatchEffect): Operation | undefined =>
  steps.find(({ operation }) => operation.risk)?.operation;
const sitesOf = ({ aliases, cwd }: BatchEffect, context: EffectContext): Site[] =>
  aliases.map((alias) => ({ ...context, alias, cwd }));

function scriptFor({ steps }: BatchEffect, start: Site): Promise<Script> {
  return attempt(async () => {
    requireOperationsAllowed(start, steps);
    const script = { lines: [] as string[], isExempt: true };
    let site = start;
    for (const step of steps) {
      const prepared = await prepare(site, step);
      if (!(await authorizeStep(site, prepared))) script.isExempt = false;
      script.lines.push(stepText(site, prepared));
      if (step.operation.role === "cd") site = { ...site, cwd: prepared.folder?.path };
    }
    return script;
  });
}

/**
 * Earlier steps may have moved files and links, so each is prepared and judged again when its turn comes. On a host that
 * asks, a change must still read as in `lines`.
 */
async function runSteps(
  batch: BatchEffect,
  start: Site,
  lines: string[],
  isConfirmed: boolean,
): Promise<StepResult | ToolError> {
  const { steps } = batch;
  const [done, { changes }] = [[] as StepResult[], start.workspace.trail];
  const firstChange = changes.length;
  let site = start;
  for (const [at, step] of steps.entries()) {
    if (changeIn(batch)) site = { ...site, workspace: site.newWorkspace() };
    site.workspace.task.report(`${nameOf(site)}: ${step.operation.name}`);
    const outcome = await attempt(async () => {
      const prepared = await prepare(site, step);
      if (changeIn(batch)) await authorizeStep(site, prepared);
      if (asksFirst(site) && step.operation.risk && stepText(site, prepared) !== lines[at]) {
        const problem = "A link on its path has changed since the steps were checked.";
        throw new ToolError("STALE", problem, "Run the remaining steps in a new call.");
      }
      const result = await runStep(site, prepared, isConfirmed || !asksFirst(site));
      if (step.operation.role === "cd") site = { ...site, cwd: prepared.folder?.path };
      return result;
    });
    if (outcome instanceof ToolError && steps.length === 1) return outcome;
    done.push(outcome instanceof ToolError ? { text: outcome.message, hasFailed: true } : outcome);
    if (done[at]?.hasFailed) break;
  }
  const { hasFailed } = done.at(-1) ?? {};
  const way = hasFailed ? await wayBack(batch, start, changes.slice(firstChange).reverse()) : [];
  return { text: [stepsText(steps, done), ...way].join("\n"), hasFailed };
}

/** Takes these changes back, the latest first, or says how to. The user's yes to the batch covers that. */
async function wayBack({ undoOnFailure }: BatchEffect, site: Site, changes: number[]): Promise<string[]> {
  const lines: string[] = [];
  while (undoOnFailure && changes.length > 0) {
    const undone = await attempt(() =>
      runFileStep({ tool: "undo", args: { change: changes[0] as number } }, site, true),
    );
    lines.push(undone instanceof ToolError ? undone.message : `undid change ${changes.shift()}`);
    if (undone instanceof ToolError) break;
  }
  const calls = changes.map((change) => `undo ${JSON.stringify({ change })}`).join(", then ");
  return [...lines, ...(calls ? [`The files stay changed. To go back: ${calls}`] : [])];
}

export const batchHandler: EffectHandler<BatchEffect, BatchVerdict, Answer<object>> = {
  async authorize(batch, context) {
    const change = changeIn(batch)?.name;
    if (!change) return { mustAsk: false };
    if (context.tool.mode === "reads")
      throw context.workspace.settings.readOnly
        ? new ToolError(
            "READ_ONLY",
            `Haft runs with --read-only, so ${change} is off.`,
            "Only the user can change that.",
          )
        : invalid(`${change} can change things. Nothing was run.`, "Use ops_change.");
    const sites = sitesOf(batch, context);
    const scripts: Script[] = [];
    await inParallel([...sites.entries()], LIMITS.hostsAtOnce, async ([at, site]) => {
      scripts[at] = await scriptFor(batch, site);
    });
    const subject: [host: string, script: string][] = [];
    let mustAsk = false;
    for (const [at, site] of sites.entries()) {
      const script = scripts[at] as Script;
      if (!(script instanceof ToolError)) {
        subject.push([nameOf(site), script.lines.join("\n")]);
        mustAsk ||= !script.isExempt && asksFirst(site);
      } else if (sites.length === 1) throw script;
      else if (!isHostFailure(script)) throw (script as ToolError).within(nameOf(site));
    }
    return { scripts, subject, mustAsk };
  },

  describe: async (_, { client }, { subject }) => questionText(client, subject as [string, string][]),

  async perform(batch, context, { scripts, mustAsk }) {
    const sites = sitesOf(batch, context);
    const outcomes: (StepResult | undefined)[] = [];
    let hasStopped = false;
    await inParallel([...sites.entries()], scripts ? 1 : LIMITS.hostsAtOnce, async ([at, site]) => {
      if (hasStopped) return;
      const script = scripts?.[at] ?? (await scriptFor(batch, site));
      const outcome = script instanceof ToolError ? script : await runSteps(batch, site, script.lines, mustAsk);
      // A new error, so that nothing takes it as a reason to run the batch again.
      if (outcome instanceof ToolError && sites.length === 1)
        throw new ToolError(outcome.code, outcome.problem, outcome.next);
      outcomes[at] = outcome instanceof ToolError ? { text: outcome.message, hasFailed: true } : outcome;
      hasStopped = Boolean(scripts && outcomes[at].hasFailed && !batch.keepGoing);
    });
    const data = reportOf(sites.map((site, at) => [nameOf(site), outcomes[at]]));
    const notes = hasStopped && sites.length > 1 ? ["To go on, name only the hosts that are not done."] : [];
    return { text: reportText(data, batch.namesHosts), data, notes, repeatable: !scripts };
  },
};
