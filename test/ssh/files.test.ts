import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { toQuery } from "../../src/text/search-pattern.ts";
import { latin1, numberedLines, snapshot, temporaryFolder, utf16le } from "../support/files.ts";
import { replace, runHaft, startHaft } from "../support/haft.ts";
import { testWithSshd } from "../support/machine.ts";
import { configFile, startRemote, startServer, startWithHosts } from "../support/remote.ts";

const ODD = '-n it\'s "$(touch ran)" `x` *\n界.txt';
const FILES = {
  ".gitignore": "*.log\n",
  "a.log": "needle",
  "src/a.ts": "export function area() {\r\n  return 'Needle';\r\n}\r\n",
  "src/deep/run.sh": { content: "echo needle\n", mode: 0o755 },
  "wide.txt": utf16le("a needle\n"),
  "old.txt": latin1("café needle\n"),
  "big.txt": numberedLines(40_000, (n) => `line ${n} ${n % 13 ? "" : "needle"}`),
  "link.txt": { link: "old.txt" },
  ".env": "needle",
  [ODD]: "odd needle\n",
};
const callsAt = (p) => [
  ["list", { path: p(""), maxDepth: 3 }],
  ["find_files", { path: p(""), pattern: "*.t*" }],
  ["search_text", { path: p(""), searchPattern: "NEEDLE", output: "count" }],
  ["search_text", { path: p(""), searchPattern: String.raw`\d{2}9 nee?dle$|^odd`, isRegex: true, context: 1 }],
  ["search_text", { path: p("big.txt"), searchPattern: "needle", maxResults: 1000 }],
  ["search_text", { path: p(""), searchPattern: "(", isRegex: true }],
  ["read", { paths: [p("link.txt"), p("wide.txt"), p(ODD), p("src/b.ts"), p(".env")] }],
  ["read", { path: p("big.txt"), tail: 2 }],
  ["read", { path: p("src/a.ts"), symbol: "area" }],
  ["edit", replace(p("src/a.ts"), "{\n  return", "{\n  return (")],
  ["edit", replace(p("src/deep/run.sh"), "echo", "printf")],
  ["edit", replace(p("link.txt"), "needle", "pin")],
  [
    "create",
    {
      files: [
        { path: p(`new ${ODD}/${ODD}`), content: "x".repeat(200_000) },
        { path: p(ODD), content: "more", append: true },
      ],
    },
  ],
  ["replace_text", { path: p(""), searchPattern: "(nee)dle", replacement: "$1d", isRegex: true }],
  ["patch", { path: p(""), diff: "*** Begin Patch\n*** Add File: p/q.txt\n+q\n*** End Patch" }],
  [
    "move",
    {
      moves: [
        { source: p("src/deep"), destination: p("p/deep") },
        { source: p(ODD), destination: p("-") },
      ],
    },
  ],
  ["move", { moves: [{ source: p("p"), destination: p("copy") }], copy: true }],
  ["diff", { a: p("p"), b: p("src") }],
  ["delete", { paths: [p("p"), p("link.txt"), p("big.txt")], recursive: true }],
];

for (const programs of ["ripgrep", "system", "busybox"])
  testWithSshd(`every file tool does on a host with ${programs} what it does here`, async () => {
    const far = await startRemote({ remoteFiles: FILES, server: { programs } });
    const near = await startHaft({ files: FILES, flags: ["--confirm", "never"] });
    const before = far.farTree();
    const answer = async (haft, [tool, args], root) => {
      const first = await haft.call(tool, args);
      const pages = first.includes("\nmore: ") ? await haft.pages(tool, args) : [first];
      // The paths' lengths differ, and with them where a page ends.
      const lines = pages
        .join("\n")
        .replaceAll(`${root}/`, "")
        .replaceAll(root, ".")
        .replaceAll(/^prod:/gm, "")
        .split("\n");
      return [...new Set(lines)].filter((line) => !line.startsWith("more: ")).join("\n");
    };
    const remoteCalls = callsAt((name) => `prod:${name}`);
    for (const [at, call] of callsAt((name) => name || ".").entries())
      expect(await answer(far, remoteCalls[at], `prod:${far.far}`), call[0]).toEqual(
        await answer(near, call, near.root),
      );
    expect(far.farTree()).toEqual(near.tree());
    for (let left = 9; left > 0; left--) await far.ok("undo");
    expect(far.farTree()).toEqual(before);
  });

