import assert from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { logFolder } from "./support/fixtures.js";
import { report, timed } from "./support/measure.js";
import { connect, moreIn, PEERS } from "./support/servers.js";

const idle = {};
for (const name of ["haft", ...PEERS]) {
  const server = await connect(name, [logFolder()]);
  await server.call(name === "official" ? "list_allowed_directories" : "list_roots", {});
  await sleep(500);
  idle[name] = server.memory("VmRSS");
  await server.close();
}
report("Memory, idle after one call", "MB", idle, { most: 80 });

const tailing = await connect("haft", [logFolder()]);
for (let round = 0; round < 100; round++)
  assert.match(await tailing.call("read", { path: "huge.log", tail: 100 }), /-1\tthe last line/);
assert.match(
  await tailing.call("read", { path: "huge.log", startLine: 20_000_001, endLine: 20_000_001 }),
  /request 0 /,
);
report(
  "Peak memory, tailing a 2 GB log and reading its line 20,000,001",
  "MB",
  { haft: tailing.memory() },
  { most: 150 },
);
await tailing.close();

const paging = await connect("haft", [logFolder()]);
let matches = 0;
const ms = await timed(async () => {
  for (let args = { searchPattern: "match", path: "million.log", maxResults: 10_000 }; args; ) {
    const text = await paging.call("search_text", args);
    matches += text.match(/^\d+:/gm).length;
    args = moreIn(text);
  }
});
assert.equal(matches, 1_000_000);
report("Peak memory, paging through a million matches", "MB", { haft: paging.memory() }, { most: 150 });
report("Time for all those pages", "s", { haft: ms / 1000 });
await paging.close();
