// Usage: node parse-only.js FOLDER. Reads and parses its TypeScript and C files, and prints the CPU seconds.
import fs from "node:fs";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { Language, Parser } from "web-tree-sitter";

const GRAMMARS = { ".ts": "typescript", ".tsx": "tsx", ".c": "c" };
const folder = process.argv[2];
const parsers = {};
await Parser.init();
for (const name of fs.readdirSync(folder, { recursive: true })) {
  const grammar = GRAMMARS[extname(name)];
  if (!grammar) continue;
  const wasm = fileURLToPath(new URL(`../../dist/grammars/tree-sitter-${grammar}.wasm.gz`, import.meta.url));
  parsers[grammar] ??= new Parser().setLanguage(await Language.load(gunzipSync(fs.readFileSync(wasm))));
  parsers[grammar].parse(fs.readFileSync(join(folder, name), "utf8")).delete();
}
const { user, system } = process.cpuUsage();
console.log((user + system) / 1e6);
