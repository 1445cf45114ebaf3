import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import https from "node:https";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema, LoggingMessageNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { temporaryFolder } from "../support/files.ts";
import { PROTOCOLS, replace, runHaft } from "../support/haft.ts";
import { INITIALIZE, KEY, send, startHttp } from "../support/http.ts";
import { NODE_24, POSIX, SLOW, testWithNode24, testWithOpenssl } from "../support/machine.ts";

test.for(PROTOCOLS)("%s: edits, confirms and undoes, and the caller outlives its connection", async (protocol) => {
  const server = await startHttp({
    files: { "a.txt": "one\r\n", "b.txt": "b" },
    env: { FS_API_KEY: KEY, FS_REQUEST_STATE_KEY: "s".repeat(32) },
  });
  const elsewhere = temporaryFolder();
  const haft = await server.connect({
    token: KEY,
    protocol,
    answer: () => true,
    clientRoots: () => [`file://${elsewhere}`],
  });
  await haft.ok("delete", { paths: ["b.txt"], permanent: true });
  expect(haft.questions).toEqual([expect.stringContaining("test client wants to run delete")]);
  await haft.ok("edit", replace("a.txt", "one", "two"));
  expect(await haft.ok("list_roots")).toBe(server.root);
  await (await server.connect({ token: KEY, protocol })).ok("undo");
  expect(Object.keys(haft.tree())).toEqual(["a.txt"]);
  expect(haft.text("a.txt")).toBe("one\r\n");
});

test("the SDK's first client confirms, and gets a log of its own calls at the level that it sets", async () => {
  const server = await startHttp({ files: { "a.txt": "a" } });
  const client = new ClientV1({ name: "v1", version: "1" }, { capabilities: { elicitation: {} } });
  const heard = [];
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "decline" }));
  client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => heard.push(params));
  await client.connect(new TransportV1(new URL(server.url)));
  onTestFinished(() => client.close());
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;
  expect(await call("delete", { paths: ["a.txt"], permanent: true })).toMatch(/^DECLINED/);
  await client.setLoggingLevel("warning");
  await call("read", { path: "a.txt" });
  await (await server.connect()).call("read", { path: "gone" });
  await call("read", { path: ".env" });
  expect(heard).toMatchObject([{ level: "warning", data: { tool: "read", code: "ACCESS_DENIED" } }]);
});

test.for([
  [["--http-host", "0.0.0.0"], "without authentication"],
  [["--http-host", "0.0.0.0", "--api-key", KEY], "--allowed-hosts"],
  [["--api-key", "short"], "under 16 characters"],
  [["--jwks-uri", "http://127.0.0.1:1/jwks"], "--jwt-issuer"],
  [["--tls-cert", "cert.pem"], "both --tls-cert and --tls-key"],
  [["--trust-proxy", "nobody"], "--trust-proxy"],
  [["--request-state-key", "short"], "32 bytes"],
])("%j stops the start", ([flags, says]) => {
  const { status, stderr } = runHaft([temporaryFolder(), "--port", "0", ...flags]);
  expect(stderr).toContain(says);
  expect(status).toBe(1);
});

test("bad requests are refused with their status, and others go on", SLOW, async () => {
  const server = await startHttp({ files: { "a.txt": "a" }, env: { FS_ALLOWED_ORIGINS: "app.example" } });
  const dripping = server.send({ headers: { "content-length": 1000 }, body: (request) => request.write("{") });
  const huge = JSON.stringify({ ...INITIALIZE, padding: "x".repeat(5 * 2 ** 20) });
  const cases = [
    [403, { headers: { host: "evil.example" } }],
    [403, { headers: { host: "localhost@evil.example" } }],
    [403, { headers: { origin: "https://evil.example" } }],
    [403, { headers: { origin: "null" } }],
    [413, { body: huge, headers: { connection: "keep-alive" } }],
    [413, { body: huge, headers: { connection: "keep-alive", "transfer-encoding": "chunked" } }],
    [400, { body: "[".repeat(1e6) }],
    [400, { body: "{" }],
    [400, { body: "null" }],
    [400, { body: { jsonrpc: "2.0", id: 1, method: "tools/list" } }],
    [404, { headers: { "mcp-session-id": "made-up" } }],
    [415, { headers: { "content-type": "text/plain" } }],
    [405, { method: "PUT" }],
    [200, { body: { ...INITIALIZE, id: `${"[".repeat(100)}\\"` } }],
  ];
  for (const [status, request] of cases)
    expect((await server.send(request)).status, JSON.stringify(request).slice(0, 99)).toBe(status);
  expect((await server.get("/nothing")).status).toBe(404);
  expect(JSON.parse((await server.get("/healthz", { headers: { host: "10.0.0.7" } })).text)).toEqual({
    status: "ok",
    uptime: expect.any(Number),
  });

  const origin = "https://app.example";
  const preflight = await server.send({
    method: "OPTIONS",
    headers: { origin, "access-control-request-headers": "mcp-name" },
  });
  expect(preflight).toMatchObject({
    status: 204,
    headers: { "access-control-allow-origin": origin, "access-control-allow-headers": "mcp-name" },
  });
  expect((await server.send({ headers: { origin } })).headers["access-control-expose-headers"]).toContain(
    "Mcp-Session-Id",
  );
  expect(await (await server.connect()).ok("read", { path: "a.txt" })).toContain("1\ta");
  expect((await dripping).status).toBe(408);
});

