// @module-tag slow
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import fc from "fast-check";
import { expect } from "vitest";
import { startHaft } from "../support/haft.ts";
import { testWithPerl } from "../support/machine.ts";
import { installed } from "../support/sources.ts";

const atom = fc.constantFrom(
  ...["const", "new", "return", "length", "Line", "e", " ", ",", ";", "=", String.raw`\(`, String.raw`\.`],
  ...[
    ".",
    String.raw`\s`,
    String.raw`\S`,
    String.raw`\w`,
    String.raw`\W`,
    String.raw`\d`,
    "[^,]",
    "[^;{]",
    "[a-m]",
    "(?:if|for)",
  ],
);
/** Engines differ on a match of nothing right after another match, so every pattern takes at least one character. */
const pattern = fc
  .tuple(
    fc.constantFrom("", "", "^", String.raw`\b`),
    fc.tuple(atom, fc.constantFrom("", "+")),
    fc.array(fc.tuple(atom, fc.constantFrom("", "", "*", "+", "?", "*?")), { maxLength: 3 }),
    fc.constantFrom("", "", "$"),
  )
  .map(([start, first, rest, end]) => `${start}(${first.join("")})${rest.flat().join("")}${end}`);

testWithPerl("replace_text changes what perl does on each line, in just the lines that search_text shows", async () => {
  const source = fs.readFileSync(installed("diff/libesm/diff/base.js"), "utf8").split("\n").slice(0, 90).join("\n");
  const haft = await startHaft();
  const property = fc.asyncProperty(
    pattern,
    fc.boolean(),
    fc.constantFrom("\n", "\r\n"),
    async (searchPattern, caseSensitive, end) => {
      const before = `${source}\n`;
      haft.write({ "d/f.txt": before.replaceAll("\n", end) });
      const script = `s/$ENV{PATTERN}/<$1>/g${caseSensitive ? "" : "i"}`;
      const env = { ...process.env, PATTERN: searchPattern };
      const expected = execFileSync("perl", ["-lpe", script], { input: before, env, encoding: "utf8" });
      const args = { searchPattern, isRegex: true, caseSensitive };
      const shown = (await haft.pages("search_text", args)).join("\n").match(/^\d+(?=:)/gm) ?? [];
      await haft.result("replace_text", { ...args, replacement: "<$1>" });
      expect(haft.text("d/f.txt")).toBe(expected.replaceAll("\n", end));
      const old = before.split("\n");
      expect(shown.map(Number)).toEqual(expected.split("\n").flatMap((line, at) => (line === old[at] ? [] : at + 1)));
    },
  );
  await fc.assert(property, { numRuns: 60 });
});
