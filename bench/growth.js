// Whether cost grows with the work: many edits in one call, and paging to the end, at two sizes.
import assert from "node:assert";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { race, report } from "./support/measure.js";
import { connect, moreIn, scratchFolder } from "./support/servers.js";

const MAX_RATIO = 15;
const range = (count, each) => Array.from({ length: count }, (_, n) => each(n));

/** At size 1: 100 edits, one in every twentieth of 2,000 functions. */
const source = (size) => range(2000 * size, (n) => `def f${n}(x):\n    y = x + ${n}\n    return y\n\n`).join("");
const eachEdited = (size, edit) => range(100 * size, (n) => edit(20 * n));
const editing = (edit) => (size) => ["edit", { path: "a.py", edits: eachEdited(size, edit) }];
const patching = (hunk) => (size) => ["patch", { path: "a.py", diff: eachEdited(size, hunk).join("") }];
const CHANGES = {
  "Text edits": editing((n) => ({ oldText: `y = x + ${n}\n`, newText: `y = x - ${n}\n` })),
  "Text edits at another indentation": editing((n) => ({ oldText: `\ty = x + ${n}\n`, newText: `\ty = x - ${n}\n` })),
  "Line edits": editing((n) => ({ startLine: 4 * n + 2, endLine: 4 * n + 2, newText: "    y = 0" })),
  "Symbol edits": editing((n) => ({ symbol: `f${n}`, newText: `def f${n}(x):\n    return 0` })),
  "Hunks with no numbers": patching((n) => `@@\n-    y = x + ${n}\n+    y = 0\n     return y\n`),
  "Hunks under headings": patching((n) => `@@ def f${n}\n-  return y\n+  return 0\n`),
};

for (const [what, callOf] of Object.entries(CHANGES)) {
  const root = scratchFolder();
  const actionAt = (size) => {
    const [text, call] = [source(size), callOf(size)];
    return async (server) => {
      fs.writeFileSync(join(root, "a.py"), text);
      const revision = /rev (\w+)/.exec(await server.call("read", { path: "a.py", head: 1 }))[1];
      assert.match(await server.call(call[0], call[0] === "edit" ? { ...call[1], revision } : call[1]), /^change/);
    };
  };
  const haft = await connect("haft", [root, "--toolsets", "files"]);
  const [large, small] = [actionAt(10), actionAt(1)];
  const times = await race({ large: () => large(haft), small: () => small(haft) }, 5);
  report(
    `${what}: ten times as many, on ten times the lines`,
    "×",
    { haft: times.large / times.small, "ms at a tenth": times.small },
    { most: MAX_RATIO },
  );
  await haft.close();
}

/** At size 1: 20,000 lines, and 2,000 files in one folder and as many in folders of 20. */
function treeOf(size) {
  const root = scratchFolder();
  fs.writeFileSync(
    join(root, "long.txt"),
    range(20_000 * size, (n) => `a needle on line ${n} of this long file\n`).join(""),
  );
  fs.writeFileSync(join(root, "a.py"), source(size));
  for (const folder of ["flat", ...range(100 * size, (n) => `deep/${n}`)])
    fs.mkdirSync(join(root, folder), { recursive: true });
  for (let n = 0; n < 2000 * size; n++)
    for (const folder of ["flat", `deep/${n % (100 * size)}`])
      fs.writeFileSync(join(root, folder, `${n}.txt`), "needle\n");
  return root;
}

const PAGINGS = {
  "`read`": ["read", { path: "long.txt" }],
  "`outline`": ["outline", { path: "a.py" }],
  "`search_text` in one file": ["search_text", { searchPattern: "needle", path: "long.txt", maxResults: 1000 }],
  "`search_text` in one folder": ["search_text", { searchPattern: "needle", path: "flat", maxResults: 500 }],
  "`search_text` in many folders": ["search_text", { searchPattern: "needle", path: "deep", maxResults: 500 }],
  "`find_files` in one folder": ["find_files", { pattern: "*.txt", path: "flat" }],
  "`find_files` in many folders": ["find_files", { pattern: "*.txt", path: "deep" }],
  "`find_files` by size": ["find_files", { pattern: "*.txt", path: "deep", sortBy: "size" }],
  "`list`": ["list", { path: "flat" }],
};

const servers = await Promise.all([1, 10].map((size) => connect("haft", [treeOf(size)])));
// Haft does not trust the times of files that were written a moment ago.
await delay(100);
for (const [what, [tool, first]] of Object.entries(PAGINGS)) {
  const [small, large] = servers.map((server) => async () => {
    for (let args = first; args; ) args = moreIn(await server.call(tool, args));
  });
  const times = await race({ large, small }, 1);
  report(
    `Paging through ten times as much with ${what}`,
    "×",
    { haft: times.large / times.small, "ms at a tenth": times.small },
    { most: MAX_RATIO },
  );
}
for (const server of servers) await server.close();
