/** What results say of the parts of a command's work that undo does not reach. */

import { abridged, counted } from "../../base/format.ts";
import type { Step } from "../../base/plan.ts";
import { printable } from "../../policy/path-syntax.ts";
import type { ChangeDetails } from "../../store/changes.ts";
import type { Head } from "../../store/snapshots.ts";
import { commandText } from "../../text/shell-words.ts";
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

const short = (commit = "no commit"): string => commit.slice(0, commit.includes(" ") ? undefined : 7);

export function headNote(then: Head, now: Head): string {
  const name = ({ branch, commit }: Head): string => (then.branch === now.branch ? undefined : branch) ?? short(commit);
  return `HEAD moved: ${printable(name(then))} -> ${printable(name(now))}`;
}

/** The commands leave the files alone, which `git switch` would not. */
export function headWarning(then: Head, now: Head): string {
  const point =
    then.branch === undefined
      ? `git update-ref --no-deref HEAD ${short(then.commit)}`
      : commandText(["git", "symbolic-ref", "HEAD", `refs/heads/${then.branch}`]);
  const command =
    then.branch !== now.branch
      ? `${point} && git reset`
      : then.commit
        ? `git reset ${short(then.commit)}`
        : "git update-ref -d HEAD";
  return `${headNote(then, now)}. Undo restores files only; to move it back: ${command}`;
}
