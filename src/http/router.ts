import { Hono, type MiddlewareHandler } from "hono";
import { clipped } from "../base/format.ts";
import { isAtLeast, type LogLevel } from "../base/log.ts";
import type { CallRecord } from "../call/audit.ts";
import { type AccessLogOptions, accessLine } from "./access-log.ts";
import { Authenticator, type AuthenticatorOptions, AuthFailure, type Identity } from "./authenticator.ts";
import type { Endpoint, EndpointOptions } from "./endpoint.ts";
import { OriginGate, type OriginGateOptions } from "./gate.ts";
import type { Metrics } from "./metrics.ts";
import { OAuth, type OAuthOptions } from "./oauth.ts";
import { Proxies } from "./proxies.ts";
import { RateLimit } from "./rate-limit.ts";
import type { NodeEnv } from "./refusal.ts";
import { answerFailure, Refusal } from "./refusal.ts";

export interface RouterOptions extends OriginGateOptions, AuthenticatorOptions, OAuthOptions, EndpointOptions {
  trustProxy?: string;
  rateLimitRpm: number;
  accessLog?: AccessLogOptions;
  logLevel: LogLevel;
  writeLog(line: string): void;
  audit?(record: CallRecord): void;
}

type Env = NodeEnv & { Variables: { address: string; identity: Identity } };

export function mcpRoutes(
  options: RouterOptions,
  endpoint: Endpoint,
  metrics: Metrics,
  isClosing: () => boolean,
): Hono<Env> {
  const { log, logLevel, writeLog, accessLog, audit } = options;
  const [gate, proxies, oauth] = [new OriginGate(options), new Proxies(options.trustProxy), new OAuth(options)];
  const authenticator = new Authenticator(options);
  const rate = new RateLimit(options.rateLimitRpm, options.replicas);

  /** Failures have a count of their own, so that they use up no caller's share. */
  const identify: MiddlewareHandler<Env> = async (context, next) => {
    const [{ method, path }, { incoming }, address] = [context.req, context.env, context.get("address")];
    const identity = await authenticator.identify(incoming.headers.authorization).catch((error: unknown) => {
      rate.count(address);
      if (!(error instanceof AuthFailure)) throw error;
      const [{ principal, message: reason }, tool] = [error, `${method} ${path}`];
      audit?.({ principal, address, tool, decision: "denied", code: "ACCESS_DENIED", reason, durationMs: 0 });
      throw oauth.challenge(error, proxies.originOf(incoming));
    });
    context.set("identity", identity);
    rate.count(`${address} ${identity.principal}`);
    const methods = path === "/metrics" ? ["GET"] : ["GET", "POST", "DELETE"];
    if (methods.includes(method)) return next();
    throw new Refusal(405, "That method is not served here.", { allow: methods.join(", ") });
  };

  return (
    new Hono<Env>({ strict: false })
      .onError(answerFailure(log))
      .use((context, next) => {
        const [{ env }, path, start] = [context, clipped(context.req.path, 200), performance.now()];
        const address = proxies.addressOf(env.incoming);
        context.set("address", address);
        env.outgoing.once("close", () => {
          metrics.countRequest(env.outgoing.statusCode);
          const entry = {
            path,
            address,
            principal: context.get("identity")?.principal,
            durationMs: performance.now() - start,
          };
          if (isAtLeast(path === "/healthz" ? "debug" : "info", logLevel)) writeLog(accessLine(env, entry, accessLog));
        });
        if (isClosing()) throw new Refusal(503, "Haft is shutting down.", { "retry-after": "1", connection: "close" });
        return next();
      })
      // Before the gate, as a probe names the machine by whatever address it has.
      .all("/healthz", (context) => context.json({ status: "ok", uptime: process.uptime() }))
      .use(({ env: { incoming, outgoing } }, next) => {
        outgoing.setHeaders(new Map(Object.entries(gate.admit(incoming))));
        return next();
      })
      .options("*", (context) =>
        context.body(null, 204, {
          "access-control-allow-methods": "GET, POST, DELETE, OPTIONS",
          "access-control-allow-headers":
            context.req.header("access-control-request-headers") ?? "Authorization, Content-Type",
          "access-control-max-age": "600",
        }),
      )
      .all("/mcp", identify, (context) =>
        endpoint.serve(context.req.raw, context.env, context.get("identity"), context.get("address")),
      )
      .all("/metrics", identify, async (context) =>
        context.body(await metrics.registry.metrics(), 200, { "content-type": metrics.registry.contentType }),
      )
      .all("*", async (context) => {
        rate.count(context.get("address"));
        const { method, path } = context.req;
        const document = method === "GET" && (await oauth.documentAt(path, proxies.originOf(context.env.incoming)));
        if (!document) throw new Refusal(404, "There is nothing here. MCP is at /mcp.");
        return context.json(document);
      })
  );
}
