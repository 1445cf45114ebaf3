/** Opens the port, if the settings are safe to open it with, and closes it without cutting a change short. */
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, systemCode, ToolError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { inUrl, isLoopback } from "./gate.ts";
import { Router, type RouterOptions } from "./router.ts";
import { ANY } from "./tokens.ts";

export interface ListenerOptions extends RouterOptions {
  port: number;
  tlsCert?: string;
  tlsKey?: string;
}

export interface Listener {
  url: string;
  router: Router;
  /** Takes no more requests, and resolves when those under way have been answered. */
  drain(): Promise<void>;
}

const LEAST_KEY_LENGTH = 16;
/** Above a proxy's usual minute, so that it never reuses a connection which Haft is closing. */
const KEEP_ALIVE_MS = 75_000;

function checkSettings(options: ListenerOptions): void {
  const { httpHost, apiKey, jwksUri, jwtIssuer, jwtAudience, jwtAllow, tlsCert, tlsKey, log } = options;
  const refuse = (problem: string, next: string): never => {
    throw new ToolError("INVALID_INPUT", problem, next);
  };
  if (apiKey && apiKey.length < LEAST_KEY_LENGTH)
    refuse(`The API key has under ${LEAST_KEY_LENGTH} characters.`, "Make one with: openssl rand -hex 32");
  if (!isLoopback(httpHost) && !apiKey && !jwksUri)
    refuse(
      `Haft does not listen on ${httpHost} without authentication.`,
      "Set --api-key or --jwks-uri, or --http-host 127.0.0.1.",
    );
  const knowsItsName = options.allowedHosts.length > 0 || options.publicUrl || options.allowUnrestrictedHosts;
  if (/^(0\.0\.0\.0|::)$/.test(httpHost) && !knowsItsName)
    refuse(
      `On ${httpHost}, Haft must know the names that clients use.`,
      "Set --allowed-hosts or --public-url, or --allow-unrestricted-hosts.",
    );
  if (!tlsCert !== !tlsKey) refuse("TLS needs both --tls-cert and --tls-key.", "Give the other too.");
  if (!jwksUri && jwtIssuer.length + jwtAllow.length > 0)
    refuse("No JWT can be checked without --jwks-uri.", "Set it.");
  if (jwksUri && (jwtIssuer.length === 0 || jwtAudience.length === 0))
    refuse(
      "A token meant for another service would be accepted.",
      "Set --jwt-issuer, and --jwt-audience or --public-url.",
    );
  if (jwksUri && jwtAudience.includes(ANY) && !jwtAllow.some((condition) => /\baud\b/.test(condition)))
    log("warning", "tokens for any audience are accepted; --jwt-audience narrows that");
}

async function serverFor({ tlsCert, tlsKey }: ListenerOptions): Promise<http.Server> {
  const limits = {
    headersTimeout: LIMITS.headersMs,
    connectionsCheckingInterval: 1000,
    keepAliveTimeout: KEEP_ALIVE_MS,
  };
  if (!tlsCert || !tlsKey) return http.createServer(limits);
  const https = await import("node:https");
  try {
    const keys = { cert: readFileSync(tlsCert), key: readFileSync(tlsKey) };
    return https.createServer({ ...limits, ...keys, handshakeTimeout: LIMITS.headersMs });
  } catch (error) {
    throw new ToolError(
      "INVALID_INPUT",
      `The TLS files cannot be used (${messageOf(error)}).`,
      "Give a matching pair, as PEM.",
    );
  }
}

/** Returns the port that it got. */
export async function listenOn(server: http.Server, port: number, address: string): Promise<number> {
  await once(server.listen(port, address), "listening").catch((error: unknown) => {
    const cause = systemCode(error) === "EADDRINUSE" ? "it is in use" : systemCode(error);
    throw new ToolError(
      "UNAVAILABLE",
      `Haft cannot listen on ${inUrl(address)}:${port}: ${cause}.`,
      "Choose another --port.",
    );
  });
  return (server.address() as AddressInfo).port;
}

export async function listenForMcp(given: ListenerOptions): Promise<Listener> {
  const jwtAudience = given.jwtAudience.length === 0 && given.publicUrl ? [given.publicUrl] : given.jwtAudience;
  const options = { ...given, jwtAudience };
  checkSettings(options);
  const router = new Router(options);
  const server = (await serverFor(options)).on("request", router.handle);
  const port = await listenOn(server, options.port, options.httpHost);
  return {
    url: `http${options.tlsCert ? "s" : ""}://${inUrl(options.httpHost)}:${port}/mcp`,
    router,
    async drain() {
      router.isClosing = true;
      server.close();
      for (const stream of router.endpoint.streams) stream.destroy();
      await options.pipeline.settled();
      // A 2025-era call that waits for its user's answer would never get it now.
      const sent = Promise.all([...router.open].map((response) => once(response, "close")));
      await Promise.race([sent, new Promise((resolve) => setTimeout(resolve, LIMITS.bodyStartMs))]);
      await options.pipeline.settled();
    },
  };
}
