// @module-tag slow
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { numberedLines, temporaryFolder } from "../support/files.ts";
import { changeIn, moreIn, PROTOCOLS, replace, runHaft, runOnTerminal, startHaft } from "../support/haft.ts";
import { startHttp, startIssuer, startTeam } from "../support/http.ts";
import { POSIX, testWithSandbox, testWithSshd, testWithTerminal } from "../support/machine.ts";
import { configFile, startServer } from "../support/remote.ts";

const ALL = ["read", "write", "exec"];
const inGroup = (group) => [`"${group}" in payload.groups`];
const names = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);
const HOMES = {
  "home/ann/a.ts": "export const annOnly = 1;\n",
  "home/bob/b.ts": 'import "../ann/a.ts";\nexport const bobOnly = 2;\n',
};

test("a claim opens one folder, the first match wins, and each caller is offered what it may use", async () => {
  const team = await startTeam(
    (root) => [
      { name: "no vault", effect: "deny", when: ["!payload.cleared"], paths: [`${root}/data/vault`] },
      { name: "own", when: inGroup("dev"), paths: [`${root}/home/{sub}/**`], operations: ["read", "write"] },
      { name: "data", paths: [`${root}/data/**`], operations: ["read"] },
      { name: "drop", when: inGroup("dev"), paths: [`${root}/inbox/*`], operations: ["write"] },
    ],
    {
      files: { ...HOMES, "data/d.txt": "d", "data/vault/v.txt": "v", "data2/e.txt": "e", "inbox/old": "o" },
      flags: ["--shell"],
    },
  );
  const ann = await team.as({ sub: "ann", groups: ["dev"] });
  expect(await ann.ok("list", { maxDepth: 5 })).toBe("data/\n  d.txt\nhome/\n  ann/\n    a.ts");
  await ann.ok("edit", replace("home/ann/a.ts", "1", "3"));
  await ann.ok("create", { files: [{ path: "inbox/new", content: "n" }] });
  for (const path of [
    "home/bob/b.ts",
    "home/bob/absent",
    "data2/e.txt",
    "data/vault/v.txt",
    "data/VAULT/v.txt",
    "inbox/new",
  ])
    await ann.refused("ACCESS_DENIED", "read", { path });
  await ann.refused("ACCESS_DENIED", "edit", replace("data/d.txt", "d", "x"));
  await ann.refused("ACCESS_DENIED", "create", { files: [{ path: "inbox/old", content: "n", overwrite: true }] });
  await ann.refused("ACCESS_DENIED", "move", { moves: [{ source: "inbox/old", destination: "home/ann/old" }] });
  await ann.refused("ACCESS_DENIED", "move", { moves: [{ source: "data", destination: "home/ann/d" }], copy: true });
  await ann.refused("ACCESS_DENIED", "annotate", { path: "data/d.txt", summary: "mine" });
  await ann.refused("ACCESS_DENIED", "exec", { command: "true", cwd: "home/ann" });
  expect(await ann.ok("overview")).toMatch(/^typescript 1\n\d+ home\/ann\/a.ts: annOnly\nindex: 1 file, up to date$/i);
  expect(await ann.ok("dependencies", { path: "home/ann/a.ts", show: "importers" })).not.toContain("b.ts");
  expect(await names(ann)).toEqual(expect.arrayContaining(["edit", "scratch", "system_info"]));
  expect(await names(ann)).not.toContain("exec");

  const guest = await team.as({ sub: "cy", cleared: true }, { protocol: PROTOCOLS[1] });
  await guest.ok("read", { path: "data/vault/v.txt" });
  expect(await names(guest)).not.toContain("edit");
  await guest.refused("ACCESS_DENIED", "undo");
  for (const sub of ["*", "{ann,bob}", "..", "../home/bob", "ann/", "ANN", "[ab]??", ["bob"]]) {
    const other = await team.as({ sub, groups: ["dev"] });
    expect(await other.ok("find_files", { pattern: "*.ts" }), sub).toMatch(/^No /);
  }
});

