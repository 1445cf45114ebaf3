/** Opens the port, if the settings are safe to open it with, and closes it without cutting a change short. */

import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, systemCode, ToolError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { Endpoint } from "./endpoint.ts";
import { inUrl } from "./gate.ts";
import { Metrics } from "./metrics.ts";
import { listenerFor } from "./refusal.ts";
import type { RouterOptions } from "./router.ts";
import { mcpRoutes } from "./router.ts";
import { checkedSettings } from "./safe-settings.ts";

export interface ListenerOptions extends RouterOptions {
  port: number;
  tlsCert?: string;
  tlsKey?: string;
}

export interface Listener {
  url: string;
  metrics: Metrics;
  /** Takes no more requests, and resolves when those under way have been answered. */
  drain(): Promise<void>;
}

/** Above a proxy's usual minute, so that it never reuses a connection which Haft is closing. */
const KEEP_ALIVE_MS = 75_000;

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
  const options = checkedSettings(given);
  const endpoint = new Endpoint(options);
  const metrics = new Metrics(new Set(options.tools.map(({ name }) => name)), () => endpoint.sessions.count);
  const server = await serverFor(options);
  const unfinished = new Set<http.ServerResponse>();
  server.on("request", (_, response) => unfinished.add(response.once("close", () => unfinished.delete(response))));
  server.on("request", listenerFor(mcpRoutes(options, endpoint, metrics, () => !server.listening)));
  const port = await listenOn(server, options.port, options.httpHost);
  return {
    url: `http${options.tlsCert ? "s" : ""}://${inUrl(options.httpHost)}:${port}/mcp`,
    metrics,
    async drain() {
      server.close();
      for (const stream of endpoint.streams) stream.destroy();
      await options.pipeline.jobs.settled();
      // A 2025-era call that waits for its user's answer would never get it now.
      const sent = Promise.all([...unfinished].map((response) => once(response, "close")));
      await Promise.race([sent, new Promise((resolve) => setTimeout(resolve, LIMITS.bodyStartMs))]);
      await options.pipeline.jobs.settled();
    },
  };
}
