import { fileURLToPath } from "node:url";
import {
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type Root,
  type Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import type { Era } from "./connection.ts";

const ROOTS = "roots";
const ANSWER_TIMEOUT_MS = 10_000;

/** The folders that a client offers. They are fetched by the first call that needs them, so that none comes too early. */
export class ClientRoots {
  readonly #server: Server;
  readonly #era: Era;
  readonly #log: Log;
  #known?: Promise<string[]> | string[];

  constructor(server: Server, era: Era, log: Log) {
    this.#server = server;
    this.#era = era;
    this.#log = log;
    server.setNotificationHandler("notifications/roots/list_changed", () => {
      this.#known = undefined;
    });
  }

  /** A 2026-07-28 server sends no requests: it answers the call with one, and the client calls again. */
  async current({ mcpReq }: ServerContext): Promise<string[] | InputRequiredResult> {
    if (this.#era === "legacy") this.#known ??= this.#fetch();
    const response = inputResponse(mcpReq.inputResponses, ROOTS);
    if (response.kind === "roots") this.#known = this.#paths(response.roots);
    return this.#known ?? inputRequired({ inputRequests: { [ROOTS]: inputRequired.listRoots() } });
  }

  async #fetch(): Promise<string[]> {
    try {
      return this.#paths((await this.#server.listRoots(undefined, { timeout: ANSWER_TIMEOUT_MS })).roots);
    } catch (error) {
      this.#log("warning", `the client did not list its roots: ${messageOf(error)}`);
      return [];
    }
  }

  #paths(roots: readonly Root[]): string[] {
    return roots.flatMap((root) => {
      try {
        return fileURLToPath(root.uri);
      } catch (error) {
        this.#log("warning", `a root of the client is not a local folder: ${messageOf(error)}`);
        return [];
      }
    });
  }
}