test.runIf(POSIX)("processes, scratch, results, grants, confirmations and undo belong to their caller", async () => {
  const outside = temporaryFolder({ "o.txt": "o" });
  const issuer = await startIssuer();
  const server = await startHttp({
    config: issuer.config,
    files: { "a.txt": "a" },
    flags: ["--shell", "--max-result-tokens", "500"],
  });
  const protocol = PROTOCOLS[1];
  const [annToken, bobToken] = [await issuer.token({ sub: "ann" }), await issuer.token({ sub: "bob" })];
  const ann = await server.connect({ token: annToken, protocol, answer: () => true });
  const bob = await server.connect({ token: bobToken, protocol });
  await ann.ok("scratch", { action: "set", key: "k", value: numberedLines(999) });
  const { cursor } = moreIn(await ann.ok("scratch", { action: "get", key: "k" }));
  const uri = `filesystem-mcp://result/${/\w+/.exec(cursor)}`;
  expect((await ann.client.readResource({ uri })).contents[0].text).toBe(numberedLines(999));
  await ann.ok("exec", { command: "sleep 30", background: true });
  const change = changeIn(await ann.ok("edit", replace("a.txt", "a", "b")));
  await ann.ok("read", { path: join(outside, "o.txt") });

  expect(await bob.ok("scratch", { action: "list" })).toBe("No keys.");
  await bob.refused("STALE", "scratch", { cursor });
  await expect(bob.client.readResource({ uri })).rejects.toThrow("NOT_FOUND");
  await bob.refused("NOT_FOUND", "process_kill", { id: "p1" });
  await bob.refused("NOT_FOUND", "undo", { change });
  expect(await bob.ok("undo", { list: true })).toBe("No changes.");
  await bob.refused("ACCESS_DENIED", "read", { path: join(outside, "o.txt") });

  const _meta = {
    "io.modelcontextprotocol/protocolVersion": protocol,
    "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {} } },
  };
  const remove = async (token, more) => {
    const params = { name: "delete", arguments: { paths: ["a.txt"], permanent: true }, _meta, ...more };
    const headers = { "mcp-protocol-version": protocol, "mcp-method": "tools/call", "mcp-name": "delete" };
    return JSON.parse(
      (await server.send({ token, headers, body: { jsonrpc: "2.0", id: 1, method: "tools/call", params } })).text,
    ).result;
  };
  const answer = {
    requestState: (await remove(annToken)).requestState,
    inputResponses: { confirm: { action: "accept", content: {} } },
  };
  expect((await remove(bobToken, answer)).content[0].text).toMatch(/^CONFIRMATION_REQUIRED/);

  const { stateDir } = server;
  expect(runHaft(["history", "--all"], { stateDir }).stdout).toContain(
    `edit by sub:ann ${issuer.url} through test client`,
  );
  expect(runHaft(["undo", "--all"], { stateDir }).status).toBe(0);
  expect(ann.text("a.txt")).toBe("a");
  await ann.ok("process_kill", { id: "p1" });
});

testWithTerminal("the operator approves a call of any principal", async () => {
  const team = await startTeam((root) => [{ paths: [`${root}/**`], operations: ALL }], { files: { "a.txt": "a" } });
  const ann = await team.as({ sub: "ann" });
  const args = { paths: ["a.txt"], permanent: true };
  await ann.refused("CONFIRMATION_REQUIRED", "delete", args);
  expect(runOnTerminal(["approve"], { stateDir: team.stateDir, input: "y\n" })).toContain("For sub:ann");
  await ann.ok("delete", args);
});

