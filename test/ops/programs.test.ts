import { createSocket } from "node:dgram";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { changeIn } from "../support/haft.ts";
import { testWithServerTools as test } from "../support/machine.ts";
import { startOps } from "../support/remote.ts";

test("system and process operations run their programs", async () => {
  const { look, change, refuses, run, far, ok } = await startOps({
    remoteFiles: { "logs/big.log": "x".repeat(500_000) },
    host: { description: "the shop", directories: { logs: { path: "/var/log", description: "all logs" } } },
  });
  const expected = {
    get_system_info: /^user: rig\nuptime:.*\nkernel: Linux.*\n.*\nMem:/,
    hostname: /^\S+$/,
    id: /^uid=4242\(rig\)/,
    uname: /^Linux \S+/,
    uptime: /load average/,
    free: /Mem:/,
    env: /^USER=rig$/m,
    pwd: far,
    mount: / on \/ type/,
    df_h: /Avail/,
    df_inode: /IFree/,
    ps: /^USER +PID/,
    ps_top: /^USER +PID/,
    ping_server: "reachable",
    list_working_directories: "logs  /var/log  all logs",
  };
  for (const [op, pattern] of Object.entries(expected)) expect(await look(op), op).toMatch(pattern);
  expect(await ok("ops_inspect", { op: "list_servers" })).toBe("prod  the shop");
  expect(await look("free", { grep: "^(Mem|Nope)" })).toMatch(/^Mem:.*$/);
  expect(await look("echo", { text: "-n $HOME `id`" })).toBe("-n $HOME `id`");
  expect(await look("which", { commandName: "git" })).toMatch(/bin\/git$/);
  expect(await look("check_dependencies", { commands: ["git", "nope"] })).toMatch(/bin\/git\nnope: missing$/);
  expect(await look("du_sh", { path: "logs" })).toMatch(/^\d+K\t\.\/logs$/);
  expect(await look("du_largest", { path: "." })).toContain("./logs/big.log");
  expect(await refuses("UNAVAILABLE", "nvidia_smi")).toContain("no program nvidia-smi on prod");

  await run("exec -a 'napper --password=hush1' sleep 600 <logs/big.log", { background: true });
  await expect
    .poll(() => look("pgrep", { pattern: "^napper", fullCommand: true }))
    .toMatch(/^\d+ napper --password=\*\*\* 600$/);
  const pid = Number.parseInt(await look("pgrep", { pattern: "^napper", fullCommand: true }), 10);
  expect(await look("ps", { grep: "hush1" })).toBe("No line matches grep.");
  expect(await look("lsof", { path: "logs/big.log" })).toContain(String(pid));
  expect(await change("kill_process", { pid })).toBe("ok");
  await expect.poll(() => look("pgrep", { pattern: "^napper", fullCommand: true })).toBe("exit 1");
  expect(await change("execute_command", { command: "echo $((6*7)); exit 3" })).toBe("42\nexit 3");
});

