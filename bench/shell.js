import assert from "node:assert";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { race, report, timed } from "./support/measure.js";
import { projects } from "./support/projects.js";
import { connect, scratchFolder } from "./support/servers.js";

const root = scratchFolder();
fs.writeFileSync(join(root, "a.txt"), "a\n");
const haft = await connect("haft", [root, "--shell"]);
const [shell] = /(?<=^shell: ).*/m.exec(await haft.call("system_info", {}));
const [project] = projects(["babel"]);
const sandboxed = await connect("haft", [project.root, "--shell", "--sandbox"]);
const times = await race(
  {
    haft: () => haft.call("exec", { command: "true" }),
    "bare spawn": () => once(spawn(shell, ["-c", "true"], { stdio: "ignore" }), "exit"),
  },
  300,
  20,
);
report("`exec` of `true`", "ms", times, { most: times["bare spawn"] + 5 });
const confined = await race({ haft: () => sandboxed.call("exec", { command: "true" }) }, 30);
report("The same with `--sandbox`, in Babel's repository", "ms", confined);
await sandboxed.close();

const reads = [];
let isFlooding = true;
const flood = timed(() => haft.call("exec", { command: "yes 'a line of some output' | head -c 1G" })).finally(() => {
  isFlooding = false;
});
while (isFlooding) reads.push(await timed(() => haft.call("read", { path: "a.txt" })));
report("1 GB of output", "s", { haft: (await flood) / 1000 });
report("Its peak memory", "MB", { haft: haft.memory() }, { most: 150 });
report("A small `read` meanwhile, 99th percentile", "ms", {
  haft: reads.sort((a, b) => a - b)[Math.floor(reads.length * 0.99)],
});

const sleep = `sleep 300.${process.pid}`;
const command = `sh -c 'trap "" TERM; ${sleep}' & (setsid ${sleep} &); ${sleep} | ${sleep}`;
for (let round = 0; round < 10; round++) {
  const tree = () => assert.rejects(haft.call("exec", { command, timeoutMs: 500 }), /TIMEOUT/);
  await Promise.all(Array.from({ length: 10 }, tree));
}
const left = String(execFileSync("ps", ["-Aww", "-o", "args="]))
  .split("\n")
  .filter((line) => line.includes(sleep));
report("Left after 100 timed-out trees", "processes", { haft: left.length }, { most: 0 });
await haft.close();
