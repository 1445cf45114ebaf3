import assert from "node:assert";
import { join } from "node:path";
import { linuxTree } from "./support/fixtures.js";
import { race, report } from "./support/measure.js";
import { connect, PEERS } from "./support/servers.js";

const path = join(linuxTree(), "lib/bsearch.c");
const servers = [];
const reads = {};
for (const name of ["haft", ...PEERS]) {
  const server = await connect(name, [linuxTree()]);
  servers.push(server);
  reads[name] = async () =>
    assert.match(await server.call(name === "official" ? "read_text_file" : "read", { path }), /bsearch/);
}
const times = await race(reads, 1000, 50);
report("A small `read`", "ms", times, { most: times.official });
for (const server of servers) await server.close();
