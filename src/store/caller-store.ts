/** What replicas remember of a caller, so that its next call may reach any of them. It is disposable. */
import { join } from "node:path";
import { type Connect, Database, prepareFile } from "./database.ts";

const MIGRATIONS = [
  `CREATE TABLE memory (owner TEXT, key TEXT, value TEXT NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (owner, key));
   CREATE INDEX memory_by_age ON memory (at)`,
];
const KEPT_MS = 24 * 3_600_000;
const WRITES_BETWEEN_PRUNINGS = 1000;

/** The part of a `Map` that can be shared. */
export interface Memory<Value> {
  get(key: string): Value | undefined;
  set(key: string, value: Value): unknown;
  delete(key: string): unknown;
  entries(): Iterable<[string, Value]>;
}

export class CallerStore {
  readonly #database: Database;
  #writes = 0;

  constructor(connect: Connect, stateDir: string) {
    const path = join(stateDir, "callers.db");
    prepareFile(path);
    this.#database = new Database(connect, path, MIGRATIONS);
  }

  memory<Value>(kind: string, caller: string): Memory<Value> {
    const database = this.#database;
    const owner = `${kind} ${caller}`;
    type Row = { key: string; value: string };
    return {
      get(key) {
        const row = database.get<Row>("SELECT value FROM memory WHERE owner = ? AND key = ?", owner, key);
        return row && JSON.parse(row.value);
      },
      set: (key, value) => {
        if (this.#writes++ % WRITES_BETWEEN_PRUNINGS === 0)
          database.run("DELETE FROM memory WHERE at < ?", Date.now() - KEPT_MS);
        database.run("REPLACE INTO memory VALUES (?, ?, ?, ?)", owner, key, JSON.stringify(value), Date.now());
      },
      delete: (key) => database.run("DELETE FROM memory WHERE owner = ? AND key = ?", owner, key),
      entries: () =>
        database
          .all<Row>("SELECT key, value FROM memory WHERE owner = ? ORDER BY rowid", owner)
          .map(({ key, value }) => [key, JSON.parse(value)]),
    };
  }
}
