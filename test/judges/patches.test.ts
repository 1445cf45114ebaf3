// @module-tag slow
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect } from "vitest";
import { damagedPatch, gitApplies, realChanges, seeded } from "../support/damaged-patches.js";
import { temporaryFolder } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";
import { testWithGit, testWithPython } from "../support/machine.ts";
import { installed, pythonSources, SEED } from "../support/sources.ts";

async function expectRightOrRefused(changes, count) {
  const [haft, forGit, random] = [await startHaft({ flags: ["--toolsets", "files"] }), temporaryFolder(), seeded(SEED)];
  let refused = 0;
  for (let round = 0; round < count; round++) {
    const { name, before, after, patch } = damagedPatch(changes, random);
    const path = `f${/\.\w+$/.exec(name)}`;
    haft.write({ [path]: before });
    const { isError } = await haft.result("patch", { path, diff: patch });
    if (isError) refused++;
    const now = haft.text(path);
    if (now !== (isError ? before : after))
      expect(now, `${name}\n${patch}`).toBe(gitApplies(forGit, before, patch) ?? after);
  }
  expect(refused / count).toBeLessThan(0.1);
}

testWithGit("a damaged diff between two releases of a package gives the real file, or is refused", async () => {
  const changes = [
    ...realChanges(
      installed("@modelcontextprotocol/server-filesystem/node_modules/diff/libesm"),
      installed("diff/libesm"),
    ),
    ...realChanges(installed("@types/ssh2/node_modules/undici-types"), installed("undici-types")),
  ];
  await expectRightOrRefused(changes, 200);
});

testWithPython(
  "a damaged diff that puts statements back into Python's library gives the real file, or is refused",
  async () => {
    const sources = pythonSources(["shlex", "bisect", "fnmatch", "netrc", "sched", "glob"]);
    const withoutSome = `import ast, sys
lines = open(sys.argv[1]).readlines()
bodies = [n.body for n in ast.walk(ast.parse("".join(lines))) if isinstance(n, (ast.If, ast.For, ast.While, ast.FunctionDef))]
gone = {at for body in bodies[::2] if len(body) > 1 for at in range(body[-1].lineno - 1, body[-1].end_lineno)}
sys.stdout.write("".join(line for at, line in enumerate(lines) if at not in gone))`;
    const treeOf = (textOf) =>
      temporaryFolder(Object.fromEntries(sources.map((path, at) => [`${at}.py`, textOf(path)])));
    const earlier = treeOf((path) => execFileSync("python3", ["-c", withoutSome, path]));
    await expectRightOrRefused(realChanges(earlier, treeOf(fs.readFileSync)), 200);
  },
);
