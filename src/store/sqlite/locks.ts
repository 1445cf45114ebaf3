/** Locks, as rows of `journal.db`. */

import fs from "node:fs";
import type { HeldLock, LockStore } from "../locks.ts";
import { covered } from "../locks.ts";
import type { Database, Direct } from "./database.ts";
import type { Owners } from "./owners.ts";

type LockRow = Omit<HeldLock, "keys" | "isOrphan"> & { keys: string; recovering: number };

export function sqliteLocks(database: Database, owners: Owners): Direct<LockStore> {
  const all = (): LockRow[] => database.all("SELECT * FROM locks");
  const lockOf = ({ token, owner, change, keys }: LockRow): HeldLock => ({
    token,
    owner,
    change,
    keys: JSON.parse(keys),
    isOrphan: !owners.isAlive(owner),
  });

  return {
    take: ({ token, keys }) =>
      database.transaction(() => {
        const rival = all().find((row) => {
          const held: string[] = JSON.parse(row.keys);
          return covered(keys, held).includes(true) || covered(held, keys).includes(true);
        });
        const sql = "INSERT INTO locks (token, owner, keys) VALUES (?, ?, ?)";
        if (!rival) database.run(sql, token, owners.claim(), JSON.stringify(keys));
        return rival && lockOf(rival);
      }),

    release: (token) =>
      database.transaction(() => {
        const unfinished = "SELECT 1 FROM changes WHERE id = change AND state IN ('running', 'purging')";
        database.run(`DELETE FROM locks WHERE token = ? AND NOT EXISTS (${unfinished})`, token);
        database.run("UPDATE locks SET owner = '' WHERE token = ? AND owner = ?", token, owners.self);
      }),

    unsettled() {
      const rows = all();
      // If the state folder has been removed, changes must not go on into a file that nobody can open.
      if (!fs.existsSync(database.path) && !rows.some(({ owner }) => owner === owners.self))
        for (const each of [database, owners]) each.close();
      return rows.filter(({ owner, recovering }) => recovering || !owners.isAlive(owner)).map(lockOf);
    },

    adopt({ token, owner }) {
      const sql = "UPDATE locks SET owner = ?, recovering = 1 WHERE token = ? AND owner = ?";
      return database.run(sql, owners.claim(), token, owner).changes > 0;
    },
  };
}
