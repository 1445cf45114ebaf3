// What undo for commands costs, beside the same server with --no-command-undo.
import assert from "node:assert";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { linuxTree } from "./support/fixtures.js";
import { race, report, timed } from "./support/measure.js";
import { connect, scratchFolder } from "./support/servers.js";

const megabytes = (...paths) =>
  Number(/(\d+)\s+total/.exec(execFileSync("du", ["-scb", ...paths], { encoding: "utf8" }))[1]) / 2 ** 20;

function linuxSample(count) {
  const root = scratchFolder();
  const script = `find arch/x86 fs kernel lib mm net -type f | sort | head -${count} | tar -cT - | tar -xC "$1"; cd "$1"
    git init -q; git add -A; git -c user.name=a -c user.email=a@b commit -qm all`;
  execFileSync("sh", ["-ec", script, "sh", root], { cwd: linuxTree() });
  return root;
}

for (const [name, root, mostMs] of [
  ["5,000 files", linuxSample(5000), 2000],
  ["the whole tree", linuxTree(), 5000],
]) {
  const stateDir = scratchFolder();
  const haft = await connect("haft", [root, "--shell"], { stateDir });
  const plain = await connect("haft", [root, "--shell", "--no-command-undo"]);
  const run = (server, command) => server.call("exec", { command });
  let answer;
  const first = await timed(async () => (answer = await run(haft, "true")));
  assert(mostMs > 2000 || answer === "exit 0", answer);
  report(`The first command, in ${name}`, "ms", { haft: first }, { most: mostMs });
  const rest = await timed(() => haft.call("checkpoint", { name: "whole" }));
  report("Until all is covered", "s", { haft: (first + rest) / 1000 });
  const idle = await race({ haft: () => run(haft, "true"), without: () => run(plain, "true") }, 200, 20);
  report("A command that changes nothing, there", "ms", idle, { most: idle.without + 10 });
  const write = (server) => run(server, "echo $$ > kernel/bench.c");
  const busy = await race(
    { haft: async () => assert.match(await write(haft), /^change/), without: () => write(plain) },
    50,
    5,
  );
  fs.rmSync(join(root, "kernel/bench.c"));
  report("One that writes a file", "ms", busy);
  report("Memory", "MB", { haft: haft.memory("VmRSS"), without: plain.memory("VmRSS") });
  await Promise.all([haft.close(), plain.close()]);
  report("Storage", "MB", { haft: megabytes(stateDir), "the files": megabytes("--exclude=.git", root) });

  const next = await connect("haft", [root, "--shell"], { stateDir });
  report(
    "The first command of the next process",
    "ms",
    { haft: await timed(() => run(next, "true")) },
    { most: mostMs },
  );
  if (mostMs === 2000) {
    report("`rm -rf` of all those files", "ms", { haft: await timed(() => run(next, "rm -rf ./*")) });
    report("Undoing it", "ms", { haft: await timed(() => next.call("undo", {})) });
    assert.equal(execFileSync("git", ["status", "--porcelain"], { cwd: root, encoding: "utf8" }), "");
  }
  await next.close();
}
