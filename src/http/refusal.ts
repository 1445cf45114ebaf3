import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";

/** After a refusal, the rest of a body is taken for this long, so that its sender gets to read the answer. */
const LINGER_MS = 2000;
const SERVER_ERROR = -32000;

/** Ends a request with a status, and says why. */
export class Refusal extends Error {
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;
  /** For JSON-RPC. */
  readonly code: number;

  constructor(status: number, message: string, headers: OutgoingHttpHeaders = {}, code = SERVER_ERROR) {
    super(message);
    this.status = status;
    this.headers = headers;
    this.code = code;
  }
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers?: OutgoingHttpHeaders): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

export function refuse(
  request: IncomingMessage,
  response: ServerResponse,
  { status, code, message, headers }: Refusal,
): void {
  if (response.headersSent) return void response.destroy();
  sendJson(response, status, { jsonrpc: "2.0", error: { code, message }, id: null }, headers);
  if (request.complete) return;
  request.resume();
  setTimeout(() => request.complete || request.destroy(), LINGER_MS).unref();
}
