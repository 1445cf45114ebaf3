import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { temporaryFolder, writeTree } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";
import { POSIX, SLOW, testWithGit, UNPRIVILEGED } from "../support/machine.ts";

const needles = (...names) => Object.fromEntries(names.map((name) => [name, "needle\n"]));
const rows = (text) => text.split("\n").filter((line) => !/^(skipped|more|No matches|total)/.test(line));

const PROJECT = {
  ...needles(
    "src/a.ts",
    "src/b.log",
    "src/keep.log",
    ".hidden/c.ts",
    "node_modules/p/d.ts",
    "node_modules/q/e.ts",
    "out/f.ts",
    "dist/g.ts",
  ),
  ".gitignore": "\uFEFF*.log\r\n!keep.log\r\n/out/\r\n",
  "package.json": "{}",
};
const USUAL = ["dist/g.ts", "src/a.ts", "src/keep.log"];

test.for([
  [{}, USUAL],
  [{ includeHidden: true }, [".hidden/c.ts", ...USUAL]],
  [{ respectGitIgnore: false }, [...USUAL, "out/f.ts", "src/b.log"]],
  [{ includeIgnored: true }, [...USUAL, "out/f.ts", "src/b.log", "node_modules/p/d.ts", "node_modules/q/e.ts"]],
  [{ includeExcludedGlobs: ["node_modules/p/**", "*.log"] }, [...USUAL, "node_modules/p/d.ts", "src/b.log"]],
  [{ includeExcludedGlobs: ["**/node_modules/q"] }, [...USUAL, "node_modules/q/e.ts"]],
  [{ exclude: ["dist", "*.log"] }, ["src/a.ts"]],
  [{ path: "node_modules/p" }, ["node_modules/p/d.ts"]],
  [{ path: "out" }, ["out/f.ts"]],
  [{ path: "src" }, ["src/a.ts", "src/keep.log"]],
  [{ pattern: "*.log" }, ["src/keep.log"]],
  [{ pattern: "{src,out}/**/*.ts" }, ["src/a.ts"]],
])("all four tools walk alike with %j", async ([options, expected]) => {
  const haft = await startHaft({ files: PROJECT });
  const args = { pattern: "*.{ts,log}", ...options };
  const sorted = expected.toSorted();
  expect(rows(await haft.ok("find_files", args))).toEqual(sorted);
  expect(rows(await haft.ok("search_text", { ...args, searchPattern: "needle", output: "files" }))).toEqual(sorted);
  expect(
    (await haft.ok("replace_text", { ...args, searchPattern: "needle", replacement: "x", dryRun: true })).match(
      /(?<=^edit )\S+/gm,
    ),
  ).toEqual(sorted);
  const listed = rows(await haft.ok("list", { ...args, maxDepth: 9 })).filter((row) => !row.endsWith("/"));
  expect(listed.map((row) => row.trim()).sort()).toEqual(expected.map((path) => path.split("/").at(-1)).sort());
});

test("dist is skipped only beside a manifest, in a tree with no .gitignore", async () => {
  const haft = await startHaft({ files: { ...needles("app/dist/a", "docs/build/b"), "app/package.json": "{}" } });
  expect(await haft.ok("search_text", { searchPattern: "needle", output: "files" })).toBe(
    "docs/build/b\nskipped: 1 ignored (includeIgnored)",
  );
});

test("an empty answer names the rule that emptied it", async () => {
  const haft = await startHaft({ files: { ...needles("mm/a.c", "fs/b.c"), ".gitignore": "*.o\n/*\n!/debian/\n" } });
  for (const [tool, args] of [
    ["search_text", { searchPattern: "needle" }],
    ["find_files", { pattern: "*.c" }],
    ["list", {}],
  ]) {
    expect(await haft.ok(tool, args)).toMatch(/^No .*\nskipped: .*fs, mm; by "\/\*" in .gitignore; includeIgnored/);
  }
});

testWithGit("ignore files mean what they mean to git", SLOW, async () => {
  const root = temporaryFolder();
  const git = (...args) =>
    execFileSync("git", ["-c", "core.excludesFile=", "-c", "core.ignoreCase=false", ...args], {
      cwd: root,
      encoding: "utf8",
    });
  git("init", "-q");
  const folders = ["", "a/", "a/a/", "a/b/", "a/b/a/", "b/", "b/ab/"];
  writeTree(root, needles(...folders.flatMap((folder) => ["x", "x.c", "ba", "a.x.c"].map((name) => folder + name))));
  const haft = await startHaft({ root });
  const name = fc.constantFrom(
    "a",
    "b",
    "x",
    "*",
    "**",
    "*.c",
    "?",
    "a*",
    "*a",
    "[ab]",
    "[!a]*",
    "*.[b-d]",
    "?*.*",
    "\\x",
    "x ",
    "[[:alpha:]]",
  );
  const rule = fc
    .tuple(
      fc.constantFrom("", "", "!"),
      fc.constantFrom("", "/"),
      fc.array(name, { minLength: 1, maxLength: 3 }),
      fc.constantFrom("", "", "/"),
    )
    .map(([not, start, names, end]) => not + start + names.join("/") + end);
  const rules = fc.array(rule, { maxLength: 4 }).map((lines) => lines.join("\n"));
  const property = fc.asyncProperty(rules, rules, async (top, nested) => {
    writeTree(root, { ".gitignore": top, "a/.gitignore": nested });
    const expected = git("ls-files", "--others", "--exclude-standard")
      .split("\n")
      .filter((path) => path);
    expect(rows(await haft.ok("find_files", { pattern: "*", type: "file" })).sort()).toEqual(expected.sort());
  });
  await fc.assert(property, { numRuns: 300 });
});

