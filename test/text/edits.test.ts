import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { difference } from "../../src/text/diff.ts";
import { EditableText } from "../../src/text/editable-text.ts";
import { applyLineEdits } from "../../src/text/edits.ts";
import { occurrences } from "../../src/text/occurrences.ts";

const smallText = fc.string({ unit: fc.constantFrom("a", "b", "c", "\n"), maxLength: 40 });

test("a line edit leaves every other line's bytes alone, whatever their endings", () => {
  const line = fc.tuple(fc.constantFrom("x", "y", ""), fc.constantFrom("\n", "\r\n")).map((parts) => parts.join(""));
  fc.assert(
    fc.property(fc.array(line, { minLength: 1 }), fc.nat(), fc.nat(), fc.nat(3), (lines, a, b, added) => {
      const start = a % lines.length;
      const end = start + (b % (lines.length - start + 1));
      const text = new EditableText(lines.join(""));
      applyLineEdits(text, [{ startLine: start + 1, endLine: end, lines: new Array(added).fill("new") }]);
      const result = String(text)
        .split(/(?<=\n)/)
        .filter(Boolean);
      expect([...result.slice(0, start), ...result.slice(start + added)]).toEqual([
        ...lines.slice(0, start),
        ...lines.slice(end),
      ]);
    }),
    { numRuns: 500 },
  );
});

test("a diff turns the old text into the new, by another program's reading", () => {
  fc.assert(
    fc.property(smallText, smallText, fc.integer({ min: 1, max: 3 }), (before, after, context) => {
      fc.pre(before !== after);
      expect(applyPatch(before, `${difference(before, after).hunks(context)}\n`)).toBe(after);
    }),
    { numRuns: 500 },
  );
});

test("the linear search finds what a plain one does", () => {
  fc.assert(
    fc.property(
      smallText,
      fc.string({ unit: fc.constantFrom("a", "b"), minLength: 1, maxLength: 4 }),
      (text, needle) => {
        expect(occurrences([...text], [...needle])).toEqual(
          [...text].flatMap((_, at) => (text.startsWith(needle, at) ? at : [])),
        );
      },
    ),
    { numRuns: 500 },
  );
});