test("the rate limit counts each address, and believes a forwarded one only from a trusted proxy", async () => {
  const statuses = async (env) => {
    const server = await startHttp({ env: { FS_RATE_LIMIT_RPM: "1", ...env } });
    const answers = [];
    for (const from of ["192.0.2.1", "192.0.2.2", "6.6.6.6, 192.0.2.1"])
      answers.push(await server.send({ headers: { "x-forwarded-for": from } }));
    expect(Number(answers[2].headers["retry-after"])).toBeGreaterThan(0);
    return answers.map(({ status }) => status);
  };
  expect(await statuses()).toEqual([200, 429, 429]);
  expect(await statuses({ FS_TRUST_PROXY: "1" })).toEqual([200, 200, 429]);
  expect(await statuses({ FS_TRUST_PROXY: "loopback" })).toEqual([200, 200, 429]);
});

testWithOpenssl("serves TLS, and its key is out of reach", async () => {
  const root = temporaryFolder();
  const [cert, key] = [join(root, "cert"), join(root, "private")];
  const request =
    "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=x -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  const flags = ["--tls-cert", cert, "--tls-key", key, "--stateless"];
  const { url } = await startHttp({ root, flags });
  const body = {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "read", arguments: { path: "private" } },
  };
  const { text } = await send(url, { body, agent: new https.Agent({ ca: fs.readFileSync(cert) }) });
  expect(text).toContain("ACCESS_DENIED");
});

test.runIf(POSIX)("SIGTERM lets what is running finish and answer", async () => {
  const server = await startHttp({ flags: ["--shell"] });
  const haft = await server.connect();
  const running = haft.ok("exec", { command: "touch started; until [ -e go ]; do sleep 0.05; done; echo finished" });
  await vi.waitFor(() => expect(haft.tree()).toHaveProperty("started"), 10_000);
  server.child.kill("SIGTERM");
  await vi.waitFor(() => expect(server.output()).toContain("finishing"), 10_000);
  await expect(server.send()).rejects.toThrow("ECONNREFUSED");
  haft.write({ go: "" });
  expect(await running).toMatch(/^finished\nchange 1: .*\nexit 0$/);
  expect(await server.exited).toEqual([0, null]);
});

test("logs and metrics tell of requests, and hold no secret", async () => {
  const server = await startHttp({
    flags: ["--api-key", KEY],
    config: { accessLog: { excludedHeaders: ["X-Gone"], redactedHeaders: ["X-Own"] } },
  });
  await send(`${server.url}?access_token=hidden`, {
    token: KEY,
    headers: { cookie: "hidden", "x-gone": "hidden", "x-own": "hidden", "x-plain": "seen" },
  });
  const haft = await server.connect({ token: KEY });
  await haft.ok("list");
  await haft.call("made_up");
  expect((await server.get("/metrics")).status).toBe(401);
  const { text } = await server.get("/metrics", { token: KEY });
  expect(text).toContain('haft_calls_total{tool="list",decision="allowed"} 1');
  expect(text).toContain('haft_calls_total{tool="other",decision="failed"} 1');
  expect(text).toContain('haft_http_requests_total{status="401"} 1');
  const entry = JSON.parse(
    server
      .output()
      .split("\n")
      .find((line) => line.includes("x-plain")),
  );
  expect(entry).toMatchObject({
    url: "/mcp",
    status: 200,
    principal: "API key",
    headers: { authorization: "***", "x-own": "***", "x-plain": "seen" },
  });
  expect(server.output()).not.toMatch(new RegExp(`hidden|x-gone|${KEY}`));
});

testWithNode24("passes the conformance scenarios that need no fixtures", SLOW, async () => {
  const { url } = await startHttp({ flags: ["--log-level", "warning"] });
  const suite = [
    "node_modules/@modelcontextprotocol/conformance/dist/index.js",
    "server",
    "--url",
    url,
    "--suite",
    "all",
  ];
  // The run fails on any other failure, and on a listed one that passes.
  const baseline = ["--expected-failures", "test/http/needs-fixtures.yaml"];
  const { stdout } = await promisify(execFile)(NODE_24, [...suite, ...baseline]).catch((error) =>
    expect.fail(error.stdout),
  );
  expect(stdout).toMatch(/server-initialize: \d+ passed, 0 failed/);
});
