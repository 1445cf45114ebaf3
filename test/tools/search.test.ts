import fc from "fast-check";
import { expect, test } from "vitest";
import { numberedLines, utf16be, utf16le } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";
import { SLOW } from "../support/machine.ts";

const FILES = { "a.txt": "Foo.bar\nfooXbar\nfood\n", "b/c.txt": "one\r\nfoo\r\nthree\r\n" };

test.for([
  [{ searchPattern: "foo.bar" }, "a.txt\n1:Foo.bar"],
  [{ searchPattern: "foo.bar", isRegex: true, caseSensitive: true }, "a.txt\n2:fooXbar"],
  [{ searchPattern: "foo", wholeWord: true }, "a.txt\n1:Foo.bar\nb/c.txt\n2:foo"],
  [{ searchPattern: "^foo$", isRegex: true, context: 1 }, "b/c.txt\n1-one\n2:foo\n3-three"],
  [{ searchPattern: "one\nfoo" }, "b/c.txt\n1:one\n2:foo"],
  [{ searchPattern: "foo\\s+three", isRegex: true, multiline: true }, "b/c.txt\n2:foo\n3:three"],
  [{ searchPattern: "foo", output: "count" }, "a.txt:3\nb/c.txt:1\ntotal: 4 lines in 2 files"],
  [{ searchPattern: "foo", output: "files", maxDepth: 0 }, "a.txt"],
  [{ searchPattern: "--help" }, "No matches."],
  [{ searchPattern: "one|two" }, "No matches.\nSearched as literal text; for a regex set isRegex."],
])("%j", async ([args, expected]) => {
  const haft = await startHaft({ files: FILES });
  expect(await haft.ok("search_text", args)).toBe(expected);
});

test("a regex that is wrong or would need backtracking is refused with the reason", async () => {
  const haft = await startHaft({ files: { a: `${"a".repeat(5000)}!` } });
  const search = (searchPattern) => ({ searchPattern, isRegex: true });
  expect(await haft.refused("INVALID_INPUT", "search_text", search("(a"))).toContain("unclosed group");
  expect(await haft.refused("INVALID_INPUT", "search_text", search("(?<=a)b"))).toContain("look-around");
  await haft.refused("INVALID_INPUT", "search_text", search("((a{999}){999}){999}"));
  expect(await haft.ok("search_text", search("^(a+)+$"))).toBe("No matches.");
});

test("a long line is cut around its match", async () => {
  const haft = await startHaft({
    files: {
      a: `${"x".repeat(70_000)}needle${"x".repeat(70_000)}`,
      b: "needle",
      c: `${"界".repeat(999)}needle${"界".repeat(999)}`,
    },
  });
  expect(await haft.ok("search_text", { searchPattern: "needle" })).toMatch(
    /^a\n1:…x{1,99}needlex{1,300}…\nb\n1:needle\nc\n1:…界+needle界+…$/,
  );
});

test("UTF-16 is searched as text, and a matching binary file is named", async () => {
  const haft = await startHaft({
    files: { be: utf16be("hi\r\n"), le: utf16le("hi\r\n"), blob: "hi\0", bom: "\uFEFFhi" },
  });
  expect(await haft.ok("search_text", { searchPattern: "^hi$", isRegex: true })).toBe(
    "be\n1:hi\nbom\n1:hi\nle\n1:hi\nskipped: 1 binary with a match (blob)",
  );
});

function linesIn(pages) {
  let path = "";
  return pages.flatMap((page) =>
    page.split("\n").flatMap((row) => {
      if (/^\d+[:-]/.test(row)) return `${path} ${row}`;
      path = row;
      return [];
    }),
  );
}

test("pages rejoin to the whole, with any context and page size", SLOW, async () => {
  const whole = await startHaft();
  const paged = await startHaft({ root: whole.root, flags: ["--max-result-tokens", "500"] });
  const content = fc
    .array(fc.constantFrom("hit", "miss", "miss", "miss ".repeat(50)), { maxLength: 25, size: "max" })
    .map((lines) => lines.join("\n"));
  const property = fc.asyncProperty(
    content,
    content,
    content,
    fc.nat(3),
    fc.integer({ min: 1, max: 12 }),
    async (a, b, c, context, maxResults) => {
      whole.write({ "a/x": a, "a-b": b, c });
      const args = { searchPattern: "hit", context };
      expect(linesIn(await paged.pages("search_text", { ...args, maxResults }))).toEqual(
        linesIn(await whole.pages("search_text", args)),
      );
    },
  );
  await fc.assert(property, { numRuns: 25 });
});

test.for([
  ["UTF-8", Buffer.from],
  ["UTF-8 with a BOM", (text) => `\uFEFF${text}`],
  ["UTF-16", utf16le],
])("pages deep in a large %s file keep their line numbers", async ([, encode]) => {
  const haft = await startHaft({
    files: { log: encode(numberedLines(90_000, (n) => `${n % 3000 === 0 ? "hit" : "é"} ${n}`)) },
  });
  const lines = linesIn(await haft.pages("search_text", { searchPattern: "hit", context: 1, maxResults: 4 }));
  expect(lines).toHaveLength(89);
  for (const line of lines) expect(line).toMatch(/^log (\d+)(:hit|-é) \1$/);
});

test("a log with holes is searched, and lines that end in a lone CR are told of", async () => {
  const hole = "\0".repeat(20_000);
  const haft = await startHaft({ files: { middle: `a\n${hole}\nneedle\n`, start: `${hole}b\nneedle\n`, old: "a\rb" } });
  expect(await haft.ok("search_text", { searchPattern: "needle", path: "middle" })).toBe("middle\n3:needle");
  expect(await haft.ok("search_text", { searchPattern: "needle" })).toBe("middle\n3:needle\nstart\n2:needle");
  expect(await haft.ok("search_text", { searchPattern: "b", path: "old" })).toContain("lone CR");
  expect(await haft.ok("read", { path: "old" })).toContain("lone CR");
});
