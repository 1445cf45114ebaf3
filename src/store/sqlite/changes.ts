/** The history of changes, in `journal.db`. */

import paths from "node:path";
import { ancestors } from "../../base/paths.ts";
import type { Change, ChangeState, ChangeStore, NewChange, RecordedStep } from "../changes.ts";
import {
  type ChangeRow,
  changeOf,
  changeValues,
  filterValues,
  groupsWhere,
  PAGE,
  relocation,
  SIZE_CLASSES,
  type StepRow,
  stepOf,
  stepValues,
} from "../rows.ts";
import { Damaged } from "../store.ts";
import type { Database, Direct } from "./database.ts";
import type { ImageFiles } from "./images.ts";
import type { Owners } from "./owners.ts";

const SELECT_CHANGES = "SELECT *, undone_by AS undoneBy FROM changes";
const inPaths = (part: string): string => `EXISTS (SELECT 1 FROM steps WHERE change = id
  AND instr(lower(replace(path || char(10) || coalesce(source, ''), coalesce(?6, ''), '')), lower(${part})))`;
const FILTER = `id < ?1 AND id > ?8 AND (?9 OR state != 'running') AND (?2 IS NULL OR principal = ?2) AND (?3 IS NULL OR caller = ?3)
  AND (NOT ?4 OR (undoes IS NULL AND undone_by IS NULL)) AND (?10 IS NULL OR client = ?10)
  AND (?5 IS NULL OR (?7 AND (project = ?5 OR instr(project, ?6) = 1)) OR EXISTS (SELECT 1 FROM steps WHERE change = id
    AND (path = ?5 OR source = ?5 OR instr(path, ?6) = 1 OR instr(source, ?6) = 1)))
  AND (?11 IS NULL OR ${inPaths("?11")})
  AND (?12 IS NULL OR instr(lower(tool || ' ' || coalesce(details ->> 'command', '')), lower(?12)) OR ${inPaths("?12")})`;

