/** SQLite with cached statements, explicit durability, versioned formats and errors that say what to do. */

import fs from "node:fs";
import { dirname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import { messageOf, ToolError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";

type Value = string | number | Uint8Array | null;
export type Connect = (path: string, options: { timeout: number; readOnly?: boolean }) => DatabaseSyncInstance;

const BUSY_TIMEOUT_MS = LIMITS.lockedMs;
const RETRY_MS = 3;
const BUSY = /locked|busy/;

export async function loadSqlite(): Promise<Connect> {
  try {
    const { DatabaseSync } = await import("@photostructure/sqlite");
    return (path, options) => new DatabaseSync(path, options);
  } catch (error) {
    throw new ToolError(
      "UNAVAILABLE",
      `SQLite did not load: ${messageOf(error).split("\n")[0]}.`,
      "Reinstall Haft.",
      error,
    );
  }
}

export class Damaged extends ToolError {
  readonly path: string;

  constructor(path: string, detail: string) {
    super("IO_ERROR", `Haft's ${path} is damaged (${detail}).`, "The user must restore it or move its folder aside.");
    this.path = path;
  }
}

export function storeFailure(error: unknown, path: string): ToolError {
  if (error instanceof ToolError) return error;
  const detail = messageOf(error);
  if (/malformed|corrupt|not a database|no such (table|column)|vtable|fts5|JSON/.test(detail))
    return new Damaged(path, detail);
  if (BUSY.test(detail))
    return new ToolError(
      "TIMEOUT",
      `Another program keeps Haft's ${path} locked.`,
      "Retry, or the user must close that program.",
      error,
    );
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

export class Database {
  readonly path: string;
  readonly #connection: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  /** `migrations[n]` takes format version n to n + 1. A newer format is refused untouched. */
  constructor(connect: Connect, path: string, migrations: readonly string[]) {
    this.path = path;
    this.#connection = this.#explained(() => connect(path, { timeout: BUSY_TIMEOUT_MS }));
    try {
      this.#explained(() => this.#migrate(migrations));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  run(sql: string, ...values: Value[]): { changes: number; lastInsertRowid: number } {
    return this.#explained(() => this.#statement(sql).run(...values)) as { changes: number; lastInsertRowid: number };
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#explained(() => this.#statement(sql).all(...values)) as Row[];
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
      if (this.#connection.isTransaction) this.run("ROLLBACK");
      if (durable) this.#exec("PRAGMA synchronous = NORMAL");
    }
  }

  /**
   * To be awaited just before a write, which would otherwise hold up the whole process while it waits for a lock.
   * After a failure, writes do not wait until this has succeeded again.
   */
  async whenFree(waitMs: number = LIMITS.lockedMs): Promise<void> {
    for (const start = performance.now(); ; await delay(RETRY_MS + (performance.now() - start) / 50)) {
      try {
        this.#connection.exec(
          `PRAGMA busy_timeout = 0; BEGIN IMMEDIATE; ROLLBACK; PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`,
        );
        return;
      } catch (error) {
        if (!BUSY.test(messageOf(error)) || performance.now() - start >= waitMs) throw storeFailure(error, this.path);
        // Another Haft holds it for a moment at a time, which the writes of other calls must still wait out.
        if (performance.now() - start < waitMs / 2) this.#exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
      }
    }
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
      this.#connection.exec("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)");
    } catch {
      // The log then stays, and is as good a part of the database.
    }
    this.#connection.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
  }

  close(): void {
    this.#connection.close();
  }

  #migrate(migrations: readonly string[]): void {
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
    for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; ) {
      try {
        this.#connection.exec("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
        return;
      } catch (error) {
        if (!BUSY.test(messageOf(error)) || Date.now() > deadline) throw error;
      }
    }
  }

  #exec(sql: string): void {
    this.#explained(() => this.#connection.exec(sql));
  }

  #statement(sql: string): StatementSyncInstance {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #explained<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      throw storeFailure(error, this.path);
    }
  }
}
