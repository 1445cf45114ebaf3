import fc from "fast-check";
import { expect, test } from "vitest";
import { Output } from "../../src/processes/output.ts";
import { SLOW } from "../support/machine.ts";

function cleaned(chunks) {
  const output = new Output();
  for (const chunk of [...chunks, undefined]) output.add(chunk);
  return output.read(0, output.length).text;
}

test("output is the same however it is cut into chunks, and holds no control character", () => {
  const pieces = [
    "a",
    "界",
    "😀",
    " ",
    "\n",
    "\r\n",
    "\r",
    "\b",
    "\0",
    "\x1b[1;31m",
    "\x1b[2K",
    "\x1b[A",
    "\x1b]0;t\x07",
    "\x1b]8;;u\x1b\\",
    "\x1b(B",
    "\x07",
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 30 }), fc.array(fc.nat(60)), (parts, cuts) => {
      const bytes = Buffer.from(parts.join(""));
      const edges = [0, ...cuts.sort((a, b) => a - b), bytes.length];
      const text = cleaned(edges.slice(1).map((end, at) => bytes.subarray(edges[at], end)));
      expect(text).toBe(cleaned([bytes]));
      expect(text).toMatch(/^[a界😀 \n␀]*$/u);
    }),
    { numRuns: 1000 },
  );
});

test("any spans that follow each other give the text back whole", SLOW, () => {
  const text = "😀界a\n".repeat(30_000);
  const output = new Output();
  for (let at = 0; at < 30; at++) output.add(Buffer.from(text.slice(0, text.length / 30)));
  fc.assert(
    fc.property(fc.integer({ min: 4, max: 70_000 }), (size) => {
      let read = "";
      for (let at = 0; at < output.length; ) {
        const passage = output.read(at, at + size);
        [read, at] = [read + passage.text, passage.to];
      }
      expect(read === text).toBe(true);
    }),
    { numRuns: 10 },
  );
  output.close();
});
