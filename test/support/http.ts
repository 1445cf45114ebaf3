import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { OAuth2Server } from "oauth2-mock-server";
import { onTestFinished } from "vitest";
import { temporaryFolder, writeTree } from "./files.ts";
import { connectClient, HAFT } from "./haft.ts";
import { configFile } from "./remote.ts";

export const KEY = "k3y-0123456789abcdef";
export const AUDIENCE = "https://haft.example/mcp";
export const INITIALIZE = {
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "raw", version: "1" } },
};

/** Starts a command of Haft's that listens, and waits for the URL that it prints. */
async function startListening(args, env, entry = HAFT) {
  const child = spawn(process.execPath, [entry, ...args], { env: { PATH: process.env.PATH, ...env } });
  const exited = once(child, "exit");
  onTestFinished(() => child.kill("SIGKILL") && exited);
  let output = "";
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (chunk) => {
        output += chunk;
        const found = /(?:listening on|Dashboard:) (\S+)\n/.exec(output.slice(0, 5000));
        if (found) resolve(found[1]);
      });
    void exited.then(() => reject(new Error(output)));
  });
  return { url, child, exited, output: () => output };
}

export function connectOverHttp(url, root, { token, ...rest } = {}) {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  return connectClient(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }), root, rest);
}

/** Unlike `fetch`, this can set any header. */
export function send(url, { method = "POST", headers, body = INITIALIZE, token, ...rest } = {}) {
  const all = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    ...(token && { authorization: `Bearer ${token}` }),
    ...headers,
  };
  return new Promise((resolve, reject) => {
    const request = http.request(url, { method, headers: all, agent: false, ...rest }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      resolve({ status: response.statusCode, headers: response.headers, text });
    });
    request.on("error", reject);
    if (typeof body === "function") body(request);
    else request.end(method !== "POST" ? undefined : typeof body === "string" ? body : JSON.stringify(body));
  });
}

export async function startHttp({
  files = {},
  root = temporaryFolder(),
  roots = [root],
  stateDir = temporaryFolder(),
  flags = [],
  config,
  env,
  entry,
} = {}) {
  writeTree(root, files);
  const args = [...roots, "--port", "0", ...(config ? ["--config", configFile(config)] : []), ...flags];
  const server = await startListening(args, { HAFT_STATE_DIR: stateDir, ...env }, entry);
  return {
    ...server,
    root,
    stateDir,
    connect: (options) => connectOverHttp(server.url, root, options),
    send: (options) => send(server.url, options),
    get: (path, options) => send(new URL(path, server.url), { method: "GET", ...options }),
  };
}

export async function startIssuer() {
  const server = new OAuth2Server();
  const { kid } = await server.issuer.keys.generate("ES256");
  await server.start(0, "127.0.0.1");
  server.issuer.url = `http://127.0.0.1:${server.address().port}`;
  onTestFinished(() => server.listening && server.stop());
  const jwksUri = `${server.issuer.url}/jwks`;
  return {
    server,
    url: server.issuer.url,
    jwksUri,
    config: { jwksUri, jwtIssuer: server.issuer.url, jwtAudience: AUDIENCE },
    token: (claims, options) =>
      server.issuer.buildToken({
        kid,
        scopesOrTransform: (_header, payload) => Object.assign(payload, { aud: AUDIENCE, ...claims }),
        ...options,
      }),
  };
}

/** A server with JWTs and access rules. `rules` gets the root's path. */
export async function startTeam(rules, { config, root = temporaryFolder(), ...rest } = {}) {
  const issuer = await startIssuer();
  const haft = await startHttp({ ...rest, root, config: { ...issuer.config, accessRules: rules(root), ...config } });
  const as = async (claims, options) => haft.connect({ token: await issuer.token(claims), ...options });
  return { ...haft, issuer, as };
}
