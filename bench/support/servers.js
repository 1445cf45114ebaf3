// Starts Haft and its peers, and talks to all of them through the same minimal client.
import { spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { CACHE, peerEntry } from "./fixtures.js";

const HAFT = fileURLToPath(new URL("../../dist/haft.js", import.meta.url));

export const ENTRIES = {
  haft: () => HAFT,
  official: () => peerEntry("@modelcontextprotocol/server-filesystem"),
  j0hanz: () => peerEntry("@j0hanz/filesystem-mcp"),
};
export const PEERS = Number.parseInt(process.versions.node, 10) >= 24 ? ["official", "j0hanz"] : ["official"];

const scratch = mkdtempSync(join(CACHE, "run-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export function scratchFolder() {
  return mkdtempSync(join(scratch, "x"));
}

/** In MB: `VmRSS` now, or the peak `VmHWM`. */
export function memoryOf(pid, field = "VmHWM") {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}

export const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];

const sharedState = scratchFolder();

export async function connect(name, args, { stateDir = sharedState, cwd } = {}) {
  const entry = ENTRIES[name]();
  // Extra certificates alone add 100 ms to the start of any Node program.
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, HAFT_STATE_DIR: stateDir };
  const started = performance.now();
  const child = spawn(process.execPath, [entry, ...args], { cwd, env, stdio: ["pipe", "pipe", "ignore"] });
  const waiting = new Map();
  createInterface({ input: child.stdout }).on("line", (line) => {
    const message = JSON.parse(line);
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  });
  child.stdin.on("error", () => {});
  const exited = new Promise((resolve) => child.once("exit", resolve));
  const gone = { error: { message: "The server has gone." } };
  void exited.then(() => waiting.forEach((answer) => void answer(gone)));
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let lastId = 0;
  const request = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)));
      if (child.exitCode !== null || child.signalCode) reject(new Error(gone.error.message));
      send({ id: lastId, method, params });
    });

  await request("initialize", {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "bench", version: "1" },
  });
  send({ method: "notifications/initialized" });
  const { tools } = await request("tools/list", {});
  return {
    tools,
    pid: child.pid,
    launchMs: performance.now() - started,
    /** The result's text, after waiting out any job. A failed call fails the benchmark. */
    async call(tool, toolArgs) {
      const { content, isError } = await request("tools/call", { name: tool, arguments: toolArgs });
      const [{ text }] = content;
      if (isError) throw new Error(`${name} ${tool}: ${text}`);
      return text.startsWith("Still running") ? this.call(tool, moreIn(text)) : text;
    },
    /** A result as data, which needs `--structured`. */
    data: async (tool, toolArgs) =>
      (await request("tools/call", { name: tool, arguments: toolArgs })).structuredContent ?? {},
    memory: (field) => memoryOf(child.pid, field),
    close(signal) {
      child.kill(signal);
      return exited;
    },
  };
}

export function moreIn(text) {
  const json = /\nmore: (.*)$/.exec(text)?.[1];
  return json && JSON.parse(json);
}
