import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import fc from "fast-check";
import { countTokens } from "gpt-tokenizer";
import { describe, expect, onTestFinished, test } from "vitest";
import { numberedLines, snapshot, temporaryFolder } from "../support/files.ts";
import { HAFT, moreIn, PROTOCOLS, replace, startHaft } from "../support/haft.ts";
import { POSIX, SLOW } from "../support/machine.ts";

const MANY = Object.fromEntries(Array.from({ length: 2500 }, (_, n) => [`${n % 9}/${n}`, `old ${n}`]));
const RENAME = { searchPattern: "old", replacement: "new" };

function expectPlain(schema) {
  expect(typeof schema.type).toBe("string");
  expect(
    Object.keys(schema).filter(
      (key) => !["type", "properties", "required", "items", "enum", "default", "description"].includes(key),
    ),
  ).toEqual([]);
  if (schema.type === "array") expectPlain(schema.items);
  for (const property of Object.values(schema.properties ?? {})) expectPlain(property);
}

describe.for(PROTOCOLS)("on %s", (protocol) => {
  test("tools are listed with plain schemas and true annotations, within their budget", async () => {
    const { client } = await startHaft({ protocol, flags: ["--toolsets", "files"] });
    const { tools } = await client.listTools();
    expect(tools).toHaveLength(15);
    for (const { inputSchema, outputSchema } of tools) {
      expectPlain(inputSchema);
      expect(outputSchema).toBeUndefined();
    }
    expect(tools.filter(({ annotations }) => !annotations.readOnlyHint).map(({ name }) => name)).toEqual([
      "create",
      "edit",
      "patch",
      "replace_text",
      "move",
      "delete",
      "undo",
      "checkpoint",
    ]);
    expect(countTokens(JSON.stringify(tools))).toBeLessThanOrEqual(2400);
    expect(client.getInstructions()).toContain("more:");
  });

  test("cancelling a change rolls it back, and progress comes meanwhile", async () => {
    const haft = await startHaft({ protocol, files: MANY });
    const before = haft.tree();
    const controller = new AbortController();
    const call = haft.result("replace_text", RENAME, {
      signal: controller.signal,
      onprogress: () => controller.abort(),
    });
    await expect(call).rejects.toThrow();
    // This waits for the cancelled change's lock.
    await haft.ok("edit", replace("0/0", "old", "old!"));
    await haft.ok("undo");
    await expect.poll(haft.tree, { timeout: 20_000 }).toEqual(before);
    await haft.refused("NOT_FOUND", "undo", {});
  });
});

test("the previous SDK's client works, and accepts every structured result", async () => {
  const root = temporaryFolder({ "a.txt": numberedLines(3000), "d/b.txt": "b\n" });
  const client = new Client({ name: "v1", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [HAFT, root, "--structured", "--toolsets", "files"],
      env: { HAFT_STATE_DIR: temporaryFolder() },
    }),
  );
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  const calls = {
    list_roots: [{}, { roots: [{ path: root }] }],
    list: [{}, { entries: [{ name: "d", type: "directory" }, { name: "a.txt" }] }],
    find_files: [{ pattern: "b.*" }, { entries: [{ path: "d/b.txt" }] }],
    search_text: [
      { searchPattern: "line", maxResults: 1 },
      { files: [{ lines: [{ line: 1, text: "line 1" }] }], more: { cursor: "2::::a.txt" } },
    ],
    read: [{ path: "d/b.txt" }, { files: [{ passages: [{ text: "1\tb" }] }] }],
    stat: [{ path: "d/b.txt" }, { entries: [{ size: 2 }] }],
    diff: [
      { a: "a.txt", bText: "" },
      { text: expect.stringContaining("-line 1\n"), more: { a: "a.txt" } },
    ],
    create: [{ files: [{ path: "c", content: "c\n" }] }, { change: 1, files: [{ action: "create", path: "c" }] }],
    edit: [replace("c", "c", "d"), { change: 2 }],
    patch: [
      { path: "c", diff: "@@\n-d\n+e", dryRun: true },
      { dryRun: true, diff: expect.stringContaining("+e") },
    ],
    replace_text: [{ searchPattern: "d", replacement: "f" }, { summary: "1 match in 1 file" }],
    move: [{ moves: [{ source: "c", destination: "e" }] }, { files: [{ from: "c", path: "e" }] }],
    delete: [{ paths: ["e"] }, { files: [{ action: "delete" }] }],
    undo: [{}, { summary: "undid change 5" }],
    checkpoint: [{ name: "now" }, { taken: "now" }],
  };
  for (const { name, outputSchema } of tools) {
    expectPlain(outputSchema);
    expect((await client.callTool({ name, arguments: calls[name][0] })).structuredContent, name).toMatchObject(
      calls[name][1],
    );
  }
});

test("arguments are taken as they were meant", async () => {
  const haft = await startHaft({ files: { f: numberedLines(6) } });
  expect(await haft.ok("read", { path: "f", startLine: "5", endLine: null, ranges: [] })).toContain("lines 5-6 of 6");
  await haft.ok("edit", {
    path: "f",
    dryRun: "false",
    edits: '[{"oldText":"line 1","newText":"5","replaceAll":"true"}]',
  });
  await haft.ok("create", { files: [{ path: "g", content: "[1]" }] });
  expect([haft.text("f").slice(0, 2), haft.text("g")]).toEqual(["5\n", "[1]"]);
  expect(
    await haft.refused("INVALID_INPUT", "edit", { path: "f", edits: [{ old_text: "a", newText: "b" }] }),
  ).toContain("edits[0].old_text. Did you mean oldText?");
  expect(await haft.refused("INVALID_INPUT", "search_text", {})).toContain("searchPattern is missing");
  expect(await haft.refused("INVALID_INPUT", "read", { path: "f", head: "many" })).toContain("head: expected number");
  expect(await haft.refused("INVALID_INPUT", "red", {})).toContain("Did you mean read?");
  await haft.refused("TOO_LARGE", "read", { paths: new Array(1001).fill("f") });
});

