import { execFileSync } from "node:child_process";
import fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { temporaryFolder, utf16le } from "../support/files.ts";
import { replace, startHaft } from "../support/haft.ts";
import { SLOW, testWithGit } from "../support/machine.ts";

/** Each has a NOTE, a function `area` with the parameter `side` and a 7 in its body, and a type with the field `wide`. */
const SOURCES = {
  "a.ts": "// NOTE\nexport interface Box { wide: number }\nexport function area(side: number) { return 7; }\n",
  "a.js": "// NOTE\nexport function area(side) { return 7; }\n",
  "a.py": '"""NOTE"""\ndef area(side):\n    return 7\n',
  "a.c": "/* NOTE */\nstruct Box { int wide; };\nint area(int side) { return 7; }\n",
  "a.cpp": "// NOTE\nstruct Box { int wide; };\nint area(int side) { return 7; }\n",
  "a.rs": "// NOTE\npub struct Box { pub wide: i32 }\npub fn area(side: i32) -> i32 { return 7; }\n",
  "a.go": "// NOTE\npackage a\ntype Box struct { wide int }\nfunc Area(side int) int { return 7 }\n",
  "a.rb": "# NOTE\ndef area(side)\n  return 7\nend\n",
  "a.lua": "-- NOTE\nlocal M = {}\nfunction M.area(side) return 7 end\nreturn M\n",
  "a.zig": "// NOTE\npub const Box = struct { wide: i32 };\npub fn area(side: i32) i32 { return 7; }\n",
  "a.php": "<?php\n// NOTE\ninterface Box { function wide(); }\nfunction area($side) { return 7; }\n",
  "A.cs": "// NOTE\npublic interface Box { int wide(); }\npublic class A { public int Area(int side) { return 7; } }\n",
  "A.java": "// NOTE\ninterface Box { int wide(); }\npublic class A { public int area(int side) { return 7; } }\n",
};
const LIBRARY = {
  "lib.ts":
    "/** Does sums. */\n\nexport function add(a) { return a; }\nexport function idle() {}\nexport class Pot { boil() {} }\n",
  "barrel.ts": 'export { add as plus } from "./lib";\nexport * from "./loop";\n',
  "loop.ts": 'export * from "./barrel";\n',
  "direct.ts": 'import { add, Pot } from "./lib";\n\nadd(1);\nexport const pot = new Pot();\n',
  "far.ts": 'import { plus } from "./loop";\nimport { pot } from "./direct";\nplus(2);\npot.boil();\n',
  "bystander.ts": 'import { idle } from "./lib";\nidle();\n',
  "namesake.ts": "function add() {}\nadd();\n",
};

async function indexed(options) {
  const haft = await startHaft(options);
  await haft.ok("overview");
  const since = new Date(Date.now() + 1).toISOString();
  await new Promise((resolve) => setTimeout(resolve, 30));
  return { ...haft, changes: (path) => haft.ok("changes", { since, path }) };
}

const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd, stdio: "pipe" });
function commit(cwd) {
  for (const step of ["init", "add -A", "commit -m one"]) git(cwd, ...step.split(" "));
}

test("a change is classified from the trees, in all 13 languages", SLOW, async () => {
  const haft = await indexed({ files: SOURCES });
  const edits = {
    comments: (text) => text.replace("NOTE", "Another note").replace("return 7", "return   7").replaceAll("\n", "\r\n"),
    body: (text) => text.replace("7", "8"),
    types: (text) => text.replace("wide", "tall"),
    exports: (text) => text.replace(/(area)/i, "$1Of"),
  };
  for (const [kind, edit] of Object.entries(edits))
    for (const [path, text] of Object.entries(SOURCES).filter(([, each]) => edit(each) !== each)) {
      await haft.ok("create", { files: [{ path, content: edit(text), overwrite: true }] });
      expect(await haft.changes(path)).toMatch(new RegExp(`^${kind} ${path}`));
    }
  expect(await haft.changes("a.ts")).toBe("exports a.ts: -area +areaOf");
});

test("no spacing, comment, quote style or encoding is more than formatting", SLOW, async () => {
  const tokens = "export function f ( a : string , b = 'x' ) { return [ a , b ] ; }".split(" ");
  const haft = await indexed({ files: { "a.ts": tokens.join(" ") } });
  const gaps = fc.array(fc.constantFrom("  ", "\t", " /* c */ "), {
    minLength: tokens.length,
    maxLength: tokens.length,
  });
  const property = fc.asyncProperty(gaps, fc.boolean(), async (spaces, isWide) => {
    const text = tokens.map((token, at) => token.replaceAll("'", '"') + spaces[at]).join("");
    const content = (isWide ? utf16le(text) : Buffer.from(text)).toString("base64");
    await haft.ok("create", { files: [{ path: "a.ts", content, encoding: "base64", overwrite: true }] });
    expect(await haft.changes()).toBe("comments a.ts");
  });
  await fc.assert(property, { numRuns: 25 });
});

