import * as z from "zod";
import { ToolError } from "../../base/errors.ts";
import { abridged, formatTime } from "../../base/format.ts";
import type { PastChange } from "../../workspace/history/past-changes.ts";
import { rowText, stepRows } from "../../workspace/history/step-summary.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { flag, invalid, optionalText } from "../arguments.ts";
import type { Capabilities } from "../capabilities.ts";
import { changingTool } from "../tool.ts";

const LISTED_CHANGES = 20;
const LISTED_FILES = 3;

export function changeStatus({
  undoes,
  undoneBy,
  permanent,
  state,
}: Pick<PastChange, "undoes" | "undoneBy" | "permanent" | "state">): string[] {
  return [
    undoes !== null && `undoes ${undoes}`,
    undoneBy !== null && `undone by ${undoneBy}`,
    permanent && "permanent",
    state === "pruned" && "pruned",
  ].filter((part) => part !== false);
}

function changeText(workspace: WorkspaceReader, change: PastChange, whole: boolean): string {
  const rows = stepRows(workspace, change.steps).map((row) =>
    rowText({ ...row, rev: whole ? row.rev : undefined }, true),
  );
  const status = changeStatus(change)
    .map((part) => ` (${part})`)
    .join("");
  return `${change.id} ${formatTime(change.at)} ${change.tool}${status}:${whole ? `\n${rows.join("\n")}` : ` ${abridged(rows, LISTED_FILES)}`}`;
}

async function listing(workspace: WorkspaceReader, changes: AsyncIterable<PastChange>): Promise<string> {
  const rows: string[] = [];
  for await (const change of changes) {
    if (rows.length === LISTED_CHANGES) return `${rows.join("\n")}\nOlder changes are left out; narrow with path.`;
    rows.push(changeText(workspace, change, false));
  }
  return rows.join("\n") || "No changes.";
}

async function latest(
  workspace: WorkspaceReader,
  history: Capabilities["history"],
  path: string | undefined,
): Promise<PastChange> {
  for await (const change of history.find({ own: path === undefined, path, standing: true })) return change;
  const scope = path === undefined ? "made by you" : `to ${workspace.show(path)}`;
  throw new ToolError("NOT_FOUND", `No change ${scope} is left to undo.`, "See all with list: true, then pass change.");
}

export const undo = changingTool({
  name: "undo",
  description:
    "Undo your latest change, a numbered one, or the latest to a path. Undoing an undo redoes. list shows history.",
  uses: ["workspace", "draft", "history", "undoPlan"],
  input: z.strictObject({ change: z.int().min(1).optional(), path: optionalText, list: flag, force: flag }),

  transfers: () => true,

  async run({ change: id, path: typed, list, force = false }, { workspace, draft, history, undoPlan }) {
    if (id !== undefined && typed) throw invalid("Both change and path were given.", "Pass one of them.");
    const path = typed ? await history.pathFor(typed) : undefined;
    if (list) {
      const summary =
        id === undefined
          ? await listing(workspace, history.find({ path }))
          : changeText(workspace, await history.get(id), true);
      return { kind: "files", plan: draft.plan(), summary };
    }
    const change = id === undefined ? await latest(workspace, history, path) : await history.get(id);
    if (change.state === "pruned")
      throw new ToolError(
        "NOT_FOUND",
        `Change ${change.id} has been pruned from the journal.`,
        "To undo an earlier one, pass its number.",
      );
    if (change.permanent)
      throw invalid(
        `Change ${change.id} was permanent, so nothing was kept to undo it.`,
        "To undo an earlier one, pass its number.",
      );
    if (change.undoneBy !== null)
      throw invalid(`Change ${change.id} is already undone.`, `To redo it, undo change ${change.undoneBy}.`);
    const { plan, keptFolders, unlinked } = await undoPlan(change, force);
    const note = (label: string, paths: string[]): string[] =>
      paths.length > 0
        ? [
            `${label}: ${abridged(
              paths.map((each) => workspace.show(each)),
              LISTED_FILES,
            )}`,
          ]
        : [];
    const why = keptFolders.length > 0 ? "" : `: its files are already as they were before it`;
    return {
      kind: "files",
      plan,
      summary: plan.steps.length > 0 ? `undid change ${change.id}` : `Nothing to do for change ${change.id}${why}.`,
      notes: [
        ...note("Kept, as no longer empty", keptFolders),
        ...note(
          "No longer a hard link, as its other name was not found in the root",
          plan.steps.length > 0 ? unlinked : [],
        ),
      ],
    };
  },
});
