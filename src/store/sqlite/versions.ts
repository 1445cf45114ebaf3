/** The part of an index that remembers: what its files were before, and which are stale through what they import. */
import { deflateSync, inflateSync } from "node:zlib";
import { LIMITS } from "../../base/limits.ts";
import type { Database } from "./database.ts";

export const VERSION_TABLES = `
  CREATE TABLE built (at REAL NOT NULL);
  CREATE TABLE past (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL, hash TEXT, since REAL NOT NULL, until REAL NOT NULL,
    is_spread INTEGER NOT NULL DEFAULT 0, shape TEXT
  );
  CREATE INDEX past_by_path ON past (path, id);
  CREATE INDEX past_to_spread ON past (id) WHERE NOT is_spread;
  CREATE TABLE stale (
    file INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE, at REAL NOT NULL, cause TEXT NOT NULL, names TEXT NOT NULL
  );
  CREATE TABLE texts (hash TEXT PRIMARY KEY, text BLOB NOT NULL)`;

export interface Version {
  id: number;
  path: string;
  /** Null while there was no such file. */
  hash: string | null;
  since: number;
  until: number;
}

/** A file has not changed, but something that it uses has. */
export interface Mark {
  at: number;
  /** That file's path. */
  cause: string;
  names: string;
}

const VERSION = "id, path, hash, since, until";

export class Versions {
  readonly #database: Database;
  #isKept = false;

  constructor(database: Database) {
    this.#database = database;
  }

  /** True once the first build has ended. From then on, a file that turns up is new. */
  get isKept(): boolean {
    this.#isKept ||= this.#database.get("SELECT 1 FROM built") !== undefined;
    return this.#isKept;
  }

  startKeeping(): void {
    if (!this.isKept) this.#database.run("INSERT INTO built VALUES (?)", Date.now());
  }

  /** Within a transaction, before the file's row is replaced. */
  retire(path: string, until: number): void {
    this.#database.run(
      `INSERT INTO past (path, hash, since, until, shape)
       SELECT ?1, hash, coalesce(since, 0), ?2, shape FROM (SELECT 1) LEFT JOIN files ON path = ?1`,
      path,
      until,
    );
  }

  /** For each path that has changed since, the version that was replaced first. */
  at(time: number): Version[] {
    return this.#database.all(`SELECT min(id), ${VERSION} FROM past WHERE until > ? GROUP BY path`, time);
  }

  /** For each path that has ever changed, the version that was replaced last. */
  previous(): Version[] {
    return this.#database.all(`SELECT max(id), ${VERSION} FROM past GROUP BY path`);
  }

  previousOf(path: string): Version | undefined {
    return this.#database.get(`SELECT ${VERSION} FROM past WHERE path = ? ORDER BY id DESC LIMIT 1`, path);
  }

  shape<Shape>({ id }: Version): Shape | undefined {
    const json = this.#database.get<{ shape: string | null }>("SELECT shape FROM past WHERE id = ?", id)?.shape;
    return json ? JSON.parse(json) : undefined;
  }

  /** Those whose consequences have not been marked, oldest first. */
  toSpread(): Version[] {
    return this.#database.all(`SELECT ${VERSION} FROM past WHERE NOT is_spread ORDER BY id`);
  }

  spread(upTo: Version, marks: ReadonlyMap<number, Mark>): void {
    const database = this.#database;
    database.transaction(() => {
      for (const [file, { at, cause, names }] of marks)
        database.run("INSERT OR REPLACE INTO stale SELECT id, ?, ?, ? FROM files WHERE id = ?", at, cause, names, file);
      database.run("UPDATE past SET is_spread = 1 WHERE NOT is_spread AND id <= ?", upTo.id);
      const pruned = database.run("DELETE FROM past WHERE id <= ?", upTo.id - LIMITS.pastVersions).changes;
      if (pruned > 0 || upTo.id % 64 === 0)
        database.run(
          `DELETE FROM texts WHERE hash NOT IN (
             SELECT hash FROM files UNION SELECT hash FROM (SELECT max(id), hash FROM past GROUP BY path) WHERE hash NOT NULL)`,
        );
    });
  }

  /** By file id. */
  marks(): Map<number, Mark> {
    return new Map(this.#database.all<Mark & { file: number }>("SELECT * FROM stale").map((row) => [row.file, row]));
  }

  /** A text that has been summarized is kept, so that its next change can be shown as a diff. */
  keepText(hash: string, text: string): void {
    this.#database.run("INSERT OR IGNORE INTO texts VALUES (?, ?)", hash, deflateSync(text));
  }

  text(hash: string): string | undefined {
    const row = this.#database.get<{ text: Uint8Array }>("SELECT text FROM texts WHERE hash = ?", hash);
    return row && inflateSync(row.text).toString();
  }
}
