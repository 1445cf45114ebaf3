/** The judge is the type checker: each marked line of the fixture must be an error, and no other. */
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

test("a tool that writes, spawns, or reads a path that nobody has judged does not compile", () => {
  const args = ["node_modules/typescript/bin/tsc", "-p", "test/tools/overreach"];
  const { status, stdout } = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect([stdout, status]).toEqual(["", 0]);
});
