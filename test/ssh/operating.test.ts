import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { snapshot, writeTree } from "../support/files.ts";
import { replace, runHaft, startHaft } from "../support/haft.ts";
import { POSIX, SLOW, testWithOtherServers, testWithSshd } from "../support/machine.ts";
import { configFile, startOps, startRemote } from "../support/remote.ts";

const copying = (source, destination, more) => ({ moves: [{ source, destination }], copy: true, ...more });
const SUDO = { setup: "echo 'rig ALL=NOPASSWD: ALL' >sudoers; chmod 440 sudoers; mount -B sudoers /etc/sudoers" };

test.runIf(POSIX)("a copy onto a folder changes only what differs, and undo takes it back", SLOW, async () => {
  const haft = await startHaft();
  const path = fc
    .array(fc.constantFrom("a", "b", "x.log"), { minLength: 1, maxLength: 3 })
    .map((names) => names.join("/"));
  const content = fc.constantFrom("1", "2", { content: "1", mode: 0o755 }, { link: "a" });
  const tree = fc
    .dictionary(path, content, { maxKeys: 5 })
    .map((files) =>
      Object.fromEntries(
        Object.entries(files).filter(([name]) => !Object.keys(files).some((other) => other.startsWith(`${name}/`))),
      ),
    );
  let round = 0;
  await fc.assert(
    fc.asyncProperty(tree, tree, async (ours, theirs) => {
      const [source, destination] = [`s${++round}`, `d${round}`];
      const [from, to] = [source, destination].map((name) => join(haft.root, name));
      for (const [folder, files] of [
        [from, ours],
        [to, theirs],
      ])
        writeTree(folder, { same: "s", ...files });
      const [before, { ino }] = [snapshot(to), fs.statSync(join(to, "same"))];
      const text = await haft.ok("move", copying(source, destination, { overwrite: true }));
      expect([snapshot(to), fs.statSync(join(to, "same")).ino]).toEqual([snapshot(from), ino]);
      if (text !== "No change.") await haft.ok("undo");
      expect(snapshot(to)).toEqual(before);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("merge keeps what only the destination has, and what is excluded is neither copied nor removed", async () => {
  const haft = await startHaft({
    files: { "s/a": "new", "s/x.log": "s", "d/a": "old", "d/own": "d", "d/up/y.log": "d", "d/up/z": "d" },
  });
  const names = () => Object.keys(snapshot(join(haft.root, "d")));
  expect(await haft.ok("move", copying("s", "d/", { merge: true, exclude: ["*.log"] }))).toMatch(
    /^change 1\nedited d.a rev \w+$/,
  );
  expect(names()).toEqual(["a", "own", "up/", "up/y.log", "up/z"]);
  await haft.ok("move", copying("s", "d", { overwrite: true, exclude: ["*.log"] }));
  expect(names()).toEqual(["a", "up/", "up/y.log"]);
});

test("a copy onto a folder leaves secrets and protected files on both sides as they are", async () => {
  const files = {
    "s/a": "2",
    "s/.env": "DEV",
    "s/id_rsa": "s",
    "d/.env": "PROD",
    "d/.git/HEAD": "d",
    "d/cache/x": "d",
  };
  const haft = await startHaft({ files });
  const before = snapshot(join(haft.root, "d"));
  for (const way of [{ merge: true }, { overwrite: true, exclude: ["s/cache"] }]) {
    expect(await haft.ok("move", copying("s", "d", way))).toMatch(/Neither copied nor deleted: [23] sensitive/);
    expect(snapshot(join(haft.root, "d"))).toEqual({ ...before, a: snapshot(join(haft.root, "s")).a });
    await haft.ok("undo");
    expect(snapshot(join(haft.root, "d"))).toEqual(before);
  }
});

testWithSshd(
  "a bulk copy that is cut off at any moment leaves the tree wholly before or after",
  { timeout: 180_000 },
  async () => {
    const site = (text, folder) =>
      Object.fromEntries(
        Array.from({ length: 24 }, (_, n) => [`site/${n % 3 ? "d" : folder}/${n}`, n % 2 ? text : "same"]),
      );
    const haft = await startRemote({
      proxied: true,
      files: site("new", "added/deep"),
      remoteFiles: site("old", "dropped"),
    });
    const [before, after] = [haft.farTree(), haft.tree()];
    const outcomes = new Set();
    for (let cutAt = 1, left = 0; left <= 0; cutAt += 1 + Math.floor(cutAt / 8)) {
      await haft.ok("list", { path: "prod:" });
      left = cutAt;
      haft.proxy.onData = (direction) => direction === "down" && --left <= 0 && haft.proxy.cut();
      const result = await haft.call("move", copying("site", "prod:site", { overwrite: true }));
      haft.proxy.onData = () => {};
      await haft.ok("list", { path: "prod:" });
      outcomes.add(result.split(/\W/)[0]);
      expect(haft.farTree(), result).toEqual(result.startsWith("change") ? after : before);
      if (result.startsWith("change")) await haft.ok("undo");
    }
    expect([...outcomes]).toEqual(["HOST_UNREACHABLE", "change"]);
  },
);

testWithOtherServers("the named root-owned files can be changed, with a question and undo, and no others", async () => {
  const haft = await startRemote({
    server: SUDO,
    answer: () => true,
    remoteFiles: { "etc/app.conf": "old\n", "etc/other": "old\n", "etc/mine": "old\n" },
  });
  const etc = join(haft.far, "etc");
  execFileSync("chown", ["root:root", etc, join(etc, "app.conf"), join(etc, "other")]);
  fs.chmodSync(join(etc, "app.conf"), 0o600);
  const hosts = { prod: { ...haft.hosts.prod, confirm: "changes", sudoFiles: [`${etc}/*.conf`] } };
  const flags = ["--config", configFile({ hosts })];
  const sudoer = await startHaft({ flags, answer: () => true });
  const before = haft.farTree();
  await haft.refused("ACCESS_DENIED", "read", { path: "prod:etc/app.conf" });
  await sudoer.ok("edit", replace("prod:etc/app.conf", "old", "new"));
  expect(sudoer.questions[0]).toContain(`As root, through sudo: prod:${etc}/app.conf`);
  expect([haft.farText("etc/app.conf"), fs.statSync(join(etc, "app.conf"))]).toMatchObject([
    "new\n",
    { uid: 0, mode: 0o100600 },
  ]);
  await sudoer.ok("create", { files: [{ path: "prod:etc/b.conf", content: "b" }] });
  await sudoer.ok("delete", { paths: ["prod:etc/app.conf"] });
  // The login owns this one, but not its folder.
  await sudoer.ok("edit", replace("prod:etc/mine", "old", "new"));
  for (const [tool, args] of [
    ["edit", replace("prod:etc/other", "old", "new")],
    ["delete", { paths: ["prod:etc/other"] }],
    ["create", { files: [{ path: "prod:etc/new", content: "" }] }],
    ["create", { files: [{ path: "prod:etc/.haft-000000000000-1", content: "" }] }],
    ["move", { moves: [{ source: "prod:etc/b.conf", destination: "prod:etc/b" }] }],
  ])
    await sudoer.refused("ACCESS_DENIED", tool, args);
  await sudoer.ok("undo", { since: "start" });
  expect([haft.farTree(), fs.statSync(join(etc, "app.conf")).uid]).toEqual([before, 0]);
  expect((await runHaft(["doctor", ...flags])).stdout).toContain("host prod: logged in, and sudo works");
});

testWithOtherServers("a host with no sudo says so, and one with no SFTP takes commands and operations", async () => {
  const haft = await startOps({
    server: { sftp: false },
    remoteFiles: { a: "a" },
    host: { sudoFiles: ["/**/*.conf"] },
  });
  expect(await haft.refused("ACCESS_DENIED", "read", { path: "prod:a.conf" })).toContain("sudo fails");
  expect((await runHaft(["doctor", "--config", configFile({ hosts: haft.hosts })])).stdout).toMatch(
    /FAIL host prod: sudo fails/,
  );
  expect(await haft.run("cat a")).toBe("a\nexit 0");
  expect(await (await startOps({ server: { programs: "busybox" } })).look("ps_top")).toMatch(/PID/);
});

testWithSshd("a failed check takes the edit back, or says how to", async () => {
  const haft = await startOps({ remoteFiles: { conf: "good\n" } });
  const steps = [
    { op: "append_text_file", args: { filePath: "conf", content: "bad\n" } },
    { op: "execute_command", args: { command: "! grep -q bad conf" } },
  ];
  expect(await haft.call("ops_change", { host: "prod", steps, undoOnFailure: true })).toMatch(
    /exit 1\nundid change 1$/,
  );
  expect(haft.farText("conf")).toBe("good\n");
  expect(await haft.call("ops_change", { host: "prod", steps })).toMatch(/To go back: undo \{"change":3\}$/);
});

describe.for([
  { name: "here", test, start: (files) => startHaft({ files }).then((haft) => ({ ...haft, at: "", far: haft.root })) },
  {
    name: "on a host",
    test: testWithSshd,
    start: (remoteFiles) => startRemote({ remoteFiles }).then((haft) => ({ ...haft, at: "prod:" })),
  },
])("logs $name", ({ test, start }) => {
  const LOG = `${"an ordinary line\r\n".repeat(700_000)}ERROR last\r\n`;

  test("read and search_text look inside .gz", async () => {
    const packed = gzipSync(LOG);
    const haft = await start({
      "l/a.1.gz": packed,
      "l/a.2.gz": gzipSync("ERROR small\n"),
      "l/b.tar.gz": packed,
      "cut.gz": packed.subarray(0, 9000),
    });
    expect(await haft.ok("read", { path: `${haft.at}l/a.1.gz`, tail: 1 })).toMatch(
      /a.1.gz \(gzip\) lines.*\n\S+\tERROR last$/,
    );
    expect(await haft.ok("search_text", { path: `${haft.at}l`, searchPattern: "error" })).toMatch(
      /a.1.gz\n700001:ERROR last\n.*a.2.gz\n1:ERROR small\nskipped: 1 binary$/,
    );
    expect(await haft.ok("search_text", { path: `${haft.at}l/a.2.gz`, searchPattern: "s.all", isRegex: true })).toMatch(
      /1:ERROR small$/,
    );
    expect(await haft.refused("NOT_TEXT", "read", { path: `${haft.at}cut.gz` })).toContain("cut short");
    await haft.refused("NO_MATCH", "replace_text", { path: `${haft.at}l`, searchPattern: "ERROR", replacement: "" });
  });

  test("a line can be appended to a file of any size, and undone unless others have written since", async () => {
    const haft = await start({ log: LOG });
    const [path, end] = [join(haft.far, "log"), () => fs.readFileSync(path, "latin1").slice(LOG.length)];
    expect(await haft.ok("create", { files: [{ path: `${haft.at}log`, content: "mine\n", append: true }] })).toMatch(
      /log \(appended 1 line\)$/,
    );
    expect(await haft.ok("undo", { dryRun: true })).toContain("@@ at the end @@\n-mine");
    await haft.ok("undo");
    expect(end()).toBe("");
    await haft.ok("undo", { change: 2 });
    fs.appendFileSync(path, "theirs\n");
    await haft.refused("STALE", "undo", { change: 1, force: true });
    await haft.call("undo", { since: "start", force: true });
    expect(end()).toBe("mine\r\ntheirs\n");
  });
});

testWithSshd("the code index answers for a project on a host, and sees every change there", SLOW, async () => {
  const haft = await startRemote({
    flags: ["--deny", "hidden.ts"],
    remoteFiles: {
      ".gitignore": "out\n",
      "src/a.ts": "export function total(a: number) {\n  return a;\n}\n",
      "src/b.ts": 'import { total } from "./a";\nimport "./b.css";\nexport const b = total(1);\n',
      "src/b.css": "",
      "src/hidden.ts": 'import { total } from "./a";\ntotal(2);\n',
      "out/a.ts": "export function total() {}\n",
    },
  });
  await haft.run("git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a");
  const callers = () => haft.ok("find_symbol", { path: "prod:", name: "total", show: "callers" });
  expect((await callers()).match(/src.\w+\.ts:\d.*/g)).toEqual([expect.stringMatching(/b.ts:3 .*total\(1\)/)]);
  expect(await haft.ok("overview", { path: "prod:src" })).toContain("a.ts");
  expect(await haft.ok("dependencies", { path: "prod:src/b.ts" })).toMatch(/a\.ts.*b\.css/s);
  await haft.run("sed -i s/number/string/ src/a.ts; cp src/b.ts src/c.ts; rm src/b.ts");
  expect((await callers()).match(/\w+\.ts:\d/g)).toEqual(["c.ts:3"]);
  expect(await haft.ok("changes", { path: "prod:" })).toMatch(/a\.ts: ~total\n affects \S*c\.ts/);
  const mirrored = fs.readdirSync(haft.stateDir, { recursive: true }).filter((path) => path.endsWith(".ts"));
  expect(mirrored.map((path) => path.slice(-8)).sort()).toEqual(["src/a.ts", "src/c.ts"]);
});
