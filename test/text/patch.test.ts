import { createTwoFilesPatch, structuredPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ToolError } from "../../src/base/errors.ts";
import { EditableText } from "../../src/text/edits/editable-text.ts";
import { applyHunks } from "../../src/text/patch/apply-hunks.ts";
import { parsePatch } from "../../src/text/patch/parse.ts";

function patched(before, patch) {
  const text = new EditableText(before);
  for (const { hunks } of parsePatch(patch)) applyHunks(text, hunks, "f.py");
  return String(text);
}

const awkwardLine = fc.constantFrom(
  "a",
  "b",
  "",
  " a",
  "-- x",
  "++ y",
  "@@ z",
  "\\ w",
  "*** End Patch",
  "```",
  "diff --git a/x b/x",
  "é界",
);
const awkwardText = fc
  .tuple(fc.array(awkwardLine, { maxLength: 12 }), fc.constantFrom("", "\n"))
  .map(([lines, end]) => lines.join("\n") + end);

/** A text whose lines all differ, and a changed one. */
const distinctPair = fc
  .array(fc.tuple(awkwardLine, fc.constantFrom("keep", "keep", "keep", "keep", "drop", "add")), {
    minLength: 1,
    maxLength: 40,
  })
  .map((rows) =>
    ["add", "drop"].map(
      (absent) => `first\n${rows.map(([text, fate], n) => (fate === absent ? "" : `${text} ${n}\n`)).join("")}`,
    ),
  )
  .filter(([before, after]) => before !== after);

test("a correct unified diff applies exactly, whatever its lines look like", () => {
  fc.assert(
    fc.property(awkwardText, awkwardText, fc.nat(3), (before, after, context) => {
      fc.pre(before !== after);
      expect(patched(before, createTwoFilesPatch("a/f", "b/f", before, after, undefined, undefined, { context }))).toBe(
        after,
      );
    }),
    { numRuns: 2000 },
  );
});

test("a unified diff applies with any numbers in its headers, and keeps CRLF", () => {
  const header = fc.oneof(
    fc.constantFrom("@@", "@@ ... @@"),
    fc.tuple(fc.nat(50), fc.nat(9)).map(([line, count]) => `@@ -${line},${count + 2} +1 @@`),
  );
  fc.assert(
    fc.property(distinctPair, header, fc.constantFrom("\n", "\r\n"), ([before, after], wrong, end) => {
      const patch = createTwoFilesPatch("a/f", "b/f", before, after).replace(/^@@ -.*/gm, wrong);
      expect(patched(before.replaceAll("\n", end), patch)).toBe(after.replaceAll("\n", end));
    }),
    { numRuns: 500 },
  );
});

test("a Begin Patch applies exactly", () => {
  fc.assert(
    fc.property(distinctPair, ([before, after]) => {
      const chunks = structuredPatch("f", "f", before, after).hunks.flatMap(({ lines }) => ["@@", ...lines]);
      expect(patched(before, ["*** Begin Patch", "*** Update File: f", ...chunks, "*** End Patch"].join("\n"))).toBe(
        after,
      );
    }),
    { numRuns: 500 },
  );
});

test("any jumble of patch lines either applies or gets a tool error", () => {
  const piece = fc.constantFrom(
    ...[
      "*** Begin Patch",
      "*** End Patch",
      "*** Update File: f",
      "*** Add File: f",
      "*** Delete File: f",
      "*** Move to: g",
      "*** End of File",
    ],
    ...[
      "--- a/f",
      "+++ b/f",
      "--- /dev/null",
      "diff --git a/f b/f",
      "rename to g",
      "@@",
      "@@ a",
      "@@ -1,0 +1 @@",
      "@@ -9 +9 @@",
      "\\ No newline at end of file",
    ],
    ...[" a", " b", "-a", "-b", "-", "+c", "+", "", " ", "a", "x"],
  );
  fc.assert(
    fc.property(
      fc.array(piece, { maxLength: 12, size: "max" }),
      fc.constantFrom("", "a", "a\n\nb\n", "\na\n# c\nb\na\n"),
      (lines, before) => {
        try {
          expect(patched(before, lines.join("\n"))).not.toMatch(/undefined/);
        } catch (error) {
          expect(error).toBeInstanceOf(ToolError);
        }
      },
    ),
    { numRuns: 20_000 },
  );
});

const CODE = "def f():\n    a = 1\n\n    # why\n    b = 2\n    return a\n\ndef g():\n    a = 1\n    return a\n";

test.for([
  [
    "skips a blank and a comment line",
    "@@\n def f():\n     a = 1\n-    b = 2\n+    b = 3",
    CODE.replace("b = 2", "b = 3"),
  ],
  ["strips shared indentation", "@@\n-b = 2\n+b = 3\n+c = 4\n return a", CODE.replace("b = 2", "b = 3\n    c = 4")],
  [
    "forgets a plus",
    "@@\n def g():\n+    x = 1\n    y = 2\n+    z = 3\n     a = 1",
    CODE.replace("g():", "g():\n    x = 1\n    y = 2\n    z = 3"),
  ],
  [
    "drops the space of a context line",
    "@@\ndef g():\n-    a = 1\n+    a = 2",
    CODE.replace("g():\n    a = 1", "g():\n    a = 2"),
  ],
  ["sits in a code fence", "Here:\n```diff\n@@\n-def g():\n+def G():\n```\nDone.", CODE.replace("g()", "G()")],
  [
    "has the right line number for a repeated line",
    "@@ -9 +9 @@\n-    a = 1\n+    a = 2",
    CODE.replace("g():\n    a = 1", "g():\n    a = 2"),
  ],
  [
    "names its function",
    "<<'EOF'\n *** Begin Patch\n *** Update File: f\n@@ def g():\n-    a = 1\n+    a = 2\n *** End Patch\nEOF",
    CODE.replace("g():\n    a = 1", "g():\n    a = 2"),
  ],
  [
    "is tied to the end",
    "*** Begin Patch\n*** Update File: f\n-    return a\n+    return 0\n*** End of File\n*** End Patch",
    CODE.replace(/a\n$/, "0\n"),
  ],
  [
    "repeats one hunk for each place",
    "@@\n-    a = 1\n+    a = 2\n@@\n-    a = 1\n+    a = 3",
    CODE.replace("a = 1", "a = 2").replace("a = 1", "a = 3"),
  ],
])("a patch that %s", ([, patch, after]) => {
  expect(patched(CODE, patch)).toBe(after);
});

test("typographic punctuation is forgiven, and stays in untouched lines", () => {
  expect(patched("“a” – b\nc\n", '@@\n "a" - b\n-c\n+d')).toBe("“a” – b\nd\n");
});

test.for([
  ["AMBIGUOUS: hunk 1: it matches at lines 2, 9", "@@ -5 +5 @@\n-    a = 1\n+    a = 2"],
  ["NO_MATCH", "@@\n def f():\n-    a = 7\n+    a = 2"],
  ["it leaves out lines 3-7", "@@\n-def f():\n+def F():\n     a = 1\n def g():\n+    pass"],
  ["NO_MATCH", "@@\n def h():\n-    b = 2\n+    b = 3"],
  ["INVALID_INPUT", "*** Begin Patch\n*** Update File: f\n-def g():\n+def G("],
  ["INVALID_INPUT", "please change a to b"],
  ["INVALID_INPUT", "--- a/f\n+++ b/f\n@@\n def f():"],
])("refuses with %s", ([message, patch]) => {
  expect(() => patched(CODE, patch)).toThrow(message);
});