test("file operations work, keep a file's form, and can be undone", async () => {
  const {
    look,
    change,
    refuses,
    ok,
    far,
    farText,
    farTree,
    text: localText,
  } = await startOps({
    files: { "up.txt": "sent\n" },
    remoteFiles: { "app.conf": "\uFEFFport=80\r\nname=é\r\nPort=81\r\n", "site/a.html": "<b>\n" },
  });
  const before = farTree();
  const filePath = "app.conf";
  expect(await look("cat", { filePath })).toBe("port=80\nname=é\nPort=81");
  expect(await look("head", { filePath, lines: "1" })).toBe("port=80");
  expect(await look("tail", { filePath, lines: 2, grep: "na" })).toBe("name=é");
  expect(await look("sed", { filePath, startLine: 2, endLine: 2 })).toBe("name=é");
  expect(await look("grep", { filePath, pattern: "^P" })).toMatch(/3\W+Port=81$/);
  expect(await look("grep_r", { path: ".", pattern: "<b|port", include: ["*.html", "*.css"] })).toMatch(
    /a\.html\n1\W+<b>$/,
  );
  expect(await look("find", { path: ".", type: "f", name: "*.html" })).toBe("./site/a.html");
  expect(await look("ll", { cwd: "site" })).toMatch(/^-rw.* rig .* a\.html$/m);
  expect(await look("stat", { filePath })).toContain("regular file");
  expect(await look("file", { path: filePath })).toContain("CRLF");

  const changes = [
    await change("replace_in_file", { filePath, search: "=80", replace: "=$1" }),
    await change("append_text_file", { filePath, content: "x=1\n" }),
    await change("edit_text_file", { filePath: "-new file", content: "123" }),
    await change("mkdir", { path: "a/b", parents: true }),
    await change("touch", { filePath: "a/empty" }),
    await change("cp", { source: "site", destination: "a", recursive: true, preserve: true }),
    await change("mv", { source: "-new file", destination: "a/b" }),
    await change("ln", { target: "site", linkPath: "current" }),
    await change("ln", { target: "a", linkPath: "current", force: true }),
    await change("rm_safe", { path: "site", recursive: true }),
    await change("upload_file", { localPath: "up.txt", remotePath: "a/new/" }),
    await change("download_file", { remotePath: "a/site/a.html", localPath: "down.html" }),
  ];
  expect(farText(filePath)).toBe("\uFEFFport=$1\r\nname=é\r\nPort=81\r\nx=1\r\n");
  expect(["current/b/-new file", "a/empty", "a/new/up.txt"].map(farText)).toEqual(["123", "", "sent\n"]);
  expect(localText("down.html")).toBe("<b>\n");
  await refuses("INVALID_INPUT", "cp", { source: "a", destination: "c" });
  for (const each of changes.toReversed()) await ok("undo", { change: changeIn(each) });
  expect(farTree()).toEqual(before);

  await change("chmod", { mode: 700, path: "site", recursive: true });
  await change("chown", { owner: "rig", path: "site" });
  await change("ln", { target: "site/a.html", linkPath: "hard", symbolic: false });
  fs.utimesSync(join(far, "hard"), 1, 1);
  await change("touch", { filePath: "hard" });
  const { mode, nlink, mtimeMs } = fs.statSync(join(far, "site/a.html"));
  expect([mode & 0o777, nlink, mtimeMs > 1000]).toEqual([0o700, 2, true]);
});

test("git operations work, run no configured program on a look, and hide sensitive files", async () => {
  const { look, change, refuses, run, farTree } = await startOps();
  await run(`git config --global user.name Rig; git config --global user.email rig@localhost; git init -qb main origin; cd origin
    echo one >a; echo TOKEN=hush >.env; git add .; git commit -qm first; git clone -q . ../app; echo two >a; git commit -qam second`);
  const app = { cwd: "app" };
  expect(await change("git_fetch", { ...app, all: true, prune: true })).toContain("origin/main");
  expect(await change("git_pull", app)).toContain("Fast-forward");
  expect(await change("git_switch", { ...app, branch: "old", create: true, startPoint: "HEAD~1" })).toContain(
    "new branch 'old'",
  );
  await run(
    "cd app; echo three >a; echo TOKEN=hush2 >.env; for k in core.fsmonitor diff.external; do git config $k 'touch ran'; done",
  );
  const before = farTree();
  expect(await look("git_status", app)).toMatch(/On branch old[\s\S]*modified: +a/);
  expect(await look("git_branch", app)).toBe("  main\n* old");
  expect(await look("git_log", { ...app, path: "a" })).toMatch(/^\w+ first$/);
  for (const [op, added] of [
    ["git_diff", "+three"],
    ["git_show", "+one"],
  ]) {
    expect(await look(op, app)).toMatch(new RegExp(`\\${added}\nleft out: 1 denied path$`));
    expect(await look(op, app)).not.toContain("hush");
  }
  expect(await look("git_diff", { ...app, from: "old", to: "main" })).toContain("-one\n+two");
  expect(farTree()).toEqual(before);
  const [blob] = (await run("git -C app rev-parse HEAD:.env")).split("\n");
  expect(await look("git_show", { ...app, commit: blob })).toMatch(/exit 128$/);
  await refuses("INVALID_INPUT", "git_show", { ...app, commit: "HEAD:.env" });
});

