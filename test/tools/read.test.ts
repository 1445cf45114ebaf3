import { createHash } from "node:crypto";
import fc from "fast-check";
import { countTokens } from "gpt-tokenizer";
import { expect, test } from "vitest";
import { latin1, numberedLines, utf16be, utf16le } from "../support/files.ts";
import { moreIn, startHaft } from "../support/haft.ts";

/** Joins pages as a model would: by their line numbers. */
function rejoined(pages) {
  const lines = new Map();
  for (const [, number, text] of pages.join("\n").matchAll(/(?<=\n)(-?\d+)\t([^\n]*)/g))
    lines.set(number, (lines.get(number) ?? "") + text);
  return [...lines.values()];
}

test("prints a header with range and revision, then numbered lines", async () => {
  const content = numberedLines(9);
  const rev = createHash("sha256").update(content).digest("hex").slice(0, 8);
  const haft = await startHaft({ files: { "a.txt": content, empty: "" } });
  const read = (args) => haft.ok("read", { path: "a.txt", ...args });
  expect(await read({ startLine: 2, endLine: 3 })).toBe(`a.txt lines 2-3 of 9 rev ${rev}\n2\tline 2\n3\tline 3`);
  expect(await read({ head: 1, lineNumbers: false })).toBe(`a.txt lines 1-1 of 9 rev ${rev}\nline 1`);
  expect(rejoined([await read({ tail: 2 })])).toEqual(["line 8", "line 9"]);
  expect(
    rejoined([
      await read({
        ranges: [
          { startLine: 8, endLine: 99 },
          { startLine: 1, endLine: 1 },
        ],
      }),
    ]),
  ).toEqual(["line 8", "line 9", "line 1"]);
  expect(await read({ head: 1, lineNumbers: false, includeHash: true })).toContain(
    createHash("sha256").update("line 1").digest("hex"),
  );
  expect(await haft.ok("read", { path: "empty", tail: 3 })).toMatch(/^empty \(empty\) rev/);
  expect(await haft.refused("INVALID_INPUT", "read", { path: "a.txt", startLine: 10 })).toContain("has 9 lines");
  await haft.refused("INVALID_INPUT", "read", { path: "a.txt", head: 1, tail: 1 });
  await haft.refused("INVALID_INPUT", "read", { path: "." });
});

test("a batch reports item by item, and suggests the nearest name", async () => {
  const haft = await startHaft({ files: { "src/index.ts": "x" } });
  const text = await haft.ok("read", { paths: ["scr/indx.ts", "src/index.ts"] });
  expect(text).toMatch(/NOT_FOUND.*Did you mean src\/index.ts\?\n\nsrc\/index.ts lines/);
});

test("a character that straddles a buffer arrives whole", async () => {
  const haft = await startHaft({ flags: ["--max-file-size", "1024"] });
  for (const size of [1024, 8192, 65_536, 262_144, 1_048_576]) {
    const padding = `${"x".repeat(size - 3)}\n`;
    haft.write({ front: `${padding}a界b\n`, back: `a界b\n${padding}` });
    expect(rejoined([await haft.ok("read", { path: "front", startLine: 2 })])).toEqual(["a界b"]);
    expect(rejoined([await haft.ok("read", { path: "front", tail: 1 })])).toEqual(["a界b"]);
    expect(await haft.ok("read", { path: "back", tail: 2 })).toContain("-2\ta界b");
    expect(await haft.ok("search_text", { path: "front", searchPattern: "界" })).toContain("2:a界b");
  }
});

test("one line of 50 MB is cut to the budget, and continues inside the line", async () => {
  const start = numberedLines(20_000, (n) => `f(${n});`).replaceAll("\n", "");
  const haft = await startHaft({ files: { "min.js": start.padEnd(50_000_000, "x") } });
  const first = await haft.ok("read", { path: "min.js" });
  const second = await haft.ok("read", moreIn(first));
  expect(first).toContain("Line 1 is cut");
  expect(countTokens(first)).toBeLessThan(8000);
  const [text] = rejoined([first, second]);
  expect(text.length).toBeGreaterThan(15_000);
  expect(start.startsWith(text)).toBe(true);
});

test("pages rejoin to the whole, in any encoding and from either end", async () => {
  const haft = await startHaft({ flags: ["--max-result-tokens", "500", "--max-file-size", "4096"] });
  const piece = fc
    .tuple(fc.constantFrom("word ", "界", "😀", "é", "\u0a0a", "\t", "9;"), fc.nat(250))
    .map(([text, count]) => text.repeat(count));
  const line = fc.array(piece, { maxLength: 2 }).map((pieces) => pieces.join(""));
  const encode = fc.constantFrom(Buffer.from, (text) => Buffer.from(`\uFEFF${text}`), utf16le, utf16be);
  const property = fc.asyncProperty(
    fc.array(line, { maxLength: 8 }),
    encode,
    fc.constantFrom("\n", "\r\n"),
    fc.boolean(),
    fc.option(fc.integer({ min: 1, max: 9 })),
    async (some, toBytes, end, ended, tail) => {
      const lines = [...some, "last"];
      haft.write({ f: toBytes(lines.join(end) + (ended ? end : "")) });
      const pages = await haft.pages("read", { path: "f", tail });
      expect(rejoined(pages)).toEqual(lines.slice(-tail));
      for (const page of pages) expect(countTokens(page)).toBeLessThan(550);
    },
  );
  await fc.assert(property, { numRuns: 60 });
});

test("a batch of many files and ranges yields each line once", async () => {
  const names = Array.from({ length: 150 }, (_, n) => `folder/file-${n}.txt`);
  const files = Object.fromEntries(names.map((name) => [name, numberedLines(30, (n) => `${name}:${n}`)]));
  const haft = await startHaft({ files, flags: ["--max-result-tokens", "1000"] });
  const pages = await haft.pages("read", { paths: names, ranges: [{ startLine: 1, endLine: 9 }, { startLine: 30 }] });
  expect(pages.join("\n").match(/(?<=\t).*/g)).toEqual(
    names.flatMap((name) => [1, 2, 3, 4, 5, 6, 7, 8, 9, 30].map((n) => `${name}:${n}`)),
  );
  for (const page of pages) expect(countTokens(page)).toBeLessThan(1100);
});

test("a cursor works in another process, and is stale once the file has changed", async () => {
  const haft = await startHaft({ files: { f: numberedLines(5000) } });
  const next = moreIn(await haft.ok("read", { path: "f" }));
  await (await startHaft({ root: haft.root })).ok("read", next);
  haft.write({ f: numberedLines(5001) });
  await haft.refused("STALE", "read", next);
  await haft.refused("INVALID_INPUT", "read", { path: "f", cursor: "nonsense" });
});

test("other encodings are read with a note, or by name", async () => {
  const haft = await startHaft({
    files: { old: latin1("caf\xE9\nx=1\n"), jp: Buffer.from("93fa967b0a", "hex"), bare: Buffer.from("hi", "utf16le") },
  });
  expect(await haft.ok("read", { path: "old" })).toMatch(/Not valid UTF-8.*encoding/);
  expect(await haft.ok("read", { path: "old", encoding: "latin1" })).toContain("1\tcafé");
  expect(await haft.ok("read", { path: "jp", encoding: "shift_jis" })).toContain("1\t日本");
  expect(await haft.ok("read", { path: "bare" })).toContain("pass encoding");
  expect(await haft.ok("read", { path: "bare", encoding: "utf16le" })).toContain("1\thi");
  await haft.refused("INVALID_INPUT", "read", { path: "old", encoding: "klingon" });
});
