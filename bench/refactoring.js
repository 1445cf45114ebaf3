// How long renames and new errors take in 50,000 lines of TypeScript: tldraw, with its packages' types installed.
import assert from "node:assert";
import fs from "node:fs";
import { join } from "node:path";
import { copyOf, matching, textOf } from "./jobs/support.js";
import { installed } from "./support/fixtures.js";
import { median, report, timed } from "./support/measure.js";
import { childrenOf, connect, memoryOf, scratchFolder } from "./support/servers.js";

const { root } = copyOf("tldraw")();
fs.rmSync(join(root, "src/test"), { recursive: true });
fs.symlinkSync(installed("tldraw-types", ["tldraw@3.15.1", "@types/react@18.3.12"]), join(root, "node_modules"));
const compilerOptions = { strict: true, module: "preserve", jsx: "react-jsx", skipLibCheck: true };
fs.writeFileSync(join(root, "tsconfig.json"), JSON.stringify({ compilerOptions, include: ["src"] }));
const sources = fs.readdirSync(join(root, "src"), { recursive: true }).filter((path) => /\.tsx?$/.test(path));
const lines = sources.reduce((sum, path) => sum + textOf(root, `src/${path}`).split("\n").length, 0);
const what = `${Math.round(lines / 1000)},000 lines of TypeScript`;

const FUNCTION = /^export function (\w+)\(/m;
const paths = matching(root, FUNCTION)
  .sort()
  .filter((_, at) => at % 6 === 0);
const nameIn = (path) => FUNCTION.exec(textOf(root, path))[1];
const rename = (server, path) =>
  timed(() => server.call("rename", { path, symbol: nameIn(path), newName: `${nameIn(path)}X` }));

const firsts = [];
for (const path of paths.slice(0, 3)) {
  const cold = await connect("haft", [root], { stateDir: scratchFolder() });
  firsts.push(await rename(cold, path));
  await cold.close();
}
report(`The first rename in ${what}, with no index yet`, "ms", { haft: median(firsts) }, { most: 3000 });
const stateDir = scratchFolder();
const indexing = await connect("haft", [root], { stateDir });
await indexing.call("overview", {});
await indexing.close();
const server = await connect("haft", [root], { stateDir });
report("The same with the index of an earlier run", "ms", { haft: await rename(server, paths[3]) }, { most: 3000 });
const later = [];
for (const path of paths.slice(4)) later.push(await rename(server, path));
report(
  `A later rename: the median of ${later.length}`,
  "ms",
  { haft: median(later), slowest: Math.max(...later) },
  { most: 300 },
);

const edits = [];
for (const path of paths) {
  const oldText = `export function ${nameIn(path)}(`;
  const edit = { path, edits: [{ oldText, newText: `export const wrong: string = 1\n${oldText}` }] };
  edits.push(await timed(async () => assert.match(await server.call("edit", edit), /New errors:|in time/)));
  await server.call("undo", {});
}
report("An edit, with its new errors", "ms", { haft: median(edits), slowest: Math.max(...edits) }, { most: 300 });
const memory = childrenOf(server.pid).filter((pid) =>
  fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("--lsp"),
);
report("The language server's peak memory", "MB", { haft: memoryOf(memory[0]) });
await server.close();
