/**
 * One life of this process in the database: an owner's id, the connection that holds its advisory lock, and a pool.
 * It ends for good when that connection fails, or its lease runs out.
 */

import { Socket } from "node:net";
import { hostname } from "node:os";
import pg from "pg";
import { messageOf, ToolError } from "../../base/errors.ts";
import { randomId } from "../../base/hash.ts";
import { MIGRATIONS } from "./format.ts";

const BEAT_MS = 1000;
/** Others wait 10 s before they take over, which leaves a write that has begun some time to end. */
const LEASE_MS = 7000;
const CONNECT_MS = 5000;
const POOL_SIZE = 6;
/** A process that is paused or cut off must not keep what it has locked. */
const SETTINGS = "SET search_path = haft; SET jit = off; SET idle_in_transaction_session_timeout = '10s'";
const { INT8, NUMERIC } = pg.types.builtins;
const types = {
  getTypeParser: (id: number) => (id === INT8 || id === NUMERIC ? Number : pg.types.getTypeParser(id)),
};

async function migrate(client: pg.Client): Promise<void> {
  const version = async (): Promise<number> => {
    const isMade = (await client.query("SELECT 1 FROM pg_tables WHERE (schemaname, tablename) = ('haft', 'format')"))
      .rowCount;
    const found: number = isMade ? (await client.query("SELECT version FROM haft.format")).rows[0].version : 0;
    if (found <= MIGRATIONS.length) return found;
    const problem = `The store has format ${found}, from a newer Haft; this one knows up to ${MIGRATIONS.length}.`;
    throw new ToolError("UNAVAILABLE", problem, "The operator must upgrade Haft.");
  };
  if ((await version()) === MIGRATIONS.length) return;
  await client.query("BEGIN; SELECT pg_advisory_xact_lock(hashtextextended('haft format', 0))");
  // Another process may have got here first.
  const from = await version();
  if (!(await client.query("SELECT 1 FROM pg_namespace WHERE nspname = 'haft'")).rowCount)
    await client.query("CREATE SCHEMA haft");
  if (from === 0) await client.query("CREATE TABLE format AS SELECT 0 AS version");
  await client.query(`${MIGRATIONS.slice(from).join(";")}; UPDATE format SET version = ${MIGRATIONS.length}; COMMIT`);
}

export class Session {
  readonly owner = `${randomId()}@${hostname().replace(/[^\w.-]/g, "_")}`;
  readonly pool: pg.Pool;
  readonly #client: pg.Client;
  readonly #sockets = new Set<Socket>();
  /** By both clocks: one can be set back, and the other stands still while a machine sleeps. */
  #leasedAt = [0, -Infinity];
  #isOver = false;
  #timer?: NodeJS.Timeout;

  private constructor(url: URL) {
    const stream = (): Socket => {
      const socket = new Socket();
      this.#sockets.add(socket.on("close", () => this.#sockets.delete(socket)));
      return socket;
    };
    const config = { connectionString: url.href, application_name: "haft", types, stream };
    this.#client = new pg.Client({ ...config, connectionTimeoutMillis: CONNECT_MS }).on("error", () => this.end());
    const onConnect = (client: pg.ClientBase): Promise<unknown> => client.on("error", () => {}).query(SETTINGS);
    this.pool = new pg.Pool({ ...config, max: POOL_SIZE, onConnect }).on("error", () => {});
  }

  /** `onNotice` hears the channels `haft_unlocked` and `haft_REPLICA`. */
  static async open(given: string, replica: string, onNotice: (channel: string) => void): Promise<Session> {
    const url = new URL(given);
    const mode = url.searchParams.get("sslmode") ?? process.env.PGSSLMODE ?? "prefer";
    const isOptional = mode === "prefer" || mode === "allow";
    // The driver has its own meanings for the modes, and does not go on without TLS where libpq would.
    url.searchParams.set("uselibpqcompat", "true");
    const openWith = async (sslmode: string): Promise<Session> => {
      url.searchParams.set("sslmode", sslmode);
      const session = new Session(url);
      await session.#start(replica, onNotice).catch((error: unknown) => {
        session.end();
        throw error;
      });
      return session;
    };
    return openWith(isOptional ? "prefer" : mode).catch((error: unknown) =>
      isOptional && /does not support SSL/.test(messageOf(error)) ? openWith("disable") : Promise.reject(error),
    );
  }

  get isAlive(): boolean {
    const [wall = 0, steady = 0] = this.#leasedAt;
    if (Math.max(Date.now() - wall, performance.now() - steady) > LEASE_MS) this.end();
    return !this.#isOver;
  }

  /** All that is under way fails at once. */
  end(): void {
    this.#isOver = true;
    clearInterval(this.#timer);
    for (const socket of this.#sockets) socket.destroy();
    if (!this.pool.ending) void this.pool.end();
  }

  /** Others need not wait for the lease. */
  async close(): Promise<void> {
    if (this.isAlive) await this.#client.query("DELETE FROM owners WHERE id = $1", [this.owner]).catch(() => {});
    this.end();
  }

  /** A pooler in transaction mode lends one server process to several connections, and its locks with it. */
  async #ownBackend(): Promise<number> {
    const ask = async (through: pg.Client | pg.Pool): Promise<number> =>
      (await through.query("SELECT pg_backend_pid() AS id")).rows[0].id;
    const [first, other, again] = [await ask(this.#client), await ask(this.pool), await ask(this.#client)];
    if (first === again && first !== other) return first;
    const problem = "Haft's store is behind a pooler in transaction mode, where no lock can be held.";
    throw new ToolError("UNAVAILABLE", problem, "The operator must choose session mode, or connect directly.");
  }

  async #start(replica: string, onNotice: (channel: string) => void): Promise<void> {
    const client = await this.#client.connect().then(() => this.#client);
    client.on("notification", ({ channel }) => onNotice(channel));
    const late = setTimeout(() => this.end(), 6 * CONNECT_MS).unref();
    const backend = await this.#ownBackend();
    await client.query(`${SETTINGS}; SET idle_session_timeout = '10s'; LISTEN haft_unlocked; LISTEN haft_${replica}`);
    await migrate(client);
    await client.query("DELETE FROM owners WHERE beat < now() - interval '1 day'");
    this.#leasedAt = [Date.now(), performance.now()];
    await client.query("INSERT INTO owners SELECT $1, $2 FROM pg_advisory_lock(hashtextextended($1, 0))", [
      this.owner,
      replica,
    ]);
    await client.query("SET synchronous_commit = off");
    clearTimeout(late);
    let isRenewing = false;
    const renew = async (): Promise<void> => {
      isRenewing = true;
      const sentAt = [Date.now(), performance.now()];
      const sql = "UPDATE owners SET beat = now() WHERE id = $1 AND pg_backend_pid() = $2";
      if (!(await client.query(sql, [this.owner, backend])).rowCount) this.end();
      if (this.isAlive) this.#leasedAt = sentAt;
      isRenewing = false;
    };
    this.#timer = setInterval(() => {
      if (this.isAlive && !isRenewing) renew().catch(() => this.end());
    }, BEAT_MS).unref();
  }
}
