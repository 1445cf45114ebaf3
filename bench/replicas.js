// The PostgreSQL store: the cost of a change, and many callers on one file. Needs Debian's PostgreSQL and nginx.
import fs from "node:fs";
import { join } from "node:path";
import { startNginx } from "../test/support/nginx.js";
import { startPostgres } from "../test/support/postgres.js";
import { freePort } from "../test/support/sshd.js";
import { race, report, timed } from "./support/measure.js";
import { callOver, startReplica } from "./support/replicas.js";
import { childrenOf, connect, scratchFolder } from "./support/servers.js";

const [CALLERS, EACH, ROUNDS] = [40, 5, 500];
const postgres = await startPostgres();
const root = scratchFolder();

async function editor(name, flags) {
  fs.writeFileSync(join(root, name), `${"a line of some length, as in code\n".repeat(100)}turn 0\n`);
  const server = await connect("haft", [root, ...flags]);
  let turn = 0;
  const edit = () =>
    server.call("edit", { path: name, edits: [{ oldText: `turn ${turn}`, newText: `turn ${++turn}` }] });
  return { edit, close: server.close };
}
const [onPostgres, onSqlite] = [await editor("p", ["--store", postgres.url]), await editor("s", [])];
const times = await race({ haft: onPostgres.edit, SQLite: onSqlite.edit }, ROUNDS, 100);
report("A small edit on PostgreSQL", "ms", times, { most: 2 * times.SQLite });

/** In ms, of the server's processes that are alive. */
const cpuTime = () =>
  childrenOf(postgres.pid()).reduce(
    (sum, pid) => sum + fs.readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0] / 1e6,
    0,
  );
const written = () => Number(postgres.sql("SELECT pg_current_wal_insert_lsn() - '0/0'"));
const [bytes, cpu] = [written(), cpuTime()];
for (let round = 0; round < ROUNDS; round++) await onPostgres.edit();
report("The database's CPU time for it", "ms", { haft: (cpuTime() - cpu) / ROUNDS });
report("Its write-ahead log for it", "KB", { haft: (written() - bytes) / ROUNDS / 1024 });
await Promise.all([onPostgres.close(), onSqlite.close()]);

const replicas = [];
while (replicas.length < 3) replicas.push(await startReplica([root], { store: postgres.url, port: await freePort() }));
const nginx = await startNginx(replicas.map(({ host }) => host));
fs.writeFileSync(join(root, "shared"), "END\n");
const add = (line) =>
  callOver(nginx.url, "edit", { path: "shared", edits: [{ oldText: "END", newText: `${line}\nEND` }] });
const work = async (_, caller) => {
  for (let turn = 0; turn < EACH; turn++) await add(`${caller}.${turn}`);
};
const ms = await timed(() => Promise.all(Array.from({ length: CALLERS }, work)));
const lines = new Set(fs.readFileSync(join(root, "shared"), "utf8").match(/^\d.*/gm));
report(
  `${CALLERS} callers edit one file through three replicas`,
  "edits kept",
  { haft: lines.size },
  { least: CALLERS * EACH },
);
report("Their rate", "edits/s", { haft: (1000 * CALLERS * EACH) / ms });
await Promise.all([nginx.stop(), ...replicas.map(({ stop }) => stop())]);
postgres.stop();
