import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { difference } from "../../src/text/diff.ts";
import { EditableText } from "../../src/text/edits/editable-text.ts";
import { applyLineEdits } from "../../src/text/edits/line-edits.ts";
import { occurrences } from "../../src/text/edits/occurrences.ts";
import { applyTextEdits } from "../../src/text/edits/text-edits.ts";
import { TextIndex } from "../../src/text/edits/text-index.ts";
import { numberedLines } from "../support/files.ts";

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

test("many edits at once give what they give one by one", () => {
  const word = fc.integer({ min: 10, max: 59 }).map((n) => `word ${n};`);
  const edit = fc.record({
    oldText: word,
    newText: fc.oneof({ weight: 9, arbitrary: fc.constant("new") }, word),
    replaceAll: fc.boolean(),
  });
  const before = numberedLines(50, (n) => `  word ${n + 9};`);
  const outcome = (batches) => {
    const text = new EditableText(before);
    try {
      for (const edits of batches) [...applyTextEdits(text, edits, Infinity)];
      return text.text;
    } catch (error) {
      return error.message;
    }
  };
  const indent = fc.constantFrom("", "", "\t");
  fc.assert(
    fc.property(
      fc.uniqueArray(fc.tuple(edit, indent), { minLength: 8, maxLength: 40, selector: ([{ oldText }]) => oldText }),
      (given) => {
        const edits = given.map(([each, space], at) => ({
          ...each,
          oldText: space + each.oldText,
          newText: space + each.newText,
          subject: `edit ${at}`,
        }));
        expect(outcome([edits])).toBe(outcome(edits.map((each) => [each])));
      },
    ),
    { numRuns: 300 },
  );
});

test("an index of a text finds what a plain search does", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b"), maxLength: 300, size: "max" });
  const needles = fc.array(fc.string({ unit: fc.constantFrom("a", "b"), minLength: 4, maxLength: 9 }), {
    minLength: 30,
  });
  fc.assert(
    fc.property(text, needles, (haystack, wanted) => {
      const index = new TextIndex(haystack);
      for (const needle of wanted) expect(index.find(needle)).toEqual(occurrences(haystack, needle));
    }),
  );
});
