/** The history of changes, and the commands that will become changes. */

import paths from "node:path";
import { ancestors } from "../../base/paths.ts";
import type { Change, ChangeRecord, ChangeState, ChangeStore, NewChange, RecordedStep } from "../changes.ts";
import type { CommandStore } from "../commands.ts";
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
import { columnsOf, type Database, lockOf, type Query } from "./database.ts";
import { lostLock } from "./locks.ts";

const SELECT_CHANGES = 'SELECT *, undone_by AS "undoneBy" FROM changes';
const inPaths = (part: string): string => `EXISTS (SELECT 1 FROM steps WHERE change = id
  AND strpos(lower(replace(path || chr(10) || coalesce(source, ''), coalesce($6, ''), '')), lower(${part})) > 0 OFFSET 0)`;
const FILTER = `id < $1 AND id > $8 AND ($9 OR state != 'running') AND ($2::text IS NULL OR principal = $2) AND ($3::text IS NULL OR caller = $3)
  AND (NOT $4 OR (undoes IS NULL AND undone_by IS NULL)) AND ($10::text IS NULL OR client = $10)
  AND ($5::text IS NULL OR ($7 AND (project = $5 OR project ^@ $6)) OR EXISTS (SELECT 1 FROM steps WHERE change = id
    AND (path = $5 OR source = $5 OR path ^@ $6 OR source ^@ $6) OFFSET 0))
  AND ($11::text IS NULL OR ${inPaths("$11")})
  AND ($12::text IS NULL OR strpos(lower(concat(tool, ' ', details::json ->> 'command')), lower($12)) > 0 OR ${inPaths("$12")})`;
/** Writers share it. Whoever has it alone knows that no number or image is on its way in. */
const HISTORY = "history";

/** One statement, so one round trip. `allowed` is a query that gives a row if it may go ahead, from $1 and $2. */
const recording = (allowed: string): string => `
  WITH turn AS (SELECT ${lockOf(`'${HISTORY}'`, "_shared")}), allowed AS (${allowed}),
  made AS (
    INSERT INTO changes (at, principal, caller, client, tool, roots, state, permanent, size, undoes, project, project_identity, owner, details)
    SELECT $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $2, $24 FROM turn, allowed WHERE $3::bigint IS NULL RETURNING id),
  this AS (SELECT id FROM made UNION ALL SELECT $3 FROM turn, allowed WHERE $3 IS NOT NULL),
  locked AS (UPDATE locks SET change = made.id FROM made WHERE token = $1),
  kept AS (
    INSERT INTO images SELECT hash, bytes FROM this, unnest($4::text[], $5::bytea[]) AS new (hash, bytes)
    WHERE NOT EXISTS (SELECT 1 FROM images WHERE hash = new.hash AND (new.bytes IS NULL OR bytes = new.bytes) FOR KEY SHARE) ORDER BY hash
    ON CONFLICT (hash) DO UPDATE SET bytes = coalesce(excluded.bytes, images.bytes)),
  used AS (INSERT INTO image_uses SELECT id, unnest($4::text[]) FROM this ON CONFLICT DO NOTHING),
  stepped AS (
    INSERT INTO steps SELECT * FROM this, unnest($6::int[], $7::text[], $8::text[], $9::text[], $10::text[], $11::int[])
    ON CONFLICT (change, position) DO UPDATE
    SET (path, source, before, after, in_place) = (excluded.path, excluded.source, excluded.before, excluded.after, excluded.in_place))
  SELECT id FROM this`;
const UNDER_LOCK = recording("SELECT 1 FROM turn, locks WHERE token = $1 AND owner = $2 FOR UPDATE OF locks");
const AS_COMMAND_ENDS = recording("DELETE FROM commands WHERE id = $1 RETURNING id");

