import { execFileSync } from "node:child_process";
import { expect } from "vitest";
import { temporaryFolder } from "../support/files.ts";
import { replace, startHaft } from "../support/haft.ts";
import { testWithAcls, testWithRemoteAcls, withMounts } from "../support/machine.ts";
import { startRemote } from "../support/remote.ts";

const SET_UP = `mkdir -p d/sub inherits; cd d
for name in shared tagged one outside ../inherits/plain; do echo old > $name; done
chmod 640 shared ../inherits/plain; setfacl -m u:4243:rw shared; setfacl -m u:4243:rx -m d:u:4243:rwx sub ../inherits
setfattr -n user.origin -v "here and there" tagged sub; setfattr -n user.empty tagged
echo "read only" > fixed; setfattr -n user.a -v b fixed; chmod 444 fixed
ln -s one link; chown -h 12:13 link 2>/dev/null || :
ln one sub/two; setfacl -b sub/two; ln outside ../outside
{ echo old; seq 3000; } > sparse; truncate -s 5M sparse; echo end >> sparse`;
/** Which names share an inode shows in the counts of links and in `-samefile`. A size of 0 stands for holes. */
const DESCRIBE = `getfacl -Rn $(find . | sort) | cat; find . | sort | xargs getfattr -d -m -
find . ! -type d | sort | xargs stat -c '%n %h %a %u %g'; find . -samefile d/one -o -samefile outside | sort
expr $(stat -c %b d/sparse) / 200 || :`;

const sh = (script, cwd) => execFileSync("sh", ["-ec", script], { cwd, encoding: "utf8" });

async function expectMetadataKept(haft, folder, prefix) {
  const before = sh(DESCRIBE, folder);
  const names = ["d/shared", "d/tagged", "d/one", "d/outside", "d/sparse", "inherits/plain"];
  await haft.ok("edit", { files: names.map((name) => replace(prefix + name, "old", "new")) });
  expect(sh("cat d/sub/two outside", folder)).toBe("new\nnew\n");
  expect(sh(DESCRIBE, folder)).toBe(before);
  await haft.ok("undo");
  expect(sh(DESCRIBE, folder)).toBe(before);
  await haft.ok("create", { files: [{ path: `${prefix}d/sparse`, content: "x", overwrite: true }] });
  await haft.ok("undo");
  await haft.ok("delete", { paths: [`${prefix}d`, `${prefix}inherits/plain`], recursive: true });
  await haft.ok("undo");
  expect(sh(DESCRIBE, folder)).toBe(before);
  const rename = (from, to) =>
    `*** Begin Patch\n*** Update File: ${prefix}d/${from}\n*** Move to: ${prefix}d/${to}\n@@\n+more\n*** End Patch`;
  await haft.ok("patch", { diff: rename("shared", "moved") });
  await haft.ok("patch", { diff: rename("moved", "shared") });
  expect(sh(DESCRIBE, folder)).toBe(before);
}

testWithAcls("edits, deletes and their undos keep ACLs, attributes, hard links and holes", async () => {
  const haft = await startHaft();
  sh(SET_UP, haft.root);
  await expectMetadataKept(haft, haft.root, "");
});

testWithRemoteAcls("so do they on an SSH host", async () => {
  const haft = await startRemote();
  sh(`${SET_UP}; chown -R 4242:4242 ..`, haft.far);
  await expectMetadataKept(haft, haft.far, `prod:${haft.far}/`);
});

testWithAcls("a move to another disk keeps hard links and ACLs", async () => {
  const root = temporaryFolder({ "disk/": "" });
  sh("mkdir d; echo a > d/one; ln d/one d/two; chmod 640 d/one; setfacl -m u:0:rw d/one", root);
  const haft = await startHaft({ root, prefix: withMounts(`mount -t tmpfs none ${root}/disk`) });
  const describe = (folder) => sh("getfacl -n one two; stat -c %h one two", folder);
  const before = describe(`${root}/d`);
  await haft.ok("move", { moves: [{ source: "d", destination: "disk/d" }] });
  expect(describe(`/proc/${haft.pid}/root${root}/disk/d`)).toBe(before);
});

testWithAcls("undo says so when a deleted file's other name is out of reach", async () => {
  const [haft, elsewhere] = [await startHaft({ files: { f: "a" } }), temporaryFolder()];
  sh(`ln f ${elsewhere}/other`, haft.root);
  await haft.ok("delete", { paths: ["f"] });
  expect(await haft.ok("undo")).toMatch(/No longer a hard link.*: f$/);
});
