/** A change to files: judged as a whole, then carried out by the journal as one transaction. */

import type { Plan } from "../../base/plan.ts";
import { pathsOf } from "../../base/plan.ts";
import type { Mark } from "../../store/snapshots.ts";
import type { FilesEffect } from "../../tools/effect.ts";
import type { Answer } from "../../tools/tool.ts";
import { plannedDiff } from "../../workspace/history/step-diffs.ts";
import { authorOf } from "../author.ts";
import type { EffectContext, EffectHandler, Verdict } from "../handler.ts";
import { authorizePlan, needsConfirmation, refuseMaskedWrites } from "./authorization.ts";
import { startCodeCheck } from "./code-check.ts";
import { changeAnswer, planQuestion } from "./wording.ts";

/** A change does not wait longer than this for a snapshot. `since` then knows less of what others did before it. */
const MARK_WAIT_MS = 300;

/** Where the trees stand, if that is quick to tell. Where commands will need snapshots, a caller's first change starts them. */
async function markBefore({ workspace: { guard, caller }, services }: EffectContext): Promise<Mark | undefined> {
  const { snapshots, local, undoesCommands } = services;
  const starts = !caller.start && undoesCommands && (local.takesFreeCommands || local.takesOperations);
  const tops = (await snapshots.topsOf(guard)).filter((top) => starts || snapshots.isWatched(top));
  return tops.length > 0 ? (await snapshots.mark(tops, MARK_WAIT_MS)).mark : undefined;
}

async function commit(plan: Plan, context: EffectContext): Promise<number> {
  const { workspace, services, holder } = context;
  const { caller, trail, task } = workspace;
  const paths = plan.steps.flatMap(pathsOf);
  const [author, mark, at] = [await authorOf(context, paths), await markBefore(context), Date.now()];
  const details = { mark, hardLinks: await services.snapshots.hardLinksOf(plan.steps, mark) };
  const change = await services.journal.commit(plan, { ...author, details }, holder, task);
  caller.beginsAt({ at, afterChange: change - 1, mark });
  trail.changes.push(change);
  caller.seen.changed(plan.steps);
  services.index.touched(paths);
  return change;
}

export const filesHandler: EffectHandler<FilesEffect, Verdict & { plan: Plan }, Answer<object>> = {
  async authorize(effect, context) {
    const plan = await authorizePlan(effect.plan, context.workspace);
    const { steps, permanent, risks, undoes } = plan;
    await refuseMaskedWrites(steps, context.workspace, context.services.hosts.masks);
    // An undo with nothing left to do is still recorded, so that repeated calls walk on.
    if (effect.dryRun || (steps.length === 0 && undoes === undefined)) return { plan, mustAsk: false };
    const subject = [permanent, steps.map(({ path, source, before, after }) => [path, source, before, after])];
    return { plan, risks, subject, mustAsk: needsConfirmation(plan, context) };
  },

  describe: (_, context, { plan }) => planQuestion(plan, context),

  async perform(effect, context, { plan, subject }) {
    const { workspace, services } = context;
    const diff =
      effect.dryRun || effect.showDiff ? await plannedDiff(workspace, services.store, plan.steps) : undefined;
    // What a command or a task goes back to is code as it once was.
    const check = await startCodeCheck(plan.carriesListed || effect.isChecked ? [] : plan.steps, workspace, services);
    const change = subject ? await commit(plan, context) : undefined;
    const notes = [...(await check.notes(change !== undefined)), ...(effect.notes ?? [])];
    return changeAnswer(workspace, { ...effect, notes }, { change, diff });
  },
};
