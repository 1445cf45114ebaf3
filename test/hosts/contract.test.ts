import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Hosts } from "../../src/hosts/hosts.ts";
import { localHost } from "../../src/hosts/local/local-host.ts";
import { readFile } from "../../src/hosts/read-helpers.ts";
import { snapshot, temporaryFolder } from "../support/files.ts";
import { interceptedHaft } from "../support/in-process.ts";
import { POSIX, testWithOtherServers, testWithSshd } from "../support/machine.ts";
import { startServer } from "../support/remote.ts";

async function remote(files, options) {
  const server = await startServer(options);
  const hosts = new Hosts(localHost, new Map([["prod", server.login]]), new Map(), undefined);
  onTestFinished(() => hosts.close());
  const root = server.folder(files);
  return { host: hosts.fresh, root, at: (name) => `prod:${root}/${name}` };
}

function local(files) {
  const root = temporaryFolder(files);
  return { host: localHost, root, at: (name) => join(root, name) };
}

describe.for([
  { name: "local", test, start: local },
  { name: "SSH", test: testWithSshd, start: remote },
  { name: "BusyBox SSH", test: testWithSshd, start: (files) => remote(files, { programs: "busybox" }) },
  { name: "shell-only", test: testWithSshd, start: (files) => remote(files, { sftp: false, programs: "busybox" }) },
  {
    name: "SFTP-only",
    test: testWithSshd,
    start: (files) => remote(files, { config: ["ForceCommand internal-sftp"] }),
    lacks: "inodes",
  },
  { name: "Dropbear", test: testWithOtherServers, start: (files) => remote(files, { server: "dropbear" }) },
  { name: "rclone", test: testWithOtherServers, start: (files) => remote(files, { server: "rclone" }), lacks: "links" },
])("the $name host", ({ test, start, lacks }) => {
  test("creates, overwrites, renames, lists and removes", async () => {
    const { host, at } = await start({});
    const [folder, first, second] = [at("d"), at("d/b"), at("d/a")];
    await host.createFolder(folder, {});
    await host.createFile(first, [Buffer.from("hello "), Buffer.from("world")], { modified: 1e12 });
    expect(await host.stat(first)).toMatchObject({ kind: "file", size: 11, modified: 1e12 });
    await expect(host.createFile(first, [], {})).rejects.toThrow(/^ALREADY_EXISTS/);
    await host.createFile(second, [], {});
    expect((await host.list(folder)).map(({ name }) => name)).toEqual(["a", "b"]);
    await host.overwrite(first, 6, Buffer.from("you"));
    await host.overwrite(first, "end", Buffer.from("-'%s\\n\0\u00e9"));
    await host.rename(first, second);
    expect(String(await readFile(host, second))).toBe("hello you-'%s\\n\0\u00e9");
    await host.remove(second, "file");
    await host.remove(folder, "folder");
    expect(await host.stat(second)).toBeUndefined();
  });

  test("reads any span of a large file, and knows links, modes and pipes", async ({ skip }) => {
    skip(!POSIX);
    const { host, root, at } = await start({ "d/": "" });
    const bytes = randomBytes(3_000_000);
    await host.createFile(at("big"), [bytes.subarray(0, 5), bytes.subarray(5)], { mode: 0o751 });
    const file = await host.open(at("big"));
    for (const [offset, length] of [
      [0, 10],
      [131_000, 600_000],
      [2_999_990, 100],
      [3_000_000, 5],
      [0, 4_000_000],
    ])
      expect((await file.read(offset, length)).equals(bytes.subarray(offset, offset + length))).toBe(true);
    await file.close();
    await expect(host.open(at("gone"))).rejects.toThrow(/^NOT_FOUND/);
    // rclone shows every disk as if it were a bucket.
    if (lacks === "links") return;
    fs.linkSync(join(root, "big"), join(root, "twin"));
    expect(await host.stat(at("big"))).toMatchObject({
      mode: 0o751,
      ...(!lacks && { links: 2, inode: fs.statSync(join(root, "twin")).ino }),
    });
    await host.createLink(at("l"), "-t 'a'\n");
    await host.rename(at("l"), at("d/l"));
    expect([await host.readLink(at("d/l")), await host.isWritable(at("d"))]).toEqual(["-t 'a'\n", true]);
    await expect(host.rename(at("big"), at("d"))).rejects.toThrow();
    execFileSync("mkfifo", [join(root, "pipe")]);
    await expect(host.open(at("pipe"))).rejects.toThrow(/not a regular file/);
  });

  test("lists a large folder whole", async () => {
    const names = Array.from({ length: 700 }, (_, n) => `.a b ${1000 + n}\u00e9`);
    const { host, at } = await start(Object.fromEntries(names.map((name) => [`d/${name}`, ""])));
    expect((await host.list(at("d"))).map(({ name }) => name)).toEqual(names);
  });

  if (lacks === "links") return;
  test("resolves dangling links, and refuses a path with a link on the way", async ({ skip }) => {
    skip(!POSIX);
    const { host, root, at } = await start({ "real/a": "a", link: { link: "real" }, dangling: { link: "link/new" } });
    expect(await host.realPath(at("dangling/x"))).toBe(at("real/new/x"));
    const before = snapshot(root);
    const [existing, fresh] = [at("link/a"), at("link/b")];
    for (const action of [
      () => host.open(existing),
      () => host.list(at("link")),
      () => host.overwrite(existing, 0, Buffer.from("x")),
      () => host.createFile(fresh, [], {}),
      () => host.createFolder(fresh, {}),
      () => host.rename(existing, at("b")),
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
