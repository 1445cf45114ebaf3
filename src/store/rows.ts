/** How changes lie in the tables of both stores. */

import paths from "node:path";
import { isWithin } from "../base/paths.ts";
import type { Change, ChangeFilter, ChangeState, NewChange, RecordedStep } from "./changes.ts";

export type ChangeRow = Omit<Change, "roots" | "permanent" | "details"> & {
  roots: string;
  details: string;
  permanent: number;
};
export type StepRow = { path: string; in_place: number } & Record<"source" | "before" | "after", string | null>;
type Value = string | number | boolean | undefined;

export const PAGE = 50;
/**
 * A change is large above a 32nd of the limit, and small up to a 1024th. One must make room only for newer ones of its own
 * class, and for smaller classes. The newest always stays.
 */
export const SIZE_CLASSES = [32, 1024];

export function changeOf(row: ChangeRow): Change {
  return { ...row, roots: JSON.parse(row.roots), details: JSON.parse(row.details), permanent: row.permanent === 1 };
}

export function changeValues(change: NewChange, state: ChangeState): Value[] {
  const { principal, caller, client, tool, roots, permanent, size, undoes, project, details = {} } = change;
  return [
    ...[Date.now(), principal, caller, client, tool, JSON.stringify(roots), state],
    ...[Number(permanent), size, undoes, project.path, project.identity, JSON.stringify(details)],
  ];
}

export function stepOf(row: StepRow): RecordedStep {
  return {
    path: row.path,
    source: row.source ?? undefined,
    before: JSON.parse(row.before ?? "null") ?? undefined,
    after: JSON.parse(row.after ?? "null") ?? undefined,
    inPlace: row.in_place === 1,
  };
}

export function stepValues({ path, source, before, after, inPlace = false }: RecordedStep): Value[] {
  return [path, source, JSON.stringify(before), JSON.stringify(after), Number(inPlace)];
}

/** For the parameters 1 to 12 of either store's condition. */
export function filterValues(filter: ChangeFilter, before = Number.MAX_SAFE_INTEGER): Value[] {
  const { touching, withProjects = false, standing = false, after = 0, withRunning = false } = filter;
  const below =
    touching && (touching.path.endsWith(touching.separator) ? touching.path : touching.path + touching.separator);
  return [
    ...[before, filter.principal, filter.caller, standing, touching?.path, below, withProjects, after, withRunning],
    ...[filter.client, filter.pathPart, filter.text],
  ];
}

/** `ChangeGroup`s of the changes that meet a condition. Days are this machine's. */
export function groupsWhere(condition: string): string {
  const day = `(at - (${new Date().getTimezoneOffset() * 60_000})) / 86400000`;
  return `SELECT principal, caller, client, min(id) AS first, max(id) AS last, count(*) AS count, max(at) AS at
    FROM changes WHERE ${condition} GROUP BY principal, caller, client, CASE WHEN caller = principal THEN ${day} END
    ORDER BY max(id) DESC`;
}

/** For a project whose folder has moved. It may have left the root that it was in. */
export function relocation(
  old: string,
  now: string,
): { moved(path: string): string; movedRoots(roots: readonly string[]): string[] } {
  const moved = (path: string): string => (isWithin(path, old, paths) ? now + path.slice(old.length) : path);
  const isLeft = (root: string): boolean => isWithin(old, root, paths) && !isWithin(now, root, paths);
  return { moved, movedRoots: (roots) => roots.map((root) => (isLeft(root) ? now : moved(root))) };
}
