import { basename, dirname, join } from "node:path";
import { hashIn } from "../../base/plan.ts";
import type { Checkpoint, SnapshotStore, TreeState } from "../snapshots.ts";
import { prunedInUse, pruning, transitionOf } from "../snapshots.ts";
import type { Database, Direct } from "./database.ts";
import { Locked } from "./database.ts";
import type { Packs } from "./packs.ts";
import { packed } from "./packs.ts";

export const SNAPSHOTS_FILE = "snapshots.db";

/** `docs/undo.md` describes it. Paths are what follows their tree's top. A row of `log` holds the hash of `before`. */
export const SNAPSHOT_MIGRATIONS = [
  `
  CREATE TABLE trees (id INTEGER PRIMARY KEY, top TEXT NOT NULL UNIQUE, position INTEGER NOT NULL, floor INTEGER);
  CREATE TABLE entries (
    tree INTEGER NOT NULL REFERENCES trees ON DELETE CASCADE,
    folder TEXT NOT NULL,
    name TEXT NOT NULL,
    entry TEXT NOT NULL,
    hash TEXT,
    gap TEXT,
    PRIMARY KEY (tree, folder, name)
  ) WITHOUT ROWID;
  CREATE INDEX ignored_entries ON entries (tree) WHERE gap = 'ignored';
  CREATE TABLE log (
    tree INTEGER NOT NULL REFERENCES trees ON DELETE CASCADE,
    position INTEGER NOT NULL,
    path TEXT NOT NULL,
    before TEXT,
    after TEXT,
    hash TEXT
  );
  CREATE INDEX log_by_position ON log (tree, position);
  CREATE TABLE packs (id INTEGER PRIMARY KEY AUTOINCREMENT, bytes BLOB NOT NULL);
  CREATE TABLE chunks (
    hash TEXT NOT NULL,
    at INTEGER NOT NULL,
    pack INTEGER NOT NULL,
    start INTEGER NOT NULL,
    size INTEGER NOT NULL,
    PRIMARY KEY (hash, at)
  ) WITHOUT ROWID;
  CREATE TABLE checkpoints (
    principal TEXT NOT NULL,
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    at INTEGER NOT NULL,
    after_change INTEGER NOT NULL,
    mark TEXT NOT NULL,
    PRIMARY KEY (principal, project, name)
  );
  `,
];

const TREE = "(SELECT id FROM trees WHERE top = ?1)";