test("staleness follows the names that broke, through renames and cycles, and nothing else", async () => {
  const haft = await indexed({ files: LIBRARY });
  for (const path of Object.keys(LIBRARY)) await haft.ok("annotate", { path, summary: "Mine." });
  const stale = async () =>
    [...(await haft.ok("overview")).matchAll(/(\w+)\.ts.*\(stale\)/g)].map(([, name]) => name).sort();
  await haft.ok("edit", replace("lib.ts", "Does sums", "Adds"));
  await haft.ok("edit", replace("lib.ts", "return a", "return +a"));
  await haft.ok("edit", replace("lib.ts", "export class", "export const more = 1;\nexport class"));
  expect(await stale()).toEqual(["lib"]);
  await haft.ok("edit", replace("lib.ts", "add(a)", "add(a, b)"));
  expect(await stale()).toEqual(["barrel", "direct", "far", "lib"]);
  expect(await haft.ok("outline", { path: "far.ts" })).toContain("may be stale: add changed in lib.ts");
  expect(await haft.ok("outline", { path: "lib.ts" })).toMatch(/last change: \S+ exports ~add\n/);
  expect(await haft.changes()).toMatch(
    /^exports lib.ts: ~add \+more\n affects (?=.*barrel)(?=.*direct)(?=.*far)(?!.*(bystander|namesake))/,
  );
  await haft.ok("annotate", { path: "far.ts", summary: "Checked." });
  expect(await stale()).not.toContain("far");
});

test("a change's result names the callers that it affects", async () => {
  const haft = await startHaft({ files: LIBRARY });
  const notes = async (...call) => (await haft.ok(...call)).split("\n").filter((line) => line.includes("used at"));
  expect(await notes("edit", replace("lib.ts", "return a", "return +a"))).toEqual([]);
  expect(await notes("edit", replace("lib.ts", "add(a)", "add(a, b)"))).toEqual([
    "add has changed; used at barrel.ts:1 direct.ts:1,3 far.ts:1,3",
  ]);
  expect(await notes("edit", replace("lib.ts", "boil", "simmer"))).toEqual([
    "Pot.boil is gone; used at far.ts:4 (guess)",
  ]);
  const rename = { searchPattern: "idle", replacement: "rest" };
  expect(await notes("replace_text", { ...rename, dryRun: true })).toEqual([]);
  expect(await notes("replace_text", rename)).toEqual([]);
  const hiding = replace("lib.ts", "export function rest", "function rest");
  for (const dryRun of [true, false])
    expect(await notes("edit", { ...hiding, dryRun })).toEqual(["rest is gone; used at bystander.ts:1,2"]);
  await haft.ok("undo");
  expect(await notes("move", { moves: [{ source: "lib.ts", destination: "sums.ts" }] })).toEqual([
    expect.stringMatching(/^The old path is still used at .*bystander.ts:1( |$)/),
  ]);
  await haft.ok("undo");
  expect(await notes("delete", { paths: ["lib.ts"] })).toContain("rest is gone; used at bystander.ts:1,2");
});

test("callers are named where no import ties them to the file", async () => {
  const files = {
    "go.mod": "module m\n",
    "a.go": "package m\nfunc Area() {}\n",
    "b.go": "package m\nfunc B() { Area() }\n",
    "geo.py": "def area(side):\n    pass\n",
    "use.py": "import geo\ngeo.area(1)\n",
    "geo.h": "int area(int side);\n",
    "use.c": '#include "geo.h"\nint main() { return area(1); }\n',
  };
  const haft = await startHaft({ files });
  expect(await haft.ok("edit", replace("a.go", "Area", "Size"))).toContain("Area is gone; used at b.go:2");
  expect(await haft.ok("edit", replace("geo.py", "area", "size"))).toContain("area is gone; used at use.py:2");
  expect(await haft.ok("edit", replace("geo.h", "side", "side, int up"))).toMatch(/area has changed; used at use.c:2$/);
});

test("with no index and no git, the journal tells what files were", async () => {
  const haft = await startHaft({ files: { ...LIBRARY, "notes.md": "x" } });
  for (const name of fs.readdirSync(haft.root)) fs.utimesSync(haft.path(name), 1e9, 1e9);
  const quiet = await startHaft({ root: haft.root, stateDir: haft.stateDir, flags: ["--toolsets", "files"] });
  await quiet.ok("edit", replace("lib.ts", "return a", "return -a"));
  await quiet.ok("move", { moves: [{ source: "namesake.ts", destination: "other.ts" }] });
  await quiet.ok("delete", { paths: ["bystander.ts"] });
  await quiet.ok("edit", replace("notes.md", "x", "y"));
  const expected = "deleted bystander.ts\nmoved namesake.ts -> other.ts\nbody lib.ts: add\nchanged notes.md";
  expect(await haft.ok("changes", { since: "10 min" })).toBe(expected);
  expect(await haft.ok("changes")).toMatch(/\nWith no commit/);
  await haft.refused("INVALID_INPUT", "changes", { since: "2026-13-45" });
});

