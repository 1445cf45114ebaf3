import fs from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { temporaryFolder } from "../support/files.ts";
import { PROTOCOLS, runHaft, startHaft } from "../support/haft.ts";
import { testWithServerTools as test } from "../support/machine.ts";
import { configFile, startOps, startServer, startWithHosts } from "../support/remote.ts";
import { freePort } from "../support/sshd.js";

const step = (op, args) => ({ op, args });

for (const protocol of PROTOCOLS) {
  test(`one question shows host, commands and risk, and a no runs nothing (${protocol})`, async () => {
    let says = false;
    const { ok, refuses, questions, far, farText } = await startOps({
      protocol,
      host: { confirm: "risky" },
      answer: () => says,
    });
    const steps = [
      step("mkdir", { path: "app" }),
      step("cd", { path: "app" }),
      step("edit_text_file", { filePath: "a b", content: "one\n" }),
      step("replace_in_file", { filePath: "a b", search: "one", replace: "two" }),
      step("chmod", { mode: "600", path: "a b" }),
    ];
    await refuses("DECLINED", undefined, undefined, { steps });
    expect(questions[0]).toContain(`On prod:\nmkdir ./app  [in ${far}; normal risk]\ncd ${far}/app\n`);
    expect(questions[0]).toContain(`  | -one\n  | +two\nchmod 600 './a b'  [in ${far}/app; high risk]`);
    says = true;
    await ok("ops_change", { steps, host: "prod" });
    const repointing = [step("ln", { target: "app", linkPath: "now" }), step("touch", { filePath: "now/x" })];
    expect(await ok("ops_change", { steps: repointing, host: "prod" })).toContain("[touch]\nSTALE");
    expect([questions.length, farText("app/a b")]).toEqual([3, "two\n"]);
  });
}

test("rules apply to every step before the first runs", async () => {
  const host = { confirm: "risky", commandBlacklist: ["chmod -R"], commandWhitelist: ["mkdir"], shell: false };
  const { refuses, change, refused } = await startOps({ host });
  const after = (last) => ({ steps: [step("mkdir", { path: "a" }), last] });
  await refuses(
    "ACCESS_DENIED",
    undefined,
    undefined,
    after(step("chmod", { mode: "700", path: "a", recursive: true })),
  );
  await refuses("ACCESS_DENIED", undefined, undefined, after(step("cat", { filePath: "/etc/hostname" })));
  await refuses("ACCESS_DENIED", undefined, undefined, after(step("execute_command", { command: "true" })));
  await refuses("CONFIRMATION_REQUIRED", undefined, undefined, after(step("touch", { filePath: "b" })));
  expect(await change("mkdir", { path: "a" })).toContain("created");
  expect(await refused("INVALID_INPUT", "ops_inspect", { host: "prod", ...after(step("id")) })).toContain("ops_change");
  await refused("ACCESS_DENIED", "ops_inspect", { op: "id" });

  const readOnly = await startOps({ host: { readOnly: true } });
  await readOnly.refuses("READ_ONLY", "execute_batch", { commands: [{ name: "id" }, { name: "git_pull" }] });
  expect(await readOnly.look("id")).toContain("rig");
});

test("a batch stops at its first failure, and is judged again as it goes", async () => {
  const { change, far } = await startOps({ remoteFiles: { "a/b/c": "" } });
  const batch = (...commands) =>
    change("execute_batch", { cwd: "a", commands: commands.map(([name, args]) => ({ name, arguments: args })) });
  expect(
    await batch(
      ["cd", { path: "b" }],
      ["pwd"],
      ["execute_command", { command: "exit 2" }],
      ["touch", { filePath: "x" }],
    ),
  ).toBe(`[cd]\n${far}/a/b\n[pwd]\n${far}/a/b\n[execute_command]\nexit 2\nnot run: touch`);
  expect(await batch(["execute_command", { command: "ln -s /etc out" }], ["du_sh", { path: "out/." }])).toContain(
    "ACCESS_DENIED",
  );
  expect(await batch(["cd", { path: "nowhere" }], ["pwd"])).toMatch(/NOT_FOUND.*\nnot run: pwd$/);
});

