/** An operation on files is planned by one of Haft's own tools, whichever toolsets are on offer. */

import { ToolError } from "../../base/errors.ts";
import type { Plan } from "../../base/plan.ts";
import { refuseOverwriting } from "../../base/plan.ts";
import type { ToolCall } from "../../ops/operation.ts";
import { capabilitiesOf } from "../../tools/capabilities.ts";
import { create } from "../../tools/edit/create.ts";
import { remove } from "../../tools/edit/delete.ts";
import { edit } from "../../tools/edit/edit.ts";
import { link } from "../../tools/edit/link.ts";
import { move } from "../../tools/edit/move.ts";
import type { FilesEffect } from "../../tools/effect.ts";
import { undo } from "../../tools/history/undo.ts";
import { parseArguments } from "../../tools/parse-arguments.ts";
import { read } from "../../tools/read/read.ts";
import { searchText } from "../../tools/search/search-text.ts";
import type { Answer, Tool } from "../../tools/tool.ts";
import { textOf } from "../../tools/tool.ts";
import { filesHandler } from "../files/files-handler.ts";
import { replanning } from "../files/replanning.ts";
import type { EffectContext } from "../handler.ts";
import { isTransfer } from "../handler.ts";

const FILE_TOOLS: Record<ToolCall["tool"] | "undo", Tool> = {
  read,
  search_text: searchText,
  create,
  edit,
  move,
  delete: remove,
  link,
  undo,
};

/** A step's own budget. The whole answer is paged afterwards. */
const PART_TOKENS = 500_000;

/** A step cannot ask for itself, so it must do no more than its line in the question says. */
function refuseUnconfirmed(plan: Plan, isConfirmed: boolean): void {
  const risk = plan.risks.findLast(({ mild }) => !mild);
  refuseOverwriting(plan);
  if (risk && !isConfirmed)
    throw new ToolError(
      "CONFIRMATION_REQUIRED",
      risk.reason,
      "A whitelist does not cover that; the user must confirm it.",
    );
}

export function runFileStep(
  call: ToolCall | { tool: "undo"; args: { change: number } },
  context: EffectContext,
  isConfirmed: boolean,
): Promise<Answer<object> & { text: string }> {
  const {
    services,
    workspace: { caller, guard },
  } = context;
  const tool = FILE_TOOLS[call.tool];
  const { args } = parseArguments(tool, call.args);
  // An earlier step may have changed what the caller had seen when the call came.
  const options = {
    isAsSeen: caller.seen.atArrival(),
    forTransfer: isTransfer(tool, args, guard.hosts),
    resultTokens: PART_TOKENS,
  };
  return replanning(
    { journal: services.journal, caller, key: () => JSON.stringify(call) },
    async ({ holder, renameFails }) => {
      const workspace = context.newWorkspace({ ...options, renameFails });
      const planned = (await tool.run(args, capabilitiesOf(tool.uses, workspace, services))) as
        | Answer<object>
        | FilesEffect;
      if (!("kind" in planned)) return { ...planned, text: textOf(tool, planned) };
      const own = { ...context, tool, workspace, holder };
      const verdict = await filesHandler.authorize(planned, own);
      if (verdict.subject) refuseUnconfirmed(verdict.plan, isConfirmed);
      const answer = await filesHandler.perform(planned, own, verdict);
      return { ...answer, text: textOf(tool, answer) };
    },
  );
}
