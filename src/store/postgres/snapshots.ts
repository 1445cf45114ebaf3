/** Snapshots and checkpoints. PostgreSQL compresses the contents itself. */

import { basename, dirname, join } from "node:path";
import { hashIn } from "../../base/plan.ts";
import {
  type Checkpoint,
  prunedInUse,
  pruning,
  type SnapshotStore,
  type TreeState,
  transitionOf,
} from "../snapshots.ts";
import { columnsOf, type Database } from "./database.ts";

const TREE = "(SELECT id FROM trees WHERE top = $1)";
const ROW_BYTES = 300;

export function postgresSnapshots(database: Database): SnapshotStore {
  const { query } = database;
  const size = async (): Promise<number> => {
    const sql = `SELECT (SELECT coalesce(sum(pg_column_size(bytes)), 0) FROM contents)
      + ${ROW_BYTES} * ((SELECT count(*) FROM entries) + (SELECT count(*) FROM log) + (SELECT count(*) FROM trees)) AS size`;
    return (await query<{ size: number }>(sql))[0]?.size ?? 0;
  };
  const pathsWhere = async (sql: string, top: string, ...values: unknown[]): Promise<string[]> =>
    (
      await query<{ folder: string; name: string }>(
        `SELECT folder, name FROM entries WHERE tree = ${TREE} AND ${sql}`,
        top,
        ...values,
      )
    ).map(({ folder, name }) => join(top + folder, name));

  const dropBefore = (position: number, treesBefore: number): Promise<void> =>
    database.transaction("snapshots", async (ask) => {
      await ask(
        "UPDATE trees SET floor = coalesce((SELECT max(position) FROM log WHERE tree = trees.id AND position < $1::float8), floor)",
        position,
      );
      const dropped = [
        await ask(
          "WITH gone AS (DELETE FROM log WHERE position < $1::float8 RETURNING 1) SELECT 1 FROM gone LIMIT 1",
          position,
        ),
        await ask("DELETE FROM trees WHERE position < $1::float8 RETURNING 1", treesBefore),
      ];
      if (dropped.flat().length === 0) return;
      await ask(`DELETE FROM checkpoints WHERE EXISTS (SELECT 1 FROM json_each(mark::json) WHERE NOT EXISTS
        (SELECT 1 FROM trees WHERE top = key AND floor <= (value ->> 'position')::bigint))`);
      await ask(
        "DELETE FROM contents WHERE hash IN (SELECT hash FROM contents EXCEPT SELECT hash FROM entries EXCEPT SELECT hash FROM log)",
      );
    });

  return {
    size,

    async state(top) {
      const [row] = await query<TreeState>("SELECT position, floor FROM trees WHERE top = $1", top);
      return row && { position: row.position, floor: row.floor ?? undefined };
    },

    async entriesIn(top, folder, names) {
      const sql = `SELECT name, entry FROM entries WHERE tree = ${TREE} AND folder = $2 ${names ? "AND name = ANY ($3)" : ""} ORDER BY name`;
      const rows = await query<{ name: string; entry: string }>(
        sql,
        top,
        folder.slice(top.length),
        ...(names ? [names] : []),
      );
      return new Map(rows.map(({ name, entry }) => [name, JSON.parse(entry)]));
    },

    ignoredPaths: (top) => pathsWhere("gap = 'ignored'", top),

    pathsOf: (top, identities) => pathsWhere("entry::json ->> 'identity' = ANY ($2)", top, identities),

    async log(top, from, upTo) {
      const sql = `SELECT path, before, after FROM log WHERE tree = ${TREE} AND position > $2 AND position <= $3 ORDER BY position, id`;
      return (
        await query<Parameters<typeof transitionOf>[1]>(sql, top, from, Math.min(upTo, Number.MAX_SAFE_INTEGER))
      ).map((row) => transitionOf(top, row));
    },

    async firstLook(top, position) {
      const sql = `SELECT min(look) AS look FROM (SELECT floor AS look FROM trees WHERE top = $1
        UNION ALL SELECT min(position) FROM log WHERE tree = ${TREE} AND position >= $2) looks WHERE look >= $2`;
      return (await query<{ look: number | null }>(sql, top, position))[0]?.look ?? undefined;
    },

    save: (top, { position, entries, log, contents, isFirst, isLast }) =>
      database.transaction("snapshots", async (ask) => {
        if (!isFirst && (await ask("SELECT 1 FROM trees WHERE top = $1", top)).length === 0) throw prunedInUse(top);
        await ask(
          "INSERT INTO contents SELECT * FROM unnest($1::text[], $2::bytea[]) ON CONFLICT DO NOTHING",
          ...columnsOf(
            2,
            contents.map(({ hash, bytes }) => [hash, bytes]),
          ),
        );
        await ask(
          `INSERT INTO trees (top, position, floor) VALUES ($1, $2, $3) ON CONFLICT (top) DO UPDATE SET position = $2, floor = coalesce(trees.floor, $3)`,
          ...[top, position, isLast ? position : null],
        );
        const rows = [...new Map(entries.map(({ path, after }) => [path, after]))].map(([path, after]) => [
          ...[dirname(path).slice(top.length), basename(path)],
          ...[JSON.stringify(after), hashIn(after?.item), after?.gap],
        ]);
        await ask(
          `WITH new AS (SELECT ${TREE} AS tree, * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[]) AS given (folder, name, entry)),
          gone AS (DELETE FROM entries WHERE (tree, folder, name) IN (SELECT tree, folder, name FROM new WHERE entry IS NULL))
          INSERT INTO entries SELECT * FROM new WHERE entry IS NOT NULL
          ON CONFLICT (tree, folder, name) DO UPDATE SET (entry, hash, gap) = (excluded.entry, excluded.hash, excluded.gap)`,
          ...[top, ...columnsOf(5, rows)],
        );
        const sides = log.map(({ path, before, after }) => [
          path.slice(top.length),
          JSON.stringify(before),
          JSON.stringify(after),
          hashIn(before?.item),
        ]);
        await ask(
          `INSERT INTO log (tree, position, path, before, after, hash) SELECT ${TREE}, $2, * FROM unnest($3::text[], $4::text[], $5::text[], $6::text[])`,
          ...[top, position, ...columnsOf(4, sides)],
        );
      }),

    prune: pruning({
      size,
      dropBefore,
      positions: (...bounds) =>
        query(
          "SELECT position FROM log WHERE position < $1::float8 UNION SELECT position FROM trees WHERE position < $2::float8 ORDER BY 1",
          ...bounds,
        ),
    }),

    async checkpoints(principal) {
      const sql = `SELECT principal, project, name, at, after_change AS "afterChange", mark FROM checkpoints
        WHERE $1::text IS NULL OR principal = $1 ORDER BY at DESC, name COLLATE "C"`;
      return (await query<Omit<Checkpoint, "mark"> & { mark: string }>(sql, principal)).map((row) => ({
        ...row,
        mark: JSON.parse(row.mark),
      }));
    },

    async saveCheckpoint({ principal, project, name, at, afterChange, mark }) {
      await query(
        `INSERT INTO checkpoints VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (principal, project, name) DO UPDATE SET (at, after_change, mark) = ($4, $5, $6)`,
        ...[principal, project, name, at, afterChange, JSON.stringify(mark)],
      );
    },
  };
}
