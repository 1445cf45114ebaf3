import { ToolError } from "../../base/errors.ts";
import type { HeldLock, LockStore } from "../locks.ts";
import type { Database } from "./database.ts";

const HELD = 'token, owner, change, keys, NOT is_alive(owner) AS "isOrphan"';

export function lostLock(): ToolError {
  const problem =
    "This replica lost touch with its store, and so its lock. It has stopped, and the change is rolled back.";
  return new ToolError("UNAVAILABLE", problem, "Retry.");
}

/** Each key, and all that would cover it. */
function above(keys: readonly string[]): string[] {
  const all = new Set<string>();
  for (const key of keys)
    for (let end = key.length; end > 0; end = key.lastIndexOf("/", end - 1)) all.add(key.slice(0, end));
  return [...all];
}

/** `takenAs` gets the owner under which this process holds each token. */
export function postgresLocks(database: Database, takenAs: Map<string, string>): LockStore {
  const { query } = database;
  return {
    async take({ token, keys }) {
      const owner = await database.claim();
      const [rival] = await query<HeldLock>(
        `SELECT ${HELD} FROM take_lock($1, $2, $3, $4)`,
        token,
        owner,
        keys,
        above(keys),
      );
      if (!rival) takenAs.set(token, owner);
      return rival;
    },

    async release(token) {
      const unfinished = "SELECT 1 FROM changes WHERE id = change AND state IN ('running', 'purging')";
      const gone = await query(
        `DELETE FROM locks WHERE token = $1 AND NOT EXISTS (${unfinished}) RETURNING token`,
        token,
      );
      const owner = takenAs.get(token) ?? database.owner;
      if (gone.length === 0) await query("UPDATE locks SET owner = '' WHERE token = $1 AND owner = $2", token, owner);
      takenAs.delete(token);
    },

    unsettled: () => query<HeldLock>(`SELECT ${HELD} FROM locks WHERE recovering OR NOT is_alive(owner)`),

    async adopt({ token, owner: former, change }) {
      // A call of this process that is still under way would take the lock for its own again.
      if (takenAs.has(token)) return false;
      const owner = await database.claim();
      const sql =
        "UPDATE locks SET owner = $1, recovering = true WHERE token = $2 AND owner = $3 AND change IS NOT DISTINCT FROM $4 RETURNING token";
      return (await query(sql, owner, token, former, change)).length > 0 && !!takenAs.set(token, owner);
    },
  };
}
