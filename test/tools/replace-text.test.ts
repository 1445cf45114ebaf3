import { expect, test } from "vitest";
import { startHaft } from "../support/haft.ts";
import { SLOW } from "../support/machine.ts";

test("renames across 600 files, tells of other cases, and is undone as one", SLOW, async () => {
  const files = Object.fromEntries(
    Array.from({ length: 600 }, (_, n) => [`${n % 7}/${n}.ts`, `getUser(${n}); getUsers(); getUser;\n`]),
  );
  const haft = await startHaft({ files: { ...files, other: "GETUSER" } });
  const before = haft.tree();
  const text = await haft.ok("replace_text", { searchPattern: "getUser", replacement: "loadUser", wholeWord: true });
  expect(text).toMatch(/^change 1\n1200 matches in 600 files\n0\/0.ts\n.*\nLeft 1 match in another case, in other/s);
  for (const [name, content] of Object.entries(files))
    expect(haft.text(name)).toBe(content.replace(/getUser\b/g, "loadUser"));
  expect((await haft.pages("undo", { change: 1, list: true })).join("\n").match(/^edited/gm)).toHaveLength(600);
  await haft.ok("undo");
  expect(haft.tree()).toEqual(before);
});

test.for([
  ["f(a, b)\r\n", "f\\((\\w), (?<last>\\w)\\)$", "$<last>_$1x $& $$1 $ ${last}", "b_ax f(a, b) $1 $ b\r\n"],
  ["a\r\nb\r\n", "^(.+)$", "[$1]", "[a]\r\n[b]\r\n"],
  ["a\r\nb\r\nc", "a\\n(b\\n)", "$1x\n", "b\r\nx\r\nc"],
  ["é é1\n", "\\bé\\b", "e", "e é1\n"],
  ["a\nb\n", "^", "> ", "> a\n> b\n"],
  ["a\nb", "$", ";", "a;\nb;"],
])("in %j, the regex %s", async ([before, searchPattern, replacement, after]) => {
  const haft = await startHaft({ files: { f: before } });
  await haft.ok("replace_text", { searchPattern, replacement, isRegex: true });
  expect(haft.text("f")).toBe(after);
});

test("limits and surprises refuse, and never leave half", async () => {
  const haft = await startHaft({ files: { a: "x x", b: "x X", blob: "x\0" } });
  const args = { searchPattern: "x", replacement: "y" };
  expect(await haft.refused("AMBIGUOUS", "replace_text", { ...args, expectedCount: 2 })).toContain(
    "3 matches in 2 files",
  );
  await haft.refused("NO_MATCH", "replace_text", { ...args, expectedCount: 4 });
  await haft.refused("NO_MATCH", "replace_text", { ...args, searchPattern: "q" });
  await haft.refused("TOO_LARGE", "replace_text", { ...args, maxResults: 2 });
  await haft.refused("TOO_LARGE", "replace_text", { ...args, maxFiles: 1 });
  await haft.refused("INVALID_INPUT", "replace_text", { ...args, isRegex: true, replacement: "$1" });
  expect(await haft.ok("replace_text", { ...args, caseSensitive: false, expectedCount: 4, returnDiff: true })).toMatch(
    /\+y y.*binary with a match \(blob\)/s,
  );
  expect([haft.text("a"), haft.text("b"), haft.text("blob")]).toEqual(["y y", "y y", "x\0"]);
});

test("many files are told by name alone; a dry run has their counts", async () => {
  const files = Object.fromEntries(["a", "b", "c", "d", "e/f", "e/g"].map((name) => [`src/lib/${name}.txt`, "old"]));
  const haft = await startHaft({ files });
  const args = { searchPattern: "old", replacement: "new" };
  expect(await haft.ok("replace_text", { ...args, dryRun: true })).toContain("edit src/lib/e/g.txt (1)");
  expect(await haft.ok("replace_text", args)).toMatch(/^change 1\n6 matches in 6 files(\nsrc\/lib\/\S+){6}$/);
  expect(await haft.ok("move", { moves: [{ source: "src/lib/e/f.txt", destination: "src/lib/e/h.txt" }] })).toBe(
    "change 2\nmoved src/lib/e/{f.txt -> h.txt}",
  );
});