test("no arguments make a tool fail unexpectedly", SLOW, async () => {
  const haft = await startHaft({ files: { a: "a\nb\n", "d/b": "b" }, flags: ["--confirm", "never"] });
  const text = fc.oneof(
    fc.constantFrom(
      "a",
      "d",
      "d/b",
      "",
      ".",
      "*",
      "a\n",
      "@@\n-a\n+b",
      "\0",
      "/1:1",
      "0:1:99:x",
      "a:9@1,9,x",
      "[",
      "\\",
      "{",
      "\ud800",
      "x".repeat(300),
      "utf16",
    ),
    fc.string({ maxLength: 4 }).filter((each) => !/^[~/]|\.\./.test(each)),
  );
  const valuesFor = ({ type, enum: choices, items, properties, required }) => {
    if (choices) return fc.constantFrom(...choices);
    if (type === "array") return fc.array(valuesFor(items), { maxLength: 2 });
    if (type !== "object")
      return { string: text, boolean: fc.boolean() }[type] ?? fc.constantFrom(0, 1, 1, 2, -1, 2 ** 53 - 1);
    const fields = Object.entries(properties).map(([name, schema]) => [
      name,
      required?.includes(name) ? valuesFor(schema) : fc.oneof(fc.constant(null), fc.constant(null), valuesFor(schema)),
    ]);
    return fc.record(Object.fromEntries(fields));
  };
  for (const { name, inputSchema } of (await haft.client.listTools()).tools) {
    const property = fc.asyncProperty(valuesFor(inputSchema), async (args) => {
      const answer = await haft.call(name, args);
      expect(answer).not.toMatch(/^IO_ERROR/);
      if (answer.startsWith("change") && name !== "undo") haft.write({ a: "a\nb\n" });
    });
    await fc.assert(property, { numRuns: 150 });
  }
});

test("a long change goes on as a job, and its more: waits for it", SLOW, async () => {
  const haft = await startHaft({ files: MANY, flags: ["--max-call-time", "50ms"] });
  const first = await haft.ok("move", {
    moves: [..."012345678"].map((source) => ({ source, destination: `copy/${source}` })),
    copy: true,
  });
  expect(first).toMatch(/^Still running/);
  expect((await haft.pages("move", moreIn(first))).at(-1)).toBe("change 1\ncreated copy/ (2500 files, 18.4 KB)");
  await (await startHaft()).refused("STALE", "move", moreIn(first));
});

function rawServer(root, nodeFlags = []) {
  const child = spawn(process.execPath, [...nodeFlags, HAFT, root], {
    env: { ...process.env, HAFT_STATE_DIR: temporaryFolder() },
  });
  onTestFinished(() => child.kill());
  let output = "";
  child.stdout.on("data", (chunk) => {
    output += chunk;
  });
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  send({
    id: 0,
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "raw", version: "1" } },
  });
  const messages = () =>
    output
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const answerTo = async (id) => {
    await expect.poll(() => messages().some((message) => message.id === id), { timeout: 30_000 }).toBe(true);
    return messages().find((message) => message.id === id);
  };
  return {
    child,
    messages,
    answerTo,
    call: (id, name, args) => send({ method: "tools/call", params: { name, arguments: args }, id }),
  };
}

test("stdout carries only the protocol, and bad or oversized input does not end the connection", SLOW, async () => {
  const root = temporaryFolder({
    "chatty.cjs":
      "const t = setInterval(() => process.stdin.listenerCount('data') && console.log('noise'), 5); t.unref();",
  });
  const { child, call, answerTo, messages } = rawServer(root, ["-r", join(root, "chatty.cjs")]);
  child.stderr.resume();
  child.stdin.write("not json\n{}\n");
  call(1, "create", { files: [{ path: "big", content: "x".repeat(129 * 2 ** 20) }] });
  call(2, "create", { files: [{ path: "big", content: "x".repeat(11 * 2 ** 20) }] });
  call(3, "search_text", { searchPattern: "(", isRegex: true });
  expect((await answerTo(1)).error.message).toMatch(/^TOO_LARGE/);
  expect((await answerTo(2)).result.content[0].text).toMatch(/^TOO_LARGE/);
  await answerTo(3);
  expect(messages().map(({ jsonrpc }) => jsonrpc)).toEqual(["2.0", "2.0", "2.0", "2.0"]);
});

test.for(POSIX ? ["stdin", "SIGTERM"] : ["stdin"])(
  "ending by %s in mid-change exits and leaves no half",
  SLOW,
  async (way) => {
    const root = temporaryFolder(MANY);
    const before = snapshot(root);
    const { child, call } = rawServer(root);
    call(1, "replace_text", RENAME);
    await expect
      .poll(() => fs.readdirSync(join(root, "0")).some((name) => name.startsWith(".haft-")), {
        timeout: 30_000,
        interval: 2,
      })
      .toBe(true);
    if (way === "stdin") child.stdin.end();
    else child.kill(way);
    expect(await once(child, "exit")).toEqual([0, null]);
    expect(snapshot(root)).toEqual(before);
  },
);
