import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { snapshot, temporaryFolder } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";
import { POSIX, testWithMounts, withMounts } from "../support/machine.ts";

const moving = (source, destination, options) => ({ moves: [{ source, destination }], ...options });
const FOLDER = {
  "d/run.sh": { content: "#!/bin/sh", mode: 0o755 },
  "d/empty/": { mode: 0o700 },
  "d/nothing": "",
  ...(POSIX && { "d/link": { link: "run.sh" } }),
};

test.for([false, true])("nothing is replaced unasked, and undo brings both back (copy: %s)", async (copy) => {
  const haft = await startHaft({ files: { "a.txt": "a", "b.txt": "b" } });
  const before = haft.tree();
  expect(await haft.refused("CONFIRMATION_REQUIRED", "move", moving("a.txt", "b.txt", { copy }))).toContain(
    "set overwrite",
  );
  await haft.ok("move", moving("a.txt", "b.txt", { copy, overwrite: true }));
  expect([haft.text("b.txt"), fs.existsSync(haft.path("a.txt"))]).toEqual(["a", copy]);
  await haft.ok("undo");
  expect(haft.tree()).toEqual(before);
});

test("a copied folder has its modes, links and empty folders", async () => {
  const haft = await startHaft({ files: FOLDER });
  await haft.ok("move", moving("d", "new/e", { copy: true }));
  expect(snapshot(haft.path("new/e"))).toEqual(snapshot(haft.path("d")));
});

testWithMounts("a folder crosses devices whole, or stays whole where it was", async () => {
  const other = temporaryFolder();
  const root = temporaryFolder({ ...FOLDER, "big/a": "a", "big/z": Buffer.alloc(2_000_000, 1) });
  const haft = await startHaft({
    root,
    roots: [root, other],
    prefix: withMounts(`mount -t tmpfs -o size=1m none ${other}`),
  });
  const inside = `/proc/${haft.pid}/root${other}`;
  const [before, folder] = [haft.tree(), snapshot(haft.path("d"))];
  expect(await haft.refused("IO_ERROR", "move", moving("big", join(other, "big")))).toContain("disk is full");
  expect(snapshot(inside)).toEqual({});
  await haft.ok("move", moving("d", join(other, "d")));
  expect([snapshot(join(inside, "d")), fs.existsSync(haft.path("d"))]).toEqual([folder, false]);
  await haft.ok("undo");
  expect([haft.tree(), snapshot(inside)]).toEqual([before, {}]);
});

testWithMounts("a bind-mounted file is edited in place, and a move between mounts of one disk works", async () => {
  const real = temporaryFolder({ file: "old", "folder/": null });
  const root = temporaryFolder({ file: "", "mount/": null, a: "a" });
  const haft = await startHaft({
    root,
    prefix: withMounts(`mount -B ${real}/file ${root}/file; mount -B ${real}/folder ${root}/mount`),
  });
  await haft.ok("edit", { path: "file", edits: [{ oldText: "old", newText: "n" }] });
  await haft.ok("move", moving("a", "mount/a"));
  expect(snapshot(real)).toMatchObject({ file: "644 n", "folder/a": "644 a" });
  expect(Object.keys(haft.tree())).toEqual(["file", "mount/"]);
});

testWithMounts("a folder from a container's image can be moved, deleted and brought back", async () => {
  const layers = temporaryFolder({ "lower/d/sub/a": "a", "lower/e/b": "b", "top/": null, "merged/": null });
  const script = `cd ${layers}; mount -t tmpfs none top; mkdir top/u top/w; mount -t overlay -o userxattr,lowerdir=lower,upperdir=top/u,workdir=top/w none merged`;
  const haft = await startHaft({ root: join(layers, "merged"), prefix: withMounts(script) });
  const tree = () => snapshot(`/proc/${haft.pid}/root${haft.root}`);
  await haft.ok("delete", { paths: ["d"], recursive: true });
  await haft.ok("move", moving("e", "f"));
  expect(Object.keys(tree())).toEqual(["f/", "f/b"]);
  for (const _ of [1, 2]) await haft.ok("undo");
  expect(tree()).toEqual(snapshot(join(layers, "lower")));
});

