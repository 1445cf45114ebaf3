/** The dashboard's HTTP side: on loopback, for its own page alone, and only with the token. */
import { readFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import * as z from "zod";
import { messageOf, ToolError } from "../base/errors.ts";
import { isSameSecret, randomId } from "../base/hash.ts";
import { KIB, LIMITS } from "../base/limits.ts";
import type { Log } from "../base/log.ts";
import { jsonBody } from "../http/body.ts";
import { listenOn } from "../http/listener.ts";
import { Refusal, refuse, sendJson } from "../http/refusal.ts";
import { ROUTES, type Route } from "./routes.ts";
import type { Sources } from "./sources.ts";

const ASSETS = new Map([
  ["/page.js", "text/javascript"],
  ["/style.css", "text/css"],
  ["/icon.svg", "image/svg+xml"],
]);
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

/** A cookie would be sent to every other port of this host too, so the token is in each URL. */
function admit({ headers: { host = "", origin } }: http.IncomingMessage, url: URL | null, token: string): asserts url {
  // Any port, as the page may come through a tunnel.
  if (!/^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/.test(host)) throw new Refusal(403, "This Host is not allowed.");
  if (origin !== undefined && origin !== `http://${host}`) throw new Refusal(403, "This Origin is not allowed.");
  if (!isSameSecret(url?.searchParams.get("token") ?? "", token))
    throw new Refusal(401, "Open the whole URL that haft dashboard printed, with its token.");
}

async function answer(
  request: http.IncomingMessage,
  response: http.ServerResponse,
  token: string,
  sources: Sources,
): Promise<void> {
  const url = URL.parse(request.url ?? "", "http://localhost");
  admit(request, url, token);
  const { pathname } = url;
  const type = pathname === "/" ? "text/html" : ASSETS.get(pathname);
  if (type) {
    const body = pathname === "/" ? pageFor(token) : readFileSync(join(__dirname, "dashboard", pathname));
    return void response.writeHead(200, { "content-type": `${type}; charset=utf-8` }).end(body);
  }
  const name = pathname.replace("/api/", "");
  if (!Object.hasOwn(ROUTES, name)) throw new Refusal(404, "There is no such page.");
  if (request.method !== "POST") throw new Refusal(405, "Use POST.", { allow: "POST" });
  const { input, run } = ROUTES[name as keyof typeof ROUTES] as Route;
  const parsed = input.safeParse(await jsonBody(request, 64 * KIB));
  if (!parsed.success) throw new Refusal(400, z.prettifyError(parsed.error));
  sendJson(response, 200, (await run(parsed.data, sources)) ?? null);
}

/** Returns the URL to open. */
export async function serveDashboard(port: number, sources: Sources, log: Log): Promise<string> {
  const token = randomId(24);
  const server = http.createServer({ headersTimeout: LIMITS.headersMs }, (request, response) => {
    response.setHeaders(HEADERS);
    answer(request, response, token, sources).catch((error: unknown) => {
      if (error instanceof Refusal) return refuse(request, response, error);
      if (!(error instanceof ToolError)) log("error", (error as Error).stack ?? messageOf(error));
      refuse(
        request,
        response,
        error instanceof ToolError
          ? new Refusal(409, error.sentences)
          : new Refusal(500, "Haft failed; its log has the details."),
      );
    });
  });
  return `http://127.0.0.1:${await listenOn(server, port, "127.0.0.1")}/?token=${token}`;
}