/** `addFinished` is for use within a transaction. */
export function sqliteChanges(
  database: Database,
  images: ImageFiles,
  owners: Owners,
): { changes: Direct<ChangeStore>; addFinished(change: NewChange, steps: RecordedStep[]): number } {
  const get = (id: number | null): Change | undefined =>
    database.all<ChangeRow>(`${SELECT_CHANGES} WHERE id = ?`, id).map(changeOf)[0];
  const stepsOf = (id: number): RecordedStep[] =>
    database.all<StepRow>("SELECT * FROM steps WHERE change = ? ORDER BY position", id).map(stepOf);

  function insert(change: NewChange, state: ChangeState): number {
    return database.run(
      `INSERT INTO changes (at, principal, caller, client, tool, roots, state, permanent, size, undoes, project, project_identity, details, owner)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[...changeValues(change, state), owners.self],
    ).lastInsertRowid;
  }

  function begin(token: string, change: NewChange): number {
    const id = insert(change, "running");
    // Whoever finds the lock's owner dead then finds the change.
    database.run("UPDATE locks SET change = ? WHERE token = ?", id, token);
    return id;
  }

  function writeSteps(id: number, steps: Iterable<[number, RecordedStep]>): void {
    for (const [position, step] of steps)
      database.run("REPLACE INTO steps VALUES (?, ?, ?, ?, ?, ?, ?)", id, position, ...stepValues(step));
  }

  function addFinished(change: NewChange, steps: RecordedStep[]): number {
    const id = insert(change, "done");
    writeSteps(id, steps.entries());
    return id;
  }

  /** Undoing an undo makes its changes stand again, and so on down the chain. */
  function markUndone(undo: Change): void {
    const waiting: [Change, boolean][] = [[undo, true]];
    for (const [{ undoes, details }, isUndone] of waiting)
      for (const each of [undoes, ...(details.alsoUndoes ?? [])].flatMap((id) => get(id) ?? [])) {
        database.run("UPDATE changes SET undone_by = ? WHERE id = ?", isUndone ? undo.id : null, each.id);
        waiting.push([each, !isUndone]);
      }
  }

  const changes: Direct<ChangeStore> = {
    get,
    steps: stepsOf,
    isAlive: (owner) => owners.isAlive(owner),

    lastSettled: () =>
      database.get<{ id: number }>(`SELECT coalesce(
        (SELECT min(id) - 1 FROM changes WHERE id IN (SELECT change FROM locks) AND state = 'running'),
        (SELECT max(id) FROM changes), 0) AS id`)?.id ?? 0,

    find: (filter, before) =>
      database
        .all<ChangeRow>(
          `${SELECT_CHANGES} WHERE ${FILTER} ORDER BY id DESC LIMIT ${PAGE}`,
          ...filterValues(filter, before),
        )
        .map(changeOf),
    groups: (filter, before) => database.all(groupsWhere(FILTER), ...filterValues(filter, before)),
    authors: (after) => database.all("SELECT DISTINCT principal, client, project FROM changes WHERE id > ?", after),

    record(token, change, record) {
      const write = (): number => {
        const id = typeof change === "number" ? change : begin(token, change);
        for (const { hash, bytes } of record.images) images.use(id, hash, bytes);
        writeSteps(id, record.steps ?? []);
        return id;
      };
      return database.transaction(write, { durable: record.steps !== undefined });
    },

    finish(id, state) {
      const change = get(id);
      if (!change) throw new Damaged(database.path, `change ${id} is missing`);
      const isRunning = change.state === "running";
      const write = (): void => {
        database.run("UPDATE changes SET state = ? WHERE id = ?", state, id);
        if (state === "done") database.run("DELETE FROM locks WHERE change = ?", id);
        if (change.permanent) database.run("DELETE FROM image_uses WHERE change = ?", id);
        if (isRunning) markUndone(change);
      };
      database.transaction(write, { durable: isRunning });
    },

    forget: (id) => void database.run("DELETE FROM changes WHERE id = ?", id),

    prune(madeBefore, maxSize) {
      database.transaction(() => {
        database.run("DELETE FROM changes WHERE state IN ('done', 'pruned') AND at < ?", madeBefore);
        const pruned = database.all<{ id: number }>(
          `UPDATE changes SET state = 'pruned' WHERE id IN (
         SELECT id FROM (
           SELECT id, max(id) OVER (PARTITION BY project) AS newest,
             sum(size) OVER (PARTITION BY project ORDER BY (size * ?2 > ?1) + (size * ?3 > ?1), id DESC) AS total
           FROM changes WHERE state = 'done')
         WHERE total > ?1 AND id < newest) RETURNING id`,
          maxSize,
          ...SIZE_CLASSES,
        );
        for (const table of ["steps", "image_uses"])
          for (const { id } of pruned) database.run(`DELETE FROM ${table} WHERE change = ?`, id);
        images.removeUnused();
      });
      database.shrink();
    },

    isProject: (path) => database.get("SELECT 1 FROM changes WHERE project = ? LIMIT 1", path) !== undefined,

    otherPlacesOf({ path, identity }) {
      const sql = `SELECT project FROM changes WHERE project_identity = ?1 AND project < ?2
      UNION SELECT project FROM changes WHERE project_identity = ?1 AND project > ?2`;
      return database.all<{ project: string }>(sql, identity, path).map(({ project }) => project);
    },

    hasMoved(sources, path) {
      const sql = `SELECT 1 FROM steps JOIN changes ON change = id WHERE undone_by IS NULL
      AND source IN (SELECT value FROM json_each(?)) AND path IN (SELECT value FROM json_each(?)) LIMIT 1`;
      return database.get(sql, JSON.stringify(sources), JSON.stringify([...ancestors(path, paths)])) !== undefined;
    },

    relocate(old, { path, identity }) {
      const { moved, movedRoots } = relocation(old, path);
      const sql = `${SELECT_CHANGES} WHERE project_identity = ? AND project = ? AND state IN ('done', 'pruned')`;
      database.transaction(() => {
        for (const { id, roots } of database.all<ChangeRow>(sql, identity, old).map(changeOf)) {
          database.run(
            "UPDATE changes SET project = ?, roots = ? WHERE id = ?",
            path,
            JSON.stringify(movedRoots(roots)),
            id,
          );
          for (const [position, step] of stepsOf(id).entries()) {
            const values = [moved(step.path), step.source && moved(step.source), id, position];
            database.run("UPDATE steps SET path = ?, source = ? WHERE change = ? AND position = ?", ...values);
          }
        }
      });
    },
  };
  return { changes, addFinished };
}
