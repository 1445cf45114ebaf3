/** 2025-era clients need a session for confirmations and subscriptions. Each is bound to its caller, and expires. */
import { isInitializeRequest, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { groupBy } from "../base/group-by.ts";
import { randomId } from "../base/hash.ts";
import { LIMITS } from "../base/limits.ts";
import type { ServerOptions } from "../mcp/connection.ts";
import { createServer } from "../mcp/server.ts";
import type { Identity } from "./authenticator.ts";
import { Refusal } from "./refusal.ts";

interface Session {
  transport: WebStandardStreamableHTTPServerTransport;
  identity: Identity;
  /** Requests that have not ended, such as the stream of notifications. */
  open: number;
  usedAt: number;
}

const NOT_FOUND = -32001;
const SWEEP_MS = 60_000;

export class Sessions {
  readonly #byId = new Map<string, Session>();

  constructor() {
    setInterval(() => {
      for (const { open, usedAt, transport } of this.#byId.values())
        if (open === 0 && performance.now() - usedAt > LIMITS.sessionIdleMs) void transport.close();
    }, SWEEP_MS).unref();
  }

  get count(): number {
    return this.#byId.size;
  }

  /** `ended` resolves when the answer has been sent, or its reader has gone. */
  async serve(
    request: Request,
    body: unknown,
    identity: Identity,
    options: ServerOptions,
    ended: Promise<unknown>,
  ): Promise<Response> {
    const id = request.headers.get("mcp-session-id");
    if (id === null && !isInitializeRequest(body))
      throw new Refusal(400, "Send initialize first, then its Mcp-Session-Id.");
    const session = id === null ? await this.#open(identity, options) : this.#byId.get(id);
    // A token that allows more or less needs a new list of tools, and its subscriptions judged anew.
    if (session?.identity.principal !== identity.principal || session.identity.permit?.key !== identity.permit?.key)
      throw new Refusal(404, "This session has ended. Send initialize again.", {}, NOT_FOUND);
    session.open++;
    void ended.then(() => Object.assign(session, { open: session.open - 1, usedAt: performance.now() }));
    return session.transport.handleRequest(request, { parsedBody: body });
  }

  async #open(identity: Identity, options: ServerOptions): Promise<Session> {
    if (this.#byId.size >= LIMITS.sessions) await this.#leastMissed()?.transport.close();
    const id = randomId(16);
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => id,
      onsessioninitialized: () => void this.#byId.set(id, session),
    });
    const session = { transport, identity, open: 0, usedAt: performance.now() };
    transport.onclose = () => this.#byId.delete(id);
    await createServer("legacy", options).connect(transport);
    return session;
  }

  /** Of the principal that has the most, so that nobody can push the others out. */
  #leastMissed(): Session | undefined {
    const groups = [...groupBy([...this.#byId.values()], ({ identity }) => identity.principal).values()];
    const [largest = []] = groups.sort((a, b) => b.length - a.length);
    return largest.sort((a, b) => a.open - b.open || a.usedAt - b.usedAt)[0];
  }
}
