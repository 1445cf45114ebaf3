// Usage: npm run bench [-- GROUP…]. Prints a Markdown table. Needs Linux with apt; the second peer needs Node 24.
import { cpus } from "node:os";

const GROUPS = [
  "tokens",
  "start",
  "read",
  "search",
  "memory",
  "change",
  "scale",
  "growth",
  "patches",
  "index",
  "changes",
  "imports",
  "callers",
  "refactoring",
  "renames",
  "shell",
  "snapshots",
  "ssh",
  "ops",
  "http",
  "replicas",
  "timeline",
  "documents",
];
const chosen = process.argv.length > 2 ? process.argv.slice(2) : GROUPS;
const unknown = chosen.find((name) => !GROUPS.includes(name));
if (unknown) throw new Error(`There is no group ${unknown}. Groups: ${GROUPS.join(", ")}.`);

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}\n`);
console.log("| What | Haft | Beside | Target |\n|---|---|---|---|");
for (const name of chosen) await import(`./${name}.js`);
