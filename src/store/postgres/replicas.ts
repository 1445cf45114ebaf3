/** Replicas talk through rows of `messages`, as a notification holds only 8 KB. So they need no way to each other. */

import { setTimeout as delay } from "node:timers/promises";
import { randomId } from "../../base/hash.ts";
import type { Replicas } from "../replicas.ts";
import { columnsOf, type Database } from "./database.ts";
import { lostLock } from "./locks.ts";

/** With no `from`, it is the answer. */
interface Message {
  id: string;
  from?: string;
  body: unknown;
}

const CHECK_MS = 2000;

export function postgresReplicas(database: Database, takenAs: Map<string, string>): Replicas & { stop(): void } {
  const { query, replica: self, notices } = database;
  const waiting = new Map<string, (answer: unknown) => void>();
  let [answer, timer]: [Parameters<Replicas["serve"]>[0]?, NodeJS.Timeout?] = [];

  const send = (replica: string, message: Message): Promise<unknown> =>
    query(
      "WITH sent AS (INSERT INTO messages (replica, body) VALUES ($1, $2)) SELECT pg_notify('haft_' || $1, '')",
      ...[replica, JSON.stringify(message)],
    );

  async function receive(): Promise<void> {
    const rows = await query<{ body: string }>("DELETE FROM messages WHERE replica = $1 RETURNING body", self);
    const handle = async ({ id, from, body }: Message): Promise<unknown> =>
      from ? send(from, { id, body: await answer?.(body).catch(() => undefined) }) : waiting.get(id)?.(body);
    await Promise.all(rows.map(({ body }) => handle(JSON.parse(body))));
  }
  notices.on(`haft_${self}`, () => void receive().catch(() => {}));

  async function others(): Promise<string[]> {
    const sql = "SELECT DISTINCT replica FROM owners WHERE serves AND replica != $1 AND is_alive(id) ORDER BY 1";
    return (await query<{ replica: string }>(sql, self)).map(({ replica }) => replica);
  }

  /** It also connects again after a failure, so that an idle replica can still be asked. */
  async function keepServing(): Promise<void> {
    await query(
      `WITH stale AS (DELETE FROM messages WHERE at < now() - interval '1 min'),
      ended AS (DELETE FROM rates WHERE key IN (SELECT key FROM rates WHERE ends < now() FOR UPDATE SKIP LOCKED))
      UPDATE owners SET serves = true WHERE id = $1 AND NOT serves`,
      await database.claim(),
    );
    await receive();
  }

  return {
    self,
    others,
    requireLock(token) {
      if (!database.owner || takenAs.get(token) !== database.owner) throw lostLock();
    },
    onUnlock: (listener) => void notices.on("haft_unlocked", listener),
    serve(given) {
      const renew = (): void => void keepServing().catch(() => {});
      [answer, timer] = [given, setInterval(renew, CHECK_MS).unref()];
      renew();
    },
    stop: () => clearInterval(timer),

    async ask(replica, body) {
      const id = randomId();
      const answered = new Promise<unknown[]>((resolve) => waiting.set(id, (given) => resolve([given])));
      try {
        for (let isSent = false; (await others()).includes(replica); isSent = true) {
          if (!isSent) await send(replica, { id, from: self, body });
          const given = await Promise.race([answered, delay(CHECK_MS, undefined, { ref: false })]);
          if (given) return given[0];
        }
        return undefined;
      } finally {
        waiting.delete(id);
      }
    },

    count: (counts) =>
      query(
        `INSERT INTO rates SELECT *, now() + interval '1 min' FROM unnest($1::text[], $2::int[]) ORDER BY 1 ON CONFLICT (key) DO UPDATE
        SET count = excluded.count + CASE WHEN rates.ends > now() THEN rates.count ELSE 0 END,
          ends = CASE WHEN rates.ends > now() THEN rates.ends ELSE excluded.ends END
        RETURNING key, count, 1000 * extract(epoch FROM ends - now()) AS "msLeft"`,
        ...columnsOf(2, counts),
      ),
  };
}