test("the text that narrows a remote search is in every match", () => {
  const parts = [
    "a",
    "b",
    "ab",
    " ",
    "?",
    "*",
    "+",
    "{0,2}",
    "(",
    ")",
    "(?:",
    "|",
    "[ab]",
    "[^a]",
    "\\d",
    "\\x61",
    ".",
    "^",
    "\\b",
  ];
  const pattern = fc.array(fc.constantFrom(...parts), { maxLength: 6 }).map((each) => each.join(""));
  fc.assert(
    fc.property(
      pattern,
      fc.string({ unit: fc.constantFrom("a", "b", " ", "1"), maxLength: 5 }),
      (searchPattern, text) => {
        let regex = /$^/;
        try {
          regex = new RegExp(searchPattern, "u");
        } catch {
          fc.pre(false);
        }
        if (regex.test(text)) expect(text).toContain(toQuery({ searchPattern, isRegex: true }).required ?? "");
      },
    ),
    { numRuns: 20_000 },
  );
  expect(toQuery({ searchPattern: String.raw`^\s*listen_port\d+(x|y)?`, isRegex: true }).required).toBe("listen_port");
});

testWithSshd("the guard holds on a host: roots, links, secrets, deny patterns and read-only", async () => {
  const server = await startServer();
  const outside = server.folder({ "x.txt": "hush" });
  const far = server.folder({
    "app/a.txt": "a",
    out: { link: outside },
    ".env": "hush",
    "vault/x": "hush",
    "abs/x": "hush",
    ".git/config": "",
  });
  const directories = { app: { path: `${far}/app`, description: "The app." } };
  const haft = await startWithHosts(
    {
      prod: { ...server.login, roots: [far], directories, description: "Live." },
      seen: { ...server.login, readOnly: true },
    },
    { flags: ["--deny", `vault,${far}/abs,seen:${outside}`], files: { "a:b.txt": "plain", "prod:x": "odd" } },
  );
  const before = [snapshot(far), snapshot(outside)];
  expect(await haft.ok("list_roots")).toBe(
    `${haft.root}\nprod:${far} // Live.\n prod:@app = ${far}/app // The app.\nseen:/ (read-only)`,
  );
  expect(await haft.ok("read", { paths: ["prod:@app/a.txt", `seen:${far}/app/a.txt`, "a:b.txt", "./prod:x"] })).toMatch(
    /1\ta\n.*1\ta\n.*plain.*^\.\/prod:x.*odd/ms,
  );
  for (const path of [
    "prod:out/x.txt",
    `prod:${outside}/x.txt`,
    "prod:../x",
    "prod:~/x",
    "prod:.env",
    "prod:vault/x",
    "prod:abs/x",
    `seen:${outside}/x.txt`,
    "seen:/proc/self/environ",
  ])
    await haft.refused("ACCESS_DENIED", "read", { path });
  expect(await haft.ok("search_text", { path: "prod:", searchPattern: "hush", includeHidden: true })).toMatch(
    /^No matches/,
  );
  for (const path of ["prod:out/y", "prod:.git/config"])
    await haft.refused("ACCESS_DENIED", "create", { files: [{ path, content: "", overwrite: true }] });
  await haft.refused("ACCESS_DENIED", "delete", { paths: ["prod:"], recursive: true });
  await haft.refused("ACCESS_DENIED", "exec", { command: "true", cwd: `prod:${outside}` });
  await haft.refused("READ_ONLY", "edit", replace(`seen:${far}/app/a.txt`, "a", "b"));
  await haft.refused("READ_ONLY", "exec", { command: `touch ${far}/made`, host: "seen" });
  expect(await haft.refused("NOT_FOUND", "create", { files: [{ path: "prd:/x", content: "" }] })).toContain(
    "Did you mean prod?",
  );
  expect(await haft.refused("NOT_FOUND", "list", { path: "prod:@ap" })).toContain("@app");
  expect([snapshot(far), snapshot(outside)]).toEqual(before);
});

testWithSshd("every change and command on a host is confirmed, unless its rules say otherwise", async () => {
  const server = await startServer();
  const far = server.folder({ a: "a" });
  let yes = false;
  const haft = await startWithHosts(
    {
      prod: { ...server.login, commandWhitelist: ["echo"], commandBlacklist: ["^rm"] },
      dev: { ...server.login, confirm: "never", shell: false },
    },
    { flags: ["--confirm", "risky"], answer: () => yes },
  );
  await haft.refused("DECLINED", "edit", replace(`prod:${far}/a`, "a", "b"));
  await haft.refused("DECLINED", "exec", { command: "echo > a", cwd: `prod:${far}` });
  expect(await haft.ok("exec", { command: "echo a", host: "prod" })).toBe("a\nexit 0");
  await haft.ok("edit", replace(`dev:${far}/a`, "a", "c"));
  expect(haft.questions).toEqual([
    expect.stringContaining(`prod:${far}/a`),
    expect.stringContaining(`in prod:${far}:\necho > a`),
  ]);
  yes = true;
  await haft.refused("ACCESS_DENIED", "exec", { command: "rm a", host: "prod" });
  await haft.refused("ACCESS_DENIED", "exec", { command: "true", host: "dev" });
  await haft.ok("edit", replace(`prod:${far}/a`, "c", "d"));
  expect(fs.readFileSync(join(far, "a"), "utf8")).toBe("d");
});

