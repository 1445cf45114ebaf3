/** The history of changes, in `journal.db`. */

import paths from "node:path";
import { ancestors, isWithin } from "../../base/paths.ts";
import type { Change, ChangeState, ChangeStore, NewChange, RecordedStep } from "../changes.ts";
import { Damaged } from "../store.ts";
import type { Database, Direct } from "./database.ts";
import type { ImageFiles } from "./images.ts";
import type { Owners } from "./owners.ts";

type ChangeRow = Omit<Change, "roots" | "permanent" | "details"> & {
  roots: string;
  details: string;
  permanent: number;
};
type StepRow = { path: string; in_place: number } & Record<"source" | "before" | "after", string | null>;

const SELECT_CHANGES = "SELECT *, undone_by AS undoneBy FROM changes";
const PAGE = 50;
/** A change is large above a 32nd of the limit, and small up to a 1024th. */
const SIZE_CLASSES = [32, 1024];

/** `addFinished` is for use within a transaction. */
export function sqliteChanges(
  database: Database,
  images: ImageFiles,
  owners: Owners,
): { changes: Direct<ChangeStore>; addFinished(change: NewChange, steps: RecordedStep[]): number } {
  const changeOf = (row: ChangeRow): Change => ({
    ...row,
    roots: JSON.parse(row.roots),
    details: JSON.parse(row.details),
    permanent: row.permanent === 1,
  });
  const get = (id: number | null): Change | undefined =>
    database.all<ChangeRow>(`${SELECT_CHANGES} WHERE id = ?`, id).map(changeOf)[0];
  const stepsOf = (id: number): RecordedStep[] =>
    database.all<StepRow>("SELECT * FROM steps WHERE change = ? ORDER BY position", id).map((row) => ({
      path: row.path,
      source: row.source ?? undefined,
      before: JSON.parse(row.before ?? "null") ?? undefined,
      after: JSON.parse(row.after ?? "null") ?? undefined,
      inPlace: row.in_place === 1,
    }));

  function insert(change: NewChange, state: ChangeState): number {
    const { principal, caller, client, tool, roots, permanent, size, undoes, project, details = {} } = change;
    return database.run(
      `INSERT INTO changes (at, principal, caller, client, tool, roots, state, permanent, size, undoes, project, project_identity, owner, details)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[Date.now(), principal, caller, client, tool, JSON.stringify(roots), state],
      ...[permanent, size, undoes, project.path, project.identity, owners.self, JSON.stringify(details)],
    ).lastInsertRowid;
  }

  function begin(token: string, change: NewChange): number {
    const id = insert(change, "running");
    // Whoever finds the lock's owner dead then finds the change.
    database.run("UPDATE locks SET change = ? WHERE token = ?", id, token);
    return id;
  }

  function writeSteps(id: number, steps: Iterable<[number, RecordedStep]>): void {
    for (const [position, { path, source, before, after, inPlace = false }] of steps) {
      const items = [JSON.stringify(before), JSON.stringify(after)];
      database.run("REPLACE INTO steps VALUES (?, ?, ?, ?, ?, ?, ?)", id, position, path, source, ...items, inPlace);
    }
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

    find(
      { principal, caller, touching, withProjects, standing, after = 0, withRunning },
      before = Number.MAX_SAFE_INTEGER,
    ) {
      const sql = `${SELECT_CHANGES} WHERE id < ?1 AND id > ?8 AND (?9 OR state != 'running') AND (?2 IS NULL OR principal = ?2) AND (?3 IS NULL OR caller = ?3)
      AND (NOT ?4 OR (undoes IS NULL AND undone_by IS NULL))
      AND (?5 IS NULL OR (?7 AND (project = ?5 OR instr(project, ?6) = 1)) OR EXISTS (SELECT 1 FROM steps WHERE change = id
        AND (path = ?5 OR source = ?5 OR instr(path, ?6) = 1 OR instr(source, ?6) = 1)))
      ORDER BY id DESC LIMIT ${PAGE}`;
      const below =
        touching && (touching.path.endsWith(touching.separator) ? touching.path : touching.path + touching.separator);
      const values = [
        before,
        principal,
        caller,
        standing ?? false,
        touching?.path,
        below,
        withProjects,
        after,
        withRunning,
      ];
      return database.all<ChangeRow>(sql, ...values).map(changeOf);
    },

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

    // A project's changes fall into three classes by size. One must make room only for newer ones of its own class,
    // and for smaller classes. The newest always stays.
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
      const moved = (each: string): string => (isWithin(each, old, paths) ? path + each.slice(old.length) : each);
      const sql = `${SELECT_CHANGES} WHERE project_identity = ? AND project = ? AND state IN ('done', 'pruned')`;
      database.transaction(() => {
        for (const { id, roots } of database.all<ChangeRow>(sql, identity, old).map(changeOf)) {
          // A project may have left the root that it was in.
          const kept = roots.map((root) =>
            isWithin(old, root, paths) && !isWithin(path, root, paths) ? path : moved(root),
          );
          database.run("UPDATE changes SET project = ?, roots = ? WHERE id = ?", path, JSON.stringify(kept), id);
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
