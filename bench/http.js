import assert from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { OAuth2Server } from "oauth2-mock-server";
import { linuxTree } from "./support/fixtures.js";
import { median, report } from "./support/measure.js";
import { ENTRIES, memoryOf, PEERS, scratchFolder } from "./support/servers.js";

const KEY = "k".repeat(32);
const ERAS = ["2025-11-25", "2026-07-28"];
const path = join(linuxTree(), "lib/bsearch.c");
const issuer = new OAuth2Server();
await issuer.issuer.keys.generate("RS256");
await issuer.start(0, "127.0.0.1");
const tokenFor = (sub) =>
  issuer.issuer.buildToken({
    scopesOrTransform: (_, claims) => Object.assign(claims, { sub, aud: "haft", groups: ["dev"] }),
  });

async function start(name, port, flags) {
  const env = { ...process.env, HAFT_STATE_DIR: scratchFolder(), FS_RATE_LIMIT_RPM: "100000" };
  const child = spawn(process.execPath, [ENTRIES[name](), linuxTree(), "--port", port, ...flags], {
    env,
    stdio: "ignore",
  });
  while (!(await fetch(`http://127.0.0.1:${port}/healthz`).catch(() => {}))) await delay(100);
  return { port, pid: child.pid, stop: () => child.kill() && once(child, "exit") };
}

function startHaft() {
  const config = join(scratchFolder(), "config.json");
  const accessRules = [
    { effect: "deny", paths: ["**/secrets"] },
    { paths: ["/home/{sub}/**"], operations: ["read", "write"] },
    { when: ['"dev" in payload.groups'], paths: [`${linuxTree()}/**`], operations: ["read"] },
  ];
  const jwksUri = `http://127.0.0.1:${issuer.address().port}/jwks`;
  writeFileSync(config, JSON.stringify({ jwksUri, jwtIssuer: issuer.issuer.url, jwtAudience: "haft", accessRules }));
  return start("haft", "38471", ["--config", config]);
}

/** A client that costs little, on one kept connection. Returns its `read`. */
async function reader({ port }, token, era) {
  const agent = new http.Agent({ keepAlive: true });
  const headers = {
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": era,
  };
  let id = 0;
  const post = async (method, params) => {
    const request = http.request({ host: "127.0.0.1", port, path: "/mcp", method: "POST", headers, agent });
    const [response] = await once(
      request.end(JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params })),
      "response",
    );
    if (response.headers["mcp-session-id"]) headers["mcp-session-id"] = response.headers["mcp-session-id"];
    return Buffer.concat(await response.toArray()).toString();
  };
  const params = { name: "read", arguments: { path } };
  if (era === ERAS[0])
    await post("initialize", { protocolVersion: era, capabilities: {}, clientInfo: { name: "bench", version: "1" } });
  else {
    Object.assign(headers, { "mcp-method": "tools/call", "mcp-name": "read" });
    params._meta = { "io.modelcontextprotocol/protocolVersion": era, "io.modelcontextprotocol/clientCapabilities": {} };
  }
  return async () => assert.match(await post("tools/call", params), /EXPORT_SYMBOL/);
}

async function callsPerSecond(readers, seconds) {
  const end = performance.now() + 1000 * seconds;
  let calls = 0;
  await Promise.all(
    readers.map(async (read) => {
      for (; performance.now() < end; calls++) await read();
    }),
  );
  return calls / seconds;
}

const many = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));
const haft = await startHaft();
const peer = PEERS.includes("j0hanz") && (await start("j0hanz", "38472", ["--api-key", KEY]));
for (const era of ERAS) {
  const readers = { haft: await many(8, async (at) => reader(haft, await tokenFor(`user${at}`), era)) };
  if (peer) readers.j0hanz = await many(8, () => reader(peer, KEY, era));
  const rates = { haft: [], ...(peer && { j0hanz: [] }) };
  for (let round = 0; round < 4; round++)
    for (const name of Object.keys(rates)) rates[name].push(await callsPerSecond(readers[name], 3));
  const figures = Object.fromEntries(Object.entries(rates).map(([name, each]) => [name, median(each.slice(1))]));
  report(`Small reads over HTTP, 8 callers, ${era}`, "calls/s", figures, {
    least: peer ? 1.5 * figures.j0hanz : undefined,
  });
}
if (peer) await peer.stop();

// Any failed call ends the run.
const crowd = await many(100, async (at) => reader(haft, await tokenFor(`user${at}`), ERAS[at % 2]));
const [rates, memory] = [[], []];
for (let part = 0; part < 6; part++) {
  rates.push(await callsPerSecond(crowd, 10));
  memory.push(memoryOf(haft.pid, "VmRSS"));
}
report("100 callers for a minute, with no error", "calls/s", { haft: median(rates) });
report("Memory at the end of that", "MB", { haft: memory[5], "after 20 s": memory[1] }, { most: 1.1 * memory[1] });
await haft.stop();
await issuer.stop();
