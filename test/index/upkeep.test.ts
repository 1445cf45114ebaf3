// @module-tag slow

import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import fc from "fast-check";
import { expect, test } from "vitest";
import { noServers } from "../support/compilers.ts";
import { latin1, numberedLines, temporaryFolder, writeTree } from "../support/files.ts";
import { HAFT, runHaft, sitesIn, startHaft as start } from "../support/haft.ts";
import { LINUX, testWithGit, testWithLimits, testWithMounts, withMounts } from "../support/machine.ts";
import { PROJECTS } from "./projects.ts";

const FILES = {
  "lib/f.ts": "export function f() {}\n",
  "one.ts": 'import { f } from "./lib/f";\nf();\n',
};
const startHaft = (options) => start({ ...options, flags: [...(options.flags ?? []), ...noServers()] });
const callers = async (haft) => sitesIn(await haft.ok("find_symbol", { name: "f", show: "callers" })).join("\n");
const indexerOf = ({ pid }) => Number(fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"));
const indexFiles = (folder) =>
  fs
    .readdirSync(folder)
    .filter((name) => /^index-.*db$/.test(name))
    .map((name) => join(folder, name));

test("answers follow another program's edits, and Haft's own", async () => {
  const haft = await startHaft({ files: FILES });
  expect(await callers(haft)).toBe("one.ts:2");
  haft.write({
    "lib/f.ts": `${"\n".repeat(20)}${FILES["lib/f.ts"]}`,
    "new/two.ts": 'import { f } from "../lib/f";\n\nf();',
  });
  fs.rmSync(haft.path("one.ts"));
  await expect.poll(() => callers(haft)).toBe("new/two.ts:3");
  expect(await haft.ok("find_symbol", { name: "f" })).toMatch(/^lib\/f.ts:21 /);
  await haft.ok("move", { moves: [{ source: "new", destination: "newer" }] });
  expect(await callers(haft)).toBe("newer/two.ts:3");
  await haft.ok("undo");
  expect(await callers(haft)).toBe("new/two.ts:3");
  fs.rmSync(haft.root, { recursive: true });
  await haft.call("overview");
  haft.write(FILES);
  await expect.poll(() => callers(haft)).toBe("one.ts:2");
});

test.runIf(LINUX)("nothing starts before a question, and ignored folders are not entered or watched", async () => {
  const junk = Array.from({ length: 50 }, (_, n) => [`node_modules/p${n}/package.json`, "{}"]);
  const haft = await startHaft({
    files: { ...FILES, ...Object.fromEntries(junk), "node_modules/p1/x.js": "function far() {}" },
  });
  await haft.ok("list");
  expect(indexerOf(haft)).toBe(0);
  fs.utimesSync(haft.path("node_modules"), 0, 1);
  expect(await haft.ok("overview")).toMatch(/skipped: 1 ignored \(node_modules\)\nindex: 2 files/);
  expect(await haft.ok("outline", { path: "node_modules/p1/x.js" })).toContain("function far()");
  const folder = `/proc/${indexerOf(haft)}/fdinfo`;
  const watches = fs
    .readdirSync(folder)
    .flatMap((name) => fs.readFileSync(join(folder, name), "utf8").match(/^inotify/gm) ?? []);
  expect([watches.length, fs.statSync(haft.path("node_modules")).atimeMs]).toEqual([2, 0]);
  expect(await haft.ok("find_symbol", { name: "far", path: "node_modules/p1" })).toMatch(/^node_modules\/p1\/x.js:1/);
});

test("a bad file costs only itself and is named, and a new grammar starts afresh", async () => {
  const haft = await startHaft({
    files: {
      ...FILES,
      "broken.ts": "export function kept() {}\nfunction ( {{",
      "huge.ts": "f();\n".repeat(4_000_000),
      "packed.js": "function a(){};".repeat(5000),
      "old.py": latin1("# café\ndef older(): pass\n"),
      "clip.ts": Buffer.from([0x47, 0, 0, 1]),
      "deep.js": `x = ${"[\n".repeat(150_000)}`,
    },
  });
  const text = await haft.ok("overview");
  for (const named of [
    "broken.ts (syntax, line 2)",
    "huge.ts (too large)",
    "packed.js (minified)",
    "old.py (not UTF-8)",
    "clip.ts (binary)",
    "deep.js (",
  ])
    expect(text).toContain(named);
  expect(text).toMatch(/broken.ts: kept/);
  expect(text).toMatch(/old.py: older/);
  expect(await callers(haft)).toMatch(/^one.ts:2\nBy text, .*: huge.ts:1,.*\nnot parsed/);

  const [root, stateDir, copy] = [temporaryFolder(FILES), temporaryFolder(), temporaryFolder()];
  fs.cpSync(dirname(HAFT), join(copy, "dist"), { recursive: true });
  fs.symlinkSync(join(HAFT, "../../node_modules"), join(copy, "node_modules"), "junction");
  const index = () =>
    spawnSync(process.execPath, [join(copy, "dist/haft.js"), "index", root, "--state-dir", stateDir], {
      encoding: "utf8",
    }).stdout;
  expect(index()).toContain("(2 parsed");
  expect(index()).toContain("(0 parsed");
  writeTree(root, { "one.ts": "", "lib/f.ts": FILES["lib/f.ts"] });
  expect(index()).toContain("(1 parsed");
  fs.copyFileSync(
    join(copy, "dist/grammars/tree-sitter-tsx.wasm.gz"),
    join(copy, "dist/grammars/tree-sitter-typescript.wasm.gz"),
  );
  expect(index()).toContain("(2 parsed");
  expect(indexFiles(join(stateDir, "index"))).toHaveLength(1);
});

testWithGit("the index follows branch switches and .gitignore", async () => {
  const haft = await startHaft({ files: FILES });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
      cwd: haft.root,
      stdio: "ignore",
    });
  const commit = () => [git("add", "-A"), git("commit", "-m", "x")];
  git("init", "-b", "main");
  commit();
  git("switch", "-c", "other");
  fs.rmSync(haft.path("lib"), { recursive: true });
  haft.write({ "lib.ts": FILES["lib/f.ts"], "one.ts": 'import { f } from "./lib";\n\nf();' });
  commit();
  for (const [branch, row] of [
    ["main", "one.ts:2"],
    ["other", "one.ts:3"],
    ["main", "one.ts:2"],
  ]) {
    git("switch", branch);
    await expect.poll(() => callers(haft), { timeout: 5000 }).toBe(row);
  }
  haft.write({ "lib/f.ts": "export function f() { f(); }", ".gitignore": "one.ts" });
  git("rm", "--cached", "one.ts");
  await expect.poll(() => callers(haft)).toBe("lib/f.ts:1 in f");
});