test("no operation is a way round the guard", async () => {
  const { look, refuses, far } = await startOps({ remoteFiles: { "app/.env": "A=hush\n", "app/a": "A=1\n" } });
  fs.symlinkSync("/etc", join(far, "out"));
  for (const path of ["app/.env", "/etc/passwd", "out/passwd", "../key.pub"]) {
    for (const op of ["cat", "head", "touch"]) await refuses("ACCESS_DENIED", op, { filePath: path });
    for (const op of ["file", "du_sh", "lsof", "find", "docker_load"]) await refuses("ACCESS_DENIED", op, { path });
    await refuses("ACCESS_DENIED", "ln", { target: path, linkPath: "l" });
    await refuses("ACCESS_DENIED", "tar_create", { sourcePaths: [path], outputPath: "x.tar" });
  }
  await refuses("ACCESS_DENIED", "git_status", { cwd: "/etc" });
  await refuses("ACCESS_DENIED", "chmod", { mode: "777", path: "app", recursive: true });
  expect(await look("grep_r", { path: ".", pattern: "A=" })).not.toContain("hush");
  for (const text of [await look("find", { path: "app" }), await look("ll", { cwd: "app", all: true })])
    expect([text.includes(".env"), text.endsWith("left out: 1 denied path")]).toEqual([false, true]);
  for (const args of [["-tK"], ["--ki"], ["-D", "f"]]) await refuses("INVALID_INPUT", "ss", { args });
  for (const url of ["file:///etc/passwd", "-Kf"]) await refuses("INVALID_INPUT", "curl_http", { method: "GET", url });
});

test("a fleet's equal answers are shown once, and its changes stop at a failure", async () => {
  const server = await startServer();
  const roots = [1, 2, 3].map(() => server.folder());
  const hosts = Object.fromEntries(roots.map((root, at) => [`web${at + 1}`, { ...server.login, roots: [root] }]));
  const { ok, refused } = await startWithHosts({ ...hosts, dead: { ...server.login, port: await freePort() } });
  expect(await ok("ops_inspect", { op: "echo", args: { text: "hi" }, hosts: ["*"] })).toMatch(
    /^== web1 web2 web3\nhi\n== dead \(failed\)\nHOST_UNREACHABLE.*$/,
  );
  const touch = { op: "touch", args: { filePath: "x" }, hosts: ["web1", "dead", "web[23]"] };
  const touched = () => roots.map((root) => fs.existsSync(join(root, "x")));
  expect(await ok("ops_change", touch)).toMatch(/== web2 web3\nnot run\n/);
  expect(touched()).toEqual([true, false, false]);
  await ok("ops_change", { ...touch, keepGoing: true });
  expect(touched()).toEqual([true, true, true]);
  await refused("INVALID_INPUT", "ops_change", {
    op: "download_file",
    args: { remotePath: "x", localPath: "x" },
    hosts: ["web*"],
  });
  await refused("NOT_FOUND", "ops_inspect", { op: "id", hosts: ["db*"] });
});

