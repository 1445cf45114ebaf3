// The cases of the host contract that hold on Windows too, where vitest cannot run.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFile } from "../../src/hosts/read-helpers.ts";

export const PORTABLE_CASES = {
  async "creates, overwrites, renames, lists and removes"(start) {
    const { host, at } = await start({});
    const [folder, first, second] = [at("d"), at("d/b"), at("d/a")];
    await host.createFolder(folder, {});
    await host.createFile(first, [Buffer.from("hello "), Buffer.from("world")], { modified: 1e12 });
    const { kind, size, modified } = await host.stat(first);
    assert.deepEqual([kind, size, modified], ["file", 11, 1e12]);
    await assert.rejects(host.createFile(first, [], {}), { message: /^ALREADY_EXISTS/ });
    await host.createFile(second, [], {});
    assert.deepEqual(
      (await host.list(folder)).map(({ name }) => name),
      ["a", "b"],
    );
    await host.overwrite(first, 6, Buffer.from("you"));
    await host.overwrite(first, "end", Buffer.from("-'%s\\n\0\u00e9"));
    await host.rename(first, second);
    assert.equal(String(await readFile(host, second)), "hello you-'%s\\n\0\u00e9");
    await host.remove(second, "file");
    await host.remove(folder, "folder");
    assert.equal(await host.stat(second), undefined);
  },

  async "reads any span of a large file"(start) {
    const { host, at } = await start({});
    const bytes = randomBytes(3_000_000);
    await host.createFile(at("big"), [bytes.subarray(0, 5), bytes.subarray(5)], {});
    const file = await host.open(at("big"));
    for (const [offset, length] of [
      [0, 10],
      [131_000, 600_000],
      [2_999_990, 100],
      [3_000_000, 5],
      [0, 4_000_000],
    ])
      assert((await file.read(offset, length)).equals(bytes.subarray(offset, offset + length)));
    await file.close();
    await assert.rejects(host.open(at("gone")), { message: /^NOT_FOUND/ });
  },

  async "lists a large folder whole"(start) {
    const names = Array.from({ length: 700 }, (_, n) => `.a b ${1000 + n}\u00e9`);
    const { host, at } = await start(Object.fromEntries(names.map((name) => [`d/${name}`, ""])));
    assert.deepEqual(
      (await host.list(at("d"))).map(({ name }) => name),
      names,
    );
  },
};
