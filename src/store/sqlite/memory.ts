/** What replicas remember of callers, in `callers.db`. It is disposable. */
import type { MemoryStore } from "../store.ts";
import type { Direct, OpenDatabase } from "./database.ts";

const MIGRATIONS = [
  `CREATE TABLE memory (owner TEXT, key TEXT, value TEXT NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (owner, key));
   CREATE INDEX memory_by_age ON memory (at)`,
];
const KEPT_MS = 24 * 3_600_000;
const WRITES_BETWEEN_PRUNINGS = 1000;

export function sqliteMemory(open: OpenDatabase): Direct<MemoryStore> {
  const database = open("callers.db", MIGRATIONS);
  let writes = 0;
  return {
    exchange(owner, changed, position) {
      const write = (): void => {
        for (const [key, value] of changed)
          database.run("REPLACE INTO memory VALUES (?, ?, ?, ?)", owner, key, JSON.stringify(value), Date.now());
        // After the writes, so that the newest row stays and row numbers never start again.
        if (writes++ % WRITES_BETWEEN_PRUNINGS === 0)
          database.run("DELETE FROM memory WHERE at < ?", Date.now() - KEPT_MS);
      };
      if (changed.length > 0) database.transaction(write);
      const sql = "SELECT rowid AS id, key, value FROM memory WHERE owner = ? AND rowid > ? ORDER BY rowid";
      const rows = database.all<{ id: number; key: string; value: string }>(sql, owner, position);
      return { entries: rows.map(({ key, value }) => [key, JSON.parse(value)]), position: rows.at(-1)?.id ?? position };
    },
  };
}
