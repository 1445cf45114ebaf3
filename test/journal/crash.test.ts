// @module-tag slow
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { expect, test } from "vitest";
import { snapshot, temporaryFolder } from "../support/files.ts";
import { HAFT, startHaft } from "../support/haft.ts";
import { SCENARIOS, scenarioRoot } from "../support/scenarios.ts";

const HOOK = fileURLToPath(new URL("../support/kill-hook.cjs", import.meta.url));

/** Whether the process was killed before it could finish. */
function killedDuring(point, { root, stateDir }, tool, args) {
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: "", HAFT_STATE_DIR: stateDir, KILL_AT: String(point) };
  return (
    spawnSync(process.execPath, ["-r", HOOK, HAFT, "call", tool, JSON.stringify(args), root], { env }).status !== 0
  );
}

test.for(SCENARIOS)(
  "$tool, killed at each write in turn, is settled before a running server's next answer",
  async ({ tool, args }) => {
    const haft = await startHaft({ root: scenarioRoot() });
    const before = haft.tree();
    await haft.ok(tool, args);
    const after = haft.tree();
    await haft.ok("undo");
    let halfDone = 0;
    for (let point = 1; killedDuring(point, haft, tool, args); point++) {
      const cutOff = haft.tree();
      // Every third time, the recovery itself is killed too.
      if (point % 3 === 0) killedDuring(2 + (point % 4), haft, "list", {});
      await haft.ok("list");
      const settled = haft.tree();
      expect([before, after], `killed at ${point}`).toContainEqual(settled);
      if (JSON.stringify(cutOff) !== JSON.stringify(settled)) halfDone++;
      if (JSON.stringify(settled) === JSON.stringify(after))
        await haft.ok("undo", { change: Number.parseInt(await haft.ok("undo", { list: true }), 10) });
    }
    expect(haft.tree()).toEqual(after);
    expect(halfDone).toBeGreaterThan(2);
  },
);

test("a server killed at seeded points of a large change leaves it wholly before or after for the next one", async () => {
  const files = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`${n % 9}/${n}`, `old ${n}`]));
  const [root, stateDir] = [temporaryFolder(files), temporaryFolder()];
  const before = snapshot(root);
  for (const point of fc.sample(fc.noBias(fc.integer({ min: 10, max: 600 })), 6)) {
    const doomed = await startHaft({ root, stateDir, nodeFlags: ["-r", HOOK], env: { KILL_AT: String(point) } });
    await expect(doomed.call("replace_text", { searchPattern: "old", replacement: "new" })).rejects.toThrow(/closed/);
    expect(snapshot(root)).not.toEqual(before);
    const next = await startHaft({ root, stateDir });
    expect(await next.ok("search_text", { searchPattern: "new" })).toBe("No matches.");
    expect(snapshot(root)).toEqual(before);
    await next.client.close();
  }
});

test("recovery keeps what a person has done since the crash", async () => {
  const where = { root: temporaryFolder(), stateDir: temporaryFolder() };
  const haft = await startHaft(where);
  const killOnce = async (tool, args, reached) => {
    for (let point = 1; !reached(); point++) {
      await haft.ok("list");
      expect(killedDuring(point, where, tool, args)).toBe(true);
    }
  };
  haft.write({ a: "old", b: "old", c: "old" });
  await killOnce("replace_text", { searchPattern: "old", replacement: "new" }, () => haft.text("b") === "new");
  haft.write({ a: "by hand" });
  await haft.ok("list");
  expect(Object.values(haft.tree()).map((entry) => entry.slice(4))).toEqual(["by hand", "old", "old"]);

  await killOnce("delete", { paths: ["b", "c"] }, () => !fs.existsSync(haft.path("b")));
  haft.write({ b: "made anew" });
  expect(await haft.ok("list")).toMatch(/^a\nb\nb.recovered-\w+\nc$/);
  expect(haft.text("b")).toBe("made anew");
});
