/** Confirmations, as rows of `journal.db`. */

import { randomId } from "../../base/hash.ts";
import { LIMITS } from "../../base/limits.ts";
import type { ConfirmationStore } from "../confirmations.ts";
import type { Database, Direct } from "./database.ts";

export function sqliteConfirmations(database: Database): Direct<ConfirmationStore> {
  const expiry = (): number => Date.now() + LIMITS.confirmationMs;
  return {
    add({ principal, caller, call, subject, text, state }) {
      const ticket = randomId(16);
      database.transaction(() => {
        database.run(
          `DELETE FROM questions WHERE expires < ?1 OR (caller = ?2 AND call = ?3 AND state = 'waiting')
             OR ticket IN (SELECT ticket FROM questions WHERE caller = ?2 ORDER BY expires DESC LIMIT -1 OFFSET ?4)`,
          ...[Date.now(), caller, call, LIMITS.waitingConfirmations - 1],
        );
        const values = [ticket, principal, caller, call, subject, text, state, expiry()];
        database.run("INSERT INTO questions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", ...values);
      });
      return ticket;
    },
    about: (caller, call) =>
      database.all("SELECT * FROM questions WHERE caller = ? AND call = ? AND expires >= ?", caller, call, Date.now()),
    waiting: () =>
      database.all("SELECT * FROM questions WHERE state = 'waiting' AND expires >= ? ORDER BY expires", Date.now()),
    answer(ticket, state) {
      const sql = "UPDATE questions SET state = ?, expires = ? WHERE ticket = ? AND state = 'waiting' AND expires >= ?";
      return database.run(sql, state, expiry(), ticket, Date.now()).changes > 0;
    },
    take: (ticket) => database.run("DELETE FROM questions WHERE ticket = ?", ticket).changes > 0,
  };
}
