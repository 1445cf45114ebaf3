/** The tools that file operations go to, whichever toolsets are on offer. */
import { ToolError } from "../../base/errors.ts";
import type { Plan } from "../../base/plan.ts";
import { refuseOverwriting } from "../../base/plan.ts";
import type { ToolCall } from "../../ops/operation.ts";
import { create } from "../../tools/create.ts";
import { remove } from "../../tools/delete.ts";
import { edit } from "../../tools/edit.ts";
import { link } from "../../tools/link.ts";
import { move } from "../../tools/move.ts";
import { read } from "../../tools/read.ts";
import { searchText } from "../../tools/search-text.ts";
import type { Tool } from "../../tools/tool.ts";

export const FILE_TOOLS: Record<ToolCall["tool"], Tool> = {
  read,
  search_text: searchText,
  create,
  edit,
  move,
  delete: remove,
  link,
};

/** A step's own budget. The whole answer is paged afterwards. */
export const PART_TOKENS = 500_000;

/** A step cannot ask for itself, so it must do no more than its line in the question says. */
export function refuseUnconfirmed(plan: Plan, isConfirmed: boolean): void {
  const risk = plan.risks.findLast(({ mild }) => !mild);
  refuseOverwriting(plan);
  if (risk && !isConfirmed)
    throw new ToolError(
      "CONFIRMATION_REQUIRED",
      risk.reason,
      "A whitelist does not cover that; the user must confirm it.",
    );
}
