// @module-tag slow
import { execFile } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { numberedLines, temporaryFolder } from "../support/files.ts";
import { HAFT, replace, runHaft, runHaftAside, startHaft } from "../support/haft.ts";
import { startLlm } from "../support/llm.ts";
import { LINUX } from "../support/machine.ts";
import { configFile } from "../support/remote.ts";

const FILES = {
  "lib.ts": "/** Does sums. */\n\nexport function add(a) { return a; }\n",
  "use.ts": 'import { add } from "./lib";\nadd(1);\n',
};
const ONE = { "lib.ts": FILES["lib.ts"] };
const many = (count, name = "f") =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${name}${n}.ts`, `export const ${name}${n} = 1;\n`]));
const stateOf = async (haft) => /^summaries: .*/m.exec(await haft.ok("overview"))[0];
const until = (get) => expect.poll(get, { timeout: 30_000, interval: 100 });
const settled = (haft) => until(() => stateOf(haft)).toMatch(/ 0 jobs left/);

test("with no LLM, the leading doc comment stands in", async () => {
  const haft = await startHaft({
    files: { ...FILES, "legal.py": "# Copyright X\nx = 1\n", "link.ts": "// https://example.com\n\nlet a;" },
  });
  const text = await haft.ok("overview");
  expect(text).toContain("lib.ts: add // (doc) Does sums.");
  expect(text).not.toMatch(/Copyright|example|summaries:/);
});

test("summaries, concepts and impact are written, shown, found and renewed", async () => {
  const llm = await startLlm();
  const files = { ...FILES, "secret.ts": "export const hidden = 1;", "own.ts": "export const own = 1;" };
  const plain = await startHaft({ files });
  await plain.ok("annotate", { path: "own.ts", summary: "My words." });
  const haft = await startHaft({
    root: plain.root,
    stateDir: plain.stateDir,
    flags: [...llm.flags, "--llm-model", "m", "--deny", "secret.ts"],
    env: { HAFT_LLM_API_KEY: "sk-1", OPENAI_API_KEY: "other" },
  });
  await settled(haft);
  expect(llm.asked().sort()).toEqual([
    "concepts lib.ts",
    "concepts own.ts",
    "concepts use.ts",
    "summary lib.ts",
    "summary use.ts",
  ]);
  const request = llm.requests.find(({ kind }) => kind === "concepts");
  expect(request).toMatchObject({
    url: "/v1/chat/completions",
    headers: { authorization: "Bearer sk-1" },
    body: { model: "m" },
  });
  expect(request.body.response_format).toMatchObject({
    type: "json_schema",
    json_schema: { strict: true, schema: { required: ["purpose", "concepts"], additionalProperties: false } },
  });
  expect(await haft.ok("outline", { path: "lib.ts" })).toContain(
    "summary: Handles the lib.ts chores.\nconcepts: zeppelin, mooring\n",
  );
  expect(await haft.ok("overview", { query: "chores" })).toMatch(/lib.ts.*\n.*use.ts.*\nskipped/);

  llm.requests.length = 0;
  let release = () => {};
  const held = new Promise((resolve) => (release = resolve));
  llm.reply = () => held;
  await haft.ok("edit", replace("lib.ts", "add(a)", "add(a, b)"));
  expect(await haft.ok("outline", { path: "use.ts" })).toContain("summary: (stale) Handles");
  release();
  await settled(haft);
  expect(llm.asked().sort()).toEqual([
    "concepts lib.ts",
    "concepts use.ts",
    "impact lib.ts",
    "summary lib.ts",
    "summary use.ts",
  ]);
  expect(llm.requests.find(({ kind }) => kind === "impact").prompt).toContain("+export function add(a, b)");
  const impact = "impact: high risk. Callers must adapt. Breaks: a new argument";
  expect(await haft.ok("outline", { path: "lib.ts" })).toContain(impact);
  expect(await haft.ok("changes", { since: "1h", path: "lib.ts" })).toContain(impact);
  expect(await haft.ok("changes", { since: "1h", path: "lib.ts" })).toContain("Handles the lib.ts chores.");
  expect(await haft.ok("overview")).toMatch(/^(?![\s\S]*stale)[\s\S]*own \/\/ My words/);
});

test("a summary survives a rename, a move, a copy of .haft and a rebuild, with no request", async () => {
  const llm = await startLlm();
  const flags = [...llm.flags, "--index-in-project"];
  const first = await startHaft({ files: FILES, flags });
  await settled(first);
  await first.ok("move", { moves: [{ source: "use.ts", destination: "renamed.ts" }] });
  expect(await first.ok("outline", { path: "renamed.ts" })).toContain("summary: Handles the use.ts");
  const root = temporaryFolder({
    "lib.ts": FILES["lib.ts"],
    "renamed.ts": FILES["use.ts"],
    ".haft/summaries.db": first.bytes(".haft/summaries.db"),
  });
  const copy = await startHaft({ root, flags });
  expect(await stateOf(copy)).toBe("summaries: 2 of 2 files, 0 jobs left");
  expect(llm.requests).toHaveLength(4);
  await copy.ok("edit", replace("renamed.ts", "1", "2"));
  expect(await copy.ok("outline", { path: "renamed.ts" })).toContain("summary: (stale) Handles the use.ts");
});

test("processes share one limit and do no job twice, through a small queue", async () => {
  const llm = await startLlm(() => delay(30));
  const [root, stateDir] = [temporaryFolder(many(6)), temporaryFolder()];
  const flags = [...llm.flags, "--llm-concurrency", "2", "--llm-queue-size", "3"];
  const all = await Promise.all(
    [{ root }, { root }, { files: many(6, "g") }].map((place) => startHaft({ ...place, stateDir, flags })),
  );
  for (const haft of all) await settled(haft);
  expect(llm.mostRunning).toBe(2);
  expect([llm.requests.length, new Set(llm.asked()).size]).toEqual([24, 24]);
});

test("what an agent asks about goes first, then what is important, and no call waits", async () => {
  let release = () => {};
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const llm = await startLlm(() => held);
  const haft = await startHaft({ files: { ...many(8), ...FILES }, flags: llm.flags });
  await until(llm.asked).toEqual(["summary lib.ts"]);
  await haft.ok("outline", { path: "f5.ts" });
  await delay(300);
  release();
  await until(() => llm.asked().slice(1, 4)).toEqual(["summary f5.ts", "concepts f5.ts", "concepts lib.ts"]);
});

test.runIf(LINUX)("a kill in mid-job loses no job", async () => {
  const llm = await startLlm(() => new Promise(() => {}));
  const haft = await startHaft({ files: ONE, flags: llm.flags });
  await until(llm.asked).toEqual(["summary lib.ts"]);
  for (const pid of [Number(fs.readFileSync(`/proc/${haft.pid}/task/${haft.pid}/children`, "utf8")), haft.pid])
    process.kill(pid, "SIGKILL");
  llm.reply = () => undefined;
  const env = { ...process.env, HAFT_STATE_DIR: haft.stateDir };
  const { stdout } = await promisify(execFile)(process.execPath, [HAFT, "index", haft.root, ...llm.flags], { env });
  expect(stdout).toContain("summaries: 1 of 1 file, 0 jobs left");
});

test("fences, reasoning and words around the JSON are read past", async () => {
  const json = '{"purpose":"P {x}.","concepts":["kite"]}';
  const replies = {
    "f0.ts": ["<think>Hmm.</think>\nPlain.", `\`\`\`json\n${json}\n\`\`\``],
    "f1.ts": ["```\nPlain.\n```", `Maybe {"a": 1}? </think> Here it is: ${json} Done.`],
  };
  const llm = await startLlm(({ name, kind }) => replies[name][Number(kind === "concepts")]);
  const haft = await startHaft({ files: many(2), flags: llm.flags });
  await settled(haft);
  for (const path of Object.keys(replies))
    expect(await haft.ok("outline", { path })).toContain("summary: Plain.\nconcepts: kite\n");
});

