// @module-tag slow
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect } from "vitest";
import { replace, startHaft } from "../support/haft.ts";
import { testWithIconv } from "../support/machine.ts";

/** Each has characters whose second byte is that of an ASCII letter, or of a backslash. */
const ALPHABETS = {
  cp932: "アヂ表ソ能日本",
  big5: "功許蓋乙你好",
  gbk: "丄乗侫中文",
  gb18030: "丄乗ß中",
  "windows-1252": "éü€ñ",
  "koi8-r": "привет",
};
const ASCII = ["A", "a", "\\", "@", "1", " ", "\n"];

for (const [encoding, alphabet] of Object.entries(ALPHABETS))
  testWithIconv(`a change to ${encoding} text gives iconv's bytes; with no encoding, those or a refusal`, async () => {
    const haft = await startHaft();
    const encoded = (text) => execFileSync("iconv", ["-f", "utf-8", "-t", encoding], { input: text });
    const character = fc.constantFrom(...alphabet, ...ASCII);
    const property = fc.asyncProperty(
      fc.string({ unit: character, maxLength: 20 }),
      character,
      character,
      async (noise, old, fresh) => {
        fc.pre(old !== "\n" && old !== fresh);
        // The ending keeps the bytes from being valid UTF-8 by chance.
        const before = `${noise} ${old}\n${alphabet}.\n`;
        const [bytes, after] = [encoded(before), encoded(before.replaceAll(old, fresh))];
        const lines = (mark, text) => text.slice(0, -1).replace(/^/gm, mark);
        const calls = {
          edit: { path: "f", edits: [{ ...replace("f", old, fresh).edits[0], replaceAll: true }] },
          replace_text: { searchPattern: old, replacement: fresh },
          patch: { path: "f", diff: `@@\n${lines("-", before)}\n${lines("+", before.replaceAll(old, fresh))}` },
        };
        for (const [tool, args] of Object.entries(calls)) {
          haft.write({ f: bytes });
          const { isError, content } = await haft.result(tool, args);
          expect(haft.bytes("f"), tool).toEqual(isError ? bytes : after);
          if (isError) expect(content[0].text).toContain("encoding");
          haft.write({ f: bytes });
          await haft.ok(tool, { ...args, encoding });
          expect(haft.bytes("f"), tool).toEqual(after);
        }
      },
    );
    await fc.assert(property, { numRuns: 8 });
  });
