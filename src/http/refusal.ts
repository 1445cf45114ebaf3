import type { RequestListener } from "node:http";
/** How a request fails. */

import { getRequestListener, type HttpBindings } from "@hono/node-server";
import type { ErrorHandler } from "hono";
import { ToolError } from "../base/errors.ts";
import type { Log } from "../base/log.ts";

export type NodeEnv = { Bindings: HttpBindings };

const SERVER_ERROR = -32000;

/** Ends a request with a status, and says why. */
export class Refusal extends Error {
  readonly response: () => Response;

  /** `code` is for JSON-RPC. */
  constructor(status: number, message: string, headers = {}, code = SERVER_ERROR) {
    super(message);
    this.response = () => Response.json({ jsonrpc: "2.0", error: { code, message }, id: null }, { status, headers });
  }
}

export function answerFailure(log: Log): ErrorHandler {
  return (error) => {
    if (!(error instanceof Refusal || error instanceof ToolError)) log("error", error.stack ?? error.message);
    const other =
      error instanceof ToolError
        ? new Refusal(409, error.sentences)
        : new Refusal(500, "Haft failed; its log says why.");
    return (error instanceof Refusal ? error : other).response();
  };
}

/** A request whose Host and path make no URL never reaches the app. */
export function listenerFor({ fetch }: { fetch: Parameters<typeof getRequestListener>[0] }): RequestListener {
  return getRequestListener(fetch, { errorHandler: () => new Refusal(403, "This Host is not allowed.").response() });
}
