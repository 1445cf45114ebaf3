import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { difference } from "../../src/text/diff.ts";

test("the diff of long texts that share their ends turns one into the other", () => {
  const filler = fc
    .tuple(fc.constantFrom("x\n", "a longer line\n", "no end"), fc.nat(5000))
    .map(([line, times]) => line.repeat(times));
  const middle = fc.string({ unit: fc.constantFrom("x", "y", "\n"), maxLength: 8 });
  const property = fc.property(filler, middle, middle, filler, (start, old, now, end) => {
    const [before, after] = [start + old + end, start + now + end];
    const { added, removed, hunks } = difference(before, after);
    expect(Math.max(added, removed)).toBeLessThanOrEqual(9);
    expect(applyPatch(before, `--- a\n+++ b\n${hunks()}\n`)).toBe(after);
  });
  fc.assert(property, { numRuns: 200 });
});
