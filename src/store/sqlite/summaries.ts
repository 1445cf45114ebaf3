/** What an LLM has written, by the content that it is about. It has been paid for, so it is migrated and never rebuilt. */

import type { SummaryNews, SummaryStore } from "../notes.ts";
import { UNHELD_MS } from "../notes.ts";
import type { Database, Direct, OpenDatabase, Value } from "./database.ts";

/** Append only: a released entry never changes. */
const MIGRATIONS = [
  `CREATE TABLE insights (
    id INTEGER PRIMARY KEY AUTOINCREMENT, hash TEXT NOT NULL, kind TEXT NOT NULL, base TEXT, at REAL NOT NULL,
    model TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (hash, kind)
  );
  CREATE TABLE holders (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, hash TEXT NOT NULL)`,
];

const REPLACE_INSIGHT = "REPLACE INTO insights (hash, kind, base, at, model, value)";

export function sqliteSummaries(open: OpenDatabase): Direct<SummaryStore> {
  const databaseIn = (folder: string): Database => open("summaries.db", MIGRATIONS, folder);
  const runEach = (folder: string, sql: string, rows: readonly (readonly Value[])[]): void =>
    databaseIn(folder).save((database) => {
      for (const values of rows) database.run(sql, ...values);
    });
  return {
    after(folder, position) {
      const rows = <Table extends keyof SummaryNews>(table: Table): SummaryNews[Table][number][] =>
        databaseIn(folder).all(`SELECT * FROM ${table} WHERE id > ? ORDER BY id`, position[table]);
      const insights = rows("insights").map((row) => ({ ...row, value: JSON.parse(row.value as string) }));
      return { insights, holders: rows("holders") };
    },
    add: (folder, hash, kind, { value, at, base }, model) =>
      runEach(folder, `${REPLACE_INSIGHT} VALUES (?, ?, ?, ?, ?, ?)`, [
        [hash, kind, base, at, model, JSON.stringify(value)],
      ]),
    // Each row is written anew, so that other processes see it.
    outdate: (folder, hashes) =>
      runEach(
        folder,
        `${REPLACE_INSIGHT} SELECT hash, kind, base, -1, model, value FROM insights WHERE hash = ? AND kind != 'impact'`,
        hashes.map((hash) => [hash]),
      ),
    hold: (folder, pairs) => runEach(folder, "REPLACE INTO holders (path, hash) VALUES (?, ?)", pairs),
    prune: (folder) =>
      runEach(folder, "DELETE FROM insights WHERE at < ? AND hash NOT IN (SELECT hash FROM holders)", [
        [Date.now() - UNHELD_MS],
      ]),
  };
}
