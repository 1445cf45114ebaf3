/** Words a plan: for the model as a result, and for the user as a question. */

import type * as z from "zod";
import { abridged, counted } from "../base/format.ts";
import type { Plan } from "../base/plan.ts";
import { escapeUnprintable } from "../policy/path-syntax.ts";
import { Budget, estimateTokens } from "../text/tokens.ts";
import type { changeOutput, Proposal } from "../tools/tool.ts";
import { plannedDiff, rowText, type StepRow, stepRows } from "../workspace/step-summary.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Result } from "./reply.ts";

/** Room for the other lines of a result. */
const RESERVED_TOKENS = 100;
const QUESTION_ROWS = 50;
const QUESTION_DIFF_CHARACTERS = 4000;

export function changeResult(
  workspace: Workspace,
  proposal: Proposal,
  { change, diff }: { change?: number; diff?: string },
): Result {
  const { plan, details, dryRun, notes = [] } = proposal;
  const rows = stepRows(workspace, plan.steps, details);
  const textOf = (row: StepRow): string => (proposal.isBulk && !dryRun ? row.path : rowText(row, !dryRun));
  const budget = new Budget(workspace.settings.resultTokens - RESERVED_TOKENS - estimateTokens(notes.join("\n")));
  const cut = dryRun ? -1 : rows.findIndex((row) => !budget.takeRow(textOf(row)));
  const shown = cut < 0 ? rows : rows.slice(0, cut);
  const summary = proposal.summary ?? (rows.length === 0 ? "No change." : undefined);
  const data: z.output<typeof changeOutput> = {
    change,
    dryRun,
    summary,
    files: shown,
    filesLeftOut: rows.length - shown.length || undefined,
    diff,
  };
  const listed = [
    ...shown.map(textOf),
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
    text: proposal.text ?? lines.filter(Boolean).join("\n"),
    data,
    notes: [...notes, ...permanence],
    repeatable: change === undefined,
  };
}

/** Paths are absolute, since the user does not know which root is the first. */
export async function planQuestion(workspace: Workspace, client: string, tool: string, plan: Plan): Promise<string> {
  const rows = stepRows(workspace, plan.steps, undefined, "absolute").map((row) => rowText(row, false));
  const diff = await plannedDiff(
    workspace,
    plan.steps.filter(({ after }) => after),
    QUESTION_DIFF_CHARACTERS,
  );
  const cut = diff.length - QUESTION_DIFF_CHARACTERS;
  const text = [
    `${client} wants to run ${tool}:`,
    abridged(rows, QUESTION_ROWS, "\n"),
    abridged(
      plan.risks.map(({ reason }) => reason),
      QUESTION_ROWS,
      "\n",
    ),
    plan.permanent ? "" : "This can be undone.",
    cut > 0
      ? `${diff.slice(0, QUESTION_DIFF_CHARACTERS).toWellFormed()}\n… the diff goes on for at least ${counted(cut, "character")}`
      : diff,
  ];
  return inertText(text.filter(Boolean).join("\n"));
}

/** Keeps lines and tabs, but nothing that could redraw a terminal or reorder what the user reads. */
export function inertText(text: string): string {
  return text.replace(/[^\n\t]+/g, escapeUnprintable);
}
