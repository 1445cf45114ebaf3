// Searches of the Linux source beside ripgrep: with no index, while one is built, and with it. LARGE=1 takes 500,000 files.
import assert from "node:assert";
import { execFile } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { rgPath } from "@vscode/ripgrep";
import { linuxTree } from "./support/fixtures.js";
import { median, race, report, timed } from "./support/measure.js";
import { childrenOf, connect, scratchFolder } from "./support/servers.js";

/** Linux's small files, as often as it takes, and three of its folders once. */
function largeTree() {
  const [from, to] = [linuxTree(), scratchFolder()];
  const small = fs.readdirSync(from, { recursive: true }).filter((path) => {
    const stats = fs.lstatSync(join(from, path));
    return stats.isFile() && stats.size < 8000 && !/(^|\/)\./.test(path);
  });
  for (let n = 0; n < 500_000; n++) {
    const path = small[n % small.length];
    const copy = join(to, String(Math.floor(n / small.length)), path);
    fs.mkdirSync(dirname(copy), { recursive: true });
    fs.copyFileSync(join(from, path), copy);
  }
  for (const part of ["mm", "kernel", "crypto"]) fs.cpSync(join(from, part), join(to, part), { recursive: true });
  return to;
}

const cwd = process.env.LARGE ? largeTree() : linuxTree();
const ripgrep = async (...args) =>
  (await promisify(execFile)(rgPath, ["--no-config", "--no-require-git", ...args, "."], { cwd, maxBuffer: 2 ** 28 }))
    .stdout;
const search = (searchPattern, isRegex) => ({
  tool: "search_text",
  args: { searchPattern, isRegex, maxResults: 1000 },
  flags: [isRegex ? "-ni" : "-niF", searchPattern],
  rows: /^\d+:/gm,
});
const LITERAL = search("kmem_cache_alloc_bulk");
const REGEX = search(String.raw`struct \w+_bulk_free\w*|kfree_bulk\(`, true);
const NO_LITERAL = search("[jq]{3}|[qz]{2}[0-9]{3}", true);
const NAME = {
  tool: "find_files",
  args: { pattern: "*slab*.c" },
  flags: ["--files", "-g", "*slab*.c"],
  rows: /\.c$/gm,
};
for (const each of [LITERAL, REGEX, NO_LITERAL, NAME])
  each.expected = (await ripgrep(...each.flags)).split("\n").length - 1;

const ask = async (haft, { tool, args, rows, expected }) =>
  assert.equal((await haft.call(tool, args)).match(rows)?.length ?? 0, expected);
const launch = (stateDir) => connect("haft", [cwd, "--max-result-tokens", "100000"], { stateDir });
const cpuOf = ({ pid }) =>
  fs
    .readFileSync(`/proc/${pid}/stat`, "utf8")
    .split(" ")
    .slice(13, 17)
    .reduce((sum, ticks) => sum + ticks / 100, 0);

/** Until its helper has come and gone, and the filters are stored. */
async function settled(haft, folder) {
  while (childrenOf(haft.pid).length === 0) await delay(5);
  const isStored = () => fs.existsSync(folder) && fs.readdirSync(folder).some((name) => name.endsWith(".bin"));
  while (childrenOf(haft.pid).length > 0 || !isStored()) await delay(50);
}

for (const [what, job] of [
  ["literal", LITERAL],
  ["regex", REGEX],
  ["name", NAME],
]) {
  const [haft, beside] = [[], []];
  for (let round = 0; round < (process.env.LARGE ? 1 : 7); round++) {
    const server = await launch(scratchFolder());
    // A small search has the code compiled, and makes no index due.
    for (let turn = 0; turn < 20; turn++) await server.call(job.tool, { ...job.args, maxDepth: 1 });
    haft.push(await timed(() => ask(server, job)));
    await server.close();
    beside.push(await timed(() => ripgrep(...job.flags)));
  }
  report(
    `With no index, a ${what}`,
    "ms",
    { haft: median(haft), ripgrep: median(beside) },
    { most: 1.15 * median(beside) },
  );
}

const stateDir = scratchFolder();
const folder = join(stateDir, "index");
const haft = await launch(stateDir);
await ask(haft, LITERAL);
const [memory, cpu] = [haft.memory("VmRSS"), cpuOf(haft)];
report("Building the index", "s", {
  haft: (await timed(() => settled(haft, folder))) / 1000,
  "CPU s": cpuOf(haft) - cpu,
});
const textBytes = (await ripgrep("--files"))
  .trimEnd()
  .split("\n")
  .reduce((sum, path) => sum + fs.statSync(join(cwd, path)).size, 0);
const [stored] = fs.readdirSync(folder).map((name) => fs.statSync(join(folder, name)).size);
report("Its size, of the files'", "%", { haft: (100 * stored) / textBytes, MB: stored / 2 ** 20 }, { most: 6 });

for (const [what, job, share] of [
  ["A rare literal, in any case", LITERAL, 0.1],
  ["A regex that holds two", REGEX, 0.1],
  ["A name", NAME, 0.1],
  ["A regex that no index can narrow", NO_LITERAL, 1.15],
]) {
  const times = await race({ haft: () => ask(haft, job), ripgrep: () => ripgrep(...job.flags) }, 11, 3);
  report(what, "ms", times, { most: share * times.ripgrep });
}
report("The memory that it has added", "MB", { haft: haft.memory("VmRSS") - memory }, { most: 150 });
await delay(20_000);
const idleFrom = cpuOf(haft);
await delay(10_000);
report("CPU in ten idle seconds", "s", { haft: cpuOf(haft) - idleFrom }, { most: 0.01 });
await haft.close();

const next = await launch(stateDir);
await ask(next, LITERAL);
report("The next process taking it up", "s", { haft: (await timed(() => settled(next, folder))) / 1000 });
await next.close();
