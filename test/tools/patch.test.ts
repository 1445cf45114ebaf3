import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { numberedLines, snapshot, temporaryFolder, writeTree } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";
import { testWithGit } from "../support/machine.ts";

const envelope = (...lines) => ({ diff: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });

test.for(["@@ -40,9 +40,2 @@", "@@ -1 +1 @@", "@@ ... @@"])("the header %s", async (header) => {
  const haft = await startHaft({ files: { f: "a\nb\nc\n" } });
  await haft.ok("patch", { diff: `--- a/f\n+++ b/f\n${header}\n a\n-b\n+B\n c\n` });
  expect(haft.text("f")).toBe("a\nB\nc\n");
  await haft.refused("INVALID_INPUT", "patch", { path: "f", diff: "replace B by b" });
});

test("one hunk that matches nowhere stops the whole patch, and is named", async () => {
  const haft = await startHaft({ files: { one: "a\n", two: "b\nc\n" } });
  const diff = "--- one\n+++ one\n@@\n-a\n+A\n--- two\n+++ two\n@@\n-b\n+B\n@@\n-z\n+Z\n";
  expect(await haft.refused("NO_MATCH", "patch", { diff })).toContain("two: hunk 2");
});

test("adding or moving onto a file is refused, unless the patch deletes it first", async () => {
  const haft = await startHaft({ files: { "a.txt": "a\n", "b.txt": "b\n" } });
  await haft.refused("ALREADY_EXISTS", "patch", envelope("*** Add File: a.txt", "+x"));
  await haft.refused("ALREADY_EXISTS", "patch", envelope("*** Update File: b.txt", "*** Move to: a.txt", "-b", "+x"));
  await haft.refused("NOT_FOUND", "patch", envelope("*** Delete File: c.txt"));
  await haft.refused("ACCESS_DENIED", "patch", envelope("*** Add File: ../out.txt", "+x"));
  await haft.ok(
    "patch",
    envelope("*** Delete File: a.txt", "*** Add File: a.txt", "+x", "*** Update File: a.txt", "-x", "+y"),
  );
  expect(haft.text("a.txt")).toBe("y\n");
  await haft.ok("patch", envelope("*** Delete File: a.txt", "*** Update File: b.txt", "*** Move to: a.txt"));
  expect([Object.keys(haft.tree()), haft.text("a.txt")]).toEqual([["a.txt"], "b\n"]);
});

testWithGit("what git prints applies, with adds, deletes, renames and quoted names, and can be undone", async () => {
  const before = {
    "edit me.txt": "a\nb",
    "café.txt": "\uFEFFx\r\ny\r\n",
    gone: "bye\n",
    "was-empty": "",
    same: numberedLines(9),
    near: numberedLines(20, (n) => `n${n}`),
    "a/in-a": "1\n",
  };
  const repository = temporaryFolder(before);
  const git = (...args) =>
    execFileSync("git", ["-c", "core.autocrlf=false", ...args], { cwd: repository, encoding: "utf8" });
  git("init", "-q");
  git("add", ".");
  const tree = git("write-tree").trim();
  for (const name of ["gone", "was-empty", "same", "near"]) fs.rmSync(`${repository}/${name}`);
  writeTree(repository, {
    "edit me.txt": "a\nB\n",
    "café.txt": "\uFEFFX\r\ny\r\n",
    "new/run.sh": { content: "echo", mode: 0o755 },
    "d/same": before.same,
    nearer: `${before.near}more\n`,
    "a/in-a": "2\n",
  });
  git("add", ".");
  const diff = git("diff", "--cached", "-M", tree);
  fs.rmSync(`${repository}/.git`, { recursive: true });

  const haft = await startHaft({ files: before });
  const start = haft.tree();
  await haft.ok("patch", { diff });
  expect(haft.tree()).toEqual(snapshot(repository));
  await haft.ok("undo");
  expect(haft.tree()).toEqual(start);
});

test("path names the file or the base folder, and a delete must match the whole file", async () => {
  const haft = await startHaft({ files: { "sub/f": "a\nb\n" } });
  await haft.ok("patch", { path: "sub", diff: "--- f.orig\n+++ f\n@@\n-a\n+A" });
  await haft.ok("patch", { path: "sub/f", diff: "--- wrong\n+++ wrong\n@@\n-b\n+B" });
  expect(haft.text("sub/f")).toBe("A\nB\n");
  await haft.refused("NO_MATCH", "patch", { diff: "--- a/sub/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-A" });
});