testWithGit("a ref is compared with the disk, and shows no denied file", async () => {
  const haft = await startHaft({
    files: { ...LIBRARY, "secret.ts": "export const a = 1;", "é x.ts": "" },
    flags: ["--deny", "secret.ts"],
  });
  commit(haft.root);
  expect(await haft.ok("changes", { since: "HEAD" })).toMatch(/^No changes/);
  haft.write({
    "lib.ts": LIBRARY["lib.ts"].replace("idle", "busy"),
    "far.ts": LIBRARY["far.ts"],
    "secret.ts": "export const b = 1;",
    "é x.ts": "export type T = 1;",
    "new.py": "def fresh():\n    pass\n",
  });
  const expected = "exports lib.ts: -idle +busy\n affects bystander.ts\ntypes é x.ts: +T\nadded new.py: +fresh";
  expect(await haft.ok("changes")).toBe(expected);
  git(haft.root, "add", "-A");
  git(haft.root, "commit", "-m", "two");
  expect(await haft.ok("changes", { since: "HEAD~1" })).toBe(expected);
  for (const since of ["nonesuch", "--output=x", "HEAD:secret.ts"])
    await haft.refused("NOT_FOUND", "changes", { since });
});

testWithGit("a repository can neither run a program nor point to another", async () => {
  const outside = temporaryFolder({ "private.ts": "export const hidden = 1;" });
  commit(outside);
  const haft = await startHaft({
    files: { "own/a.ts": "let a;", "own/.gitattributes": "* filter=x diff=x", "sub/.git": `gitdir: ${outside}/.git\n` },
  });
  commit(haft.path("own"));
  for (const key of ["filter.x.clean", "diff.x.textconv", "core.fsmonitor"])
    git(haft.path("own"), "config", key, `touch '${haft.root}/ran'`);
  haft.write({ "own/a.ts": "let b;" });
  expect(await haft.ok("changes", { since: "HEAD", path: "own" })).toMatch(/^body own\/a.ts/);
  expect(fs.existsSync(haft.path("ran"))).toBe(false);
  expect(await haft.refused("UNAVAILABLE", "changes", { since: "HEAD", path: "sub" })).not.toContain("private");
  git(outside, "worktree", "add", haft.path("linked"));
  expect(await haft.ok("changes", { since: "HEAD", path: "linked" })).toMatch(/^No changes/);
});

test("a rename or a move that breaks imports says so, but not of those that were broken before", async () => {
  const haft = await startHaft({
    files: {
      "trim.ts": "export function trim() {}\n",
      "use.ts": 'import "./gone";\nimport { trim } from "./trim";\nexport const x = trim();\n',
    },
  });
  expect(await haft.ok("replace_text", { searchPattern: "trim", replacement: "cut" })).toContain(
    "Imports that lead nowhere (./cut): use.ts:2",
  );
  expect(await haft.ok("undo")).not.toContain("nowhere");
  expect(await haft.ok("move", { moves: [{ source: "use.ts", destination: "deep/use.ts" }] })).toMatch(
    /nowhere \(.*\.\/trim\): deep\/use.ts:1,2/,
  );
});

test("a folder's move names the imports that it breaks, and no others", async () => {
  const haft = await startHaft({
    files: {
      "src/util/a.ts": 'import "./b";\nimport "../k";\nimport "./gone";\n',
      "src/util/b.ts": "",
      "src/k.ts": 'import "lib/util";\n',
      "src/main.ts": 'import "./k";\nimport "./util/a";\n',
      "pkg/__init__.py": "",
      "pkg/sub/__init__.py": "from . import a\n",
      "pkg/sub/a.py": "",
      "main.py": "import pkg\nfrom pkg import sub\nimport pkg.sub.a\n",
      "alone/a.ts": 'import "../src/k";\n',
    },
  });
  const notes = async (source, destination, more) =>
    (await haft.ok("move", { moves: [{ source, destination }], ...more })).match(/^(Imports|To mend).*/gm);
  const lost = "Imports that lead nowhere (./util/a, ../k): src/main.ts:2 src/deep/u/a.ts:2";
  expect(await notes("src/util", "src/deep/u")).toEqual([lost, expect.stringContaining("updateImports")]);
  expect(await haft.ok("undo")).not.toContain("nowhere");
  expect(await notes("src/util", "src/deep/u", { updateImports: true })).toBeNull();
  expect(await haft.ok("undo")).not.toContain("nowhere");
  expect(await notes("pkg/sub", "pkg/part")).toContainEqual(expect.stringMatching(/: main.py:2,3$/));
  expect(await notes("alone", "apart")).toBeNull();
});
