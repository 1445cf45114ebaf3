/** What tools do with a period: take it back, or show it. */

import { ToolError } from "../../base/errors.ts";
import { ancestors } from "../../base/paths.ts";
import type { Item, Risk, Step } from "../../base/plan.ts";
import { pathsOf, sameItem } from "../../base/plan.ts";
import { gapNote, headNote, headWarning, hiddenNote, namedPaths } from "./command-notes.ts";
import type { PastChange } from "./past-changes.ts";
import type { NetChange, Period, PeriodSources, WholeChange } from "./period.ts";
import { fileDiffs, recordedSides } from "./step-diffs.ts";
import type { StepRow } from "./step-summary.ts";
import { rowText, stepRows } from "./step-summary.ts";
import type { UndoPlan } from "./undo-plan.ts";
import { planUndo } from "./undo-plan.ts";

export interface UndoAll extends UndoPlan {
  notes: string[];
}

export interface ChangedFile extends StepRow {
  added?: number;
  removed?: number;
  /** Absent if only this caller has changed it. */
  by?: "others" | "both";
}

const NAMED = 10;

export function changedText({ added, removed, by, ...row }: ChangedFile, others = "by others"): string {
  const mark = by && `(${by === "both" ? "also " : ""}${others})`;
  return [rowText(row, true), (added || removed) && `+${added} -${removed}`, mark].filter(Boolean).join(" ");
}

export class Since {
  readonly #sources: PeriodSources;
  readonly #period: Period;

  constructor(sources: PeriodSources, period: Period) {
    this.#sources = sources;
    this.#period = period;
  }

  /** With `force`, everyone's changes. */
  async undoPlan(force: boolean): Promise<UndoAll> {
    const { workspace } = this.#sources;
    const period = this.#period;
    const [own, whole] = [await period.own(), await period.whole()];
    const changes = period.changes.filter(
      ({ isOwn, steps }) =>
        (isOwn || force) && (steps.length === 0 || steps.flatMap(pathsOf).some((path) => period.has(path))),
    );
    if (!force) this.#requireWhole(changes, own);
    const { steps, keptFolders } = force ? whole : own;
    const planned = await planUndo(this.#sources, { steps, details: { carriesListed: true } }, false);
    const byOthers = this.#byOthers(own, whole);
    const theirs = whole.steps
      .filter((step) => byOthers(step) && step.after?.kind !== "folder")
      .map(({ path }) => path);
    const listed = (paths: string[]): string => namedPaths(workspace, paths, NAMED);
    const doubts = force
      ? []
      : changes.flatMap(({ id, details, undoneBy }) =>
          details.doubt && undoneBy === null ? `Change ${id}: ${details.doubt}` : [],
        );
    const risks: Risk[] = doubts.map((reason) => ({ reason, mild: true }));
    if (force)
      risks.push({
        reason: `All files go back, whoever has changed them${theirs.length > 0 ? `. Others changed ${listed(theirs)}` : ""}.`,
      });
    const staying = [...(force ? [] : theirs), ...whole.unknown];
    // Of an undo and its change, the undo stands for neither; but one of an earlier change is taken back too.
    const oldest = period.changes[0]?.id ?? 0;
    const undone = changes
      .filter(
        ({ undoneBy, undoes, steps }) =>
          undoneBy === null && (undoes ?? 0) < oldest && steps.flatMap(pathsOf).every((path) => period.has(path)),
      )
      .map(({ id }) => id);
    const { plan } = planned;
    const marks = plan.steps.length > 0 && { undoes: undone[0], alsoUndoes: undone.slice(1) };
    return {
      ...planned,
      plan: { ...plan, ...marks, risks: [...plan.risks, ...risks] },
      keptFolders: [...keptFolders, ...planned.keptFolders],
      notes: [
        ...(staying.length > 0 ? [`Changed by others, and left: ${listed(staying)}`] : []),
        ...gapNote(workspace, whole.gaps),
        ...doubts,
        ...whole.heads.map((moved) => headWarning(workspace, moved)),
      ],
    };
  }

  async diff(context?: number): Promise<{ files: ChangedFile[]; diff: string; notes: string[] }> {
    const { workspace, store } = this.#sources;
    const [own, whole] = [await this.#period.own(), await this.#period.whole()];
    const byOthers = this.#byOthers(own, whole);
    const parts = await fileDiffs(
      workspace,
      whole.steps.toSorted((a, b) => (a.path < b.path ? -1 : 1)),
      recordedSides(workspace, store),
      { context },
    );
    const counts = new Map(parts.files.map((each) => [workspace.show(each.step.path), each]));
    const steps = new Map(whole.steps.map((step) => [workspace.show(step.path), step]));
    const files = stepRows(workspace, whole.steps).map((row): ChangedFile => {
      const [step, { added, removed } = {}] = [steps.get(row.path.replace(/[\\/]$/, "")), counts.get(row.path)];
      return { ...row, rev: undefined, added, removed, by: step && byOthers(step) };
    });
    const notes = [
      ...hiddenNote(workspace, whole.steps),
      ...(whole.unknown.length > 0
        ? [`Also changed by others, before any snapshot: ${namedPaths(workspace, whole.unknown, NAMED)}`]
        : []),
      ...gapNote(workspace, whole.gaps),
      ...whole.heads.map((moved) => headNote(workspace, moved)),
    ];
    return { files: files.sort((a, b) => (a.path < b.path ? -1 : 1)), diff: parts.text, notes };
  }

  whole(): Promise<WholeChange> {
    return this.#period.whole();
  }

  #requireWhole(changes: readonly PastChange[], { conflicts }: NetChange): void {
    const lost = changes.find(({ state, permanent }) => state === "pruned" || permanent);
    if (lost)
      throw new ToolError(
        "NOT_FOUND",
        `Change ${lost.id} ${lost.permanent ? "was permanent" : "has been pruned"}, so it cannot be taken back.`,
        "Pass a later change as since, or set force to restore what snapshots hold.",
      );
    if (conflicts.length > 0)
      throw new ToolError(
        "STALE",
        `Changed again after your last recorded change: ${namedPaths(this.#sources.workspace, conflicts, NAMED)}.`,
        "Narrow with path, or set force to take back everyone's changes.",
      );
  }

  #byOthers(own: NetChange, whole: NetChange): (step: Step) => ChangedFile["by"] {
    const { paths } = this.#sources.workspace;
    const touched = new Set([...own.conflicts, ...own.steps.flatMap(pathsOf)]);
    const sources = new Map(own.steps.flatMap(({ path, source }) => (source === undefined ? [] : [[path, source]])));
    const vacated = new Set(sources.values());
    const earlier = ({ steps }: NetChange): Map<string, Item | undefined> =>
      new Map(steps.flatMap(({ path, before }) => (before ? [[path, before]] : [])));
    const [mine, all, conflicts] = [earlier(own), earlier(whole), new Set(own.conflicts)];
    return ({ path, source, after }) => {
      if (conflicts.has(path)) return "both";
      const upwards = [...ancestors(path, paths)];
      if (upwards.some((above) => vacated.has(above) && !after) || (source !== undefined && touched.has(source)))
        return undefined;
      // It lies in a folder that this caller has moved, and has not come along as it was.
      const folder = upwards.find((above) => sources.has(above));
      if (folder && after?.kind === "folder") return undefined;
      if (folder) return all.has(`${sources.get(folder)}${path.slice(folder.length)}`) ? "both" : "others";
      return !touched.has(path) ? "others" : sameItem(mine.get(path), all.get(path)) ? undefined : "both";
    };
  }
}
