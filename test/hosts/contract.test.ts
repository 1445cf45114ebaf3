import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Hosts } from "../../src/hosts/hosts.ts";
import { localHost } from "../../src/hosts/local/local-host.ts";
import { snapshot, temporaryFolder } from "../support/files.ts";
import { interceptedHaft } from "../support/in-process.ts";
import { POSIX, testWithOtherServers, testWithSshd } from "../support/machine.ts";
import { startServer } from "../support/remote.ts";
import { PORTABLE_CASES } from "./contract-cases.ts";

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
  for (const [name, check] of Object.entries(PORTABLE_CASES)) test(name, () => check(start));

  // rclone shows every disk as if it were a bucket.
  if (lacks === "links") return;
  test("knows links, modes and pipes", async ({ skip }) => {
    skip(!POSIX);
    const { host, root, at } = await start({ "d/": "" });
    await host.createFile(at("big"), [], { mode: 0o751 });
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
