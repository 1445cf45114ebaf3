/** No test here is timed: a call that must still answer does so while the other is pending. */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { snapshot, temporaryFolder } from "../support/files.ts";
import { replace, startHaft } from "../support/haft.ts";
import { SLOW, testWithFuse, testWithSshd } from "../support/machine.ts";
import { startRemote, startWithHosts } from "../support/remote.ts";

async function expectAnswerDuring(stuck, haft, path) {
  await delay(500);
  expect(await Promise.race([stuck, haft.call("read", { path })])).toContain("still here");
}

test("a locked journal fails the changes, and no other call", SLOW, async () => {
  const haft = await startHaft({ files: { a: "one", b: "still here" }, ownProcess: true });
  await haft.ok("edit", replace("a", "one", "two"));
  const rival = new DatabaseSync(join(haft.stateDir, "journal.db"));
  rival.exec("BEGIN EXCLUSIVE");
  const stuck = haft.call("edit", replace("a", "two", "three"));
  await expectAnswerDuring(stuck, haft, "b");
  expect(await stuck).toMatch(/^TIMEOUT: .*journal\.db locked/);
  rival.close();
  await haft.ok("edit", replace("a", "two", "three"));
});

/** Shows `behind` at `share`, through a process that can be stopped. */
async function mount(behind, share) {
  const server = spawn("bindfs", ["-f", behind, share], { stdio: "ignore" });
  onTestFinished(() => {
    server.kill("SIGKILL");
    execFileSync("umount", ["-l", share]);
  });
  await expect.poll(() => fs.readdirSync(share).length, { timeout: 10_000 }).toBeGreaterThan(0);
  return server;
}

testWithFuse("a state folder on a dead mount fails the changes, and no other call", async () => {
  const share = temporaryFolder();
  const server = await mount(temporaryFolder({ "state/": null }), share);
  const files = { a: "one".padEnd(3e6, "\n"), b: "still here" };
  const haft = await startHaft({ files, stateDir: join(share, "state"), ownProcess: true });
  await haft.ok("edit", replace("a", "one", "two"));
  server.kill("SIGSTOP");
  const stuck = haft.call("edit", replace("a", "two", "three"));
  await expectAnswerDuring(stuck, haft, "b");
  expect(await stuck).toMatch(/^TIMEOUT: The disk that holds .*state has given no answer/);
  expect(await haft.ok("search_text", { searchPattern: "two" })).toContain("1:two");
  server.kill("SIGCONT");
  await expect.poll(() => haft.call("undo"), { timeout: 20_000 }).toMatch(/^change/);
  expect(haft.text("a")).toBe(files.a);
});

testWithFuse("a network mount works like any disk, and a dead one fails only the calls that touch it", async () => {
  const behind = temporaryFolder({ "d/a.py": "def needle(): pass\n" });
  const root = temporaryFolder({ "my share/": "", b: "still here", link: { link: "my share/d" } });
  const server = await mount(behind, join(root, "my share"));
  const haft = await startHaft({ root, flags: ["--shell"] });
  const before = snapshot(behind);
  await haft.ok("replace_text", { searchPattern: "needle", replacement: "thread", path: "my share" });
  expect(await haft.ok("search_text", { searchPattern: "thread" })).toContain("my share/d/a.py\n1:def thread");
  expect(await haft.ok("find_symbol", { name: "thread" })).toContain("my share/d/a.py:1");
  await haft.ok("move", { moves: [{ source: "my share/d", destination: "d" }] });
  await haft.ok("undo");
  await haft.ok("undo");
  expect(snapshot(behind)).toEqual(before);

  server.kill("SIGSTOP");
  const stuck = haft.call("read", { path: "link/a.py" });
  await expectAnswerDuring(stuck, haft, "b");
  expect(await stuck).toMatch(/^TIMEOUT: The disk at .*my share has given no answer/);
  expect(await haft.call("exec", { command: "true", cwd: "my share" })).toMatch(/^TIMEOUT/);
  expect(await haft.ok("search_text", { searchPattern: "here" })).toMatch(/still here\nskipped: 1 unreadable/);
  server.kill("SIGCONT");
  await expect.poll(() => haft.call("read", { path: "link/a.py" }), { timeout: 10_000 }).toContain("needle");
});

test("a command's time limit covers connecting", async () => {
  const silent = createServer((socket) => socket.on("error", () => {}).resume());
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => silent.close());
  const haft = await startWithHosts({ prod: { address: "127.0.0.1", port: silent.address().port, password: "x" } });
  expect(await haft.call("exec", { command: "true", host: "prod", timeoutMs: 1000 })).toMatch(/^TIMEOUT: .* 1000 ms/);
});

testWithSshd("it also covers a host that falls silent", async () => {
  const haft = await startRemote({ proxied: true });
  await haft.run("true");
  const running = haft.call("exec", { command: "touch started; sleep 60", host: "prod", timeoutMs: 3000 });
  await expect.poll(() => fs.existsSync(join(haft.far, "started")), { timeout: 3000 }).toBe(true);
  haft.proxy.isSilent = true;
  expect(await running).toMatch(/^HOST_UNREACHABLE: .*may have run in part/s);
  expect(await haft.call("exec", { command: "true", host: "prod", timeoutMs: 500 })).toMatch(/^TIMEOUT: .* 500 ms/);
});