testWithSandbox("the sandbox holds a command to its caller's paths", async () => {
  const team = await startTeam(
    (root) => [
      { effect: "deny", paths: [`${root}/home/*/closed`] },
      { effect: "deny", paths: [`${root}/home/*/fixed`], operations: ["write"] },
      { paths: [`${root}/home/{sub}/**`, `${root}/data/out/**`], operations: ALL },
      { paths: [`${root}/data/**`, `${root}/docs/*.md`], operations: ["read"] },
    ],
    {
      files: {
        ...HOMES,
        "home/ann/closed/c": "SECRET",
        "home/ann/fixed": "f",
        "data/d": "d",
        "data/out/": "",
        "docs/x.md": "x",
        "docs/y.txt": "SECRET",
      },
      flags: ["--shell", "--sandbox"],
    },
  );
  const ann = await team.as({ sub: "ann" });
  const run = (command) => ann.ok("exec", { command, cwd: "home/ann" });
  expect(
    await run("ls .. ../../docs | xargs; cat fixed ../../data/d ../../docs/x.md; touch mine ../../data/out/o"),
  ).toBe("..: ann ../../docs: x.md\nfdx\nchange 1: created data/out/o, home/ann/mine\nexit 0");
  expect(ann.tree()).toHaveProperty(["data/out/o"]);
  const before = ann.tree();
  const text = await run(
    "cat closed/c ../bob/b.ts ../../docs/y.txt; for f in fixed ../new ../../data/d ../../data/n ../../docs/x.md; do echo z >$f; done",
  );
  expect(text).not.toMatch(/SECRET|bobOnly/);
  expect(ann.tree()).toEqual(before);
  await ann.refused("ACCESS_DENIED", "exec", { command: "true", cwd: "data" });
});

testWithSshd("rules name hosts, and a program needs exec where it works", async () => {
  const server = await startServer();
  const far = server.folder({ "app/a.txt": "a", "other/b.txt": "b" });
  const host = { ...server.login, directories: { app: `${far}/app`, other: `${far}/other` } };
  const team = await startTeam(
    () => [
      { paths: [`prod:${far}/app/**`], operations: ["read"] },
      { when: inGroup("ops"), paths: [`prod:${far}/app/**`], operations: ["exec"] },
      { when: inGroup("watchers"), paths: ["prod:/**"], operations: ["inspect"] },
      { paths: ["/**"], operations: ALL },
    ],
    { config: { hosts: { prod: host, hiddenhost: host }, shell: true, confirm: "never" } },
  );
  const [viewer, operator] = [await team.as({ sub: "a" }), await team.as({ sub: "b", groups: ["ops"] })];
  expect(await viewer.ok("list_roots")).not.toMatch(/hiddenhost|other/);
  expect(await viewer.ok("find_files", { path: `prod:${far}`, pattern: "*.txt" })).toBe(`prod:${far}/app/a.txt`);
  await viewer.refused("NOT_FOUND", "read", { path: `hiddenhost:${far}/app/a.txt` });
  expect(await viewer.ok("ops_inspect", { host: "prod", op: "cat", args: { filePath: "@app/a.txt" } })).toBe("a");
  await viewer.refused("ACCESS_DENIED", "exec", { host: "prod", cwd: "app", command: "true" });
  await viewer.refused("ACCESS_DENIED", "ops_inspect", { host: "prod", cwd: "app", op: "git_status" });
  await operator.ok("exec", { host: "prod", cwd: "app", command: "true" });
  await operator.refused("ACCESS_DENIED", "ops_inspect", { host: "prod", op: "get_system_info" });
  const watcher = await team.as({ sub: "c", groups: ["watchers"] });
  expect(await watcher.ok("ops_inspect", { host: "prod", op: "get_system_info" })).toContain("Linux");
  await watcher.refused("ACCESS_DENIED", "exec", { host: "prod", cwd: "app", command: "true" });
  await watcher.refused("ACCESS_DENIED", "ops_change", {
    host: "prod",
    op: "systemctl_restart",
    args: { service: "a" },
  });
});

