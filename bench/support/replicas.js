// Replicas of Haft over HTTP, and a client that costs little.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { ENTRIES, moreIn, scratchFolder } from "./servers.js";

const KEY = "k".repeat(32);
const VERSION = "2026-07-28";
const META = { "io.modelcontextprotocol/protocolVersion": VERSION, "io.modelcontextprotocol/clientCapabilities": {} };

/** `within` is a command that runs another, such as `ip netns exec NAME`. */
export async function startReplica(args, { store, address = "127.0.0.1", port, within = [] }) {
  const flags = [
    "--stateless",
    "--port",
    port,
    "--http-host",
    address,
    "--allowed-hosts",
    `127.0.0.1,${address}`,
    "--rate-limit-rpm",
    1e7,
  ];
  const env = { ...process.env, HAFT_STATE_DIR: scratchFolder(), HAFT_STORE: store, FS_API_KEY: KEY };
  const [program, ...rest] = [...within, process.execPath, ENTRIES.haft(), ...args, ...flags];
  const child = spawn(program, rest, { env, stdio: ["ignore", "ignore", process.env.LOG ? "inherit" : "ignore"] });
  const exited = once(child, "exit");
  const host = `${address}:${port}`;
  while (!(await fetch(`http://${host}/healthz`).catch(() => {})))
    if (await delay(100).then(() => child.exitCode !== null))
      throw new Error(`The replica at ${host} has not started.`);
  return { host, child, stop: (signal) => child.kill(signal) && exited };
}

/** Resolves to the result's text, after waiting out any job. It rejects as `connect`'s `call` does. */
export async function callOver(url, name, args) {
  const headers = {
    ...{
      authorization: `Bearer ${KEY}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
    ...{ "mcp-protocol-version": VERSION, "mcp-method": "tools/call", "mcp-name": name },
  };
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name, arguments: args, _meta: META },
  });
  const answer = await (
    await fetch(url, { method: "POST", headers, body, signal: AbortSignal.timeout(90_000) })
  ).text();
  const { content, isError } = JSON.parse(/\{.*"result".*/.exec(answer)?.[0] ?? answer).result;
  const [{ text }] = content;
  if (isError) throw new Error(`haft ${name}: ${text}`);
  return text.startsWith("Still running") ? callOver(url, name, moreIn(text)) : text;
}
