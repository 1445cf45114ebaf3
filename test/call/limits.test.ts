// @module-tag slow
// Each limit of docs/limits.md that no test of its own feature reaches: met, and then passed by the least amount.
import fs from "node:fs";
import { connect } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { pdf } from "../support/documents.ts";
import { numberedLines } from "../support/files.ts";
import { replace, runOnTerminal, startHaft } from "../support/haft.ts";
import { INITIALIZE, startHttp, startIssuer } from "../support/http.ts";
import { withLimits } from "../support/limits.ts";
import { testWithSandbox, testWithSshd, testWithTerminal } from "../support/machine.ts";
import { configFile, startRemote } from "../support/remote.ts";

const x = (length) => "x".repeat(length);
const times = (count, item) => Array.from({ length: count }, (_, n) => item(n));
const filesOf = (count, name, content = "a") => Object.fromEntries(times(count, (n) => [name(n), content]));
const lowered = (limits, options) => startHaft({ entry: withLimits(limits), ...options });

/** By limit: a call of a given size. */
const CALLS = {
  pathLength: (size) => ["stat", { path: `${"./".repeat(size)}a.ts`.slice(-size).replace(/^\//, ".") }],
  globLength: (size) => ["find_files", { pattern: x(size) }],
  globAlternatives: (size) => ["find_files", { pattern: `{${times(size, (n) => n.toString(36))}}` }],
  globs: (size) => ["list", { exclude: times(size, (n) => `x${n}`) }],
  patternLength: (size) => ["search_text", { searchPattern: x(size) }],
  batch: (size) => ["stat", { paths: times(size, () => "a.ts") }],
  summaryLength: (size) => ["annotate", { path: "a.ts", summary: x(size) }],
  commandLength: (size) => ["exec", { command: `: ${x(size - 2)}` }],
  commandBrackets: (size) => ["exec", { command: `: "${"(".repeat(size)}"` }],
  commandNesting: (size) => ["exec", { command: `${"eval ".repeat(size)}true` }],
  scratchCharacters: (size) => ["scratch", { action: "set", key: "k", value: x(size) }],
  operationSteps: (size) => ["ops_inspect", { steps: times(size, () => ({ op: "list_servers" })) }],
};

test("the size of each argument", async () => {
  const haft = await startHaft({
    files: { "a.ts": "let a;" },
    flags: ["--shell", "--ops", "--confirm", "never", "--command-blacklist", "^nothing"],
  });
  for (const [limit, callOf] of Object.entries(CALLS)) {
    expect.soft(await haft.call(...callOf(LIMITS[limit])), limit).not.toMatch(/^(TOO_LARGE|INVALID_INPUT)/);
    expect.soft(await haft.call(...callOf(LIMITS[limit] + 1)), limit).toMatch(/^(TOO_LARGE|INVALID_INPUT)/);
  }
  for (let n = 1; n < LIMITS.scratchKeys; n++) await haft.ok("scratch", { action: "set", key: `k${n}`, value: "" });
  await haft.refused("TOO_LARGE", "scratch", { action: "set", key: "last", value: "" });
});

test("the size of a walk and of a change", async () => {
  const files = {
    ...filesOf(30, (n) => `wide/${n}/f`),
    ...filesOf(9, (n) => `nine/${n}`),
    ...filesOf(10, (n) => `ten/${n}`),
    "12": "a ".repeat(12),
    "13": "a ".repeat(13),
  };
  const haft = await lowered(
    { walkEntries: 20, changeEntries: 10, replacements: 12 },
    { files, flags: ["--confirm", "never"] },
  );
  const pages = await haft.pages("find_files", { path: "wide", pattern: "f" });
  expect([pages.length > 1, pages.join("\n").match(/^wide\/\d+\/f$/gm).length]).toEqual([true, 30]);
  await haft.ok("delete", { paths: ["nine"], recursive: true });
  await haft.refused("TOO_LARGE", "delete", { paths: ["ten"], recursive: true });
  await haft.ok("replace_text", { path: "12", searchPattern: "a", replacement: "b" });
  await haft.refused("TOO_LARGE", "replace_text", { path: "13", searchPattern: "a", replacement: "b" });
});

test("the size of a .gitignore, a source file and a document", async () => {
  const padded = (start, size) => start + " ".repeat(size - start.length);
  const haft = await startHaft({
    files: {
      "at/.gitignore": padded("f\n#", LIMITS.ignoreFileBytes),
      "past/.gitignore": padded("f\n#", LIMITS.ignoreFileBytes + 1),
      "at/f": "",
      "past/f": "",
      "at.js": padded("function f() {}\n", LIMITS.parseBytes),
      "past.js": padded("function f() {}\n", LIMITS.parseBytes + 1),
      "past.pdf": pdf(["text"]),
    },
  });
  expect((await haft.ok("find_files", { pattern: "**/f" })).match(/^\w+\/f$/gm)).toEqual(["past/f"]);
  expect(await haft.ok("outline", { path: "at.js" })).toContain("f()");
  await haft.refused("TOO_LARGE", "outline", { path: "past.js" });
  fs.truncateSync(haft.path("past.pdf"), LIMITS.documentBytes + 1);
  expect(await haft.call("read", { path: "past.pdf" })).toMatch(/^TOO_LARGE/);
});

test.each([
  [{ documentMs: 1 }, "read", "a.pdf", /too long/],
  [{ documentMemoryBytes: 1 }, "read", "a.pdf", /too much memory/],
  [{ parseMs: 1 }, "outline", "a.js", /too long/],
])("a parser is stopped at %j", async (limits, tool, path, why) => {
  const files = { "a.pdf": pdf(times(200, () => "text")), "a.js": numberedLines(20_000, (n) => `let a${n};`) };
  expect(await (await lowered(limits, { files })).call(tool, { path })).toMatch(why);
});

test("the size of a manifest, and the symbols that one question may mean", async () => {
  const manifest = (size) => '{"imports":{"#b":"./b.js"}}'.padEnd(size);
  const project = (name, size) => ({
    [`${name}/package.json`]: manifest(size),
    [`${name}/a.js`]: 'import "#b";',
    [`${name}/b.js`]: "",
  });
  const files = {
    ...project("at", 100),
    ...project("past", 101),
    "c.py": "def f1(): 0\ndef f2(): 0\ndef g1(): 0\ndef g2(): 0\ndef g3(): 0\n",
  };
  const haft = await lowered({ manifestBytes: 100, definitions: 2 }, { files });
  expect(await haft.ok("dependencies", { path: "at/a.js" })).toContain("at/b.js");
  expect(await haft.ok("dependencies", { path: "past/a.js" })).not.toContain("past/b.js");
  await haft.ok("find_symbol", { name: "f*", show: "callers" });
  await haft.refused("TOO_LARGE", "find_symbol", { name: "g*", show: "callers" });
});

test("a caller's processes", async () => {
  const haft = await lowered({ processes: 2 }, { flags: ["--shell"] });
  const three = await Promise.all(times(3, () => haft.call("exec", { command: "sleep 2" })));
  expect(three.filter((text) => text.startsWith("TOO_LARGE"))).toHaveLength(1);
});

test("an operation's output and time", async () => {
  const looking = (...command) => ({ description: "A test.", effect: "reads", command });
  const operations = { long: looking("seq", "1000"), slow: looking("sleep", "60") };
  const flags = ["--ops", "--config", configFile({ operations })];
  const haft = await lowered({ operationOutputBytes: 1000, inspectionMs: 1000 }, { flags });
  expect(await haft.call("ops_inspect", { op: "long" })).toMatch(/^1\n2\n(?!.*\n999\n).*left out/s);
  expect(await haft.call("ops_inspect", { op: "slow" })).toMatch(/timed out|TIMEOUT/);
});

testWithSandbox("what the sandbox must hide and search", async () => {
  const flags = ["--shell", "--sandbox"];
  const secrets = await lowered({ sandboxMounts: 100 }, { files: filesOf(101, (n) => `${n}.pem`), flags });
  await secrets.refused("TOO_LARGE", "exec", { command: "true" });
  const entries = await lowered({ walkEntries: 100 }, { files: filesOf(101, (n) => `d/${n}`), flags });
  await entries.refused("TOO_LARGE", "exec", { command: "true" });
});

testWithSshd("a search of a host with no ripgrep", async () => {
  const entry = withLimits({ remoteSearchBytes: 1000 });
  const haft = await startRemote({ entry, remoteFiles: { at: x(1000), past: x(1001) } });
  const search = (name) => ({ path: `prod:${name}`, searchPattern: "x.", isRegex: true, output: "count" });
  await haft.ok("search_text", search("at"));
  await haft.refused("TOO_LARGE", "search_text", search("past"));
});

testWithTerminal("confirmations that wait, and for how long", async () => {
  const options = { files: filesOf(3, String), flags: ["--confirm", "changes"] };
  const [few, brief] = [
    await lowered({ waitingConfirmations: 2 }, options),
    await lowered({ confirmationMs: 50 }, options),
  ];
  for (const haft of [few, brief])
    for (const name of "012") await haft.refused("CONFIRMATION_REQUIRED", "edit", replace(name, "a", "b"));
  await delay(100);
  const asked = ({ stateDir }) => runOnTerminal(["approve"], { stateDir, input: "n\nn\nn\n" }).match(/wants to run/g);
  expect([asked(few)?.length, asked(brief)]).toEqual([2, null]);
});

test("an HTTP request's depth and headers, and sessions", async () => {
  const server = await startHttp({ entry: withLimits({ sessions: 2, headersMs: 200 }) });
  const nested = (depth) =>
    JSON.stringify({ ...INITIALIZE, params: { ...INITIALIZE.params, x: 0 } }).replace(
      '"x":0',
      `"x":${"[".repeat(depth - 2)}${"]".repeat(depth - 2)}`,
    );
  const first = await server.send({ body: nested(LIMITS.bodyDepth) });
  expect([first.status, (await server.send({ body: nested(LIMITS.bodyDepth + 1) })).status]).toEqual([200, 400]);

  const ping = async () =>
    (
      await server.send({
        headers: { "mcp-session-id": first.headers["mcp-session-id"] },
        body: { jsonrpc: "2.0", id: 2, method: "ping" },
      })
    ).status;
  expect(await ping()).toBe(200);
  for (const _ of "ab") await server.send();
  expect(await ping()).toBe(404);

  const socket = connect(new URL(server.url).port, "127.0.0.1");
  socket.write("POST /mcp HTTP/1.1\r\n");
  expect(Buffer.concat(await socket.toArray()).toString()).toMatch(/^HTTP\/1.1 408/);
});

test("a body that comes too slowly, and the keys of an issuer that is down", async () => {
  const issuer = await startIssuer();
  const entry = withLimits({ bodyStartMs: 200, staleKeysMs: 1 });
  const server = await startHttp({ entry, config: { ...issuer.config, jwksCacheTime: "1s" } });
  const [token, later] = [await issuer.token({ sub: "a" }), await issuer.token({ sub: "b" })];
  expect((await server.send({ token })).status).toBe(200);

  const drip = (request) => {
    const timer = setInterval(() => request.write(" ".repeat(LIMITS.bodyBytesPerSecond / 20)), 100);
    request.on("response", () => clearInterval(timer)).on("close", () => clearInterval(timer));
  };
  expect((await server.send({ token, body: drip })).status).toBe(408);

  await issuer.server.stop();
  await delay(1100);
  expect((await server.send({ token: later })).status).toBe(503);
});
