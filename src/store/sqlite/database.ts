/** SQLite with cached statements, explicit durability, versioned formats and errors that say what to do. */

import fs from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import { messageOf, ToolError } from "../../base/errors.ts";
import { Damaged } from "../store.ts";

const DEFERRED = { pages: 12_000, pauseMs: 3000 };

export type Value = string | number | boolean | Uint8Array | null | undefined;

/** A part of the store whose methods may answer at once. They may also be run again, while a database is locked. */
export type Direct<Part> = {
  [Name in keyof Part]: Part[Name] extends (...args: infer Args) => Promise<infer Result>
    ? (...args: Args) => Result | Promise<Result>
    : never;
};

/** `folder` is the state folder by default. */
export type OpenDatabase = (name: string, migrations: readonly string[], folder?: string) => Database;

/** Loads SQLite on first use. */
export function connect(path: string, options: { timeout: number; readOnly?: boolean }): DatabaseSyncInstance {
  let sqlite: typeof import("@photostructure/sqlite");
  try {
    sqlite = createRequire(__filename)("@photostructure/sqlite");
  } catch (error) {
    throw new ToolError("UNAVAILABLE", `SQLite did not load: ${messageOf(error).split("\n")[0]}.`, "Reinstall Haft.");
  }
  return new sqlite.DatabaseSync(path, options);
}

export class Locked extends ToolError {
  constructor(path: string) {
    super("TIMEOUT", `Another program keeps Haft's ${path} locked.`, "Retry, or the user must close that program.");
  }
}

export function storeFailure(error: unknown, path: string): ToolError {
  if (error instanceof ToolError) return error;
  const detail = messageOf(error);
  if (/malformed|corrupt|not a database|no such (table|column)|vtable|fts5|JSON/.test(detail))
    return new Damaged(path, detail);
  if (/locked|busy/.test(detail)) return new Locked(path);
  const next = /full|ENOSPC|I\/O/.test(detail)
    ? "Free some space on its disk."
    : "The user must make it writable, or set --state-dir.";
  return new ToolError("IO_ERROR", `Haft cannot write its state in ${path} (${detail}).`, next, error);
}

/** Makes an empty database file that only its owner can read: its folder may have been made by someone else. */
export function prepareFile(path: string, then?: () => void): void {
  try {
    fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    if (!fs.existsSync(path)) fs.writeFileSync(path, "", { flag: "a", mode: 0o600 });
    then?.();
  } catch (error) {
    throw storeFailure(error, dirname(path));
  }
}

/** It connects on first use. While there is no file, a read finds nothing, and only a write makes one. */
export class Database {
  readonly path: string;
  readonly #migrations: readonly string[];
  readonly #waitMs: number;
  readonly #statements = new Map<string, StatementSyncInstance>();
  #connection?: DatabaseSyncInstance;
  #checkpointTimer?: NodeJS.Timeout;

  /** `migrations[n]` takes format version n to n + 1. `waitMs` is how long the thread may block on a lock. */
  constructor(path: string, migrations: readonly string[], waitMs = 0) {
    this.path = path;
    this.#migrations = migrations;
    this.#waitMs = waitMs;
  }

  /** Migrates an older format. A newer one is refused untouched. */
  open(): DatabaseSyncInstance {
    if (this.#connection) return this.#connection;
    try {
      if (this.path !== ":memory:") prepareFile(this.path);
      this.#connection = connect(this.path, { timeout: this.#waitMs });
      this.#migrate();
      return this.#connection;
    } catch (error) {
      this.close();
      throw storeFailure(error, this.path);
    }
  }

  run(sql: string, ...values: Value[]): { changes: number; lastInsertRowid: number } {
    return this.#execute("run", sql, values) as { changes: number; lastInsertRowid: number };
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#connection || fs.existsSync(this.path) ? (this.#execute("all", sql, values) as Row[]) : [];
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** Survives the death of the process. Only a `durable` one is sure to survive a power cut. */
  transaction<T>(action: () => T, { durable = false } = {}): T {
    if (durable) this.#exec("PRAGMA synchronous = FULL");
    try {
      this.run("BEGIN IMMEDIATE");
      const result = action();
      this.run("COMMIT");
      return result;
    } finally {
      if (this.#connection?.isTransaction) this.run("ROLLBACK");
      if (durable) this.#exec("PRAGMA synchronous = NORMAL");
    }
  }

  /** A durable transaction that ends in the main file, as people copy a project with no thought for the log beside it. */
  save<T>(action: (database: Database) => T): T {
    const result = this.transaction(() => action(this), { durable: true });
    this.checkpoint();
    return result;
  }

  /** Changes whenever another connection has written. */
  get version(): number {
    return this.get<{ data_version: number }>("PRAGMA data_version")?.data_version ?? 0;
  }

  /** Gives freed pages back to the disk. */
  shrink(): void {
    this.#exec("PRAGMA incremental_vacuum");
  }

  /** Folds the write-ahead log into the main file, as far as other processes allow. The library's `close` does not. */
  checkpoint(): void {
    try {
      this.#connection?.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    } catch {
      // The log then stays, and is as good a part of the database.
    }
  }

  /** For a burst of writes that someone waits for: the log is folded in once they pause, unless it grows very long. */
  deferCheckpoints(): void {
    this.#exec(`PRAGMA wal_autocheckpoint = ${DEFERRED.pages}`);
    clearTimeout(this.#checkpointTimer);
    this.#checkpointTimer = setTimeout(() => this.checkpoint(), DEFERRED.pauseMs).unref();
  }

  close(): void {
    this.#connection?.close();
    this.#connection = undefined;
    this.#statements.clear();
  }

  #migrate(): void {
    const migrations = this.#migrations;
    const version = (): number => {
      const found = this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
      if (found <= migrations.length) return found;
      const problem = `${this.path} has format ${found}, from a newer Haft; this one knows up to ${migrations.length}.`;
      throw new ToolError("UNAVAILABLE", problem, "The user must upgrade Haft, or set --state-dir.");
    };
    const isCurrent = version() === migrations.length;
    this.#exec("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 16777216");
    if (isCurrent) return;
    this.#useWriteAheadLog();
    const migrate = (): void => {
      // Another process may have got here first.
      for (const migration of migrations.slice(version())) this.#exec(migration);
      this.#exec(`PRAGMA user_version = ${migrations.length}`);
    };
    this.transaction(migrate, { durable: true });
  }

  /** SQLite does not wait for a rival when switching modes, so processes that start together must retry. */
  #useWriteAheadLog(): void {
    for (const deadline = Date.now() + this.#waitMs; ; ) {
      try {
        return void this.#exec("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
      } catch (error) {
        if (!(error instanceof Locked) || Date.now() >= deadline) throw error;
      }
    }
  }

  #exec(sql: string): void {
    try {
      this.open().exec(sql);
    } catch (error) {
      throw storeFailure(error, this.path);
    }
  }

  #execute(how: "run" | "all", sql: string, values: Value[]): unknown {
    try {
      const statement = this.#statements.get(sql) ?? this.open().prepare(sql);
      this.#statements.set(sql, statement);
      return statement[how](...values.map((value) => (typeof value === "boolean" ? Number(value) : (value ?? null))));
    } catch (error) {
      throw storeFailure(error, this.path);
    }
  }
}