test("an operator's operations take typed arguments, with sudo where the host allows it", async () => {
  const server = await startServer({
    setup: "echo 'rig ALL=NOPASSWD: ALL' >sudoers; chmod 440 sudoers; mount -B sudoers /etc/sudoers",
  });
  const parameters = {
    word: { pattern: "[a-z ;]+" },
    n: { type: "integer", optional: true },
    loud: { type: "switch", flag: "-L" },
    file: { type: "readPath", optional: true },
  };
  const operations = {
    whose: { description: "Tell the account.", command: ["id", "-u"], effect: "reads", sudo: true },
    say: {
      description: "Greet a visitor.",
      command: ["printf", "<%s>", "{word}", "n={n}", "{loud}", "{file}"],
      parameters,
      effect: "changes",
    },
  };
  const { ok, refused } = await startWithHosts(
    { plain: server.login, root: { ...server.login, sudo: true } },
    { flags: ["--config", configFile({ operations })] },
  );
  expect(await ok("ops_inspect", { op: "whose", hosts: ["*"] })).toMatch(/^== plain\n4242\n== root\n(sudo: .*\n)?0$/);
  expect(await ok("ops_find", { query: "greet visitors" })).toMatch(/^say\(word, n\?:int, loud\?:bool, file\?/);
  expect(await ok("ops_change", { op: "say", args: { word: "a; b", loud: true }, host: "plain" })).toBe("<a; b><-L>");
  await refused("INVALID_INPUT", "ops_change", { op: "say", args: { word: "A" }, host: "plain" });
  await refused("ACCESS_DENIED", "ops_change", { op: "say", args: { word: "a", file: ".env" }, host: "plain" });
  const unsafe = { x: { description: "x", command: ["sh", "-c", "echo {a}"], parameters: { a: {} }, effect: "reads" } };
  expect(runHaft(["--print-config", "--config", configFile({ operations: unsafe })]).stderr).toContain(
    "would run as code",
  );
});

test("the mcp-ssh profile runs on that server's config.json, with its whitelist and roots", async () => {
  const { login, folder } = await startServer();
  const far = folder({ "old/a": "", keep: "" });
  const shop = {
    host: login.address,
    port: login.port,
    username: "rig",
    privateKeyPath: login.key,
    hostKeySha256: login.hostKey,
    allowedRemoteRoots: [`${far}/old`],
    workingDirectories: { app: { path: far } },
  };
  const config = { servers: { shop }, allowedLocalRoots: ["drop"], commandWhitelist: [`^mkdir -p '${far}/`] };
  const cwd = temporaryFolder({ "config.json": JSON.stringify(config), "drop/up": "sent" });
  const { ok, refused, questions } = await startHaft({
    roots: [],
    cwd,
    flags: ["--profile", "mcp-ssh"],
    answer: () => true,
  });
  const on = (args) => ({ serverAlias: "shop", ...args });
  expect([await ok("list_servers"), await ok("pwd", on({ cwd: "app" }))]).toEqual(["shop", far]);
  await ok("mkdir", on({ path: `${far}/new`, parents: true }));
  expect(questions).toEqual([]);
  await ok("upload_file", on({ localPath: "drop/up", remotePath: `${far}/new/up` }));
  await ok("rm_safe", on({ path: `${far}/old/a` }));
  await refused("ACCESS_DENIED", "rm_safe", on({ path: `${far}/keep` }));
  await refused("ACCESS_DENIED", "execute_command", on({ command: "id; id" }));
  expect(
    await ok("execute_batch", on({ cwd: "app", commands: [{ name: "cat", arguments: { filePath: "new/up" } }] })),
  ).toBe("sent");
  expect(fs.readdirSync(join(far, "old"))).toEqual([]);
  const misspelt = configFile({ servers: { shop: { ...shop, readonly: true } } });
  expect(runHaft(["--print-config", "--config", misspelt]).stderr).toContain("did you mean readOnly");
});

test("an operator's integer keeps to its choices", async () => {
  const parameters = { n: { type: "integer", choices: ["1", "2"] } };
  const operations = { echo: { description: "A test.", effect: "reads", command: ["echo", "{n}"], parameters } };
  const haft = await startHaft({ flags: ["--ops", "--config", configFile({ operations })] });
  expect(await haft.ok("ops_inspect", { op: "echo", args: { n: 2 } })).toContain("2");
  await haft.refused("INVALID_INPUT", "ops_inspect", { op: "echo", args: { n: 3 } });
});
