/** Statements and transactions on the current session. While the server is away they fail at once, and it is tried again. */

import { EventEmitter } from "node:events";
import type pg from "pg";
import { messageOf, systemCode, ToolError } from "../../base/errors.ts";
import { hashOf, randomId } from "../../base/hash.ts";
import { inTime } from "../../base/task-context.ts";
import { Session } from "./session.ts";

export type Query = <Row = Record<string, unknown>>(sql: string, ...values: unknown[]) => Promise<Row[]>;

/** How long a call waits for a server that was away the last time. */
const RETRY_WAIT_MS = 250;
/** A refused login, an unknown database, and a missing right. */
const SETUP_FAULTS = /^(28...|3D000|42501)$/;

/** SQL that takes a lock until the transaction's end. `name` is an expression. */
export const lockOf = (name: string, how: "" | "_shared" = ""): string =>
  `pg_advisory_xact_lock${how}(hashtextextended('haft ' || ${name}, 0))`;

/** Rows as columns, for `unnest`. */
export function columnsOf(width: number, rows: readonly (readonly unknown[])[]): unknown[][] {
  return Array.from({ length: width }, (_, at) => rows.map((row) => row[at] ?? null));
}

/** PostgreSQL's text cannot hold a NUL. */
function bound(value: unknown): unknown {
  return typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : Array.isArray(value) ? value.map(bound) : value;
}

export class Database {
  readonly location: string;
  /** Names this process for as long as it runs. */
  readonly replica = randomId(3);
  /** By channel. */
  readonly notices = new EventEmitter();
  readonly #url: string;
  readonly #names = new Map<string, string>();
  #session?: Session;
  #opening?: Promise<Session>;
  #failure?: ToolError;

  constructor(url: string) {
    const { host, pathname } = new URL(url);
    [this.#url, this.location] = [url, `PostgreSQL at ${host}${pathname}`];
  }

  /** Undefined while it has no lease. */
  get owner(): string | undefined {
    return this.#session?.isAlive ? this.#session.owner : undefined;
  }

  async claim(): Promise<string> {
    return (await this.#current()).owner;
  }

  readonly query: Query = async (sql, ...values) => this.#on((await this.#current()).pool)(sql, ...values);

  /** No other transaction with this `lock` runs meanwhile. */
  async transaction<T>(lock: string, action: (query: Query) => Promise<T>): Promise<T> {
    const client = await (await this.#current()).pool.connect().catch(this.#fail);
    const query = this.#on(client);
    try {
      await query("BEGIN");
      await query(`SELECT ${lockOf("$1")}`, lock);
      const result = await action(query);
      await query("COMMIT");
      client.release();
      return result;
    } catch (error) {
      // The end of its connection rolls it back.
      client.release(true);
      throw error;
    }
  }

  async close(): Promise<void> {
    await this.#opening?.catch(() => {});
    await this.#session?.close();
  }

  #on(client: pg.Pool | pg.PoolClient): Query {
    return async (text, ...values) => {
      if (!this.#names.has(text)) this.#names.set(text, hashOf(text).slice(0, 16));
      return (await client.query({ text, name: this.#names.get(text), values: values.map(bound) }).catch(this.#fail))
        .rows;
    };
  }

  #current(): Session | Promise<Session> {
    if (this.#session?.isAlive) return this.#session;
    this.#opening ??= Session.open(this.#url, this.replica, (channel) => this.notices.emit(channel))
      .then((session) => {
        [this.#session, this.#failure] = [session, undefined];
        return session;
      })
      .catch(this.#fail)
      .finally(() => (this.#opening = undefined));
    this.#opening.catch((error: ToolError) => (this.#failure = error));
    const failure = this.#failure;
    return failure ? inTime(this.#opening, RETRY_WAIT_MS, () => failure) : this.#opening;
  }

  readonly #fail = (error: unknown): never => {
    if (error instanceof ToolError) throw error;
    const next = SETUP_FAULTS.test(systemCode(error) ?? "")
      ? "The operator must mend the login."
      : "Retry later, or tell the operator.";
    const problem = `Haft's store, ${this.location}, cannot be used (${messageOf(error) || systemCode(error)}).`;
    throw new ToolError("UNAVAILABLE", problem, `Files can be read, but not changed. ${next}`);
  };
}
