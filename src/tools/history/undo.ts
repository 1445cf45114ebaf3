import * as z from "zod";
import { ToolError } from "../../base/errors.ts";
import { abridged, clipped, formatTime } from "../../base/format.ts";
import { escapeUnprintable } from "../../policy/path-syntax.ts";
import { hiddenNote, namedPaths } from "../../workspace/history/command-notes.ts";
import type { PastChange } from "../../workspace/history/past-changes.ts";
import { rowText, stepRows } from "../../workspace/history/step-summary.ts";
import type { UndoPlan } from "../../workspace/history/undo-plan.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { flag, invalid, optionalText } from "../arguments.ts";
import type { Capabilities } from "../capabilities.ts";
import { changingTool } from "../tool.ts";

const LISTED_CHANGES = 20;
const LISTED_FILES = 3;
const COMMAND_CHARACTERS = 60;

export function changeStatus({
  undoes,
  undoneBy,
  permanent,
  state,
  details: { alsoUndoes = [] },
}: Pick<PastChange, "details" | "undoes" | "undoneBy" | "permanent" | "state">): string[] {
  return [
    undoes !== null && `undoes ${abridged([undoes, ...alsoUndoes], LISTED_FILES)}`,
    undoneBy !== null && `undone by ${undoneBy}`,
    permanent && "permanent",
    state === "pruned" && "pruned",
  ].filter((part) => part !== false);
}

export function toolText({ tool, details: { command } }: Pick<PastChange, "tool" | "details">): string {
  return command === undefined ? tool : `${tool} \`${escapeUnprintable(clipped(command, COMMAND_CHARACTERS))}\``;
}

function undoNotes(
  workspace: WorkspaceReader,
  { plan, keptFolders, unlinked, notes }: UndoPlan & { notes: string[] },
): string[] {
  const note = (label: string, paths: string[]): string[] =>
    paths.length > 0 ? [`${label}: ${namedPaths(workspace, paths, LISTED_FILES)}`] : [];
  return [
    ...hiddenNote(workspace, plan.carriesListed ? plan.steps : []),
    ...note("Kept, as no longer empty", keptFolders),
    ...note(
      "No longer a hard link, as its other name was not found in the root",
      plan.steps.length > 0 ? unlinked : [],
    ),
    ...notes,
  ];
}

function changeText(workspace: WorkspaceReader, change: PastChange, whole: boolean): string {
  const rows = stepRows(workspace, change.steps).map((row) =>
    rowText({ ...row, rev: whole ? row.rev : undefined }, true),
  );
  rows.push(...hiddenNote(workspace, change.steps));
  const status = changeStatus(change)
    .map((part) => ` (${part})`)
    .join("");
  return `${change.id} ${formatTime(change.at)} ${toolText(change)}${status}:${whole ? `\n${rows.join("\n")}` : ` ${abridged(rows, LISTED_FILES)}`}`;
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
    'Undo your latest change or command, a numbered one, the latest to a path, or all yours since a checkpoint, change or "start". Undoing an undo redoes. list shows history.',
  uses: ["workspace", "draft", "history", "undoPlan", "period", "checkpoints"],
  input: z.strictObject({
    change: z.int().min(1).optional(),
    path: optionalText,
    since: optionalText,
    list: flag,
    force: flag,
    dryRun: flag,
  }),

  transfers: () => true,

  async run(
    { change: id, path: typed, since, list, force = false, dryRun },
    { workspace, draft, history, undoPlan, period, checkpoints },
  ) {
    if (since && (id !== undefined || list))
      throw invalid("since goes with neither change nor list.", "To see what has changed, pass it to diff.");
    if (since) {
      const found = await period(since, typed ? (await workspace.locate(typed, { follow: false })).path : undefined);
      if (!found) throw await checkpoints.unknown(since);
      const planned = await found.undoPlan(force);
      const summary =
        planned.plan.steps.length === 0
          ? "Nothing to undo."
          : dryRun
            ? undefined
            : `undid ${force ? "all" : "yours"} since ${since}`;
      return { kind: "files", plan: planned.plan, summary, notes: undoNotes(workspace, planned) };
    }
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
    const planned = await undoPlan(change, force);
    const { plan, keptFolders } = planned;
    const why = keptFolders.length > 0 ? "" : `: its files are already as they were before it`;
    const summary =
      plan.steps.length > 0
        ? `${dryRun ? "would undo" : "undid"} change ${change.id}`
        : `Nothing to do for change ${change.id}${why}.`;
    return { kind: "files", plan, summary, notes: undoNotes(workspace, planned) };
  },
});
