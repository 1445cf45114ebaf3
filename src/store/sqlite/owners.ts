/**
 * Tells which Haft processes are alive. Each holds an exclusive SQLite lock on a file of its own,
 * which the system releases when it dies, so no time-out has to guess.
 */

import fs from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import type { DatabaseSyncInstance } from "@photostructure/sqlite";
import { messageOf } from "../../base/errors.ts";
import { randomId } from "../../base/hash.ts";
import { connect, storeFailure } from "./database.ts";

/** A newer file may belong to a process that is just about to lock it. */
const SWEEP_AGE_MS = 60_000;

export class Owners {
  readonly self = `${randomId()}@${hostname().replace(/[^\w.-]/g, "_")}`;
  readonly #folder: string;
  #held?: DatabaseSyncInstance;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Must come before this process's id is written anywhere. */
  claim(): string {
    if (this.#held) return this.self;
    try {
      fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      const connection = connect(join(this.#folder, this.self), { timeout: 5000 });
      connection.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
      this.#held = connection;
      this.#sweep();
    } catch (error) {
      throw storeFailure(error, this.#folder);
    }
    return this.self;
  }

  isAlive(owner: string): boolean {
    // Opening and closing its own file would drop this process's lock.
    if (owner === this.self) return true;
    const path = join(this.#folder, owner);
    if (owner === "" || !fs.existsSync(path)) return false;
    let probe: DatabaseSyncInstance | undefined;
    try {
      probe = connect(path, { timeout: 0, readOnly: true });
      probe.exec("SELECT 1 FROM sqlite_schema");
      return false;
    } catch (error) {
      if (/locked|busy/.test(messageOf(error))) return true;
      if (!fs.existsSync(path)) return false;
      throw storeFailure(error, path);
    } finally {
      probe?.close();
    }
  }

  close(): void {
    if (!this.#held) return;
    this.#held.close();
    this.#held = undefined;
    fs.rmSync(join(this.#folder, this.self), { force: true });
  }

  #sweep(): void {
    for (const owner of fs.readdirSync(this.#folder)) {
      const path = join(this.#folder, owner);
      const made = fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (made < Date.now() - SWEEP_AGE_MS && !this.isAlive(owner)) fs.rmSync(path, { force: true });
    }
  }
}
