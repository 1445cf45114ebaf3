// @module-tag slow
// Damaged input for the parsers that Haft wrote. FUZZ_MINUTES=3 gives each that long, in place of a few hundred cases.
import { posix, win32 } from "node:path";
import { createTwoFilesPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ToolError } from "../../src/base/errors.ts";
import { parsePath, showPath } from "../../src/policy/path-syntax.ts";
import { EditableText } from "../../src/text/edits/editable-text.ts";
import { globSet } from "../../src/text/glob.ts";
import { applyHunks } from "../../src/text/patch/apply-hunks.ts";
import { parsePatch } from "../../src/text/patch/parse.ts";
import { numberedLines } from "../support/files.ts";
import { moreIn, startHaft } from "../support/haft.ts";

const FUZZ_MS = 60_000 * Number(process.env.FUZZ_MINUTES ?? 0);
const timeout = FUZZ_MS + 120_000;

async function fuzz(property, numRuns) {
  const details = await fc.check(
    property,
    FUZZ_MS ? { numRuns: 2 ** 31, interruptAfterTimeLimit: FUZZ_MS } : { numRuns },
  );
  if (FUZZ_MS) console.log(`${details.numRuns} cases`);
  if (details.failed) throw new Error(fc.defaultReportMessage(details), { cause: details.errorInstance });
}

const madeOf = (pieces, maxLength) => fc.string({ unit: fc.constantFrom(...pieces), maxLength });

/** One of the samples, with a few spans cut out or replaced by pieces. */
const damaged = (samples, pieces) =>
  fc
    .tuple(fc.constantFrom(...samples), fc.array(fc.tuple(fc.nat(), fc.nat(6), madeOf(pieces, 2)), { maxLength: 4 }))
    .map(([sample, cuts]) =>
      cuts.reduce((text, [place, length, piece]) => {
        const at = place % (text.length + 1);
        return text.slice(0, at) + piece + text.slice(at + length);
      }, sample),
    );

/** Undefined if it is refused. Any other exception is a bug. */
function unlessRefused(action) {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
  }
}

test("a patch is refused, or loses no line that it does not mark", { timeout }, async () => {
  const before = "one\ntwo\n  three\n\nfour\nfive\nsix\nseven\neight\nnine\nten\nlast";
  const samples = [
    createTwoFilesPatch("a/f", "b/f", before, `${before.replace("two", "2")}!\n`, "", "", { context: 1 }),
    'diff --git "a/\\303\\251 f" b/g\nrename from f\nrename to g\n--- a/f\n+++ b/g\n@@ ... @@\n five\n-six\n+6\n',
    "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+x\n\\ No newline at end of file\n",
    "*** Begin Patch\n*** Update File: f\n*** Move to: g\n@@ two\n   three\n+x\n@@\n-last\n*** End of File\n*** Add File: h\n+y\n*** Delete File: i\n*** End Patch",
  ];
  const pieces = [...'\n\r\t +-@\\"*,0\0\ud800', "@@ -9999999999999,0 +1 @@\n", "\n--- ", "\n+++ ", "\n*** ", "```\n"];
  const property = fc.property(damaged(samples, pieces), (patch) => {
    for (const { hunks } of unlessRefused(() => parsePatch(patch)) ?? []) {
      const text = new EditableText(before);
      if (!unlessRefused(() => applyHunks(text, hunks, "f.py"))) continue;
      const removed = patch.split("\n").filter((line) => /^\s*-/.test(line));
      const lost = before.match(/\w+/g).filter((word) => !String(text).includes(word));
      expect(lost.filter((word) => !removed.some((line) => line.includes(word)))).toEqual([]);
    }
  });
  await fuzz(property, 2000);
});

test("a path is refused, or is absolute, normal and read back as it is printed", { timeout }, async () => {
  const contexts = [
    { paths: posix, home: "/home/u", base: "/work/app" },
    { paths: posix, home: "/", base: "/" },
    { paths: win32, home: "C:\\Users\\u", base: "C:\\work" },
  ];
  const pieces = [
    ..."/\\.~: \"'%?*a\n\0\u202e\ud800é",
    "..",
    "C:",
    "file://",
    "%2e",
    "/work/app",
    "\\\\?\\",
    "con",
    "\\u0041",
  ];
  const property = fc.property(fc.constantFrom(...contexts), madeOf(pieces, 8), (context, input) => {
    const path = unlessRefused(() => parsePath(input, context));
    if (path === undefined) return;
    expect(context.paths.resolve(context.base, path)).toBe(path);
    expect(path).not.toContain("\0");
    expect(parsePath(showPath(path, context), context)).toBe(path);
  });
  await fuzz(property, 2000);
});

test("a glob is refused, or gives an answer", { timeout }, async () => {
  const pieces = [..."*?[]{},!^-\\/a.é\ud800", "**", "[:alpha:]"];
  const names = fc.array(madeOf([..."ab.-]é"], 4).filter(Boolean), { minLength: 1, maxLength: 4 });
  const property = fc.property(madeOf(pieces, 10), names, (source, [name, ...folders]) => {
    const globs = unlessRefused(() => globSet([source]));
    expect(() => globs?.match(folders, name, false, 0)).not.toThrow();
  });
  await fuzz(property, 2000);
});

test("a damaged cursor is refused or followed, and shows nothing that is denied", { timeout }, async () => {
  const source = (n) =>
    `import "./hub";\nexport function step${n}() { hub(); }\n${numberedLines(200, () => "// step")}`;
  const files = Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`d${n % 7}/a_long_name_${n}.ts`, source(n)]));
  const haft = await startHaft({
    files: { ...files, "d1/.env": "step SECRET", "all.ts": numberedLines(300, (n) => `export function part${n}() {}`) },
    flags: ["--max-result-tokens", "500"],
  });
  const calls = [
    ["read", { path: "all.ts" }],
    ["find_files", { pattern: "*", includeHidden: true }],
    ["find_files", { pattern: "*.ts", sortBy: "size" }],
    ["search_text", { searchPattern: "step", includeHidden: true }],
    ["search_text", { searchPattern: "step", output: "files" }],
    ["find_symbol", { name: "step*" }],
    ["outline", { path: "all.ts" }],
    ["diff", { a: "all.ts", b: "d0/a_long_name_0.ts" }],
  ];
  const pieces = [..."0-:/~.,_Aa\0", "9".repeat(20), "../", "d1/.env", "NaN", "1e9"];
  const cases = [];
  for (const [tool, args] of calls) {
    const more = moreIn(await haft.ok(tool, args));
    cases.push(damaged([more.cursor], pieces).map((cursor) => [tool, { ...args, ...more, cursor }]));
  }
  const property = fc.asyncProperty(fc.oneof(...cases), async ([tool, args]) => {
    expect(await haft.call(tool, args)).not.toMatch(/This is a bug|SECRET|NaN\t|undefined/);
  });
  await fuzz(property, 200);
});