testWithSshd("parallel edits all land, and hard links and read-only files are respected", async () => {
  const haft = await startRemote({
    remoteFiles: { a: numberedLines(12, (n) => `<${n}>`), fixed: { content: "a", mode: 0o444 } },
  });
  fs.linkSync(join(haft.far, "a"), join(haft.far, "twin"));
  await Promise.all(Array.from({ length: 12 }, (_, n) => haft.ok("edit", replace("prod:a", `<${n + 1}>`, "done"))));
  expect(haft.farText("twin")).toBe("done\n".repeat(12));
  await haft.refused("ACCESS_DENIED", "edit", replace("prod:fixed", "a", "b"));
  expect(
    runHaft(["history", `prod:${haft.far}/a`, "--config", configFile({ hosts: haft.hosts })], haft).stdout,
  ).toContain("+done");
});

testWithSshd("move and diff work between any two hosts, and undo takes a move back", async () => {
  const [one, two] = [await startServer(), await startServer({ programs: "busybox" })];
  const big = randomBytes(11_000_000);
  const tree = {
    "d/big": big,
    "d/run": { content: "x", mode: 0o750 },
    "d/l": { link: "run" },
    "d/empty/": "",
    [`d/${ODD}`]: "odd",
  };
  const [a, b] = [one.folder(), two.folder()];
  const haft = await startWithHosts(
    { one: { ...one.login, roots: [a] }, two: { ...two.login, roots: [b] } },
    { files: tree },
  );
  const same = (folder) => JSON.stringify(snapshot(folder)) === JSON.stringify(snapshot(temporaryFolder(tree)));
  const move = (source, destination, copy) => haft.ok("move", { moves: [{ source, destination }], copy });
  await move("d", "one:d");
  expect([same(a), haft.tree()]).toEqual([true, {}]);
  await move("one:d", "two:d");
  expect([same(b), snapshot(a)]).toEqual([true, {}]);
  await move("two:d", "d", true);
  expect([same(haft.root), same(b)]).toEqual([true, true]);
  fs.writeFileSync(join(b, "d/run"), "y");
  expect(await haft.ok("diff", { a: "d", b: "two:d" })).toMatch(/^[^\n]*\n?[^\n]*run[^\n]*$/);
  expect(await haft.ok("diff", { a: "two:d/run", b: "d/run" })).toContain("-y");
  fs.writeFileSync(join(b, "d/run"), "x");
  for (let left = 3; left > 0; left--) await haft.ok("undo");
  expect([same(haft.root), snapshot(a), snapshot(b)]).toEqual([true, {}, {}]);
});

testWithSshd("a full remote disk changes nothing, and the source of a move stays", async () => {
  const setup = "mount -t tmpfs -o size=256k,uid=4242 none home; printf old > home/a; chown 4242 home/a";
  const haft = await startRemote({ server: { setup }, host: { roots: [] }, files: { big: "x".repeat(900_000) } });
  expect(await haft.refused("IO_ERROR", "move", { moves: [{ source: "big", destination: "prod:~/big" }] })).toContain(
    "full",
  );
  await haft.refused("IO_ERROR", "edit", replace("prod:a", "old", "x".repeat(900_000)));
  expect(await haft.run("ls -A; cat a")).toBe("a\nold\nexit 0");
});

