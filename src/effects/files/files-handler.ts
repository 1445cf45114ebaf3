/** A change to files: judged as a whole, then carried out by the journal as one transaction. */

import type { Plan } from "../../base/plan.ts";
import { pathsOf } from "../../base/plan.ts";
import { projectOf } from "../../journal/projects.ts";
import type { Project } from "../../store/changes.ts";
import type { FilesEffect } from "../../tools/effect.ts";
import type { Answer } from "../../tools/tool.ts";
import { plannedDiff } from "../../workspace/history/step-summary.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { EffectContext, EffectHandler, Verdict } from "../handler.ts";
import { authorizePlan, needsConfirmation, refuseMaskedWrites } from "./authorization.ts";
import { startCodeCheck } from "./code-check.ts";
import { changeAnswer, planQuestion } from "./wording.ts";

/** A change that touches only other machines belongs to the project from which it was made. */
async function projectFor(paths: readonly string[], { guard, host }: Workspace): Promise<Project> {
  const local = paths.find((path) => !guard.hostOf(path));
  const root = local ? guard.rootOf(local, "write") : guard.roots[0];
  if (root) return projectOf(host, local ? host.paths.dirname(local) : root, root);
  return { path: guard.rootOf(paths[0] ?? "", "write") ?? "" };
}

async function commit(plan: Plan, { workspace, services, client, tool, holder }: EffectContext): Promise<number> {
  const { guard, caller, trail, task } = workspace;
  const paths = plan.steps.flatMap(pathsOf);
  const roots = [...new Set(paths.map((path) => guard.rootOf(path, "write") as string))];
  const project = await projectFor(paths, workspace);
  const author = { principal: caller.principal, caller: caller.id, client, tool: tool.name, roots, project };
  const change = await services.journal.commit(plan, author, holder, task);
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
    const check = await startCodeCheck(plan.steps, workspace, services);
    const change = subject ? await commit(plan, context) : undefined;
    const notes = [...(await check.notes(change !== undefined)), ...(effect.notes ?? [])];
    return changeAnswer(workspace, { ...effect, notes }, { change, diff });
  },
};
