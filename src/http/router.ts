/** Every HTTP request's way: the gate, the open pages, authentication, the rate limit, then `/mcp` or `/metrics`. */
import type { IncomingMessage, ServerResponse } from "node:http";
import { messageOf } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import { isAtLeast, type LogLevel } from "../base/log.ts";
import type { CallRecord } from "../call/audit.ts";
import { type AccessLogOptions, accessLine, type Exchange } from "./access-log.ts";
import { Authenticator, type AuthenticatorOptions, Unwelcome, type Visitor } from "./authenticator.ts";
import { Endpoint, type EndpointOptions } from "./endpoint.ts";
import { answerPreflight, Gate, type GateOptions } from "./gate.ts";
import { Metrics } from "./metrics.ts";
import { OAuth, type OAuthOptions } from "./oauth.ts";
import { Proxies } from "./proxies.ts";
import { RateLimit } from "./rate-limit.ts";
import { Refusal, refuse, sendJson } from "./refusal.ts";

export interface RouterOptions extends GateOptions, AuthenticatorOptions, OAuthOptions, EndpointOptions {
  trustProxy?: string;
  rateLimitRpm?: number;
  accessLog?: AccessLogOptions;
  logLevel: LogLevel;
  writeLog(line: string): void;
  audit?(record: CallRecord): void;
}

const USUAL_RPM = { withKey: 120, otherwise: 6000 };

export class Router {
  readonly endpoint: Endpoint;
  readonly metrics: Metrics;
  /** Answers that have not ended. */
  readonly open = new Set<ServerResponse>();
  isClosing = false;
  readonly #options: RouterOptions;
  readonly #gate: Gate;
  readonly #proxies: Proxies;
  readonly #authenticator: Authenticator;
  readonly #oauth: OAuth;
  readonly #rate: RateLimit;

  constructor(options: RouterOptions) {
    this.#options = options;
    this.#gate = new Gate(options);
    this.#proxies = new Proxies(options.trustProxy);
    this.#authenticator = new Authenticator(options);
    this.#oauth = new OAuth(options);
    this.#rate = new RateLimit(options.rateLimitRpm ?? (options.apiKey ? USUAL_RPM.withKey : USUAL_RPM.otherwise));
    this.endpoint = new Endpoint(options);
    this.metrics = new Metrics(new Set(options.tools.map(({ name }) => name)), () => this.endpoint.sessions.count);
  }

  readonly handle = (request: IncomingMessage, response: ServerResponse): void => {
    const { log, logLevel, writeLog, accessLog } = this.#options;
    const start = performance.now();
    const path = clipped((request.url as string).split("?", 1)[0] as string, 200);
    const exchange = { request, response, path, address: this.#proxies.addressOf(request) };
    this.open.add(response);
    response.once("close", () => {
      this.open.delete(response);
      this.metrics.countRequest(response.statusCode);
      if (isAtLeast(path === "/healthz" ? "debug" : "info", logLevel))
        writeLog(accessLine(exchange, performance.now() - start, accessLog));
    });
    this.#route(exchange).catch((error: unknown) => {
      if (!(error instanceof Refusal)) log("error", (error as Error).stack ?? messageOf(error));
      refuse(request, response, error instanceof Refusal ? error : new Refusal(500, "Haft failed; its log says why."));
    });
  };

  async #route(exchange: Exchange): Promise<void> {
    const { request, response, path, address } = exchange;
    if (this.isClosing) throw new Refusal(503, "Haft is shutting down.", { "retry-after": "1", connection: "close" });
    // A probe names the machine by whatever address it has.
    if (path === "/healthz") return sendJson(response, 200, { status: "ok", uptime: process.uptime() });
    this.#gate.admit(request, response);
    if (request.method === "OPTIONS") return answerPreflight(request, response);
    if (!/^\/(mcp\/?|metrics)$/.test(path)) {
      this.#rate.count(address);
      const document =
        request.method === "GET" && (await this.#oauth.documentAt(path, this.#proxies.originOf(request)));
      if (!document) throw new Refusal(404, "There is nothing here. MCP is at /mcp.");
      return sendJson(response, 200, document);
    }
    const visitor = await this.#identify(exchange);
    const methods = path === "/metrics" ? ["GET"] : ["GET", "POST", "DELETE"];
    if (!methods.includes(request.method as string))
      throw new Refusal(405, "That method is not served here.", { allow: methods.join(", ") });
    if (path !== "/metrics") return this.endpoint.serve(exchange, visitor);
    const { registry } = this.metrics;
    const text = await registry.metrics();
    response.writeHead(200, { "content-type": registry.contentType }).end(text);
  }

  /** Failures have a count of their own, so that they use up no caller's share. */
  async #identify(exchange: Exchange): Promise<Visitor> {
    const { request, path, address } = exchange;
    const visitor = await this.#authenticator.identify(request.headers.authorization).catch((error: unknown) => {
      this.#rate.count(address);
      if (!(error instanceof Unwelcome)) throw error;
      const tool = `${request.method} ${path}`;
      this.#options.audit?.({
        principal: error.principal,
        address,
        tool,
        decision: "denied",
        code: "ACCESS_DENIED",
        reason: error.message,
        durationMs: 0,
      });
      throw this.#oauth.challenge(error, this.#proxies.originOf(request));
    });
    exchange.principal = visitor.principal;
    this.#rate.count(`${address} ${visitor.principal}`);
    return visitor;
  }
}
