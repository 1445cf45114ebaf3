/** Writes changes that were worked out on files' texts elsewhere, in each file's own encoding and line ends. */
import { changedMeanwhile, withSubject } from "../../base/errors.ts";
import { hashOf, revisionOf } from "../../base/hash.ts";
import { isWithin } from "../../base/paths.ts";
import type { Move } from "../../languages/shared/mover.ts";
import { asFolder } from "../../policy/path-syntax.ts";
import type { TextChange } from "../../workspace/code/rename.ts";
import type { PlanDraft, Rewritten } from "../../workspace/draft.ts";
import type { StepRow } from "../../workspace/history/step-summary.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { openForEditing } from "./editable-file.ts";

/** With the moves that go with them. Returns the rows that tell of it. */
export async function draftTextChanges(
  workspace: WorkspaceReader,
  draft: PlanDraft,
  changes: readonly TextChange[],
  moves: readonly Move[],
  makeRoom: (move: Move) => Promise<unknown>,
): Promise<StepRow[]> {
  const { paths } = workspace;
  const rewritten = new Map<string, Rewritten>();
  const rows: StepRow[] = [];
  for (const { path, text, splices } of changes) {
    await workspace.task.pause(() => `planned ${rows.length} of ${changes.length} files`);
    const place = await workspace.file(path, "write");
    const { bytes: old, item } = await workspace.load(place);
    const file = await openForEditing(place, old, undefined, true);
    if (file.target.text !== text) throw changedMeanwhile(place.shown);
    withSubject(place.shown, () =>
      file.target.replace(splices.map((splice) => ({ ...splice, text: file.adopt(splice.text) }))),
    );
    const { bytes } = file.finish();
    const move = moves.find(({ source }) => isWithin(path, source, paths));
    if (move) rewritten.set(path, { item, bytes });
    else await draft.write(place.path, item, bytes);
    const newPath = move ? move.destination + path.slice(move.source.length) : path;
    rows.push({
      action: "edit",
      path: workspace.show(newPath),
      detail: `(${splices.length})`,
      rev: revisionOf(hashOf(bytes)),
    });
  }
  const moved: StepRow[] = [];
  for (const move of moves) {
    const show = (await workspace.existing(move.source, { follow: false })).stat.kind === "folder" ? asFolder : String;
    moved.push({
      action: "move",
      from: show(workspace.show(move.source)),
      path: show(workspace.show(move.destination)),
    });
    await makeRoom(move);
    await draft.moveRewriting(move.source, move.destination, rewritten);
  }
  return [...moved, ...rows];
}
