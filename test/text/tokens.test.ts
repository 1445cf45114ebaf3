import { createHash } from "node:crypto";
import fs from "node:fs";
import { countTokens } from "gpt-tokenizer";
import { expect, test } from "vitest";
import { fitTokens } from "../../src/text/tokens.ts";
import { HAFT } from "../support/haft.ts";

const noise = Buffer.concat(Array.from({ length: 1000 }, (_, n) => createHash("sha512").update(String(n)).digest()));
const drawn = (first, count) =>
  Array.from({ length: 30_000 }, (_, n) => String.fromCodePoint(first + (noise.readUInt16BE(2 * n) % count))).join("");
const read = (path) => fs.readFileSync(new URL(path, import.meta.url), "utf8");

test.for([
  ["source code", () => read("../../src/workspace/draft.ts") + read("../../src/text/glob.ts"), 0.6],
  ["prose", () => read("../../LICENSE").repeat(20), 0.6],
  ["JSON", () => read("../../package-lock.json"), 0.6],
  ["minified code", () => fs.readFileSync(HAFT.replace(/haft\.js$/, "document-reader.js"), "utf8").repeat(9), 0.6],
  ["base64", () => noise.toString("base64"), 0.6],
  ["hex", () => noise.toString("hex"), 0.6],
  ["numbers", () => [...noise].join(" "), 0.6],
  ["random letters", () => drawn(97, 26), 0.5],
  ["random ASCII", () => drawn(33, 94), 0.5],
  ["rare CJK", () => drawn(0x4e00, 20_000), 0.5],
  ["Cyrillic", () => drawn(0x430, 32), 0.5],
  ["emoji", () => drawn(0x1f300, 700), 0.5],
])("a budget holds for %s, and is not wasted", ([, make, leastShare]) => {
  const text = make();
  const tokens = countTokens(text.slice(0, fitTokens(text, 2000).length));
  expect(tokens).toBeLessThan(2000 * 1.1);
  expect(tokens).toBeGreaterThan(2000 * leastShare);
});