test.runIf(POSIX)("an unreadable folder, odd links and a pipe do not stop a walk", async () => {
  const files = {
    ...needles("ok/a.txt", "locked/b.txt"),
    "closed.txt": { content: "needle", mode: 0 },
    dangling: { link: "none" },
    self: { link: "." },
  };
  const haft = await startHaft({ files, prefix: UNPRIVILEGED });
  fs.chmodSync(haft.path("locked"), 0);
  execFileSync("mkfifo", [haft.path("pipe")]);
  for (const [tool, args] of [
    ["list", { maxDepth: 9 }],
    ["find_files", { pattern: "*.txt" }],
    ["search_text", { searchPattern: "needle" }],
  ]) {
    const text = await haft.ok(tool, args);
    expect(text.match(/a\.txt/g)).toHaveLength(1);
    expect(text).toMatch(tool === "search_text" ? /2 unreadable \(locked, closed.txt\)/ : /1 unreadable \(locked\)/);
  }
});

test("a nested .git is not walked", async () => {
  const haft = await startHaft({
    files: needles("sub/a", ...Array.from({ length: 10_000 }, (_, n) => `sub/.git/${n % 50}/${n}`)),
  });
  expect(await haft.ok("search_text", { searchPattern: "needle", includeHidden: true })).toBe("sub/a\n1:needle");
});

test("no glob, from a caller or an ignore file, makes matching blow up", async () => {
  const pattern = `${"*a".repeat(100)}*b`;
  const haft = await startHaft({
    files: { ["a".repeat(200)]: "", ".gitignore": `${pattern}\n${"[".repeat(900)}\n${"**/".repeat(200)}x` },
  });
  expect(await haft.ok("find_files", { pattern })).toMatch(/^No matches/);
  await haft.refused("TOO_LARGE", "find_files", { pattern: "{a,b}".repeat(100) });
  await haft.refused("INVALID_INPUT", "find_files", { pattern: "../*" });
});

test("list puts folders first, and folds deep ones so that the top is whole", async () => {
  const many = Array.from({ length: 30 }, (_, n) => `big/deep/${n}`);
  const haft = await startHaft({ files: needles("a.txt", "z/b.txt", "big/c.txt", ...many) });
  expect(await haft.ok("list")).toBe("big/\nz/\na.txt");
  expect(rows(await haft.ok("list", { maxDepth: 5, maxEntries: 10 })).slice(0, -1)).toEqual([
    "big/",
    "  deep/ (30 entries)",
    "  c.txt",
    "z/",
    "  b.txt",
    "a.txt",
  ]);
  expect(await haft.ok("list", { details: true })).toMatch(/a.txt\t7 B\t\d{4}-/);
  expect((await haft.pages("list", { path: "big/deep", maxEntries: 7 })).flatMap(rows)).toEqual(
    many.map((path) => path.slice(9)).sort(),
  );
});

test("find_files matches parts of names, filters, sorts and pages", async () => {
  const haft = await startHaft({ files: { "Utils/x.ts": "1", "a/myUTIL.ts": "333", "a-b/c.ts": "22", "b.ts": "" } });
  fs.utimesSync(join(haft.root, "b.ts"), 2e9, 2e9);
  const find = async (args) =>
    (await haft.pages("find_files", { pattern: "*.ts", maxResults: 1, ...args }))
      .flatMap(rows)
      .map((row) => row.split("\t")[0]);
  expect(await find({ pattern: "util" })).toEqual(["Utils/", "a/myUTIL.ts"]);
  expect(await find({ pattern: "a/my" })).toEqual(["a/myUTIL.ts"]);
  expect(await find({ pattern: "*", type: "directory" })).toEqual(["Utils/", "a/", "a-b/"]);
  expect(await find({ pattern: "*" })).toEqual([
    "Utils/",
    "Utils/x.ts",
    "a/",
    "a/myUTIL.ts",
    "a-b/",
    "a-b/c.ts",
    "b.ts",
  ]);
  expect(await find({ maxDepth: 0 })).toEqual(["b.ts"]);
  expect(await find({ sortBy: "name" })).toEqual(["b.ts", "a-b/c.ts", "a/myUTIL.ts", "Utils/x.ts"]);
  expect(await find({ sortBy: "size" })).toEqual(["a/myUTIL.ts", "a-b/c.ts", "Utils/x.ts", "b.ts"]);
  expect((await find({ sortBy: "modified" }))[0]).toBe("b.ts");
});

test("a walk that runs out of time says so, and its pages still hold everything once", SLOW, async () => {
  const names = Array.from({ length: 3000 }, (_, n) => `${n % 30}/${n}/f`);
  const haft = await startHaft({
    files: needles(...names),
    flags: ["--max-call-time", "20ms", "--max-result-tokens", "100000"],
  });
  for (const [tool, args] of [
    ["find_files", { pattern: "f" }],
    ["search_text", { searchPattern: "needle", output: "files" }],
  ]) {
    const text = (await haft.pages(tool, { ...args, maxResults: 9999 })).join("\n");
    expect(text).toContain("The walk stopped");
    expect(text.match(/^\d+\/\d+\/f$/gm).sort()).toEqual(names.toSorted());
  }
});
