/** Locks on paths and all below them, shared by the processes that use one state folder. */
import { randomId } from "../base/hash.ts";
import type { Database } from "./database.ts";
import type { Owners } from "./owners.ts";

export interface Lock {
  /** Also names the temporary files of the change that runs under this lock. */
  token: string;
  keys: ReadonlySet<string>;
}

export interface HeldLock {
  token: string;
  owner: string;
  change: number | null;
  recovering: number;
  /** As JSON. */
  keys: string;
}

const POLL_MS = 4;

/** Keys are `/`-separated, and a key covers every key below it. */
function coveredBy(key: string, keys: ReadonlySet<string>): boolean {
  for (let end = key.length; end > 0; end = key.lastIndexOf("/", end - 1)) if (keys.has(key.slice(0, end))) return true;
  return false;
}

function overlap(a: ReadonlySet<string>, b: ReadonlySet<string>): boolean {
  return [...a].some((key) => coveredBy(key, b)) || [...b].some((key) => coveredBy(key, a));
}

export function lockCovers(lock: Lock, keys: readonly string[]): boolean {
  return keys.every((key) => coveredBy(key, lock.keys));
}

export class Locks {
  readonly #database: Database;
  readonly #owners: Owners;
  readonly #sleepers = new Set<() => void>();

  constructor(database: Database, owners: Owners) {
    this.#database = database;
    this.#owners = owners;
  }

  /** Takes all the keys or none. Returns the lock, or the one that stands in its way. */
  tryTake(wanted: readonly string[]): { taken: Lock } | { blockedBy: HeldLock } {
    const owner = this.#owners.claim();
    const keys = new Set(wanted);
    return this.#database.transaction(() => {
      const held = this.#database.all<HeldLock>("SELECT * FROM locks");
      const blockedBy = held.find((lock) => overlap(keys, new Set(JSON.parse(lock.keys) as string[])));
      if (blockedBy) return { blockedBy };
      const token = randomId(6);
      this.#database.run(
        "INSERT INTO locks (token, owner, keys) VALUES (?, ?, ?)",
        token,
        owner,
        JSON.stringify([...keys]),
      );
      return { taken: { token, keys } };
    });
  }

  /** Returns when a lock of this process is released, or soon, since other processes send no word. */
  sleep(): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, POLL_MS * (1 + Math.random()) + this.#sleepers.size);
      this.#sleepers.add(wake);
    });
  }

  /** Ties a change to its lock, so that whoever finds the lock's owner dead finds the change. */
  attach(token: string, change: number): void {
    this.#database.run("UPDATE locks SET change = ? WHERE token = ?", change, token);
  }

  release(token: string): void {
    this.#database.run("DELETE FROM locks WHERE token = ?", token);
    // The longest waiter goes first; the rest look again in their own time.
    const [wake] = this.#sleepers;
    wake?.();
  }

  all(): HeldLock[] {
    return this.#database.all<HeldLock>("SELECT * FROM locks");
  }

  /** Takes over an ownerless lock. False if another process was quicker. */
  adopt({ token, owner }: HeldLock): boolean {
    const sql = "UPDATE locks SET owner = ?, recovering = 1 WHERE token = ? AND owner = ?";
    return this.#database.run(sql, this.#owners.claim(), token, owner).changes > 0;
  }

  /** Leaves the lock standing with no owner, so that any process may try its change's recovery. */
  abandon(token: string): void {
    this.#database.run("UPDATE locks SET owner = '' WHERE token = ?", token);
  }
}
