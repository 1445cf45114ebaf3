/** Words the state of indexes, so that no answer passes for complete when it is not. */
import { clipped, counted } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import type { IndexState } from "../../index/worker/messages.ts";

/** Each says more than the one before: for an aside, for rows, for an empty answer, and for an overview. */
export type Detail = "progress" | "gaps" | "all" | "state";

type Show = (path: string) => string | undefined;

const EXAMPLES = 3;
const NAMED_PROBLEMS = 8;

function some(names: readonly string[], most: number, count: number): string {
  return names.slice(0, most).join(", ") + (count > Math.min(most, names.length) ? ", …" : "");
}

function problemNotes(states: readonly IndexState[], show: Show, skippedOnly: boolean): string[] {
  const all = states.flatMap(({ problems }) => problems);
  return (skippedOnly ? [true] : [true, false]).flatMap((skipped) => {
    const problems = all.filter(({ isSkipped }) => isSkipped === skipped);
    const names = problems.slice(0, 10 * NAMED_PROBLEMS).flatMap(({ path, problem }) => {
      const shown = show(path);
      return shown === undefined ? [] : `${clipped(shown, 100)} (${problem})`;
    });
    // Of many, a few names would tell little.
    const most = problems.length > (skippedOnly ? EXAMPLES : NAMED_PROBLEMS) ? 2 : NAMED_PROBLEMS;
    const count = problems.length > most ? ` (${problems.length})` : "";
    return names.length > 0
      ? `${skipped ? "not parsed" : "parsed in part"}${count}: ${some(names, most, problems.length)}`
      : [];
  });
}

function skippedNote(states: readonly IndexState[], show: Show): string[] {
  const byReason = groupBy(
    states.flatMap(({ leftOut }) => leftOut),
    ({ reason }) => reason,
  );
  const parts = [...byReason].sort().map(([reason, entries]) => {
    const count = entries.reduce((sum, each) => sum + each.count, 0);
    const examples = reason === "hidden" || reason === "link" ? [] : entries.flatMap((each) => each.examples);
    const names = examples
      .slice(0, 10 * EXAMPLES)
      .flatMap((path) => show(path) ?? [])
      .map((name) => clipped(name, 60));
    const label = reason === "link" ? counted(count, reason) : `${count} ${reason}`;
    return names.length > 0 ? `${label} (${some(names, EXAMPLES, count)})` : label;
  });
  return parts.length > 0 ? [`skipped: ${parts.join(", ")}`] : [];
}

export function summaryNotes(states: readonly IndexState[]): string[] {
  const all = states.flatMap(({ summaries }) => summaries ?? []);
  if (all.length === 0) return [];
  const sum = (field: "files" | "current" | "left" | "failed"): number =>
    all.reduce((total, each) => total + each[field], 0);
  const trouble = all.find(({ isPaused }) => isPaused) ?? all.find(({ problem }) => problem);
  const counts = [
    `${sum("current")} of ${counted(sum("files"), "file")}`,
    `${counted(sum("left"), "job")} left`,
    sum("failed") > 0 && `${sum("failed")} failed`,
  ];
  return [
    `summaries: ${counts.filter(Boolean).join(", ")}${trouble ? `; ${trouble.isPaused ? "paused: " : ""}${trouble.problem}` : ""}`,
  ];
}

export function indexNotes(states: readonly IndexState[], detail: Detail, show: Show): string[] {
  const sum = (field: "files" | "waiting" | "unresolved"): number =>
    states.reduce((total, state) => total + state[field], 0);
  const progress =
    sum("waiting") > 0 ? `still building, ${sum("waiting")} to go, so this may be incomplete` : "up to date";
  const remarks = [
    counted(sum("files"), "file"),
    sum("unresolved") > 0 && detail === "state" && counted(sum("unresolved"), "unresolved import"),
    states.some(({ isWatched }) => !isWatched) && "polled (the system refuses to watch it)",
    progress,
  ];
  return [
    ...new Set(states.flatMap(({ warnings }) => warnings)),
    ...(detail === "progress" ? [] : problemNotes(states, show, detail === "gaps")),
    ...(detail === "all" || detail === "state" ? skippedNote(states, show) : []),
    ...(detail === "state" ? summaryNotes(states) : []),
    ...(detail === "state" || sum("waiting") > 0 ? [`index: ${remarks.filter(Boolean).join(", ")}`] : []),
  ];
}
