/** `/mcp`: hands a request from someone known to the SDK, by its era, and sends the answer back. */
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { createMcpHandler, isLegacyRequest, type McpHttpHandler } from "@modelcontextprotocol/server";
import type { Pipeline } from "../call/pipeline.ts";
import type { Offer, ServerOptions } from "../mcp/connection.ts";
import { createServer } from "../mcp/server.ts";
import { isListen, listen } from "../mcp/subscriptions.ts";
import type { MemoryStore } from "../store/store.ts";
import type { Exchange } from "./access-log.ts";
import type { Visitor } from "./authenticator.ts";
import { jsonBody } from "./body.ts";
import { Callers } from "./callers.ts";
import { Sessions } from "./sessions.ts";

export interface EndpointOptions extends Offer {
  pipeline: Pipeline;
  maxBodySize: number;
  /** Set with `--stateless`. */
  shared?: MemoryStore;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

async function send(
  answer: Response,
  response: ServerResponse,
  isStream: boolean,
  ended: Promise<unknown>,
): Promise<void> {
  response.writeHead(answer.status, [...answer.headers].flat());
  if (isStream) response.flushHeaders();
  const reader = answer.body?.getReader();
  void ended.then(() => reader?.cancel()).catch(() => {});
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read())
    if (!response.write(part.value)) await Promise.race([once(response, "drain"), ended]);
  response.end();
}

export class Endpoint {
  readonly sessions = new Sessions();
  /** Answers that end only when their client goes. */
  readonly streams = new Set<ServerResponse>();
  readonly #options: EndpointOptions;
  readonly #callers: Callers;

  constructor(options: EndpointOptions) {
    this.#options = options;
    this.#callers = new Callers(options.shared);
  }

  async serve({ request, response, address }: Exchange, visitor: Visitor): Promise<void> {
    const { pipeline, maxBodySize, shared } = this.#options;
    const gone = new AbortController();
    const ended = new Promise<void>((resolve) => (response.closed ? resolve() : response.once("close", resolve)));
    void ended.then(() => response.writableEnded || gone.abort());
    const body = request.method === "POST" ? await jsonBody(request, maxBodySize) : undefined;
    const { principal, permit, expiresAt = Infinity } = visitor;
    const options: ServerOptions = {
      ...this.#options,
      permit,
      // A client's roots are folders of another machine, and must not widen what it reaches here.
      connect: async () => ({
        pipeline,
        caller: this.#callers.of(principal),
        permit,
        address,
        takesClientRoots: false,
      }),
    };
    const headers = request.headers as Record<string, string>;
    const webRequest = new Request("http://haft/mcp", { method: request.method, headers, signal: gone.signal });
    const isStream =
      request.method === "GET" || (body as { method?: string } | null)?.method === "subscriptions/listen";
    if (isStream) {
      const timer = setTimeout(() => response.destroy(), Math.min(expiresAt - Date.now(), LONGEST_TIMER_MS));
      this.streams.add(response);
      void ended.then(() => this.streams.delete(response) && clearTimeout(timer));
    }
    const answer =
      !shared && (await isLegacyRequest(webRequest, body))
        ? await this.sessions.serve(webRequest, body, visitor, options, ended)
        : await (await this.#handlerFor(body, options, ended)).fetch(webRequest, { parsedBody: body });
    await send(answer, response, isStream, ended);
  }

  /** One for each request, so that no caller's listener hears what is watched for another. */
  async #handlerFor(body: unknown, options: ServerOptions, ended: Promise<unknown>): Promise<McpHttpHandler> {
    const handler = createMcpHandler(({ era }) => createServer(era, { ...options, hasSession: era === "modern" }), {
      onerror: (error) => options.log("debug", error.message),
    });
    if (isListen(body)) void ended.then(await listen(body, options, handler.notify.resourceUpdated));
    return handler;
  }
}