test.runIf(POSIX)("achetronic's file loads, with the meaning that its documentation gives it", async () => {
  const issuer = await startIssuer();
  const root = temporaryFolder({
    "home/ann/projects/deep/p.txt": "p",
    "home/ann/own.txt": "o",
    "home/bob/own.txt": "o",
    "box/s.txt": "s",
  });
  const file = (type) =>
    join(
      temporaryFolder({
        "config.yaml": `
server: { name: "Files", version: "1", transport: { type: "${type}", http: { host: "127.0.0.1:0" } } }
middleware:
  access_logs: { redacted_headers: [Authorization] }
  jwt:
    enabled: true
    jwks_uri: &keys "$KEYS"
    cache_interval: "1m30s"
    allow_conditions:
      - expression: 'has(payload.groups)'
rbac:
  enabled: true
  default_policy: deny
  rules:
    - { name: viewers, when: ['"view" in payload.groups'], paths: ["\${TOP}/home/*/projects/**"], operations: [read] }
    - { name: staff, when: ['"staff" in payload.groups'], paths: ["$TOP/home/**"], operations: [read, write, exec] }
    - { name: no token, when: [], paths: ["$TOP/box/**"], operations: [read] }
oauth_authorization_server: { enabled: true, url_suffix: "/as", issuer_uri: "${issuer.url}" }
oauth_protected_resource:
  { enabled: true, resource: "https://files.example/mcp", auth_servers: ["${issuer.url}"], jwks_uri: *keys, scopes_supported: [openid, groups],
    bearer_methods_supported: [], resource_name: "$UNSET", dpop_bound_access_tokens_required: false }
later_addition: 1`,
      }),
      "config.yaml",
    );
  const env = { TOP: root, KEYS: issuer.jwksUri };
  const server = await startHttp({ root, roots: [], flags: ["--config", file("http")], env });
  const as = async (groups) => server.connect({ token: await issuer.token({ sub: "s", groups }) });
  const viewer = await as(["view"]);
  expect(await viewer.ok("list", { maxDepth: 9 })).toBe("ann/\n  projects/\n    deep/\n      p.txt");
  await viewer.refused("ACCESS_DENIED", "read", { path: `${root}/box/s.txt` });
  await viewer.refused("ACCESS_DENIED", "process_status");
  const both = await as(["view", "staff"]);
  await both.refused("ACCESS_DENIED", "edit", replace("ann/projects/deep/p.txt", "p", "q"));
  expect(await both.ok("exec", { command: "cat own.txt", cwd: "bob" })).toBe("o\nexit 0");
  expect((await server.send()).headers["www-authenticate"]).toBe(
    'Bearer resource_metadata="https://files.example/.well-known/oauth-protected-resource/mcp", scope="openid groups"',
  );
  expect(JSON.parse((await server.get("/.well-known/oauth-protected-resource")).text)).toEqual({
    resource: "https://files.example/mcp",
    authorization_servers: [issuer.url],
    jwks_uri: issuer.jwksUri,
    scopes_supported: ["openid", "groups"],
    bearer_methods_supported: ["header"],
    dpop_bound_access_tokens_required: false,
  });
  expect((await server.get("/.well-known/oauth-authorization-server/as")).text).toContain("token_endpoint");

  const local = await startHaft({ root, roots: [], flags: ["--config", file("stdio")], env });
  expect(await local.ok("list_roots")).toBe(`${root}/box\nmay read: ${root}/box/**`);
  expect(runHaft(["--config", file("stdio")], { env: { KEYS: issuer.jwksUri } }).stderr).toContain(
    "${TOP}, which is not set",
  );
});

test.for([
  [{ when: ["payload.groups.exists(g, g =="] }, '"broken" does not compile'],
  [{ when: ['paylod.sub == "a"'] }, "paylod is unknown"],
  [{ when: ['payload.sub.startswith("a")'] }, "no function startswith"],
  [{ operations: ["delete"] }, "broken: operations: expected one of"],
  [{ efect: "deny" }, "did you mean effect"],
])("the rule %j stops the start, and is named", ([part, says]) => {
  const config = configFile({ accessRules: [{ name: "broken", paths: ["/a/**"], operations: ["read"], ...part }] });
  expect(runHaft(["--config", config])).toMatchObject({ status: 1, stderr: expect.stringContaining(says) });
});

