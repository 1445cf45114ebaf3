// Common calls at ten times their usual size, and a small read while the server is at its busiest.
import assert from "node:assert";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { linuxTree } from "./support/fixtures.js";
import { race, report, timed } from "./support/measure.js";
import { projects } from "./support/projects.js";
import { connect, scratchFolder } from "./support/servers.js";

const [rxjs] = projects(["rxjs"]);

/** At size 1: 1,000 source files, and a text file of 900 KB. */
function treeOf(size) {
  const root = scratchFolder();
  for (let copy = 0; copy < 4 * size; copy++)
    fs.cpSync(join(rxjs.root, "src"), join(root, `copy${copy}`), { recursive: true });
  fs.writeFileSync(
    join(root, "long.txt"),
    `${"a line of forty-five characters, or about so\n".repeat(20_000 * size)}count 0\n`,
  );
  return root;
}

const renaming = (round) => ({ searchPattern: `isFunction${round || ""}(`, replacement: `isFunction${round + 1}(` });
const CALLS = {
  "`read` of a file's end": () => ["read", { path: "long.txt", tail: 10 }],
  "`edit`": (round) => [
    "edit",
    { path: "long.txt", edits: [{ oldText: `count ${round}`, newText: `count ${round + 1}` }] },
  ],
  "`search_text`": () => ["search_text", { searchPattern: "class AsyncSubject" }],
  "`find_files`": () => ["find_files", { pattern: "AsyncSubject.ts" }],
  "`replace_text`": (round) => ["replace_text", renaming(round)],
  "`overview`": () => ["overview", {}],
};

const roots = [treeOf(1), treeOf(10)];
for (const [what, callOf] of Object.entries(CALLS)) {
  const [small, large] = await Promise.all(roots.map((root) => connect("haft", [root, "--confirm", "never"])));
  if (what === "`overview`")
    for (const server of [small, large]) while (/building/.test(await server.call("overview", {})));
  const caller = (server) => {
    let round = 0;
    return () => server.call(...callOf(round++));
  };
  const times = await race({ haft: caller(large), "at a tenth": caller(small) }, 7);
  report(`${what}, ten times the size`, "ms", times, { most: 10 * times["at a tenth"] });
  report("Its peak memory", "MB", { haft: large.memory(), "at a tenth": small.memory() });
  for (const server of [small, large]) await server.close();
}

const haft = await connect("haft", [linuxTree(), "--index"], { stateDir: scratchFolder() });
let isBusy = true;
const searching = (async () => {
  while (isBusy) await haft.call("search_text", { searchPattern: "kmem_cache_alloc_bulk" });
})();
const times = [];
for (let round = -50; round < 2000; round++) {
  const ms = await timed(() => haft.call("read", { path: "lib/bsearch.c" }));
  if (round >= 0) times.push(ms);
  await delay(5);
}
isBusy = false;
await searching;
assert.match(await haft.call("overview", {}), /still building/);
times.sort((a, b) => a - b);
report(
  "A small `read` during indexing and a search, 99th percentile",
  "ms",
  { haft: times[1980], median: times[1000] },
  { most: 20 },
);
await haft.close();
