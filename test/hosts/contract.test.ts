import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { localHost } from "../../src/hosts/local/local-host.ts";
import { readFile } from "../../src/hosts/reading.ts";
import { snapshot, temporaryFolder } from "../support/files.ts";
import { interceptedHaft } from "../support/in-process.ts";
import { POSIX } from "../support/machine.ts";

describe.for([{ name: "local", host: localHost }])("the $name host", ({ host }) => {
  test("creates, overwrites, renames, lists and removes", async () => {
    const root = temporaryFolder();
    const [folder, first, second] = [join(root, "d"), join(root, "d/b"), join(root, "d/a")];
    await host.createFolder(folder, {});
    await host.createFile(first, [Buffer.from("hello "), Buffer.from("world")], { modified: 1e12 });
    expect(await host.stat(first)).toMatchObject({ kind: "file", size: 11, modified: 1e12 });
    await expect(host.createFile(first, [], {})).rejects.toThrow(/^ALREADY_EXISTS/);
    await host.createFile(second, [], {});
    expect((await host.list(folder)).map(({ name }) => name)).toEqual(["a", "b"]);
    await host.overwrite(first, 6, Buffer.from("you"));
    await host.rename(first, second);
    expect(String(await readFile(host, second))).toBe("hello you");
    await host.remove(second, "file");
    await host.remove(folder, "folder");
    expect(await host.stat(second)).toBeUndefined();
  });

  test.runIf(POSIX)("resolves dangling links, and refuses a path with a link on the way", async () => {
    const root = temporaryFolder({ "real/a": "a", link: { link: "real" }, dangling: { link: "link/new" } });
    expect(await host.realPath(join(root, "dangling/x"))).toBe(join(root, "real/new/x"));
    const before = snapshot(root);
    const [existing, fresh] = [join(root, "link/a"), join(root, "link/b")];
    for (const action of [
      () => host.open(existing),
      () => host.list(join(root, "link")),
      () => host.overwrite(existing, 0, Buffer.from("x")),
      () => host.createFile(fresh, [], {}),
      () => host.createFolder(fresh, {}),
      () => host.rename(existing, join(root, "b")),
      () => host.remove(existing, "file"),
    ]) {
      await expect(action()).rejects.toThrow(/^(ACCESS_DENIED|NOT_FOUND)/);
    }
    expect(snapshot(root)).toEqual(before);
  });
});

test.runIf(POSIX).for([
  ["read", { path: "d/sub/a" }],
  ["list", { maxDepth: 3 }],
  ["find_files", { pattern: "*" }],
  ["search_text", { searchPattern: "text" }],
  ["create", { files: [{ path: "d/sub/a", content: "new", overwrite: true }] }],
  ["delete", { paths: ["d/sub/a"] }],
])("swapping a folder for a link at any moment gains %s nothing", async ([tool, args]) => {
  const outside = temporaryFolder({ "sub/a": "SECRET text", "sub/SECRET": "text" });
  const before = snapshot(outside);
  for (let swapAt = 1, left = 0; left <= 0; swapAt++) {
    const root = temporaryFolder({ "d/sub/a": "plain text" });
    left = Infinity;
    const call = await interceptedHaft(root, () => {
      if (--left !== 0) return;
      fs.renameSync(join(root, "d"), join(root, "was-d"));
      fs.symlinkSync(outside, join(root, "d"));
    });
    left = swapAt;
    expect(await call(tool, args)).not.toContain("SECRET");
    expect(snapshot(outside)).toEqual(before);
  }
});
