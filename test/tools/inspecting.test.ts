import { createHash } from "node:crypto";
import { countTokens } from "gpt-tokenizer";
import { expect, test } from "vitest";
import { png } from "../support/documents.ts";
import { numberedLines, utf16le } from "../support/files.ts";
import { moreIn, startHaft } from "../support/haft.ts";

test("stat gives facts, checksums and totals", async () => {
  const haft = await startHaft({
    files: { "d/a.ts": "one\ntwo", "d/b.md": utf16le("x\n"), "d/node_modules/c.ts": "x", "p.png": png() },
  });
  expect(await haft.ok("stat", { path: "d/a.ts" })).toMatch(
    /^d\/a.ts: file, 7 bytes, 2 lines, ~\d+ tokens, text\/plain, mode \d+, modified \d{4}/,
  );
  expect(await haft.ok("stat", { paths: ["p.png", "none"] })).toMatch(/image\/png.*\nnone: NOT_FOUND/);
  const md5 = createHash("md5").update("one\ntwo").digest("hex");
  expect(await haft.ok("stat", { paths: ["d/a.ts", "d/b.md"], expected: [md5.toUpperCase(), md5] })).toMatch(
    new RegExp(`md5 ${md5} matches\n.*MISMATCH$`),
  );
  expect(await haft.ok("stat", { path: "d", totals: true })).toContain(
    "holds 2 files, 13 bytes, 3 lines\nskipped: 1 ignored",
  );
  expect(await haft.ok("stat", { path: "d", totals: true, pattern: "*.md" })).toContain(
    "holds 1 file, 6 bytes, 1 line",
  );
});

test("diff compares files, texts, ranges and folders", async () => {
  const haft = await startHaft({
    files: {
      "a/f": "1\n2\n3\n",
      "b/f": "1\nx\n3\n",
      "a/old": "",
      "b/new": "",
      "a/same": "s",
      "b/same": "s",
      crlf: utf16le("1\r\n2\r\n3\r\n"),
      bin: "\0",
    },
  });
  expect(await haft.ok("diff", { a: "a/f", b: "b/f", context: 0 })).toBe(
    "+1 -1\n--- a/f\n+++ b/f\n@@ -2,1 +2,1 @@\n-2\n+x",
  );
  expect(await haft.ok("diff", { a: "a/f", aRange: { startLine: 3 }, bText: "4\n" })).toContain(
    "@@ -3,1 +1,1 @@\n-3\n+4",
  );
  expect(await haft.ok("diff", { a: "a/f", bText: "1\n2\n3\n" })).toBe("Identical.");
  expect(await haft.ok("diff", { a: "a/f", b: "crlf" })).toMatch(
    /^No line differs.\nEncodings differ.*\nLine ends differ/,
  );
  expect(await haft.ok("diff", { a: "a/f", b: "bin" })).toBe("They differ (binary).");
  expect(await haft.ok("diff", { a: "a", b: "b" })).toBe(
    "3 differences\ndiffers: a/f\nonly in a: a/old\nonly in b: b/new",
  );
  await haft.refused("INVALID_INPUT", "diff", { a: "a/f" });
});

test("a long diff comes in pages that rejoin, held or made again", async () => {
  const [before, after] = [numberedLines(400), numberedLines(400, (n) => `row ${n}`)];
  const haft = await startHaft({ files: { a: before, b: after }, flags: ["--max-result-tokens", "1000"] });
  const other = await startHaft({ root: haft.root, flags: ["--max-result-tokens", "1000"] });
  const whole = await (await startHaft({ root: haft.root })).ok("diff", { a: "a", b: "b" });
  for (const args of [
    { a: "a", b: "b" },
    { aText: before, bText: after },
  ]) {
    const pages = await haft.pages("diff", args);
    expect(pages.map((page) => page.replace(/\nmore: .*/, "")).join("\n")).toBe(whole);
    for (const page of pages) expect(countTokens(page)).toBeLessThan(1100);
    if (args.a) expect(await other.ok("diff", moreIn(pages[0]))).toBe(pages[1]);
    else expect(await (await startHaft()).refused("STALE", "diff", moreIn(pages[0]))).toContain("expired");
  }
});
