/** Opens the port, if the settings are safe to open it with, and closes it without cutting a change short. */
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, systemCode, ToolError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { inUrl } from "./gate.ts";
import { Router, type RouterOptions } from "./router.ts";
import { checkedSettings } from "./safe-settings.ts";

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
      await options.pipeline.jobs.settled();
      // A 2025-era call that waits for its user's answer would never get it now.
      const sent = Promise.all([...router.open].map((response) => once(response, "close")));
      await Promise.race([sent, new Promise((resolve) => setTimeout(resolve, LIMITS.bodyStartMs))]);
      await options.pipeline.jobs.settled();
    },
  };
}