test.each([
  ["nothing", () => "", "the reply is empty"],
  ["only reasoning", () => "<think>Let me see", "only reasoning"],
  ["broken JSON", () => '{"purpose": "x", ', "not valid JSON"],
  ["other fields", () => '{"purpose": 1}', "lacks the fields"],
  [
    "a refusal",
    () => ({ status: 400, error: { message: "Bad sk-secret", type: "invalid_request_error" } }),
    "HTTP 400 Bad ***",
  ],
])("a job that gets %s is tried three times, and the state says why it failed", async (_, reply, why) => {
  const llm = await startLlm(({ kind }) => (kind === "concepts" ? reply() : undefined));
  const haft = await startHaft({ files: ONE, flags: llm.flags, env: { HAFT_LLM_API_KEY: "sk-secret" } });
  await settled(haft);
  expect(await stateOf(haft)).toMatch(/1 of 1 file, 0 jobs left, 1 failed; lib.ts: /);
  expect(await stateOf(haft)).toContain(why);
  expect(llm.requests).toHaveLength(4);
});

test("broken JSON is never taken for a summary", async () => {
  const llm = await startLlm(({ kind }) => (kind === "summary" ? '{"summary": "oops' : undefined));
  const haft = await startHaft({ files: ONE, flags: llm.flags });
  await settled(haft);
  expect(await stateOf(haft)).toContain("JSON where a sentence was asked for");
  expect(await haft.ok("outline", { path: "lib.ts" })).not.toContain("oops");
});

test("an endpoint that is down, slow, garbled or rate-limited pauses the queue, which then goes on", async () => {
  const gone = await startLlm();
  gone.stop();
  const haft = await startHaft({ files: ONE, flags: [...gone.flags, "--llm-timeout", "300ms"] });
  await until(() => stateOf(haft)).toMatch(/2 jobs left; paused: .* cannot be reached \(ECONNREFUSED\)/);
  const limited = {
    status: 429,
    headers: { "retry-after": "6" },
    error: { message: "Rate limit reached", code: "rate_limit_exceeded" },
  };
  const script = [() => limited, () => undefined, () => delay(1000), () => ({ raw: "<html>" })];
  const llm = await startLlm(() => script.shift()?.(), gone.port);
  for (const why of [
    /paused: HTTP 429 Rate limit/,
    /no answer within 0.3 s/,
    /the answer is broken/,
    /1 of 1 file, 0 jobs left$/,
  ])
    await until(() => stateOf(haft)).toMatch(why);
  expect(llm.requests[1].at - llm.requests[0].at).toBeGreaterThanOrEqual(6000);
});