test.runIf(POSIX)("the audit log tells who did what on every transport, with no content or secret", async () => {
  const root = temporaryFolder({ "a.txt": "CONTENT", ".env": "" });
  const flags = ["--audit-log", join(root, "audit.jsonl"), "--shell"];
  const team = await startTeam(() => [{ paths: [`${root}/**`], operations: ALL }], { root, flags });
  const ann = await team.as({ sub: "ann" });
  const change = changeIn(await ann.ok("edit", replace("a.txt", "CONTENT", "CONTENT2")));
  await ann.ok("exec", { command: "API_TOKEN=SECRET cat a.txt", stdin: "CONTENT", env: { A: "SECRET" } });
  await ann.call("read", { path: "audit.jsonl" });
  await ann.call("read", { paths: ["a.txt", ".env"] });
  await ann.client.readResource({ uri: "filesystem-mcp://file/a.txt" });
  await team.send({ token: "SECRET" });
  await (await startHaft({ root, flags })).call("delete", { paths: ["a.txt"], permanent: true });
  runHaft(["call", "read", '{"pth":1}', root, ...flags]);

  const text = fs.readFileSync(flags[1], "utf8");
  const paths = [join(root, "a.txt")];
  expect(text).not.toMatch(/CONTENT|SECRET/);
  expect(text.trim().split("\n").map(JSON.parse)).toMatchObject([
    {
      principal: `sub:ann ${team.issuer.url}`,
      client: "test client",
      address: "127.0.0.1",
      tool: "edit",
      paths,
      decision: "allowed",
      changes: [change],
      durationMs: expect.any(Number),
    },
    { tool: "exec", commands: [expect.stringContaining("API_TOKEN=*** cat a.txt")], decision: "allowed" },
    { tool: "read", decision: "denied", code: "ACCESS_DENIED" },
    { tool: "read", decision: "allowed", denied: [join(root, ".env")] },
    { tool: "resources/read", paths },
    { tool: "POST /mcp", decision: "denied", reason: expect.stringContaining("not a valid JWT") },
    { tool: "delete", paths, decision: "asked" },
    { client: "command line", decision: "failed", code: "INVALID_INPUT" },
  ]);
});

test.runIf(POSIX).each(PROTOCOLS)("the audit log tells what the user said no to (%s)", async (protocol) => {
  const root = temporaryFolder({ "a.txt": "" });
  const log = join(temporaryFolder(), "audit.jsonl");
  const flags = ["--audit-log", log, "--shell", "--confirm", "changes"];
  const haft = await startHaft({ root, flags, protocol, answer: () => false });
  await haft.refused("DECLINED", "delete", { paths: ["a.txt"] });
  await haft.refused("DECLINED", "exec", { command: "API_TOKEN=SECRET cat a.txt" });

  const lines = fs.readFileSync(log, "utf8").trim().split("\n").map(JSON.parse);
  expect(lines.filter(({ decision }) => decision === "declined")).toMatchObject([
    { tool: "delete", paths: [join(root, "a.txt")] },
    { tool: "exec", commands: [expect.stringContaining("API_TOKEN=*** cat a.txt")] },
  ]);
});

test("slips that would open more than was meant stop the start, or are warned of", () => {
  const root = temporaryFolder({ "payroll/a": "" });
  const start = (rule) => runHaft(["call", "list_roots", "{}", root, "--config", configFile({ accessRules: [rule] })]);
  const open = { paths: [`${root}/**`], operations: ALL };
  expect(start({ ...open, when: null }).stderr).toContain("when is empty");
  expect(start({ ...open, paths: [`${root}/{payload.sub}`] }).stderr).toContain("without payload");
  expect(start({ effect: "deny", paths: [`${root}/payrol`] }).stderr).toContain("payrol, which does not exist");
  expect(start({ effect: "deny", paths: [`${root}/payroll`] }).stderr).toBe("");
  expect(runHaft([root, "--port", "0"], { env: { FS_API_KEY: "" } }).stderr).toContain("FS_API_KEY is empty");
});

test("a caller who may write in a part of the root replaces there without naming it", async () => {
  const team = await startTeam(
    (root) => [
      { paths: [`${root}/home/{sub}/**`], operations: ALL },
      { paths: [`${root}/shared/**`], operations: ["read"] },
    ],
    { files: { ...HOMES, "shared/s.txt": "s" } },
  );
  const ann = await team.as({ sub: "ann" });
  await ann.ok("replace_text", { searchPattern: "Only", replacement: "Alone" });
  expect([ann.text("home/ann/a.ts"), ann.text("home/bob/b.ts")]).toEqual([
    "export const annAlone = 1;\n",
    HOMES["home/bob/b.ts"],
  ]);
  expect(await ann.refused("ACCESS_DENIED", "edit", replace("shared/s.txt", "s", "t"))).toContain("but not change it");
});
