/** Words a plan: for the model as a result, and for the user as a question. */

import type * as z from "zod";
import { abridged, counted } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import type { Plan } from "../../base/plan.ts";
import { printable } from "../../policy/path-syntax.ts";
import { Budget, estimateTokens } from "../../text/tokens.ts";
import type { FilesEffect } from "../../tools/effect.ts";
import type { Answer, changeOutput } from "../../tools/tool.ts";
import { plannedDiff } from "../../workspace/history/step-diffs.ts";
import { rowText, type StepRow, stepRows } from "../../workspace/history/step-summary.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { EffectContext } from "../handler.ts";

/** Room for the other lines of a result. */
const RESERVED_TOKENS = 100;
/** Undoing a command or a task says no more of its files than the command did. */
const RESTORED_ROWS = 20;
const QUESTION_ROWS = 50;
const QUESTION_DIFF_CHARACTERS = 4000;

/** The edited files of a folder share a line, as in `src/{a.ts,b.ts}`. */
function byFolder(rows: readonly StepRow[]): string[] {
  const folderOf = ({ path }: StepRow): string => /^.*[\\/]/.exec(path)?.[0] ?? "";
  const edits = groupBy(
    rows.filter(({ action }) => action === "edit"),
    folderOf,
  );
  return [
    ...rows.filter(({ action }) => action !== "edit").map((row) => rowText(row, true)),
    ...[...edits].map(([folder, all]) => {
      const names = all.map(({ path }) => path.slice(folder.length)).join(",");
      return all.length > 1 && folder ? `${folder}{${names}}` : folder + names;
    }),
  ];
}

export function changeAnswer(
  workspace: Workspace,
  effect: FilesEffect,
  { change, diff }: { change?: number; diff?: string },
): Answer<object> {
  const { plan, details, dryRun, notes = [] } = effect;
  const rows = effect.rows ?? stepRows(workspace, plan.steps, details);
  const textOf = (row: StepRow): string =>
    effect.isBulk && !dryRun && row.action === "edit" ? row.path : rowText(row, !dryRun);
  const budget = new Budget(workspace.settings.resultTokens - RESERVED_TOKENS - estimateTokens(notes.join("\n")));
  const cut = dryRun
    ? -1
    : rows.findIndex((row, at) => !budget.takeRow(textOf(row)) || (plan.carriesListed && at === RESTORED_ROWS));
  const shown = cut < 0 ? rows : rows.slice(0, cut);
  const summary = effect.summary ?? (rows.length === 0 ? "No change." : undefined);
  const data: z.output<typeof changeOutput> = {
    change,
    dryRun,
    summary,
    files: shown,
    filesLeftOut: rows.length - shown.length || undefined,
    diff,
  };
  const listed = [
    ...(effect.rows && effect.isBulk && !dryRun ? byFolder(shown) : shown.map(textOf)),
    data.filesLeftOut && `… ${data.filesLeftOut} more (to see them: undo {"list":true,"change":${change}})`,
  ];
  const lines = [
    dryRun ? "dry run: nothing was changed" : change !== undefined && `change ${change}`,
    summary,
    ...listed,
    diff,
  ];
  const permanence = plan.permanent && change !== undefined ? ["This cannot be undone."] : [];
  return {
    text: effect.text ?? lines.filter(Boolean).join("\n"),
    data,
    notes: [...notes, ...permanence],
    repeatable: change === undefined,
  };
}

/** Paths are absolute, since the user does not know which root is the first. */
export async function planQuestion(plan: Plan, { workspace, services, client, tool }: EffectContext): Promise<string> {
  const rows = stepRows(workspace, plan.steps, undefined, "absolute").map((row) => rowText(row, false));
  const diff = await plannedDiff(
    workspace,
    services.store,
    plan.steps.filter(({ after }) => after),
    QUESTION_DIFF_CHARACTERS,
  );
  const asRoot: string[] = [];
  for (const { path } of plan.steps)
    if (workspace.guard.hostOf(path) && (await services.hosts.remoteFiles(path)).needsSudo(path)) asRoot.push(path);
  const cut = diff.length - QUESTION_DIFF_CHARACTERS;
  const text = [
    `${client} wants to run ${tool.name}:`,
    abridged(rows, QUESTION_ROWS, "\n"),
    abridged(
      plan.risks.map(({ reason }) => reason),
      QUESTION_ROWS,
      "\n",
    ),
    asRoot.length > 0 ? `As root, through sudo: ${abridged(asRoot.map(printable), QUESTION_ROWS)}` : "",
    plan.permanent ? "" : "This can be undone.",
    cut > 0
      ? `${diff.slice(0, QUESTION_DIFF_CHARACTERS).toWellFormed()}\n… the diff goes on for at least ${counted(cut, "character")}`
      : diff,
  ];
  return text.filter(Boolean).join("\n");
}
