import assert from "node:assert";
import { execFileSync } from "node:child_process";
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
  most: times.official + 2 * times["durable write"],
});
for (const server of servers) await server.close();

const source = fs.readFileSync(join(linuxTree(), "lib/idr.c"), "utf8");
function filled(count, extension) {
  const root = scratchFolder();
  for (let n = 0; n < count; n++) {
    fs.mkdirSync(join(root, `d${n % 100}`), { recursive: true });
    fs.writeFileSync(join(root, `d${n % 100}`, `${n}${extension}`), `// file ${n}\n${source}`);
  }
  // Otherwise the first fsync pays for writing the files made above.
  execFileSync("sync");
  return root;
}

async function rename(count, extension) {
  const cwd = filled(count, extension);
  const script = "find . -type f -exec sed -i s/idr_alloc/idr_take/g {} + && sync";
  const sed = (await timed(() => execFileSync("sh", ["-c", script], { cwd }))) / 1000;
  const root = filled(count, extension);
  const haft = await connect("haft", [root], { stateDir: scratchFolder() });
  const args = { searchPattern: "idr_alloc", replacement: "idr_take" };
  const seconds =
    (await timed(async () => assert.match(await haft.call("replace_text", args), new RegExp(`in ${count} files`)))) /
    1000;
  report(
    `\`replace_text\` over ${count} \`${extension}\` files of 18 KB`,
    "s",
    { haft: seconds, "sed and sync": sed },
    { most: count > 1000 ? 3 * sed : undefined },
  );
  report("Its peak memory", "MB", { haft: haft.memory() }, { most: 300 });
  report("Undoing it", "s", { haft: (await timed(() => haft.call("undo", {}))) / 1000 });
  await haft.close();
}

// Text files show how time grows; source files add the syntax check, whose cost is capped.
await rename(1000, ".txt");
await rename(10_000, ".txt");
await rename(10_000, ".c");