test.for([false, true])("a rename of case alone keeps the content (overwrite: %s)", async (overwrite) => {
  const haft = await startHaft({ files: { "readme.md": "text", "d/x": "" } });
  await haft.ok("move", moving("readme.md", "README.md", { overwrite }));
  expect([fs.readdirSync(haft.root).sort(), haft.text("README.md")]).toEqual([["README.md", "d"], "text"]);
  await haft.ok("undo");
  expect(fs.readdirSync(haft.root).sort()).toEqual(["d", "readme.md"]);
  await haft.refused("INVALID_INPUT", "move", moving("d", "d/sub", { overwrite }));
  if (!fs.existsSync(haft.path("D"))) return;
  await haft.refused("INVALID_INPUT", "move", moving("d", "D/sub", { overwrite }));
  await haft.ok("delete", { paths: ["ReadMe.MD"] });
  await haft.ok("undo");
  expect(fs.readdirSync(haft.root).sort()).toEqual(["d", "readme.md"]);
});

test("moves in one call may fill a place just left, but not otherwise overlap", async () => {
  const haft = await startHaft({ files: { a: "a", b: "b", "d/x": "x" } });
  const moves = (...pairs) => ({
    moves: pairs.map(([source, destination]) => ({ source, destination })),
    overwrite: true,
  });
  await haft.refused("INVALID_INPUT", "move", moves(["a", "c"], ["b", "c"]));
  await haft.refused("INVALID_INPUT", "move", moves(["a", "d/a"], ["d", "e"]));
  await haft.refused("ALREADY_EXISTS", "move", moves(["a", "d"]));
  await haft.ok("move", moves(["b", "d/"], ["a", "b"]));
  expect([haft.text("d/b"), haft.text("b")]).toEqual(["b", "a"]);
});

test.runIf(POSIX).for(["l", "l/"])("deleting the link %s leaves its folder, and the root stays", async (path) => {
  const haft = await startHaft({ files: { "data/x": "x", l: { link: "data" } } });
  await haft.ok("delete", { paths: [path], recursive: true });
  expect(Object.keys(haft.tree())).toEqual(["data/", "data/x"]);
  await haft.refused("ACCESS_DENIED", "delete", { paths: ["."], recursive: true });
});

test("delete needs recursive for content, and undo restores all of it after a restart", async () => {
  const haft = await startHaft({ files: { ...FOLDER, "d/large": Buffer.alloc(3_000_000, 7) } });
  fs.utimesSync(haft.path("d/run.sh"), 1e9, 1e9);
  const before = haft.tree();
  await haft.refused("INVALID_INPUT", "delete", { paths: ["d"] });
  await haft.refused("NOT_FOUND", "delete", { paths: ["d/nothing", "none"] });
  await haft.ok("delete", { paths: ["d", "d/nothing", "none"], recursive: true, ignoreIfNotExists: true });
  expect(haft.tree()).toEqual({});
  await haft.client.close();
  await (await startHaft({ root: haft.root, stateDir: haft.stateDir })).ok("undo", { path: "d" });
  expect(haft.tree()).toEqual(before);
  expect(fs.statSync(haft.path("d/run.sh")).mtimeMs).toBe(1e12);
});

test.runIf(POSIX)("what undo could not bring back is deleted only as permanent", async () => {
  const haft = await startHaft({ files: { "d/x": "x" }, flags: ["--confirm", "never"] });
  execFileSync("mkfifo", [haft.path("d/pipe")]);
  await haft.refused("INVALID_INPUT", "delete", { paths: ["d"], recursive: true });
  expect(await haft.ok("delete", { paths: ["d"], recursive: true, permanent: true })).toContain("cannot be undone");
  expect(haft.tree()).toEqual({});
  expect(await haft.refused("INVALID_INPUT", "undo", { change: 1 })).toContain("permanent");
});
