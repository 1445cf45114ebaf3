/** The way to one host: its channels, and a session that is opened on demand and closed when it lies idle. */

import type { ToolError } from "../../base/errors.ts";
import { Channels } from "./channels.ts";
import type { Login } from "./endpoint.ts";
import type { Spelling } from "./remote-files.ts";
import { Session } from "./session.ts";

/** Longer than the reading of one file takes. */
const IDLE_MS = 60 * 60_000;

export class Link {
  readonly alias: string;
  readonly spelling: Spelling;
  readonly channels: Channels;
  readonly #idle: NodeJS.Timeout;
  #opening?: Promise<Session>;
  #open?: Session;

  constructor(spelling: Spelling, login: Login) {
    [this.alias, this.spelling] = [spelling.alias, spelling];
    this.channels = new Channels(this.alias, login);
    this.#idle = setTimeout(() => this.#open?.close(), IDLE_MS).unref();
  }

  session(): Promise<Session> {
    this.#idle.refresh();
    const forget = (): void => {
      [this.#opening, this.#open] = [undefined, undefined];
      setTimeout(() => this.channels.tidy(), 1000).unref();
    };
    this.#opening ??= Session.open(this.channels, this.spelling).then(
      (session) => {
        this.#open = session;
        void session.closed.then(forget);
        return session;
      },
      (error: unknown) => {
        forget();
        throw error;
      },
    );
    return this.#opening;
  }

  /** For what changes nothing. A kept connection may have died unnoticed, so it gets a second try on a new one. */
  async reading<T>(action: (session: Session) => Promise<T>): Promise<T> {
    const wasKept = this.#open !== undefined;
    const session = await this.session();
    return action(session).catch(async (error: ToolError) => {
      if (!wasKept || error.code !== "HOST_UNREACHABLE") throw error;
      session.close();
      await session.closed;
      return action(await this.session());
    });
  }
}
