import fs from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { latin1, numberedLines, utf16be, utf16le } from "../support/files.ts";
import { PROTOCOLS, replace, startHaft } from "../support/haft.ts";
import { POSIX, SLOW, UNPRIVILEGED } from "../support/machine.ts";

const marked = (mark, text) => text.split(/\r?\n/).map((line) => mark + line);
const WAYS = {
  edit: (oldText, newText) => replace("f", oldText, newText),
  replace_text: (searchPattern, replacement) => ({ path: "f", searchPattern, replacement }),
  patch: (oldText, newText) => ({
    path: "f",
    diff: ["@@", ...marked("-", oldText), ...marked("+", newText)].join("\n"),
  }),
};
const DOLLARS = "$& $$ $1 $' $`";

describe.for(Object.keys(WAYS))("%s keeps every other byte", (tool) => {
  test.for([
    ["CRLF line ends", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\nc\r\n"],
    ["CRLF line ends, given as CRLF", "a\r\nb\r\nc\r\n", "a\r\nb", "a\r\nx\r\nb", "a\r\nx\r\nb\r\nc\r\n"],
    ["mixed line ends", "a\r\nb\nc\r\nd", "b", "B", "a\r\nB\nc\r\nd"],
    ["no final newline", "a\r\nd", "d", "D\nE", "a\r\nD\r\nE"],
    ["a BOM", "\uFEFFone\n", "one", "two", "\uFEFFtwo\n"],
    ["UTF-16, little-endian", utf16le("😀\r\nhi\r\n"), "hi", "hé", utf16le("😀\r\nhé\r\n")],
    ["UTF-16, big-endian", utf16be("hi\r\n"), "hi", "hé", utf16be("hé\r\n")],
    ["Latin-1", latin1("caf\xE9\nx=1\n"), "x=1", "x=2", latin1("caf\xE9\nx=2\n")],
    ["dollar signs in the new text", "a\nX\nb", "X", DOLLARS, `a\n${DOLLARS}\nb`],
  ])("%s", async ([, before, oldText, newText, after]) => {
    const haft = await startHaft({ files: { f: before } });
    await haft.ok(tool, WAYS[tool](oldText, newText));
    expect(haft.bytes("f")).toEqual(Buffer.from(after));
  });

  test("text that the file cannot hold is refused", async () => {
    const haft = await startHaft({ files: { f: latin1("caf\xE9\nx=1\n") } });
    expect(await haft.refused("INVALID_INPUT", tool, WAYS[tool]("x=1", "x=界"))).toContain("not valid UTF-8");
  });
});

test("with its encoding named, a file takes what that encoding can hold", async () => {
  const haft = await startHaft({ files: { f: latin1("caf\xE9\n") } });
  await haft.refused("INVALID_INPUT", "edit", { ...replace("f", "café", "界"), encoding: "latin1" });
  await haft.ok("edit", { ...replace("f", "café", "thé"), encoding: "latin1" });
  expect(haft.bytes("f")).toEqual(latin1("th\xE9\n"));
});

test.for([
  ["trailing space", "x(a,  \n  b) y\n", "(a,\n  b)", "(c)", "x(c) y\n"],
  ["indentation", "\tif a:\n\t  b\nc\n", "if a:\n  b\n", "if a:\n  b\n\n  d\n", "\tif a:\n\t  b\n\n\t  d\nc\n"],
  ["indentation", "if a:\n  b", "    if a:\n      b", "    while a:\n      b", "while a:\n  b"],
  ["line ends", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "x\na\nb\nc\nD", "x\r\na\r\nb\nc\r\nD\n"],
])("forgives %s, and says so", async ([what, before, oldText, newText, after]) => {
  const haft = await startHaft({ files: { f: before } });
  expect(await haft.ok("edit", replace("f", oldText, newText))).toContain(`ignoring ${what}`);
  expect(haft.text("f")).toBe(after);
});

test("a near miss shows the nearest lines, and two matches name both", async () => {
  const content = numberedLines(5000, (n) => (n === 3 || n === 9 ? "twice" : `const value${n} = compute(${n});`));
  const haft = await startHaft({ files: { f: content, g: "  a\n    b\naaa\n" } });
  const wrong = content.split("\n").slice(2999, 3039).join("\n").replace("compute(3020)", "derive(3020)");
  expect(await haft.refused("NO_MATCH", "edit", replace("f", wrong, "x"))).toContain(
    "3020\tconst value3020 = compute(3020);",
  );
  expect(await haft.refused("NO_MATCH", "edit", replace("f", "let value777 = compute(777)", "x"))).toContain(
    "777\tconst",
  );
  expect(await haft.refused("AMBIGUOUS", "edit", replace("f", "twice", "x"))).toContain("lines 3, 9");
  await haft.refused("NO_MATCH", "edit", replace("g", "a\nb", "x"));
  await haft.refused("AMBIGUOUS", "edit", replace("g", "aa", "x"));
});

test("line edits refer to the file as it was; text edits follow in order", async () => {
  const haft = await startHaft({ files: { f: "1\n2\n3\n4" } });
  const edits = [
    { oldText: "new", newText: "newer", replaceAll: true },
    { startLine: 1, endLine: 0, newText: "new\nnew\n" },
    { startLine: 2, endLine: 3, newText: "" },
    { startLine: 5, endLine: 4, newText: "5" },
  ];
  expect(await haft.ok("edit", { path: "f", edits })).toMatch(/^change 1\nedited f \+3 -2 at line 1 rev [\da-f]{8}$/);
  expect(haft.text("f")).toBe("newer\nnewer\n1\n4\n5");
  for (const bad of [
    [{ startLine: 6, endLine: 6 }],
    [
      { startLine: 1, endLine: 2 },
      { startLine: 2, endLine: 2 },
    ],
    [{ startLine: 1 }],
    [{ oldText: "" }],
  ]) {
    await haft.refused("INVALID_INPUT", "edit", { path: "f", edits: bad.map((edit) => ({ ...edit, newText: "x" })) });
  }
});

test("several files change together or not at all, and a dry run changes none", async () => {
  const haft = await startHaft({ files: { a: "a\n", b: "b\n" } });
  expect(await haft.refused("NO_MATCH", "edit", { files: [replace("a", "a", "A"), replace("b", "z", "Z")] })).toMatch(
    /^NO_MATCH: b:/,
  );
  const files = [replace("a", "a", "A"), replace("b", "b", "B"), replace("./a", "A", "AA")];
  expect(await haft.ok("edit", { files, dryRun: true })).toMatch(/^dry run.*-a\n\+AA.*-b\n\+B$/s);
  expect(haft.text("a")).toBe("a\n");
  await haft.ok("edit", { files });
  expect([haft.text("a"), haft.text("b")]).toEqual(["AA\n", "B\n"]);
  expect(await haft.ok("edit", replace("a", "AA", "AA"))).toMatch(/^No change/);
});

test("what rests on a revision is stale once the file has changed", async () => {
  const haft = await startHaft({ files: { f: "a\nb\n" } });
  const byLine = { path: "f", edits: [{ startLine: 1, endLine: 1, newText: "x" }] };
  const [, revision] = /rev (\w+)/.exec(await haft.ok("read", { path: "f" }));
  haft.write({ f: "theirs\na\nb\n" });
  await haft.refused("STALE", "edit", { ...replace("f", "b", "B"), revision });
  await haft.refused("STALE", "edit", byLine);
  await haft.ok("edit", replace("f", "b", "B"));
  await haft.refused("STALE", "create", { files: [{ path: "f", content: "", overwrite: true }] });
  await haft.ok("read", { path: "f" });
  const [, next] = /rev (\w+)/.exec(await haft.ok("edit", byLine));
  await haft.ok("edit", { ...byLine, edits: [{ startLine: 2, endLine: 2, newText: "y" }], revision: next });
  expect(haft.text("f")).toBe("x\ny\nB\n");
});

test.runIf(POSIX)("modes, hard links and symbolic links are kept", async () => {
  const files = {
    "run.sh": { content: "a", mode: 0o755 },
    "key.txt": { content: "a", mode: 0o600 },
    hard: "a",
    target: "a",
    link: { link: "target" },
  };
  const haft = await startHaft({ files });
  fs.linkSync(haft.path("hard"), haft.path("hard2"));
  const before = haft.tree();
  await haft.ok("edit", { files: ["run.sh", "key.txt", "hard", "link"].map((path) => replace(path, "a", "b")) });
  expect(haft.tree()).toEqual(
    Object.fromEntries(Object.entries(before).map(([name, entry]) => [name, entry.replace(/ a$/, " b")])),
  );
  await haft.ok("undo");
  expect(haft.tree()).toEqual(before);
});

test.runIf(process.getuid?.() === 0).for([[[]], [UNPRIVILEGED]])(
  "another user's file keeps its owner, run under %j",
  async ([prefix]) => {
    const haft = await startHaft({ files: { f: { content: "a", mode: 0o666 } }, prefix });
    fs.chownSync(haft.path("f"), 4242, 4243);
    await haft.ok("edit", replace("f", "a", "b"));
    expect(fs.statSync(haft.path("f"))).toMatchObject({ uid: 4242, gid: 4243 });
    expect(haft.tree()).toEqual({ f: "666 b" });
  },
);

test.for(PROTOCOLS)("of 40 edits at once on %s, none is lost", async (protocol) => {
  const haft = await startHaft({ protocol, files: { f: numberedLines(40, (n) => `old ${n};`) } });
  await Promise.all(
    Array.from({ length: 40 }, (_, n) => haft.ok("edit", replace("f", `old ${n + 1};`, `new ${n + 1};`))),
  );
  expect(haft.text("f")).toBe(numberedLines(40, (n) => `new ${n};`));
});

test("an edit changes just its own bytes, and undo restores them all", SLOW, async () => {
  const haft = await startHaft();
  const noise = fc
    .uint8Array({ min: 1, maxLength: 30 })
    .map((bytes) => Buffer.from(bytes.map((byte) => (byte % 5 === 0 ? [10, 13][byte % 2] : byte))));
  const property = fc.asyncProperty(noise, noise, fc.stringMatching(/^[ -~]*$/), async (head, tail, newText) => {
    const around = (text) => Buffer.concat([Buffer.from("<"), head, Buffer.from(`[${text}]`), tail]);
    haft.write({ f: around("the marker") });
    await haft.ok("edit", replace("f", "the marker", newText));
    expect(haft.bytes("f")).toEqual(around(newText));
    await haft.ok("undo");
    expect(haft.bytes("f")).toEqual(around("the marker"));
  });
  await fc.assert(property, { numRuns: 100 });
});

test("a revision beside files is never ignored", async () => {
  const haft = await startHaft({ files: { a: "x", b: "x" } });
  const [a, b] = ["a", "b"].map((path) => replace(path, "x", "y"));
  await haft.refused("STALE", "edit", { files: [a], revision: "00000000" });
  await haft.refused("INVALID_INPUT", "edit", { files: [a, b], revision: "00000000" });
});