test.runIf(LINUX)("the index survives lost events and its own crash, and ends with Haft", async () => {
  const haft = await startHaft({ files: { ...FILES, "logs/": "" }, flags: ["--index"] });
  await expect.poll(() => indexerOf(haft), { timeout: 20_000 }).toBeGreaterThan(0);
  expect(await callers(haft)).toBe("one.ts:2");
  process.kill(indexerOf(haft), "SIGSTOP");
  const queueLength = Number(fs.readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
  for (let n = 0; n <= queueLength; n++) fs.appendFileSync(haft.path(`logs/${n % 2}`), "x");
  haft.write({ "one.ts": `\n${FILES["one.ts"]}` });
  process.kill(indexerOf(haft), "SIGCONT");
  expect(await callers(haft)).toBe("one.ts:3");

  process.kill(indexerOf(haft), "SIGKILL");
  haft.write(FILES);
  expect(await callers(haft)).toBe("one.ts:2");
  const indexer = indexerOf(haft);
  process.kill(haft.pid, "SIGKILL");
  const isRunning = () => spawnSync("grep", ["-q", "State:.[RSD]", `/proc/${indexer}/status`]).status === 0;
  await expect.poll(isRunning, { timeout: 10_000 }).toBe(false);
});

testWithLimits("where the system gives too few watches, the index polls and says so", async () => {
  const prefix = ["unshare", "-r", "sh", "-ec", 'echo 1 > /proc/sys/user/max_inotify_watches; exec "$@"', "sh"];
  const haft = await startHaft({ files: FILES, prefix });
  expect(await haft.ok("overview")).toContain("polled");
  haft.write({ "lib/g.ts": "export function g() {}" });
  await expect.poll(() => haft.ok("find_symbol", { name: "g" }), { timeout: 5000 }).toMatch(/^lib\/g.ts:1/);
});

testWithMounts("a root with too many files is explained, and a path narrows it", async () => {
  const root = temporaryFolder();
  // Mounting one folder many times is quicker than making the files.
  const prefix = withMounts(`cd '${root}'; mount -t tmpfs none .; cd '${root}'; mkdir -p 0 app/src app/.git
    (cd 0; seq 10000 | xargs touch); for n in $(seq 30); do mkdir $n; mount --bind 0 $n; done
    echo 'import b' > app/src/a.py; touch app/b.py`);
  const haft = await startHaft({ root, prefix });
  expect(await haft.refused("TOO_LARGE", "overview", {})).toContain("Pass the path of one project");
  expect(await haft.ok("dependencies", { path: "app/src/a.py" })).toBe("app/b.py");
  await haft.ok("annotate", { path: "0", exclude: true });
  await haft.ok("annotate", { path: "1", exclude: true });
  expect(await haft.ok("overview")).toContain("index: 2 files");
});

test("several processes share one index and one set of annotations", async () => {
  const many = Array.from({ length: 300 }, (_, n) => [`m${n}.py`, numberedLines(20, (m) => `def g${n}_${m}(): pass`)]);
  const first = await startHaft({ files: { ...FILES, ...Object.fromEntries(many) } });
  const all = [
    first,
    ...(await Promise.all([1, 2].map(() => startHaft({ root: first.root, stateDir: first.stateDir })))),
  ];
  expect(await Promise.all(all.map(callers))).toEqual(Array(3).fill("one.ts:2"));
  await first.ok("edit", { path: "one.ts", edits: [{ oldText: "f();", newText: "\nf();" }] });
  await first.ok("annotate", { path: "one.ts", summary: "Shared." });
  for (const haft of all) {
    await expect.poll(() => callers(haft)).toBe("one.ts:3");
    expect(await haft.ok("outline", { path: "one.ts" })).toContain("Shared.");
  }
  expect(indexFiles(join(first.stateDir, "index"))).toHaveLength(1);
  expect(runHaft(["index", first.root], first).stdout).toContain("(0 parsed");
});

test.for([
  ["its head", (path) => fs.writeFileSync(path, "rubbish".repeat(1000))],
  ["its pages", (path) => fs.writeFileSync(path, fs.readFileSync(path).fill(7, 8192))],
  ["one file's facts", (path) => new DatabaseSync(path).exec("UPDATE files SET details = x'0102'")],
])("an index with damage in %s is rebuilt, and annotations survive", ([, damage]) => {
  const where = { cwd: temporaryFolder(FILES), stateDir: temporaryFolder() };
  runHaft(["call", "annotate", '{"path":"one.ts","summary":"Kept."}'], where);
  const before = runHaft(["call", "overview"], where).stdout;
  damage(indexFiles(join(where.stateDir, "index"))[0]);
  expect(before).toMatch(/lib\/f.ts: f\n.*Kept/);
  expect(runHaft(["call", "overview"], where).stdout).toBe(before);
});

test("annotations in a newer format are refused untouched, and answers go on without them", async () => {
  const stateDir = temporaryFolder();
  const database = new DatabaseSync(join(stateDir, "notes.db"));
  database.exec("PRAGMA user_version = 99");
  database.close();
  const bytes = fs.readFileSync(join(stateDir, "notes.db"));
  const haft = await startHaft({ files: FILES, stateDir });
  expect(await haft.refused("UNAVAILABLE", "annotate", { path: "one.ts", summary: "x" })).toContain("newer Haft");
  expect(await callers(haft)).toMatch(/^one.ts:2\nAnnotations are missing/);
  expect(fs.readFileSync(join(stateDir, "notes.db"))).toEqual(bytes);
});

test("without a state folder, the index lives in memory", async () => {
  const haft = await startHaft({ files: FILES, stateDir: join(temporaryFolder({ file: "" }), "file/state") });
  expect(await callers(haft)).toMatch(/^one.ts:2\nThe index is only in memory/);
});

test("a project moved with its .haft keeps its index and annotations, which no tool can reach", async () => {
  const [first, moved] = [temporaryFolder(FILES), join(temporaryFolder(), "moved")];
  const run = (cwd, ...args) => runHaft([...args, "--index-in-project"], { cwd }).stdout;
  run(first, "call", "annotate", '{"path":"one.ts","importance":7}');
  expect(run(first, "index")).toContain("(2 parsed");
  fs.cpSync(first, moved, { recursive: true });
  expect(run(moved, "index")).toContain("(0 parsed");
  expect(run(moved, "call", "overview")).toContain("7 one.ts");
  await (await startHaft({ root: moved })).refused("ACCESS_DENIED", "read", { path: ".haft/notes.db" });
  const planted = temporaryFolder({ ".haft/notes.db": { link: "../one.ts" }, ...FILES });
  expect(run(planted, "call", "annotate", '{"path":"one.ts","importance":7}')).toMatch(/^UNAVAILABLE/);
});

test("after any edits, renames and deletes, the updated index equals a fresh one", async () => {
  const pick = (list, n) => list[n % list.length];
  const lines = (path) => fs.readFileSync(path, "utf8").split("\n");
  const STEPS = {
    dropLine: (path, _, n) =>
      fs.writeFileSync(
        path,
        lines(path)
          .toSpliced(n % lines(path).length, 1)
          .join("\n"),
      ),
    copyLine: (path, other, n) => fs.appendFileSync(path, `\n${pick(lines(other), n)}\n`),
    shift: (path) => fs.writeFileSync(path, lines(path).toSpliced(1, 0, "").join("\n")),
    copy: (path, other) => path === other || fs.copyFileSync(other, path),
    rename: (path, other, n) =>
      fs.renameSync(path, join(dirname(other), `${n % 2 ? "x" : ""}${path.split(/[\\/]/).at(-1)}`)),
    renameFolder: (path, _, n, root) => dirname(path) === root || fs.renameSync(dirname(path), `${dirname(path)}_${n}`),
    remove: (path) => fs.rmSync(path),
    ignore: (path, other) => fs.writeFileSync(join(dirname(other), ".gitignore"), path.split(/[\\/]/).at(-1)),
  };
  const languages = Object.keys(PROJECTS);
  const step = fc.tuple(fc.constantFrom(...Object.keys(STEPS), "dropLine", "copyLine"), fc.nat(), fc.nat(), fc.nat());
  const filesIn = (root) =>
    fs
      .readdirSync(root, { recursive: true })
      .sort()
      .map((name) => join(root, name))
      .filter((path) => fs.statSync(path).isFile());
  async function everything(haft, roots) {
    const answers = [await haft.ok("overview", { maxTokens: 7000 })];
    for (const show of ["definitions", "references"])
      answers.push(...(await haft.pages("find_symbol", { name: "*", show })));
    for (const path of roots.flatMap(filesIn)) answers.push(await haft.call("dependencies", { path }));
    return answers;
  }
  const rounds = fc.array(fc.array(step, { minLength: 1, maxLength: 2 }), { minLength: 2, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(rounds, async (steps) => {
      const roots = languages.map((language) => temporaryFolder(PROJECTS[language].files));
      const updated = await startHaft({ roots });
      await updated.ok("overview");
      for (const round of steps) {
        for (const [offset, root] of roots.entries())
          for (const [name, a, b, n] of round) {
            const files = filesIn(root);
            if (files.length > 1) STEPS[name](pick(files, a + offset), pick(files, b), n, root);
          }
        await updated.ok("overview");
      }
      const fresh = await startHaft({ roots });
      const expected = await everything(fresh, roots);
      await expect.poll(() => everything(updated, roots), { timeout: 8000 }).toEqual(expected);
      await Promise.all([updated, fresh].map(({ client }) => client.close()));
    }),
    { numRuns: Number(process.env.RUNS ?? 2), endOnFailure: true },
  );
});
