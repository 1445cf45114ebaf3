import type { ServerResponse } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { createMcpHandler, isLegacyRequest, type McpHttpHandler } from "@modelcontextprotocol/server";
import type { Pipeline } from "../call/pipeline.ts";
import type { Offer, ServerOptions } from "../mcp/connection.ts";
import { createServer } from "../mcp/server.ts";
import { isListen, listen } from "../mcp/subscriptions.ts";
import type { Replicas } from "../store/replicas.ts";
import type { MemoryStore } from "../store/store.ts";
import type { Identity } from "./authenticator.ts";
import { jsonBody } from "./body.ts";
import { Callers } from "./callers.ts";
import { Relay } from "./relay.ts";
import { Sessions } from "./sessions.ts";

export interface EndpointOptions extends Offer {
  pipeline: Pipeline;
  maxBodySize: number;
  /** Set with `--stateless`. */
  shared?: MemoryStore;
  /** Set with `--store`. */
  replicas?: Replicas;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Endpoint {
  readonly sessions = new Sessions();
  /** Answers that end only when their client goes. */
  readonly streams = new Set<ServerResponse>();
  readonly #options: EndpointOptions;
  readonly #callers: Callers;
  readonly #relay?: Relay;

  constructor(options: EndpointOptions) {
    this.#options = options;
    this.#callers = new Callers(options.shared, options.replicas?.self);
    this.#relay = options.replicas && new Relay(options.pipeline, options.replicas, this.#callers);
  }

  async serve(
    request: Request,
    { incoming, outgoing: response }: HttpBindings,
    identity: Identity,
    address: string,
  ): Promise<Response> {
    const { pipeline, maxBodySize, shared } = this.#options;
    const ended = new Promise<void>((resolve) => (response.closed ? resolve() : response.once("close", resolve)));
    const body = request.method === "POST" ? await jsonBody(incoming, maxBodySize) : undefined;
    const { principal, permit, expiresAt = Infinity } = identity;
    const options: ServerOptions = {
      ...this.#options,
      permit,
      // A client's roots are folders of another machine, and must not widen what it reaches here.
      connect: async () => ({
        pipeline,
        relay: this.#relay,
        caller: this.#callers.of(principal),
        permit,
        address,
        takesClientRoots: false,
      }),
    };
    const isStream =
      request.method === "GET" || (body as { method?: string } | null)?.method === "subscriptions/listen";
    if (isStream) {
      const timer = setTimeout(() => response.destroy(), Math.min(expiresAt - Date.now(), LONGEST_TIMER_MS));
      this.streams.add(response);
      void ended.then(() => this.streams.delete(response) && clearTimeout(timer));
    }
    return !shared && (await isLegacyRequest(request, body))
      ? await this.sessions.serve(request, body, identity, options, ended)
      : await (await this.#handlerFor(body, options, ended)).fetch(request, { parsedBody: body });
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
