/** Hands out channels on one host's connections: shares them, keeps within the server's limit, and renews what is lost. */

import { setTimeout as delay } from "node:timers/promises";
import { messageOf, ToolError } from "../../base/errors.ts";
import { type Login, routeTo, usesOpenSsh } from "./endpoint.ts";
import { connectByOpenSsh } from "./openssh.ts";
import type { Channel, ChannelRequest, Connection } from "./transport.ts";

export interface Opened {
  channel: Channel;
  /** Also when its connection is lost. */
  closed: Promise<void>;
  /** A quick command's end can arrive in the same packet as its start, before anyone else could listen. */
  exit?: { code: number | null; signal?: string };
  dropConnection(): void;
}

interface Line extends Connection {
  used: number;
  capacity: number;
  onLoss: Set<() => void>;
}

/** OpenSSH allows 10, and frees them late. */
const CHANNELS = 8;
const MAX_CONNECTIONS = 12;
/** A burst of short commands is over sooner than another login. */
const PATIENCE_MS = 200;
/** A connection with no channel may be refused one while the server still clears its last ones away. */
const MAX_IDLE_REFUSALS = 8;
const IDLE_REFUSAL_MS = 25;
const MAX_WAIT_MS = 40_000;
/** The server's reasons for refusing a channel: prohibited, failed, short of resources. */
const REFUSALS = [1, 2, 4];

export function connectionLost(
  alias: string,
  next = "Retry; Haft connects anew, and first rolls back a change that was cut off.",
): ToolError {
  return new ToolError("HOST_UNREACHABLE", `The connection to ${alias} was lost.`, next);
}

export class Channels {
  readonly alias: string;
  readonly #login: Login;
  readonly #lines = new Set<Line>();
  readonly #waiters = new Set<() => void>();
  readonly #closing = new AbortController();
  #connecting?: Promise<void>;

  constructor(alias: string, login: Login) {
    this.alias = alias;
    this.#login = login;
  }

  async open(request: ChannelRequest): Promise<Opened> {
    for (let idleRefusals = 0; ; ) {
      const line = await this.#take();
      const release = (): void => {
        line.used--;
        const [wake] = this.#waiters;
        wake?.();
      };
      try {
        return await this.#openOn(line, request, release);
      } catch (error) {
        release();
        // A channel that was refused has carried nothing, so it is safe to try elsewhere.
        if (!REFUSALS.includes((error as { reason: number }).reason) || idleRefusals === MAX_IDLE_REFUSALS)
          throw this.#asToolError(error, line);
        if (line.used > 0) line.capacity = Math.min(line.capacity, line.used);
        else await delay(++idleRefusals * IDLE_REFUSAL_MS);
      }
    }
  }

  /** Closes the connections that carry nothing. */
  tidy(): void {
    for (const line of this.#lines) if (line.used === 0) line.close();
  }

  close(): void {
    this.#closing.abort();
  }

  #openOn(line: Line, request: ChannelRequest, release: () => void): Promise<Opened> {
    return new Promise((resolve, reject) => {
      let onLost = (): void => reject(connectionLost(this.alias));
      const lost = (): void => onLost();
      line.onLoss.add(lost);
      const settle = (): unknown => line.onLoss.delete(lost);
      line.open(request, (error, channel) => {
        if (error) {
          settle();
          return reject(error);
        }
        const closed = new Promise<void>((end) => {
          onLost = end;
          channel.on("error", () => {}).once("close", end);
        });
        void closed.then(settle).then(release);
        const opened: Opened = { channel, closed, dropConnection: line.close };
        channel.once("exit", (code: number | null, signal?: string) => {
          opened.exit = { code, signal };
        });
        resolve(opened);
      });
    });
  }

  #asToolError(error: unknown, line: Line): ToolError {
    if (error instanceof ToolError) return error;
    if (!this.#lines.has(line) || /No response|Not connected/.test(messageOf(error))) return connectionLost(this.alias);
    const problem = `${this.alias} refused a session (${messageOf(error)}).`;
    return new ToolError("HOST_UNREACHABLE", problem, "Haft needs a shell or SFTP there.");
  }

  async #take(): Promise<Line> {
    for (const since = performance.now(); ; ) {
      const line = [...this.#lines].find(({ used, capacity }) => used < capacity);
      if (line) {
        line.used++;
        return line;
      }
      const waited = performance.now() - since;
      if (waited > MAX_WAIT_MS)
        throw new ToolError(
          "TIMEOUT",
          `All channels to ${this.alias} are busy. Nothing was sent.`,
          "End some processes, or retry.",
        );
      if (this.#lines.size === 0) await this.#grow();
      else {
        // A server that refuses further logins still serves the first.
        if (waited >= PATIENCE_MS && this.#lines.size < MAX_CONNECTIONS) this.#grow().catch(() => {});
        await this.#nextChance();
      }
    }
  }

  #nextChance(): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, PATIENCE_MS + 1);
      this.#waiters.add(wake);
    });
  }

  /** One login at a time, as servers drop a crowd of them. */
  #grow(): Promise<void> {
    const add = async (): Promise<void> => {
      const [login, { signal }] = [this.#login, this.#closing];
      const connection = usesOpenSsh(login)
        ? await connectByOpenSsh(login, this.alias, signal)
        : await (await import("./connection.ts")).connect(await routeTo(login, this.alias), signal);
      if (signal.aborted) connection.close();
      const line = { ...connection, used: 0, capacity: CHANNELS, onLoss: new Set<() => void>() };
      this.#lines.add(line);
      void line.closed.then(() => {
        this.#lines.delete(line);
        for (const lost of line.onLoss) lost();
      });
      for (const wake of this.#waiters) wake();
    };
    this.#connecting ??= add().finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }
}
