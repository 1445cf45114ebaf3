import { execFile, spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import { snapshot, temporaryFolder, writeTree } from "./files.ts";

export const HAFT = process.env.HAFT_UNDER_TEST ?? fileURLToPath(new URL("../../dist/haft.js", import.meta.url));
export const PROTOCOLS = ["2025-11-25", "2026-07-28"];

export const embedded = () => createRequire(import.meta.url)("../../node_modules/.cache/haft/embedded.cjs");
const NEEDS_PROCESS = /^--(shell|ops|config|sandbox|index$|llm-|audit-log|log-|profile$)/;

export function moreIn(text) {
  const json = /\nmore: (\{.*\})$/.exec(text)?.[1];
  return json && JSON.parse(json);
}

/**
 * Starts a server on a temporary root, and connects a real client. It is the built program if the test needs a process
 * of its own, or if HAFT_TEST_SPAWN is set; otherwise it is embedded.
 * `answer` makes it a client that can ask its user; `prefix` is a command to run the server under.
 */
export async function startHaft({
  files = {},
  root = temporaryFolder(),
  roots = [root],
  stateDir = temporaryFolder(),
  flags = [],
  ...rest
} = {}) {
  writeTree(root, files);
  const { env = {}, cwd, prefix = [], nodeFlags = [], entry = HAFT, ownProcess, ...aboutClient } = rest;
  let stderr = "";
  const needsProcess =
    Object.keys(rest).some((key) => key !== "answer" && rest[key] !== PROTOCOLS[0]) ||
    flags.some((flag) => NEEDS_PROCESS.test(flag));
  if (!needsProcess && !process.env.HAFT_TEST_SPAWN && !process.env.HAFT_UNDER_TEST) {
    const transport = await embedded().embed([...roots, "--state-dir", stateDir, ...flags], (line) => (stderr += line));
    return { ...(await connectClient(transport, root, aboutClient)), stateDir, stderr: () => stderr };
  }
  const [command, ...args] = [...prefix, process.execPath, ...nodeFlags, entry, ...roots, ...flags];
  const transport = new StdioClientTransport({
    command,
    args,
    cwd,
    env: { HAFT_STATE_DIR: stateDir, ...env },
    stderr: "pipe",
  });
  transport.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  const connected = await connectClient(transport, root, aboutClient);
  return { ...connected, stateDir, pid: transport.pid, stderr: () => stderr };
}

/** A real client on any transport, with short ways to call tools and to look at `root`. */
export async function connectClient(
  transport,
  root,
  { protocol = PROTOCOLS[0], answer, clientRoots, clientOptions } = {},
) {
  const client = new Client(
    { name: "test client", version: "1" },
    {
      capabilities: {
        ...(answer && { elicitation: { form: {} } }),
        ...(clientRoots && { roots: { listChanged: true } }),
      },
      versionNegotiation: { mode: protocol === PROTOCOLS[0] ? "legacy" : { pin: protocol } },
      ...clientOptions,
    },
  );
  const questions = [];
  if (answer) {
    client.setRequestHandler("elicitation/create", async ({ params }) => {
      questions.push(params.message);
      const said = await answer(params.message, params.requestedSchema);
      return said?.action ? said : said ? { action: "accept", content: { confirm: true } } : { action: "decline" };
    });
  }
  if (clientRoots)
    client.setRequestHandler("roots/list", async () => ({ roots: (await clientRoots()).map((uri) => ({ uri })) }));
  await client.connect(transport);
  onTestFinished(() => client.close());

  const result = (name, toolArgs = {}, options = undefined) => client.callTool({ name, arguments: toolArgs }, options);
  const call = async (name, toolArgs) => (await result(name, toolArgs)).content[0].text;
  const ok = async (name, toolArgs) => {
    const { content, isError } = await result(name, toolArgs);
    expect(isError, content[0].text).toBeFalsy();
    return content[0].text;
  };
  return {
    client,
    root,
    questions,
    result,
    call,
    ok,
    /** Expects an error with this code, and that nothing in the root has changed. */
    async refused(code, name, toolArgs) {
      const before = snapshot(root);
      const { content, isError } = await result(name, toolArgs);
      expect(content[0].text).toMatch(new RegExp(`^${code}: `));
      expect(isError).toBe(true);
      expect(snapshot(root)).toEqual(before);
      return content[0].text;
    },
    /** Follows `more:` to the end. */
    async pages(name, first) {
      const texts = [];
      for (let next = first; next; next = moreIn(texts.at(-1))) texts.push(await ok(name, next));
      return texts;
    },
    path: (name) => join(root, name),
    bytes: (name) => fs.readFileSync(join(root, name)),
    text: (name) => fs.readFileSync(join(root, name), "utf8"),
    write: (tree) => writeTree(root, tree),
    tree: () => snapshot(root),
  };
}

const runOptions = ({ cwd, env = {}, stateDir = temporaryFolder() }) => ({
  cwd,
  encoding: "utf8",
  timeout: 60_000,
  env: { PATH: process.env.PATH, SystemRoot: process.env.SystemRoot, HAFT_STATE_DIR: stateDir, ...env },
});

export function runHaft(args, { input, ...options } = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [HAFT, ...args], { input, ...runOptions(options) });
  return { status, stdout, stderr };
}

/** `runHaft` for tests whose own servers must go on answering meanwhile. */
export const runHaftAside = (args, options = {}) =>
  new Promise((resolve) =>
    execFile(process.execPath, [HAFT, ...args], runOptions(options), (error, stdout, stderr) =>
      resolve({ status: error ? error.code : 0, stdout, stderr }),
    ),
  );

/** Runs Haft on a real terminal, with `input` typed into it. */
export function runOnTerminal(args, { stateDir, input = "", env = {}, cwd }) {
  const command = [process.execPath, HAFT, ...args].map((word) => `'${word}'`).join(" ");
  const environment = { PATH: process.env.PATH, TERM: "xterm", HAFT_STATE_DIR: stateDir, ...env };
  return spawnSync("script", ["-qec", command, "/dev/null"], {
    input,
    cwd,
    encoding: "utf8",
    env: environment,
    timeout: 20_000,
    killSignal: "SIGKILL",
  }).stdout;
}

export const replace = (path, oldText, newText) => ({ path, edits: [{ oldText, newText }] });
export const changeIn = (text) => Number(/^change (\d+)/.exec(text)[1]);

/** The rows of `find_symbol`, without their lines of source. */
export const sitesIn = (text) => text.split("\n").map((row) => row.replace(/^(\S+:\d+(?: [^:]*)?): .*/, "$1"));
