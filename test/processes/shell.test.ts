import { spawn } from "node:child_process";
import fs from "node:fs";
import { countTokens } from "gpt-tokenizer";
import { describe, expect, test } from "vitest";
import { numberedLines, temporaryFolder } from "../support/files.ts";
import { HAFT, PROTOCOLS, runHaft, runOnTerminal, startHaft } from "../support/haft.ts";
import { LINUX, POSIX, SLOW, testWithGit, testWithTerminal } from "../support/machine.ts";
import { idIn, startShell, uniqueSleep } from "../support/processes.ts";

const run = (haft, command, more) => haft.ok("exec", { command, ...more });

describe.runIf(POSIX)("the shell", () => {
  test("is off without --shell, and under --read-only", async () => {
    const names = async (flags) =>
      (await (await startHaft({ flags })).client.listTools()).tools.map(({ name }) => name);
    expect(await names([])).not.toContain("exec");
    expect(await names(["--toolsets", "scratch", "--shell"])).toEqual([
      "scratch",
      "exec",
      "process_status",
      "process_kill",
      "system_info",
    ]);
    await (await startHaft()).refused("INVALID_INPUT", "exec", { command: "touch a" });
    await (await startShell({ flags: ["--read-only"] })).refused("READ_ONLY", "exec", { command: "touch a" });
  });

  test("runs a command as typed, with its cwd, env and stdin, and without Haft's secrets", async () => {
    const config = `${temporaryFolder({ "c.yaml": "apiKey: ${TEAM_PHRASE}" })}/c.yaml`;
    const env = { FS_API_KEY: "hush1", TEAM_PHRASE: "hush2", OTHER: "kept" };
    const haft = await startShell({ files: { "é dir/a": "" }, env, flags: ["--config", config] });
    expect(await run(haft, "echo 1; echo 2 >&2; echo 3 > /dev/stdout; [[ a ]] && exit 3")).toBe("1\n2\n3\nexit 3");
    expect(
      await run(haft, 'pwd; echo "$A" $N $OTHER; cat /dev/stdin', {
        cwd: "é dir",
        env: { A: "$(x) 'y", N: 5 },
        stdin: "in",
      }),
    ).toBe(`${haft.path("é dir")}\n$(x) 'y 5 kept\nin\nexit 0`);
    expect(await run(haft, "env")).not.toContain("hush");
    expect(await run(haft, "no-such-program")).toMatch(
      /no-such-program: command not found\nIf it is installed: .*\nexit 127$/,
    );
    expect(await run(haft, "kill -9 $$")).toBe("killed by SIGKILL\nexit 137");
    expect(await run(haft, "head -c 1", { stdin: "x".repeat(3_000_000) })).toBe("x\nexit 0");
    expect(await haft.ok("system_info")).toMatch(
      new RegExp(`^platform: .*\nhostname: .*\nuser: .*\nshell: /bin/bash\ncwd: ${haft.root}\npath: .`),
    );
    for (const [code, args] of [
      ["NOT_FOUND", { cwd: "gone" }],
      ["INVALID_INPUT", { cwd: "é dir/a" }],
      ["ACCESS_DENIED", { cwd: ".." }],
      ["NOT_FOUND", { host: "prod" }],
      ["INVALID_INPUT", { env: { "A=B": "" } }],
      ["TOO_LARGE", { env: { A: "x".repeat(3_000_000) } }],
    ])
      await haft.refused(code, "exec", { command: "touch made", ...args });
    await haft.refused("NOT_FOUND", "process_status", { id: "p99" });
    await haft.refused("NOT_FOUND", "process_kill", { id: 1 });
  });

  testWithGit("nothing waits for a pager, an editor or the server's stdin", async () => {
    const haft = await startShell({ env: { EDITOR: "sleep 300;", PAGER: "sleep 300;" } });
    const git = "git -c user.name=t -c user.email=t@example.com";
    await run(haft, `git init -q; for n in $(seq 30); do ${git} commit -q --allow-empty -m $n; done`);
    expect(await run(haft, "cat")).toBe("exit 0");
    expect(await run(haft, "git log", { tty: true })).toMatch(/ 1\nexit 0$/);
    expect(await run(haft, `${git} commit --allow-empty`)).toMatch(/empty commit message.*\nexit 1$/);
  });

  test("what a terminal still holds when its command ends is not lost", async () => {
    const haft = await startShell();
    const output = run(haft, `kill -STOP ${haft.pid}; seq 1500; touch done`, { tty: true });
    await expect.poll(() => "done" in haft.tree(), { timeout: 20_000 }).toBe(true);
    await new Promise((resolve) => setTimeout(resolve, 200));
    process.kill(haft.pid, "SIGCONT");
    expect(await output).toMatch(/\n1500\nchange 1: created done\nexit 0$/);
  });

  test("a terminal shows a prompt and takes input", async () => {
    const haft = await startShell();
    expect([await run(haft, "test -t 0"), await run(haft, "test -t 0", { tty: true })]).toEqual(["exit 1", "exit 0"]);
    expect(await run(haft, "printf 'Name? '; read n; echo hello $n", { tty: true })).toBe("Name? \nprocess p1");
    expect(await haft.ok("process_status", { id: "p1", input: "Zoë\n" })).toBe("Zoë\nhello Zoë\nexit 0");
    await haft.refused("INVALID_INPUT", "process_status", { id: "p1", input: "more\n" });
    const id = idIn(await run(haft, `'${process.execPath}'`, { tty: true }));
    expect(await haft.ok("process_status", { id, input: "6 * 7\n", until: "^42$" })).toContain("42\n");
    expect(await haft.ok("process_status", { id, input: "\x04", waitMs: 20_000 })).toMatch(/exit 0$/);
  });

  test("a child that holds the pipe does not hold the call, and a time-out takes the whole tree", async () => {
    const haft = await startShell();
    const { sleep, count } = uniqueSleep();
    expect(await run(haft, `${sleep} & echo done`)).toBe("done\nWhat it started runs on as p1.\nexit 0");
    await expect.poll(count).toBe(1);
    await haft.ok("process_kill", { id: "p1" });
    expect(count()).toBe(0);
    if (LINUX)
      await haft.ok("process_kill", { id: idIn(await run(haft, `setsid ${sleep} >/dev/null 2>&1 & sleep 0.2`)) });
    const escapes = LINUX ? `(setsid ${sleep} &); env -i setsid ${sleep} &` : "";
    const command = `sh -c 'trap "" TERM; ${sleep}' & ${escapes} trap 'echo TERM first' TERM; echo up; wait`;
    expect(await haft.refused("TIMEOUT", "exec", { command, timeoutMs: 1000 })).toMatch(/\nup\nTERM first\n/);
    expect(count()).toBe(0);
  });

  test("escapes and redraws are gone, and characters arrive whole", async () => {
    const haft = await startShell();
    expect(await run(haft, String.raw`printf '\e[31mred\e[0m\n\e]0;title\a10%%\r100%%\n'`)).toBe("red\n100%\nexit 0");
    expect(
      await run(
        haft,
        String.raw`printf 'a 1\nb 1\n\e[2Aa 2\nb 2\r\nx\by\n\xe7'; sleep 0.1; printf '\x95\x8c\e['; sleep 0.1; printf '0m!'`,
      ),
    ).toBe("a 2\nb 2\ny\n界!\nexit 0");
    const binary = await run(haft, "echo before; head -c 5000 /bin/sh; head -c 9000 /dev/zero; printf '\\nafter'");
    expect(binary).toMatch(/^before\n.*\[binary or not UTF-8.*\nafter\nexit 0$/s);
    expect(binary.length).toBeLessThan(1500);
  });

  test("long output shows its head and tail, and pages in full", async () => {
    const text = `${numberedLines(20_000, (n) => `${n} 界`)}${"界".repeat(9000)}\nend\n`;
    const haft = await startShell({ files: { text } });
    const first = await run(haft, "cat text");
    const [head, call, tail] = first.replace(/exit 0$/, "").split(/\[.* left out: process_status (.*)\]\n/);
    const pages = await haft.pages("process_status", JSON.parse(call));
    const joined = (parts) => parts.join("").replace(/\nmore: .*?\}|\nexit 0|\n/g, "");
    expect(joined([head, ...pages, tail])).toBe(joined([text]));
    expect(head).toMatch(/^1 界\n/);
    expect(joined(await haft.pages("process_status", { id: "p1", cursor: "0" }))).toBe(joined([text]));
    expect(Math.max(...[first, ...pages].map((page) => countTokens(page)))).toBeLessThan(8000);
  });

  test("a flood is bounded, and what was not kept is named", SLOW, async () => {
    const haft = await startShell();
    expect(await haft.refused("TIMEOUT", "exec", { command: "yes", timeoutMs: 2000 })).toMatch(
      /\ny\ny\n\[\S+ .B left out.*\]\ny\ny\n/,
    );
    const id = idIn(await run(haft, "yes abcdefg | head -c 50000000; echo the end"));
    expect(await haft.ok("process_status", { id, cursor: String(2 ** 24) })).toMatch(
      /^\[15.7 MB were not kept\]\n.*\nabcdefg\n/,
    );
    expect(await haft.ok("process_status", { id, cursor: "49999992" })).toBe("abcdefg\nthe end\nexit 0");
  });

  test("a slow command goes on as a process; until waits for it, with progress", async () => {
    const haft = await startShell({ flags: ["--max-call-time", "3s"] });
    const command = "echo starting; until [ -e go ]; do sleep 0.05; done; seq 50000; echo ready on 80; exec sleep 300";
    const progress = [];
    const { content } = await haft.result("exec", { command }, { onprogress: ({ message }) => progress.push(message) });
    expect([content[0].text, progress.at(-1)]).toEqual(["starting\nprocess p1", "starting"]);
    expect(await haft.ok("process_status", { id: "p1", until: "starting", waitMs: 50 })).toBe(
      "until did not match.\nprocess p1",
    );
    await haft.refused("INVALID_INPUT", "process_status", { id: "p1", until: "(?=a)" });
    await haft.refused("INVALID_INPUT", "process_status", { id: "p1", input: "a" });
    haft.write({ go: "" });
    expect(await haft.ok("process_status", { id: "p1", until: "^ready on \\d+" })).toMatch(
      /^1\n.*ready on 80\nprocess p1\nmore: /s,
    );
    expect(await haft.ok("process_status")).toMatch(/^p1 running, started \d+ s ago: echo starting/);
    await haft.refused("INVALID_INPUT", "process_kill", { id: "p1", signal: "NOPE" });
    expect(await haft.ok("process_kill", { id: "p1", signal: "int" })).toBe(
      "killed by SIGINT\nchange 1: created go\nexit 130",
    );
  });

  test("cancelling a command kills it; cancelling a wait does not", async () => {
    const haft = await startShell();
    const { sleep, count } = uniqueSleep();
    const cancelled = async (tool, args, alive) => {
      const controller = new AbortController();
      const call = haft.result(tool, args, { signal: controller.signal });
      await expect.poll(count, { timeout: 10_000 }).toBe(alive);
      controller.abort();
      await expect(call).rejects.toThrow();
    };
    await run(haft, sleep, { background: true });
    await cancelled("process_status", { id: "p1", waitMs: 30_000 }, 1);
    await cancelled("exec", { command: `${sleep} | ${sleep}` }, 3);
    await expect.poll(count, { timeout: 10_000 }).toBe(1);
  });

  test("processes and scratch values belong to their caller, and are limited", async () => {
    const haft = await startShell();
    const other = await startShell({ root: haft.root, stateDir: haft.stateDir });
    const starts = await Promise.all(
      Array.from({ length: 34 }, () => haft.call("exec", { command: "sleep 300", background: true })),
    );
    expect(starts.filter((text) => text.startsWith("TOO_LARGE"))).toHaveLength(2);
    expect(await run(haft, "true")).toBe("exit 0");
    await other.refused("NOT_FOUND", "process_kill", { id: "p1" });
    await haft.ok("scratch", { action: "set", key: "__proto__", value: "a\nb" });
    expect([
      await haft.ok("scratch", { action: "get", key: "__proto__" }),
      await other.ok("scratch", { action: "list" }),
    ]).toEqual(["a\nb", "No keys."]);
    await haft.refused("TOO_LARGE", "scratch", { action: "set", key: "big", value: "x".repeat(4_000_000) });
    await haft.ok("scratch", { action: "delete", key: "__proto__" });
    await haft.refused("NOT_FOUND", "scratch", { action: "get", key: "__proto__" });
  });

  test.for(["closed stdin", "SIGTERM", "SIGKILL"])("after %s, nothing of Haft is left", SLOW, async (how) => {
    const temporary = temporaryFolder();
    const haft = await startShell({ files: { "a.py": "" }, env: { TMPDIR: temporary } });
    const { sleep, count } = uniqueSleep();
    await haft.ok("overview");
    await run(haft, `trap "" TERM; env -i ${sleep}; :`, { background: true });
    await run(haft, `trap "" HUP; ${sleep}`, { background: true, tty: true });
    await run(haft, `${LINUX ? "setsid" : ""} ${sleep} >/dev/null 2>&1 &`);
    await expect.poll(count, { timeout: 10_000 }).toBe(3);
    if (how === "closed stdin") await haft.client.close();
    else process.kill(haft.pid, how);
    await expect.poll(() => [count(), fs.readdirSync(temporary)], { timeout: 10_000 }).toEqual([0, []]);
  });

  test("nothing is left when the client is killed", SLOW, async () => {
    const { sleep, count } = uniqueSleep();
    const messages = [
      {
        id: 1,
        method: "initialize",
        params: { protocolVersion: PROTOCOLS[0], capabilities: {}, clientInfo: { name: "c", version: "1" } },
      },
      { method: "notifications/initialized" },
      { id: 2, method: "tools/call", params: { name: "exec", arguments: { command: sleep } } },
    ].map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const script =
      "require('child_process').spawn(process.execPath, process.argv.slice(2)).stdin.write(process.argv[1])";
    const client = spawn(process.execPath, [
      "-e",
      script,
      messages.join(""),
      HAFT,
      temporaryFolder(),
      "--shell",
      "--state-dir",
      temporaryFolder(),
    ]);
    await expect.poll(count, { timeout: 20_000 }).toBe(1);
    client.kill("SIGKILL");
    await expect.poll(count, { timeout: 10_000 }).toBe(0);
  });

  test.for(PROTOCOLS)("on %s, --confirm changes asks for all but a whitelisted simple command", async (protocol) => {
    let yes = false;
    const flags = ["--confirm", "changes", "--command-whitelist", "echo", "--command-blacklist", "^rm\\b"];
    const haft = await startShell({ protocol, flags, answer: () => yes });
    expect(await run(haft, "echo 'a; b'")).toBe("a; b\nexit 0");
    for (const args of [{ command: "echo a > made" }, { command: "echo", env: { BASH_ENV: "x" } }])
      await haft.refused("DECLINED", "exec", args);
    expect(haft.questions[0]).toBe(
      `test client wants to run, in ${haft.root}:\necho a > made\nOnly what it does to files in the roots can be undone.`,
    );
    yes = true;
    await haft.refused("ACCESS_DENIED", "exec", { command: "touch made; echo $(rm x)" });
    const id = idIn(await run(haft, "sh", { tty: true }));
    await haft.refused("ACCESS_DENIED", "process_status", { id, input: "rm x\n" });
    yes = false;
    await haft.refused("DECLINED", "process_status", { id, input: "echo > made\n" });
    expect(haft.questions).toHaveLength(4);
  });

  testWithTerminal("a command waits for haft approve where the client cannot ask, and then runs once", async () => {
    const haft = await startShell({ flags: ["--confirm", "changes"] });
    const args = { command: "echo x >> log" };
    await haft.refused("CONFIRMATION_REQUIRED", "exec", args);
    expect(runOnTerminal(["approve"], { stateDir: haft.stateDir, input: "y\n" })).toContain("echo x >> log");
    await haft.ok("exec", args);
    await haft.refused("CONFIRMATION_REQUIRED", "exec", args);
    expect(haft.text("log")).toBe("x\n");
  });

  test("haft call runs a command to its end, and leaves nothing", () => {
    const { sleep, count } = uniqueSleep();
    const call = JSON.stringify({ command: `${sleep} & sleep 0.3; echo over` });
    expect(
      runHaft(["call", "exec", call, "--shell", "--max-call-time", "10ms"], { cwd: temporaryFolder() }).stdout,
    ).toMatch(/^over\n.*exit 0\n$/s);
    expect(count()).toBe(0);
  });
});
