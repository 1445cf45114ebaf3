import fs from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { ToolError } from "../../src/base/errors.ts";
import { snapshot, temporaryFolder } from "../support/files.ts";
import { replace, startHaft } from "../support/haft.ts";
import { interceptedHaft } from "../support/in-process.ts";
import { POSIX, SLOW, testWithMounts, UNPRIVILEGED, withMounts } from "../support/machine.ts";
import { SCENARIOS, scenarioRoot } from "../support/scenarios.ts";

describe.for(SCENARIOS.flatMap((scenario) => [scenario, { ...scenario, undoing: true }]))(
  "$tool (undoing it: $undoing)",
  ({ tool, args, undoing }) => {
    test.for(["fails", "is cancelled"])(
      "is wholly before or wholly after when each file-system step in turn %s",
      SLOW,
      async (fault) => {
        const root = scenarioRoot();
        let left = Infinity;
        let controller = new AbortController();
        const call = await interceptedHaft(root, (method, path) => {
          // A file that cannot be read is left out of a walk and reported, which is no fault of the change.
          if ((tool === "replace_text" && !undoing && ["list", "open"].includes(method)) || --left !== 0) return;
          if (fault === "fails") throw new ToolError("IO_ERROR", `${basename(path)}: injected fault.`, "Retry.");
          controller.abort();
        });
        const states = [snapshot(root)];
        await call(tool, args);
        states.push(snapshot(root));
        expect(states[1]).not.toEqual(states[0]);
        if (undoing) states.reverse();
        else await call("undo", {});

        let refusals = 0;
        for (let step = 1; ; step++) {
          [left, controller] = [step, new AbortController()];
          const text = await call(undoing ? "undo" : tool, undoing ? {} : args, controller.signal);
          const ranOut = left > 0;
          left = Infinity;
          if (!text.startsWith("change")) {
            expect(snapshot(root), `step ${step}: ${text}`).toEqual(states[0]);
            expect(text).not.toContain("unexpectedly");
            refusals++;
          } else {
            // Clearing away what was deleted comes after the commit; the next change there finishes it.
            expect(
              Object.entries(snapshot(root)).filter(([name]) => !name.includes(".haft-")),
              `step ${step}`,
            ).toEqual(Object.entries(states[1]));
            await call("list", {});
            expect(await call(undoing ? tool : "undo", undoing ? args : {})).toMatch(/^change/);
            expect(snapshot(root)).toEqual(states[0]);
          }
          if (ranOut) break;
        }
        expect(refusals).toBeGreaterThan(10);
      },
    );
  },
);

test.for([
  ["edit", { files: [replace("a", "a", "A"), replace("d/b", "b", "B")] }],
  ["delete", { paths: ["a", "d"], recursive: true }],
])("a person who saves or removes a file during %s loses nothing", async ([tool, args]) => {
  for (const removes of [false, true]) {
    const root = temporaryFolder({ a: "a", "d/b": "b" });
    let armed = true;
    const call = await interceptedHaft(root, (method) => {
      if (method !== "rename" || !armed) return;
      armed = false;
      const victim = join(root, tool === "edit" ? "d/b" : "a");
      if (tool === "delete") fs.writeFileSync(join(root, "d/b"), "c");
      else if (removes) fs.rmSync(victim);
      else fs.writeFileSync(victim, "c");
    });
    expect(await call(tool, args)).toMatch(/^STALE/);
    const tree = Object.fromEntries(Object.entries(snapshot(root)).map(([name, entry]) => [name, entry.slice(4)]));
    expect(tree).toEqual({ a: "a", "d/": "", ...(!(removes && tool === "edit") && { "d/b": "c" }) });
  }
});

test("a rollback that fails blocks only its own paths, and is finished later", async () => {
  const root = temporaryFolder({ a: "a", b: "b", c: "c" });
  let renames = 0;
  const call = await interceptedHaft(root, (method, _from, to) => {
    if (method === "rename" && !to.endsWith("c") && ++renames > 1)
      throw new ToolError("IO_ERROR", "injected fault.", "Retry.");
  });
  expect(await call("edit", { files: [replace("a", "a", "A"), replace("b", "b", "B")] })).toContain(
    "not cleared up yet",
  );
  expect(await call("edit", replace("b", "b", "x"))).toContain("not cleared up yet");
  expect(await call("edit", replace("c", "c", "C"))).toMatch(/^change/);
  renames = -Infinity;
  expect(await call("edit", replace("b", "b", "x"))).toMatch(/^change/);
  expect(Object.values(snapshot(root)).map((entry) => entry.slice(4))).toEqual(["a", "x", "C"]);
});

testWithMounts("a full disk gives a clear error, and the files are as they were", async () => {
  const root = temporaryFolder();
  const haft = await startHaft({
    root,
    prefix: withMounts(
      `mount -t tmpfs -o size=64k none ${root}; echo a > ${root}/a; echo b > ${root}/b; ln ${root}/b ${root}/c`,
    ),
  });
  const tree = () => snapshot(`/proc/${haft.pid}/root${root}`);
  const before = tree();
  for (const last of ["b", "a"]) {
    const files = [replace(last === "a" ? "b" : "a", "\n", "!"), replace(last, last, "x".repeat(100_000))];
    expect(await haft.call("edit", { files })).toMatch(/^IO_ERROR.*disk is full/);
    expect(tree()).toEqual(before);
  }
});

testWithMounts("a full state folder refuses the change, and later ones still work", async () => {
  const stateDir = temporaryFolder();
  const files = { small: "a", medium: "a".padEnd(900_000, "m"), large: "a".padEnd(3_000_000, "l") };
  const haft = await startHaft({
    files,
    stateDir,
    env: { NODE_DISABLE_COMPILE_CACHE: "1" },
    prefix: withMounts(`mount -t tmpfs -o size=1m none ${stateDir}`),
  });
  for (const path of ["large", "medium"])
    expect(await haft.refused("IO_ERROR", "edit", replace(path, "a", "b"))).toContain("Free some space");
  await haft.ok("edit", replace("small", "a", "b"));
});

test.runIf(POSIX)("a read-only folder or file gives a clear error", async () => {
  const files = {
    a: "a",
    "locked/b": "b",
    "outer/locked/c": "c",
    fixed: { content: "f", mode: 0o444 },
    "locked/": { mode: 0o555 },
    "outer/locked/": { mode: 0o555 },
  };
  const haft = await startHaft({ files, prefix: UNPRIVILEGED });
  await haft.ok("edit", replace("locked/b", "b", "B"));
  await haft.ok("undo");
  expect(haft.text("locked/b")).toBe("b");
  const newFiles = ["new", "locked/new"].map((path) => ({ path, content: "" }));
  expect(await haft.refused("ACCESS_DENIED", "create", { files: newFiles })).toContain("locked: permission denied");
  await haft.refused("ACCESS_DENIED", "edit", replace("fixed", "f", "F"));
  await haft.refused("ACCESS_DENIED", "delete", { paths: ["a", "outer"], recursive: true });
  await haft.refused("ACCESS_DENIED", "delete", { paths: ["locked/b", "a"] });
  await haft.refused("ACCESS_DENIED", "move", {
    moves: [
      { source: "a", destination: "new/a" },
      { source: "locked/b", destination: "b" },
    ],
  });
});