/** Undoing an undo makes its changes stand again, and so on down the chain. */
const FINISH = `
  WITH RECURSIVE held AS (SELECT token FROM locks WHERE change = $1 AND owner = $3 FOR UPDATE),
  this AS (SELECT changes.* FROM changes, held WHERE id = $1),
  finished AS (UPDATE changes SET state = $2 FROM this WHERE changes.id = this.id),
  released AS (DELETE FROM locks USING held WHERE locks.token = held.token AND $2 = 'done'),
  freed AS (DELETE FROM image_uses USING this WHERE change = this.id AND permanent = 1),
  chain AS (
    SELECT id, undoes, details, false AS is_undone FROM this WHERE state = 'running' AND undoes IS NOT NULL
    UNION ALL SELECT next.id, next.undoes, next.details, NOT is_undone FROM chain, changes next
    WHERE chain.undoes IS NOT NULL AND next.id = ANY (chain.undoes || ARRAY(SELECT json_array_elements_text(chain.details::json -> 'alsoUndoes')::bigint))),
  marked AS (UPDATE changes SET undone_by = CASE WHEN is_undone THEN $1 END FROM chain WHERE changes.id = chain.id AND chain.id != $1)
  SELECT token FROM held`;

export function postgresHistory(
  database: Database,
  takenAs: Map<string, string>,
): { changes: ChangeStore; commands: CommandStore } {
  const { query } = database;
  const stepsOf = async (id: number, ask: Query = query): Promise<RecordedStep[]> =>
    (await ask<StepRow>("SELECT * FROM steps WHERE change = $1 ORDER BY position", id)).map(stepOf);
  const changesWhere = async (sql: string, ...values: unknown[]): Promise<Change[]> =>
    (await query<ChangeRow>(`${SELECT_CHANGES} WHERE ${sql}`, ...values)).map(changeOf);

  async function write(
    sql: string,
    key: string,
    change: NewChange | number,
    state: ChangeState,
    { images, steps = [] }: ChangeRecord,
  ): Promise<number | undefined> {
    const distinct = new Map(
      images.toSorted((a, b) => Number(!!a.bytes) - Number(!!b.bytes)).map(({ hash, bytes }) => [hash, bytes]),
    );
    const [row] = await query<{ id: number }>(
      sql,
      ...[key, await database.claim(), typeof change === "number" ? change : null],
      ...columnsOf(2, [...distinct]),
      ...columnsOf(
        6,
        steps.map(([position, step]) => [position, ...stepValues(step)]),
      ),
      ...(typeof change === "number" ? Array(13).fill(null) : changeValues(change, state)),
    );
    return row?.id;
  }

  const changes: ChangeStore = {
    get: async (id) => (await changesWhere("id = $1", id))[0],
    steps: (id) => stepsOf(id),
    isAlive: async (owner) => (await query("SELECT 1 WHERE is_alive($1)", owner)).length > 0,

    async lastSettled() {
      const sql = `SELECT coalesce((SELECT min(id) - 1 FROM changes WHERE id IN (SELECT change FROM locks) AND state = 'running'),
        (SELECT max(id) FROM changes), 0) AS id`;
      return (await database.transaction(HISTORY, (ask) => ask<{ id: number }>(sql)))[0]?.id ?? 0;
    },

    find: (filter, before) => changesWhere(`${FILTER} ORDER BY id DESC LIMIT ${PAGE}`, ...filterValues(filter, before)),
    groups: (filter, before) => query(groupsWhere(FILTER), ...filterValues(filter, before)),
    authors: (after) => query("SELECT DISTINCT principal, client, project FROM changes WHERE id > $1", after),

    record: async (token, change, record) =>
      (await write(UNDER_LOCK, token, change, "running", record)) ?? Promise.reject(lostLock()),

    async finish(id, state) {
      const [held] = await query<{ token: string }>(FINISH, id, state, database.owner);
      if (!held) throw lostLock();
      if (state === "done") takenAs.delete(held.token);
    },

    forget: async (id) =>
      void (await query(
        "DELETE FROM changes WHERE id = $1 AND id IN (SELECT change FROM locks WHERE owner = $2)",
        id,
        database.owner,
      )),

    async prune(madeBefore, maxSize) {
      await database.transaction("pruning", async (ask) => {
        await ask("DELETE FROM changes WHERE state IN ('done', 'pruned') AND at < $1::float8", madeBefore);
        await ask(
          `WITH pruned AS (UPDATE changes SET state = 'pruned' WHERE id IN (
            SELECT id FROM (
              SELECT id, max(id) OVER (PARTITION BY project) AS newest,
                sum(size) OVER (PARTITION BY project ORDER BY (size * $2 > $1::float8)::int + (size * $3 > $1)::int, id DESC) AS total
              FROM changes WHERE state = 'done') ranked
            WHERE total > $1 AND id < newest) RETURNING id),
          emptied AS (DELETE FROM steps USING pruned WHERE change = id) DELETE FROM image_uses USING pruned WHERE change = id`,
          ...[maxSize, ...SIZE_CLASSES],
        );
      });
      const unused = "NOT EXISTS (SELECT 1 FROM image_uses WHERE hash = images.hash)";
      // Writers wait only if there is something to remove.
      if ((await query(`SELECT 1 FROM images WHERE ${unused} LIMIT 1`)).length > 0)
        await database.transaction(HISTORY, (ask) =>
          ask(
            `WITH gone AS (DELETE FROM images WHERE ${unused} RETURNING hash) DELETE FROM pieces USING gone WHERE pieces.hash = gone.hash`,
          ),
        );
    },

    isProject: async (path) => (await query("SELECT 1 FROM changes WHERE project = $1 LIMIT 1", path)).length > 0,

    async otherPlacesOf({ path, identity }) {
      const from = "SELECT project FROM changes WHERE project_identity = $1 AND project";
      return (await query<{ project: string }>(`${from} < $2 UNION ${from} > $2`, identity, path)).map(
        ({ project }) => project,
      );
    },

    async hasMoved(sources, path) {
      const sql =
        "SELECT 1 FROM steps JOIN changes ON change = id WHERE undone_by IS NULL AND source = ANY ($1) AND path = ANY ($2) LIMIT 1";
      return (await query(sql, sources, [...ancestors(path, paths)])).length > 0;
    },

    relocate: (old, { path, identity }) =>
      database.transaction(HISTORY, async (ask) => {
        const { moved, movedRoots } = relocation(old, path);
        const sql = `${SELECT_CHANGES} WHERE project_identity = $1 AND project = $2 AND state IN ('done', 'pruned')`;
        for (const { id, roots } of (await ask<ChangeRow>(sql, identity, old)).map(changeOf)) {
          await ask(
            "UPDATE changes SET project = $1, roots = $2 WHERE id = $3",
            path,
            JSON.stringify(movedRoots(roots)),
            id,
          );
          const rows = (await stepsOf(id, ask)).map((step, at) => [
            at,
            moved(step.path),
            step.source && moved(step.source),
          ]);
          await ask(
            `UPDATE steps SET path = new.path, source = new.source FROM unnest($2::int[], $3::text[], $4::text[]) AS new (at, path, source)
            WHERE change = $1 AND position = at`,
            ...[id, ...columnsOf(3, rows)],
          );
        }
      }),
  };

  const commands: CommandStore = {
    async begin(start) {
      const values = [start.id, await database.claim(), start.at, JSON.stringify(start)];
      await query("INSERT INTO commands (id, owner, beat, start) VALUES ($1, $2, $3, $4)", ...values);
    },

    // They pass to this process's present owner, as they have outlived any lost connection.
    async beat() {
      const sql = "UPDATE commands SET beat = $1, owner = $2 WHERE owner IN (SELECT id FROM owners WHERE replica = $3)";
      await query(sql, Date.now(), await database.claim(), database.replica);
    },

    async running() {
      const sql = 'SELECT start, beat, NOT is_alive(owner) AS "isOrphan" FROM commands ORDER BY turn';
      return (await query<{ start: string }>(sql)).map(({ start, ...rest }) => ({ ...JSON.parse(start), ...rest }));
    },

    end: async (id, change) =>
      change
        ? write(AS_COMMAND_ENDS, id, change, "done", { images: [], steps: [...change.steps.entries()] })
        : void (await query("DELETE FROM commands WHERE id = $1", id)),
  };
  return { changes, commands };
}
