// The dashboard's timeline in a journal of 100,000 changes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { race, report } from "./support/measure.js";
import { connect, ENTRIES, scratchFolder } from "./support/servers.js";

const [root, stateDir] = [scratchFolder(), scratchFolder()];
fs.writeFileSync(join(root, "a.ts"), "let a = 1;\n");
const haft = await connect("haft", [root], { stateDir });
await haft.call("edit", { path: "a.ts", edits: [{ oldText: "1", newText: "2" }] });
await haft.close();
// Copies of that change, 200 to a connection. With no checkpoint, each query reads them all.
const journal = new DatabaseSync(join(stateDir, "journal.db"));
journal.exec(`
  WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
  INSERT INTO changes (id, at, principal, caller, client, tool, roots, state, permanent, size, project)
  SELECT i, at, principal, 'c' || ((i - 1) / 200), client, tool, roots, state, permanent, size, project FROM n, changes WHERE id = 1;
  INSERT INTO steps SELECT id, 0, path || id || '.ts', source, before, after, 0 FROM changes, steps WHERE change = 1 AND id > 1`);
journal.close();

const child = spawn(process.execPath, [ENTRIES.haft(), "dashboard"], {
  env: { ...process.env, HAFT_STATE_DIR: stateDir },
});
const [url] = /http\S+/.exec(String((await once(child.stdout, "data"))[0]));
const ask = (route, input) => async () => {
  const body = JSON.stringify({ project: root, ...input });
  const response = await fetch(url.replace("/?", `/api/${route}?`), {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
};
const page = { tasks: 15, unfolded: {} };
for (const [what, action] of Object.entries({
  "The timeline of 100,000 changes": ask("timeline", page),
  "Filtered by a path": ask("timeline", { ...page, path: "ts777." }),
  "Filtered by a text that none has": ask("timeline", { ...page, text: "absent" }),
  "A task of 200 files in it": ask("review", { change: 99_900, isAlone: false, from: 0 }),
  "The page's poll": ask("status"),
}))
  report(what, "ms", await race({ haft: action }, 5));
child.kill();