testWithSshd("a change that is cut off at any moment is rolled back at the next contact", async () => {
  const haft = await startRemote({
    proxied: true,
    remoteFiles: { a: "old", b: "old", "d/c": "old" },
    files: { here: "old" },
  });
  const diff =
    "*** Begin Patch\n*** Update File: a\n-old\n+new\n*** Delete File: d/c\n*** Update File: b\n-old\n+new\n*** End Patch";
  const before = haft.farTree();
  let sawHalf = false;
  // On a busy machine, both files can change before the proxy gets a turn. Then it tries again.
  for (let cutAt = 1, left = 0, spare = 30; left <= 0 || (!sawHalf && spare-- > 0); cutAt += 2) {
    await haft.ok("list", { path: "prod:" });
    left = cutAt;
    haft.proxy.onData = (direction) => {
      if (direction === "down") left--;
      // Counting alone could step over the one moment between the two files.
      if (!sawHalf && haft.farText("a") !== haft.farText("b")) left = 0;
      if (left <= 0) haft.proxy.cut();
    };
    const result = await haft.call("patch", { diff, path: "prod:" });
    sawHalf ||= haft.farText("a") !== haft.farText("b");
    expect(await haft.ok("read", { path: "here" })).toContain("old");
    haft.proxy.onData = () => {};
    await haft.ok("list", { path: "prod:" });
    if (result.startsWith("change")) await haft.ok("undo");
    else expect(result).toMatch(/^HOST_UNREACHABLE/);
    expect(haft.farTree()).toEqual(before);
  }
  expect(sawHalf).toBe(true);
});

testWithSshd("mcp-ssh's file loads with the meaning that it has there", async () => {
  const [server, jump] = [await startServer(), await startServer()];
  const [far, transfers, logs] = [
    server.folder({ "tmp/x": "x", keep: "k" }),
    temporaryFolder({ "up.txt": "up" }),
    temporaryFolder(),
  ];
  const connection = ({ login }) => ({
    host: "${ADDRESS}",
    port: login.port,
    username: "rig",
    hostKeySha256: `${login.hostKey[0]}=`,
  });
  const config = configFile({
    logDir: logs,
    defaultTimeout: 1500,
    allowedLocalRoots: [transfers],
    commandWhitelist: ["ECHO", "^sleep"],
    commandBlacklist: ["forbidden\\$\\{X}"],
    futureKey: 1,
    servers: {
      prod: {
        ...connection(server),
        password: "${RIG}",
        desc: "Live.",
        proxyJump: { ...connection(jump), privateKeyPath: jump.login.key },
        allowedRemoteRoots: [`${far}/tmp`],
        workingDirectories: { app: { path: far, desc: "The app." } },
      },
    },
  });
  const env = { MCP_SSH_CONFIG: config, ADDRESS: "127.0.0.1", RIG: "rig-pass-hush" };
  const haft = await startHaft({ env, answer: () => true });
  const exec = (command) => ({ command, host: "prod", cwd: "app" });
  expect([await haft.ok("exec", exec("echo hi")), await haft.ok("exec", exec("pwd"))]).toEqual([
    "hi\nexit 0",
    `${far}\nexit 0`,
  ]);
  expect(haft.questions).toHaveLength(1);
  for (const args of [{ command: "echo local" }, exec("echo a; echo b"), exec("/bin/rm keep")])
    await haft.refused("ACCESS_DENIED", "exec", args);
  await haft.refused("TIMEOUT", "exec", exec("sleep 30"));
  await haft.ok("move", {
    moves: [
      { source: `${transfers}/up.txt`, destination: "prod:@app/up.txt" },
      { source: "prod:@app/keep", destination: `${transfers}/down` },
    ],
    copy: true,
  });
  expect(Object.keys(snapshot(transfers))).toEqual(["down", "up.txt"]);
  for (const path of ["prod:@app/keep", "prod:@app/tmp"])
    await haft.refused("ACCESS_DENIED", "delete", { paths: [path], recursive: true });
  await haft.ok("delete", { paths: ["prod:@app/tmp/x"] });
  expect(Object.keys(snapshot(far))).toEqual(["keep", "tmp/", "up.txt"]);
  expect(runHaft(["call", "read", JSON.stringify({ path: `${transfers}/up.txt` }), haft.root], { env }).stdout).toMatch(
    /^ACCESS_DENIED/,
  );
  const printed = runHaft(["--print-config"], { env }).stdout;
  expect(printed + fs.readFileSync(join(logs, "mcp-ssh.log"), "utf8") + haft.stderr()).not.toContain("hush");
  expect(printed).toContain("Live.");
});

testWithSshd("a mistyped alias is no local name, and history takes a relative remote path", async () => {
  const { ok, refused, hosts, stateDir } = await startRemote();
  expect(await refused("NOT_FOUND", "create", { files: [{ path: "prdo:a", content: "" }] })).toContain("mean prod");
  expect(await ok("create", { files: [{ path: "./prdo:a", content: "" }] })).toContain("./prdo:a");
  await ok("create", { files: [{ path: "prod:a", content: "" }] });
  expect(runHaft(["history", "prod:a", "--config", configFile({ hosts })], { stateDir }).stdout).toContain("change 2");
});