test("archives round-trip, and none writes outside its folder or past the guard", async () => {
  const { change, refuses, run, farText } = await startOps({
    remoteFiles: { "site/é b.txt": "x\n", "keys/.env": "A=1", "out/side": "" },
  });
  await change("tar_create", { sourcePaths: ["site"], outputPath: "a:b.tgz", gzip: true });
  await change("tar_extract", { archivePath: "a:b.tgz", destination: "t/new", gzip: true });
  await change("zip", { sourcePaths: ["site"], outputPath: "-m.zip" });
  await change("unzip", { archivePath: "-m.zip", destination: "z" });
  expect(["t/new/site/é b.txt", "z/site/é b.txt"].map(farText)).toEqual(["x\n", "x\n"]);
  expect(await change("tar_extract", { archivePath: "a:b.tgz", destination: "z" })).toContain(
    "replaced 1 file for good: site/é b.txt",
  );
  for (const op of ["tar_create", "zip"])
    expect(await refuses("ACCESS_DENIED", op, { sourcePaths: ["keys"], outputPath: "k.zip" })).toContain(
      "Something in",
    );

  await run(`set -e; mkdir -p w/l w/.git/hooks planted; cd w; touch l/f .git/hooks/x; tar -Pcf ../up.tar ../out/side; tar -Pcf ../abs.tar $PWD/l/f
    tar -cf ../hook.tar .git; tar -cf ../plain.tar l/f; zip -q ../up.zip ../out/side; rm -r l; ln -s ../out l; tar -cf ../link.tar l l/side
    zip -qy ../link.zip l l/side; ln -s ../out ../planted/l`);
  for (const archivePath of ["up.tar", "abs.tar", "hook.tar", "link.tar", "up.zip", "link.zip"])
    await refuses("ACCESS_DENIED", archivePath.endsWith("zip") ? "unzip" : "tar_extract", {
      archivePath,
      destination: "into",
    });
  await refuses("ACCESS_DENIED", "tar_extract", { archivePath: "plain.tar", destination: "planted" });
  await refuses("INVALID_INPUT", "tar_extract", { archivePath: "up.zip", destination: "into" });
});

test("network operations reach loopback servers", async () => {
  const web = createServer(async (request, response) =>
    response.end(`${request.method} ${request.url} ${request.headers["x-a"]} ${await text(request)}`),
  );
  const dns = createSocket("udp4").on("message", (query, { port, address }) => {
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    const answer = Buffer.from(question.at(-3) === 1 ? "c00c000100010000003c00047f000009" : "", "hex");
    dns.send(
      Buffer.concat([
        query.subarray(0, 2),
        Buffer.from([0x85, 0x80, 0, 1, 0, answer.length && 1, 0, 0, 0, 0]),
        question,
        answer,
      ]),
      port,
      address,
    );
  });
  const server = `127.53.${process.pid % 250}.1`;
  await Promise.all([once(web.listen(0, "127.0.0.1"), "listening"), once(dns.bind(53, server), "listening")]);
  onTestFinished(() => void [web.close(), dns.close()]);
  const { port } = web.address();
  const { look, change } = await startOps();
  expect(await look("ip_addr")).toContain("127.0.0.1/8");
  expect(await look("ip_route")).not.toMatch(/exit \d+$/);
  for (const op of ["ss", "netstat"]) expect(await look(op, { grep: `:${port} ` })).toContain("LISTEN");
  expect(await look("ping_host", { host: "127.0.0.1", count: 1 })).toContain("1 received");
  expect(await look("traceroute", { host: "127.0.0.1", maxHops: 1 })).toMatch(/^ 1 .*127\.0\.0\.1/m);
  expect(await look("nslookup", { host: "shop.test.", server })).toContain("127.0.0.9");
  expect(await look("dig", { host: "shop.test", recordType: "A", server })).toContain("127.0.0.9");
  const request = { method: "put", url: `http://127.0.0.1:${port}/[1-2]`, headers: ["X-A: b"], body: "@/etc/passwd" };
  expect(await change("curl_http", request)).toBe("PUT /[1-2] b @/etc/passwd\nHTTP 200");
});
