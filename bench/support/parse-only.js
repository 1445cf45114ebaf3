// Usage: node parse-only.js GRAMMAR FOLDER PATTERN. Reads and parses the files, and prints the CPU seconds.
import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Language, Parser } from "web-tree-sitter";

const [grammar, folder, pattern] = process.argv.slice(2);
await Parser.init();
const wasm = fileURLToPath(new URL(`../../dist/grammars/tree-sitter-${grammar}.wasm`, import.meta.url));
const parser = new Parser().setLanguage(await Language.load(wasm));
for (const name of fs.readdirSync(folder, { recursive: true }).filter((each) => new RegExp(pattern).test(each)))
  parser.parse(fs.readFileSync(join(folder, name), "utf8")).delete();
const { user, system } = process.cpuUsage();
console.log((user + system) / 1e6);
