/** What results say of the parts of a command's work that undo does not reach. */

import { abridged, counted } from "../../base/format.ts";
import { isWithin } from "../../base/paths.ts";
import type { Step } from "../../base/plan.ts";
import { printable } from "../../policy/path-syntax.ts";
import type { ChangeDetails } from "../../store/changes.ts";
import type { Head } from "../../store/snapshots.ts";
import { commandText } from "../../text/shell-words.ts";
import type { MovedHead } from "../../walk/git/head.ts";
import type { WorkspaceReader } from "../workspace.ts";
import { isShown } from "./step-summary.ts";

const NAMED_GAPS = 5;

/** Those that the caller may not read are only counted, and those that the access rules hide not even that. */
export function namedPaths(workspace: WorkspaceReader, paths: readonly string[], most: number): string {
  const { guard } = workspace;
  const known = [...new Set(paths)].filter((path) => !guard.hides(path) && guard.rootOf(path, "read"));
  const shown = known.filter((path) => !guard.refusal(path, "read"));
  const names = abridged(
    shown.map((path) => workspace.show(path)),
    most,
  );
  return [names, known.length > shown.length && `${known.length - shown.length} sensitive or denied`]
    .filter(Boolean)
    .join(", ");
}

export function gapNote(workspace: WorkspaceReader, gaps: readonly string[] = []): string[] {
  const list = namedPaths(workspace, gaps, NAMED_GAPS);
  return list ? [`Not covered by undo: ${list}`] : [];
}

/** For the steps that have no row. */
export function hiddenNote(workspace: WorkspaceReader, steps: readonly Step[]): string[] {
  const hidden = steps.filter((step) => !isShown(step, workspace) && (step.after ?? step.before)?.kind !== "folder");
  const { size } = new Set(hidden.map(({ path }) => path));
  return size > 0 ? [`${counted(size, "sensitive file")}, not shown`] : [];
}

export function changeNotes(
  workspace: WorkspaceReader,
  { steps, details: { doubt, gaps } }: { steps: readonly Step[]; details: ChangeDetails },
): string[] {
  return [...hiddenNote(workspace, steps), ...(doubt ? [doubt] : []), ...gapNote(workspace, gaps)];
}

const short = (commit: string | undefined): string => commit?.slice(0, 7) ?? "no commit";

/** Whether the caller may know of a repository. */
export function isSeen(workTree: string, workspace: WorkspaceReader): boolean {
  return !nameOf(workspace, workTree) || !workspace.guard.refusal(workTree, "read");
}

/** Undefined for the repository that the first root is in. */
function nameOf({ guard, paths }: WorkspaceReader, workTree: string): string | undefined {
  return isWithin(guard.roots[0] ?? workTree, workTree, paths) ? undefined : workTree;
}

export function headNote(workspace: WorkspaceReader, { workTree, before, after }: MovedHead): string {
  const name = ({ branch, commit }: Head): string =>
    printable((before.branch === after.branch ? undefined : branch) ?? short(commit));
  const other = nameOf(workspace, workTree);
  return `HEAD moved${other ? ` in ${workspace.show(other)}` : ""}: ${name(before)} -> ${name(after)}`;
}

/** The commands leave the files alone, which `git switch` would not. */
export function headWarning(workspace: WorkspaceReader, moved: MovedHead): string {
  const { before, after } = moved;
  const other = nameOf(workspace, moved.workTree);
  const isSwitch = before.branch !== after.branch;
  const commands = [
    other && ["cd", other],
    after.isRebasing && !before.isRebasing && ["git", "rebase", "--quit"],
    isSwitch &&
      (before.branch
        ? ["git", "symbolic-ref", "HEAD", `refs/heads/${before.branch}`]
        : ["git", "update-ref", "--no-deref", "HEAD", short(before.commit)]),
    before.commit ? ["git", "reset", short(before.commit)] : ["git", "update-ref", "-d", "HEAD"],
  ];
  const line = commands.flatMap((words) => (words ? commandText(words) : [])).join(" && ");
  return `${headNote(workspace, moved)}. Undo restores files only; to move it back: ${line}`;
}
