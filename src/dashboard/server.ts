/** The dashboard's HTTP side: on loopback, for its own page alone, and only with the token. */

import { readFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { Hono } from "hono";
import * as z from "zod";
import { isSameSecret, randomId } from "../base/hash.ts";
import { KIB, LIMITS } from "../base/limits.ts";
import type { Log } from "../base/log.ts";
import { jsonBody } from "../http/body.ts";
import { listenOn } from "../http/listener.ts";
import type { NodeEnv } from "../http/refusal.ts";
import { answerFailure, listenerFor, Refusal } from "../http/refusal.ts";
import { ROUTES, type Route } from "./routes.ts";
import type { Sources } from "./sources.ts";

const ASSETS = { "page.js": "text/javascript", "style.css": "text/css", "icon.svg": "image/svg+xml" };
const HEADERS = new Map([
  [
    "content-security-policy",
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  ],
  ["referrer-policy", "strict-origin"],
  ["x-content-type-options", "nosniff"],
  ["cross-origin-resource-policy", "same-origin"],
  ["cache-control", "no-store"],
]);

function pageFor(token: string): string {
  return `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Haft</title><link rel="icon" href="/icon.svg?token=${token}"><link rel="stylesheet" href="/style.css?token=${token}">
<script defer src="/page.js?token=${token}"></script><body></body></html>`;
}

const WITHOUT_TOKEN = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>Haft</title><main><h1>This address is out of date</h1>
<p>The dashboard gets a new one at each start. Open the whole URL, with its token, that <code>haft dashboard</code> has printed in its terminal.</p></main></html>`;

function admit({ headers: { host = "", origin } }: http.IncomingMessage): void {
  // Any port, as the page may come through a tunnel.
  if (!/^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/.test(host)) throw new Refusal(403, "This Host is not allowed.");
  if (origin !== undefined && origin !== `http://${host}`) throw new Refusal(403, "This Origin is not allowed.");
}

/** Returns the URL to open. */
export async function serveDashboard(port: number, sources: Sources, log: Log): Promise<string> {
  const token = randomId(24);
  const app = new Hono<NodeEnv>().onError(answerFailure(log)).use(async ({ env, req, html }, next) => {
    env.outgoing.setHeaders(HEADERS);
    admit(env.incoming);
    // A cookie would be sent to every other port of this host too, so the token is in each URL.
    if (isSameSecret(req.query("token") ?? "", token)) return next();
    if (req.path === "/") return html(WITHOUT_TOKEN, 401);
    throw new Refusal(401, "Open the whole URL that haft dashboard printed, with its token.");
  });
  app.get("/", (context) => context.html(pageFor(token)));
  for (const [name, type] of Object.entries(ASSETS)) {
    const headers = { "content-type": `${type}; charset=utf-8` };
    app.get(`/${name}`, (context) => context.body(readFileSync(join(__dirname, "dashboard", name)), 200, headers));
  }
  for (const [name, { input, run }] of Object.entries<Route>(ROUTES))
    app.all(`/api/${name}`, async ({ req, env, json }) => {
      if (req.method !== "POST") throw new Refusal(405, "Use POST.", { allow: "POST" });
      const parsed = input.safeParse(await jsonBody(env.incoming, 64 * KIB));
      if (!parsed.success) throw new Refusal(400, z.prettifyError(parsed.error));
      return json((await run(parsed.data, sources)) ?? null);
    });
  const server = http.createServer({ headersTimeout: LIMITS.headersMs }, listenerFor(app));
  return `http://127.0.0.1:${await listenOn(server, port, "127.0.0.1")}/?token=${token}`;
}
