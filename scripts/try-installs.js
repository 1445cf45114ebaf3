// Installs the packed file and the git URL of the current commit elsewhere, and uses each as a user would.
import assert from "node:assert";
import { execFileSync, execSync } from "node:child_process";
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const scratch = mkdtempSync(join(tmpdir(), "haft-install-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
const npm = (command, cwd) => execSync(`npm ${command} --loglevel=error`, { cwd, encoding: "utf8" }).trim();

const MOST_MEGABYTES = 190;
const megabytesIn = (folder) =>
  readdirSync(folder, { recursive: true }).reduce((sum, name) => sum + lstatSync(join(folder, name)).size / 2 ** 20, 0);

const packed = join(scratch, npm(`pack --pack-destination "${scratch}"`).split("\n").at(-1));
const sources = {
  packed: `--ignore-scripts "${packed}"`,
  git: `"git+${pathToFileURL(process.cwd())}#${execSync("git rev-parse HEAD").toString().trim()}"`,
};

for (const [name, source] of Object.entries(sources)) {
  const [prefix, root] = [join(scratch, name), join(scratch, name, "project")];
  mkdirSync(root, { recursive: true });
  writeFileSync(join(prefix, "package.json"), "{}");
  writeFileSync(join(root, "a.txt"), "old\n");
  npm(`install ${source}`, prefix);
  assert.match(execSync(`"${join(prefix, "node_modules/.bin/haft")}" --version`).toString(), /^\d+\./);
  const haft = (...args) =>
    execFileSync(
      process.execPath,
      [join(prefix, "node_modules/haft/dist/haft.js"), "--state-dir", join(prefix, "state"), ...args],
      { cwd: root },
    );
  haft("call", "replace_text", '{"searchPattern":"old","replacement":"new"}');
  assert.equal(readFileSync(join(root, "a.txt"), "utf8"), "new\n");
  haft("undo");
  assert.equal(readFileSync(join(root, "a.txt"), "utf8"), "old\n");
  for (const [file, text] of Object.entries({ "b.ts": "export const before = 1;\n", "c.py": "before = 1\n" })) {
    writeFileSync(join(root, file), text);
    haft("call", "rename", JSON.stringify({ symbol: "before", newName: "after", path: file }));
    assert.equal(readFileSync(join(root, file), "utf8"), text.replace("before", "after"));
  }
  const size = megabytesIn(join(prefix, "node_modules"));
  assert.ok(size <= MOST_MEGABYTES, `${size} MB installed`);
  console.log(`The ${name} install works, and takes ${size.toFixed(1)} MB.`);
}