export function sqliteSnapshots(database: Database, packs: Packs): Direct<SnapshotStore> {
  const size = (): number =>
    database.get<{ size: number }>(
      "SELECT (page_count - freelist_count) * page_size AS size FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
    )?.size ?? 0;

  const pathsFrom = (source: string, top: string, ...values: string[]): string[] =>
    database
      .all<{ folder: string; name: string }>(`SELECT folder, name FROM ${source}`, top, ...values)
      .map(({ folder, name }) => join(top + folder, name));

  async function dropBefore(position: number, treesBefore: number): Promise<void> {
    database.transaction(() => {
      database.run(
        "UPDATE trees SET floor = coalesce((SELECT max(position) FROM log WHERE tree = id AND position < ?), floor)",
        position,
      );
      const rows = database.run("DELETE FROM log WHERE position < ?", position).changes;
      if (rows + database.run("DELETE FROM trees WHERE position < ?", treesBefore).changes === 0) return;
      database.run(`DELETE FROM checkpoints WHERE EXISTS (SELECT 1 FROM json_each(mark) WHERE NOT EXISTS
        (SELECT 1 FROM trees WHERE top = key AND floor <= value ->> 'position'))`);
      packs.removeUnused();
    });
  }

  return {
    size,

    state(top) {
      const row = database.get<TreeState>("SELECT position, floor FROM trees WHERE top = ?", top);
      return row && { position: row.position, floor: row.floor ?? undefined };
    },

    entriesIn(top, folder, names) {
      const sql = `SELECT name, entry FROM entries WHERE tree = ${TREE} AND folder = ?2`;
      const [filter, values] = names
        ? [" AND name IN (SELECT value FROM json_each(?3))", [JSON.stringify(names)]]
        : ["", []];
      const rows = database.all<{ name: string; entry: string }>(
        sql + filter,
        top,
        folder.slice(top.length),
        ...values,
      );
      return new Map(rows.map(({ name, entry }) => [name, JSON.parse(entry)]));
    },

    ignoredPaths: (top) =>
      pathsFrom(`entries INDEXED BY ignored_entries WHERE tree = ${TREE} AND gap = 'ignored'`, top),

    pathsOf: (top, identities) =>
      pathsFrom(
        `entries WHERE tree = ${TREE} AND entry ->> 'identity' IN (SELECT value FROM json_each(?2))`,
        top,
        JSON.stringify(identities),
      ),

    log(top, from, upTo) {
      const sql = `SELECT path, before, after FROM log WHERE tree = ${TREE} AND position > ?2 AND position <= ?3 ORDER BY position, rowid`;
      const rows = database.all<Record<"path" | "before" | "after", string>>(sql, top, from, upTo);
      return rows.map((row) => transitionOf(top, row));
    },

    firstLook(top, position) {
      const sql = `SELECT min(look) AS look FROM (SELECT floor AS look FROM trees WHERE top = ?1
        UNION ALL SELECT min(position) FROM log WHERE tree = ${TREE} AND position >= ?2) WHERE look >= ?2`;
      return database.get<{ look: number | null }>(sql, top, position)?.look ?? undefined;
    },

    async save(top, { position, entries, log, contents, isFirst, isLast }) {
      database.deferCheckpoints();
      const distinct = new Map(contents.map((each) => [each.hash, each]));
      const held = packs.heldAmong([...distinct.keys()]);
      const made = await packed([...distinct.values()].filter(({ hash }) => !held.has(hash)));
      database.transaction(() => {
        if (!isFirst && !database.get(`SELECT 1 WHERE ${TREE}`, top)) throw prunedInUse(top);
        for (const pack of made) packs.add(pack);
        // Another process has pruned one meanwhile, so this starts again.
        if (packs.heldAmong([...held]).size < held.size) throw new Locked(database.path);
        const { id } = database.get<{ id: number }>(
          `INSERT INTO trees (top, position, floor) VALUES (?, ?, ?) ON CONFLICT DO UPDATE
           SET position = excluded.position, floor = coalesce(floor, excluded.floor) RETURNING id`,
          ...[top, position, isLast ? position : null],
        ) as { id: number };
        for (const { path, after } of entries) {
          const key = [id, dirname(path).slice(top.length), basename(path)];
          const values = [JSON.stringify(after), hashIn(after?.item), after?.gap];
          if (after) database.run("REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?)", ...key, ...values);
          else database.run("DELETE FROM entries WHERE tree = ? AND folder = ? AND name = ?", ...key);
        }
        for (const { path, before, after } of log) {
          const sides = [JSON.stringify(before), JSON.stringify(after), hashIn(before?.item)];
          database.run("INSERT INTO log VALUES (?, ?, ?, ?, ?, ?)", id, position, path.slice(top.length), ...sides);
        }
      });
    },

    async prune(...limits) {
      const sql =
        "SELECT position FROM log WHERE position < ?1 UNION SELECT position FROM trees WHERE position < ?2 ORDER BY 1";
      await pruning({ size, dropBefore, positions: async (...bounds) => database.all(sql, ...bounds) })(...limits);
      if (size() > 0) database.shrink();
    },

    checkpoints(principal) {
      const sql = `SELECT principal, project, name, at, after_change AS afterChange, mark FROM checkpoints
        WHERE ?1 IS NULL OR principal = ?1 ORDER BY at DESC, rowid DESC`;
      const rows = database.all<Omit<Checkpoint, "mark"> & { mark: string }>(sql, principal);
      return rows.map((row) => ({ ...row, mark: JSON.parse(row.mark) }));
    },

    saveCheckpoint({ principal, project, name, at, afterChange, mark }) {
      const values = [principal, project, name, at, afterChange, JSON.stringify(mark)];
      database.transaction(() => database.run("REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?)", ...values), {
        durable: true,
      });
    },
  };
}
