import { join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json";
import { snapshot, temporaryFolder } from "../support/files.ts";
import { replace, runHaft, runOnTerminal, startHaft } from "../support/haft.ts";
import { testWithTerminal } from "../support/machine.ts";

test("--version and --help", () => {
  expect(runHaft(["--version"]).stdout).toBe(`${manifest.version}\n`);
  expect(runHaft(["--help"]).stdout).toMatch(/--read-only.*call.*history.*undo.*approve/s);
});

test("haft call works in the current folder, takes flags anywhere, and exits 1 on a tool error", () => {
  const cwd = temporaryFolder({ "a.txt": "hello" });
  expect(runHaft(["call", "list"], { cwd })).toEqual({ status: 0, stdout: "a.txt\n", stderr: "" });
  expect(runHaft(["call", "read", "-", cwd], { input: '{"path":"a.txt"}' }).stdout).toContain("1\thello");
  expect(runHaft(["--deny", "*.txt", "call", "read", '{"path":"a.txt"}'], { cwd })).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^ACCESS_DENIED/),
  });
  expect(runHaft(["call", "undo", "{}", "--read-only"], { cwd }).stdout).toMatch(/^READ_ONLY/);
  expect(runHaft(["call", "read", "{path"], { cwd })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("not valid JSON"),
  });
});

test("haft history shows who changed what, and haft undo takes it back", async () => {
  const haft = await startHaft({ files: { a: "one\n", b: "two\n" } });
  const before = haft.tree();
  await haft.ok("edit", replace("a", "one", "\x1b[2J1"));
  await haft.ok("delete", { paths: ["b"] });
  const run = (args, env) => runHaft(args, { stateDir: haft.stateDir, cwd: haft.root, env });
  expect(run(["history"]).stdout).toMatch(
    /^change 2 {2}\d{4}.* delete by \S+ through test client\n {2}deleted .*b\n.*-two\n\nchange 1 .*-one\n\+\\u001b\[2J1\n/s,
  );
  expect(run(["history", haft.path("a"), "--no-diff"]).stdout).toMatch(/^change 1 .*\n {2}edited .*\n\n$/);
  expect(run(["history"], { FORCE_COLOR: "1" }).stdout).toContain("\x1b[31m-one");
  expect(runHaft(["undo", "1"], { stateDir: haft.stateDir, cwd: temporaryFolder() }).stdout).toMatch(
    /^change 3\nundid change 1/,
  );
  expect(run(["undo"]).stdout).toMatch(/^change 4\nundid change 2/);
  expect(haft.tree()).toEqual(before);
  expect(run(["undo"])).toMatchObject({ status: 1, stdout: expect.stringContaining("Nothing is left") });
  expect(run(["history", "-n", "1", "--change", "1"]).stdout).toContain("(undone by 3)");
});

testWithTerminal("on a terminal Haft explains itself, asks there, and obeys NO_COLOR", () => {
  const options = { stateDir: temporaryFolder(), cwd: temporaryFolder({ a: "a\n" }) };
  expect(runOnTerminal([options.cwd], { ...options, input: "\x04" })).toMatch(
    /waiting for an MCP client.*haft install/s,
  );
  expect(
    runOnTerminal(["call", "create", '{"files":[{"path":"a","content":"b"}]}'], { ...options, input: "y\n" }),
  ).toContain("change 1");
  expect(snapshot(options.cwd).a).toMatch(/b$/);
  expect(runOnTerminal(["history"], options)).toContain("\x1b[32m+b");
  expect(runOnTerminal(["history"], { ...options, env: { NO_COLOR: "1" } })).not.toContain("\x1b");
  expect(runOnTerminal(["call", "list", "{}", join(options.cwd, "gone")], options)).toContain("gone is unavailable");
});

test("haft undo works with the flags of a profile", () => {
  const options = { cwd: temporaryFolder({ a: "old" }), stateDir: temporaryFolder() };
  const profile = ["--profile", "official"];
  runHaft(["call", "write_file", '{"path":"a","content":"new"}', ...profile], options);
  expect(runHaft(["undo", ...profile], options).stdout).toContain("undid change 1");
});

test("--print-config only prints, and a regex keeps its last space", () => {
  const home = temporaryFolder();
  const flags = ["--command-whitelist", "ls ", "--print-config"];
  const { stdout } = runHaft(["install", "cursor", ...flags], { env: { HOME: home, USERPROFILE: home } });
  expect([JSON.parse(stdout).commandWhitelist, snapshot(home)]).toEqual([["ls "], {}]);
});
