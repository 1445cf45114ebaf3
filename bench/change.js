import assert from "node:assert";
import fs from "node:fs";
import { join } from "node:path";
import { linuxTree } from "./support/fixtures.js";
import { race, report, timed } from "./support/measure.js";
import { connect, PEERS, scratchFolder } from "./support/servers.js";

const sample = fs.readFileSync(join(linuxTree(), "lib/bsearch.c"), "utf8");

function durableWrite(folder, text) {
  const file = fs.openSync(join(folder, "floor.tmp"), "w");
  fs.writeSync(file, text);
  fs.fsyncSync(file);
  fs.closeSync(file);
  fs.renameSync(join(folder, "floor.tmp"), join(folder, "floor.c"));
  const parent = fs.openSync(folder, "r");
  fs.fsyncSync(parent);
  fs.closeSync(parent);
}

const servers = [];
const floorFolder = scratchFolder();
const edits = {};
for (const name of ["haft", ...PEERS]) {
  const root = scratchFolder();
  const path = join(root, "a.c");
  fs.writeFileSync(path, `${sample}// version 0\n`);
  const server = await connect(name, [root]);
  servers.push(server);
  let version = 0;
  edits[name] = () =>
    server.call(name === "official" ? "edit_file" : "edit", {
      path,
      edits: [{ oldText: `version ${version}`, newText: `version ${++version}` }],
    });
}
const times = await race({ ...edits, "durable write": () => durableWrite(floorFolder, sample) }, 500, 50);
report("A small `edit`", "ms", times, {
  most: Math.min(...PEERS.map((name) => times[name])) + 3 * times["durable write"],
});
for (const server of servers) await server.close();

const source = fs.readFileSync(join(linuxTree(), "lib/idr.c"), "utf8");
let previous;
for (const count of [1000, 10_000]) {
  const root = scratchFolder();
  for (let n = 0; n < count; n++) {
    fs.mkdirSync(join(root, `d${n % 100}`), { recursive: true });
    fs.writeFileSync(join(root, `d${n % 100}`, `${n}.c`), `// file ${n}\n${source}`);
  }
  const haft = await connect("haft", [root], { stateDir: scratchFolder() });
  const ms = await timed(async () =>
    assert.match(
      await haft.call("replace_text", { searchPattern: "idr_alloc", replacement: "idr_take" }),
      new RegExp(`in ${count} files`),
    ),
  );
  report(
    `\`replace_text\` over ${count} files of 18 KB`,
    "s",
    { haft: ms / 1000 },
    { most: previous && (10 * previous) / 1000 },
  );
  report("Its peak memory", "MB", { haft: haft.memory() }, { most: 300 });
  report("Undoing it", "s", { haft: (await timed(() => haft.call("undo", {}))) / 1000 });
  previous = ms;
  await haft.close();
}
