/** What is kept about callers: their questions, and what replicas remember of them. */

import { randomId } from "../../base/hash.ts";
import { LIMITS } from "../../base/limits.ts";
import type { ConfirmationStore } from "../confirmations.ts";
import type { MemoryStore } from "../store.ts";
import { columnsOf, type Database, lockOf } from "./database.ts";

const WRITES_BETWEEN_PRUNINGS = 1000;

export function postgresConfirmations({ query }: Database): ConfirmationStore {
  const expiry = (): number => Date.now() + LIMITS.confirmationMs;
  return {
    async add({ principal, caller, call, subject, text, state }) {
      const ticket = randomId(16);
      await query(
        `WITH replaced AS (DELETE FROM questions WHERE expires < $9 OR (caller = $3 AND call = $4 AND state = 'waiting')
          OR ticket IN (SELECT ticket FROM questions WHERE caller = $3 ORDER BY expires DESC OFFSET $10))
        INSERT INTO questions VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
        ...[
          ticket,
          principal,
          caller,
          call,
          subject,
          text,
          state,
          expiry(),
          Date.now(),
          LIMITS.waitingConfirmations - 1,
        ],
      );
      return ticket;
    },
    about: (caller, call) =>
      query("SELECT * FROM questions WHERE caller = $1 AND call = $2 AND expires >= $3", caller, call, Date.now()),
    waiting: () =>
      query("SELECT * FROM questions WHERE state = 'waiting' AND expires >= $1 ORDER BY expires", Date.now()),
    async answer(ticket, state) {
      const sql =
        "UPDATE questions SET state = $1, expires = $2 WHERE ticket = $3 AND state = 'waiting' AND expires >= $4 RETURNING ticket";
      return (await query(sql, state, expiry(), ticket, Date.now())).length > 0;
    },
    take: async (ticket) =>
      (await query("DELETE FROM questions WHERE ticket = $1 RETURNING ticket", ticket)).length > 0,
  };
}

export function postgresMemory({ query }: Database): MemoryStore {
  let writes = 0;
  return {
    async exchange(owner, changed, position) {
      // The lock makes an owner's numbers appear in order, so that a reader steps over none.
      if (changed.length > 0)
        await query(
          `WITH turn AS (SELECT ${lockOf("'memory ' || $1")})
          INSERT INTO memory (owner, key, value) SELECT $1, key, value FROM turn, unnest($2::text[], $3::text[]) AS new (key, value)
          ON CONFLICT (owner, md5(key)) DO UPDATE SET (value, id, at) = (excluded.value, excluded.id, now())`,
          ...[
            owner,
            ...columnsOf(
              2,
              changed.map((entry) => entry.map((part) => JSON.stringify(part))),
            ),
          ],
        );
      if (changed.length > 0 && writes++ % WRITES_BETWEEN_PRUNINGS === 0)
        await query("DELETE FROM memory WHERE at < now() - interval '1 day'");
      const sql = "SELECT id, key, value FROM memory WHERE owner = $1 AND id > $2 ORDER BY id";
      const rows = await query<{ id: number; key: string; value: string }>(sql, owner, position);
      return {
        entries: rows.map(({ key, value }) => [JSON.parse(key), JSON.parse(value)]),
        position: rows.at(-1)?.id ?? position,
      };
    },
  };
}