test("input is cut by outline, and shrinks to the server's context; refused parameters are dropped", async () => {
  const llm = await startLlm(({ body, prompt }) => {
    const unknown = ["chat_template_kwargs", "max_tokens"].find((name) => name in body);
    if (unknown)
      return { status: 400, error: { message: `Unsupported parameter: '${unknown}'`, code: "unsupported_parameter" } };
    const error = {
      code: 400,
      type: "exceed_context_size_error",
      message: "the request exceeds the available context size",
    };
    return prompt.length > 9000 ? { status: 400, error } : undefined;
  });
  const body = numberedLines(900, (n) => `  console.log("step", ${n});`);
  const haft = await startHaft({
    files: { "long.ts": `export function first() {\n${body}}\nexport function last() {}\n` },
    flags: llm.flags,
  });
  await until(() => stateOf(haft)).toBe("summaries: 1 of 1 file, 0 jobs left");
  expect(llm.requests.at(-1).prompt).toMatch(/"step", 1\)[\s\S]*outline:\n.*first\(\)\n.*last\(\)/);
  expect(llm.requests.at(-1).body.max_completion_tokens).toBe(1024);
});

test("the day's token budget stops requests", async () => {
  const llm = await startLlm();
  const haft = await startHaft({ files: many(3), flags: [...llm.flags, "--llm-daily-tokens", "200"] });
  await until(() => stateOf(haft)).toMatch(/4 jobs left; paused: today's 200 tokens/);
  expect(llm.requests).toHaveLength(2);
});

test("FileScopeMCP's broker.json loads unchanged", () => {
  const printed = (llm, env) => {
    const broker = { llm, jobTimeoutMs: 300_000, maxQueueSize: 50, drainTimeoutMs: 15_000 };
    const file = join(temporaryFolder({ "broker.json": JSON.stringify(broker) }), "broker.json");
    return JSON.parse(runHaft(["--config", file, "--print-config"], { env }).stdout);
  };
  const wsl = printed({ provider: "openai-compatible", baseURL: "http://wsl-host:8880/v1", maxTokensPerCall: 512 });
  expect(wsl).toMatchObject({ llmModel: "llm-model", llmTimeout: 300_000, llmQueueSize: 50, llmReplyTokens: 512 });
  const hasGateway = LINUX && /^\S+\s+0{8}\s/m.test(fs.readFileSync("/proc/net/route", "utf8"));
  expect(wsl.llmUrl).toMatch(hasGateway ? /^http:\/\/[\d.]+:8880\/v1$/ : /wsl-host/);
  expect(printed({ provider: "anthropic", model: "claude" }, { ANTHROPIC_API_KEY: "sk-ant" })).toMatchObject({
    llmUrl: "https://api.anthropic.com/v1",
    llmApiKey: "***",
  });
});

test("annotations of format 1 open whole, and a newer store of summaries is left untouched", async () => {
  const [root, stateDir] = [temporaryFolder(FILES), temporaryFolder()];
  const notes = new DatabaseSync(join(stateDir, "notes.db"));
  notes.exec(`CREATE TABLE notes (
    path TEXT PRIMARY KEY, summary TEXT, summary_hash TEXT, importance REAL, excluded INTEGER NOT NULL, last_hash TEXT
  ) WITHOUT ROWID; PRAGMA user_version = 1`);
  notes.prepare("INSERT INTO notes VALUES (?, 'Old words.', NULL, 9, 0, NULL)").run(join(root, "use.ts"));
  notes.close();
  const summaries = new DatabaseSync(join(stateDir, "summaries.db"));
  summaries.exec("PRAGMA user_version = 99");
  summaries.close();
  const before = fs.readFileSync(join(stateDir, "summaries.db"));
  const llm = await startLlm();
  const haft = await startHaft({ root, stateDir, flags: llm.flags });
  expect(await haft.ok("overview")).toMatch(/9 use.ts \/\/ Old words.[\s\S]*Summaries are missing.*newer Haft/);
  await until(() => stateOf(haft)).toMatch(/paused: .*newer Haft/);
  expect([llm.requests, fs.readFileSync(join(stateDir, "summaries.db"))]).toEqual([[], before]);
});

test("under access rules, haft index sends nothing", async () => {
  const llm = await startLlm();
  const root = temporaryFolder(FILES);
  const config = configFile({ accessRules: [{ paths: [join(root, "use.ts")], operations: ["read"] }] });
  const { status, stdout } = await runHaftAside(["index", root, "--config", config, ...llm.flags]);
  expect([status, llm.requests]).toEqual([0, []]);
  expect(stdout).toContain("2 files indexed");
});
