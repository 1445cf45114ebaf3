import fs from "node:fs";
import { dirname } from "node:path/posix";
import fc from "fast-check";
import { expect, test } from "vitest";
import { numberedLines, temporaryFolder } from "../support/files.ts";
import { changeIn, replace, startHaft } from "../support/haft.ts";
import { SLOW } from "../support/machine.ts";

test("undo takes back its own change, and never a person's", async () => {
  const haft = await startHaft({ files: { "a.txt": "a", "b.txt": "b" } });
  await haft.ok("edit", replace("a.txt", "a", "A"));
  haft.write({ "b.txt": "by hand" });
  await haft.ok("undo");
  expect([haft.text("a.txt"), haft.text("b.txt")]).toEqual(["a", "by hand"]);
  await haft.ok("edit", replace("a.txt", "a", "A"));
  haft.write({ "a.txt": "by hand" });
  await haft.refused("STALE", "undo", {});
  const forced = changeIn(await haft.ok("undo", { force: true }));
  expect(haft.text("a.txt")).toBe("a");
  await haft.ok("undo", { change: forced });
  expect(haft.text("a.txt")).toBe("by hand");
});

test("repeated undos walk back, naming an undo redoes, and the list tells which is which", async () => {
  const haft = await startHaft({ files: { f: "0" } });
  for (const n of [0, 1]) await haft.ok("edit", replace("f", `${n}`, `${n + 1}`));
  await haft.refused("STALE", "undo", { change: 1 });
  for (const _ of [1, 2]) await haft.ok("undo");
  await haft.refused("NOT_FOUND", "undo", {});
  expect(await haft.refused("INVALID_INPUT", "undo", { change: 1 })).toContain("undo change 4");
  await haft.ok("undo", { change: 4 });
  expect(haft.text("f")).toBe("1");
  expect((await haft.ok("undo", { list: true })).replace(/ \S+Z/g, "").split("\n")).toEqual([
    "5 undo (undoes 4): edited f",
    "4 undo (undoes 1) (undone by 5): edited f",
    "3 undo (undoes 2): edited f",
    "2 edit (undone by 3): edited f",
    "1 edit: edited f",
  ]);
  await haft.ok("undo");
  expect(haft.text("f")).toBe("0");
});

test("a bare undo belongs to its caller; change and path work from any process", async () => {
  const first = await startHaft({ files: { a: "a", b: "b" } });
  const second = await startHaft({ root: first.root, stateDir: first.stateDir });
  await first.ok("edit", replace("a", "a", "A"));
  await second.refused("NOT_FOUND", "undo", {});
  await second.ok("edit", replace("b", "b", "B"));
  await first.ok("undo");
  expect([first.text("a"), first.text("b")]).toEqual(["a", "B"]);
  await first.ok("undo", { path: "b" });
  expect(first.text("b")).toBe("b");
});

test("undo keeps a folder that a person has put something in, and a place that they have taken", async () => {
  const haft = await startHaft({ files: { old: "x" } });
  await haft.ok("create", { files: [{ path: "made/a", content: "a" }] });
  haft.write({ "made/theirs": "t" });
  expect(await haft.ok("undo")).toContain("Kept, as no longer empty: made");
  expect(fs.readdirSync(haft.path("made"))).toEqual(["theirs"]);
  for (const [tool, args] of [
    ["move", { moves: [{ source: "old", destination: "new" }] }],
    ["delete", { paths: ["old"] }],
  ]) {
    await haft.ok(tool, args);
    haft.write({ old: `theirs after ${tool}` });
    await haft.refused("STALE", "undo", {});
  }
});

test("four processes that start together on one folder lose no edit", SLOW, async () => {
  const [root, stateDir] = [temporaryFolder({ f: numberedLines(80, (n) => `old ${n};`) }), temporaryFolder()];
  const servers = await Promise.all([1, 2, 3, 4].map(() => startHaft({ root, stateDir })));
  const work = Array.from({ length: 80 }, (_, n) => [
    servers[n % 4].ok("edit", replace("f", `old ${n + 1};`, `new ${n + 1};`)),
    servers[n % 4].ok("create", { files: [{ path: `made/${n % 3}/${n}`, content: "" }] }),
  ]);
  await Promise.all(work.flat());
  expect(servers[0].text("f")).toBe(numberedLines(80, (n) => `new ${n};`));
  expect(Object.keys(servers[0].tree())).toHaveLength(85);
});

/** The model: a map from path to content, where a folder's content is null. Each returns nothing if it must be refused. */
const below = (tree, path) => [...tree.keys()].filter((other) => other === path || other.startsWith(`${path}/`));
function withEntries(tree, entries) {
  const next = new Map([...tree, ...entries]);
  for (const [path] of entries) {
    for (let parent = dirname(path); parent !== "."; parent = dirname(parent)) {
      if (typeof next.get(parent) === "string") return undefined;
      next.set(parent, null);
    }
  }
  return next;
}
const without = (tree, path) => new Map([...tree].filter(([other]) => !below(tree, path).includes(other)));
const MODEL = {
  create: (tree, { path, text }) => [
    { files: [{ path, content: text, overwrite: true }] },
    tree.get(path) !== null && withEntries(tree, [[path, text]]),
  ],
  edit: (tree, { path, text }) => [
    replace(path, "x", text),
    tree.get(path)?.split("x").length === 2 && withEntries(tree, [[path, tree.get(path).replace("x", text)]]),
  ],
  replace_text: (tree, { text }) => [
    { searchPattern: "y", replacement: text },
    [...tree.values()].some((content) => content?.includes("y")) &&
      new Map([...tree].map(([path, content]) => [path, content?.replaceAll("y", text) ?? null])),
  ],
  delete: (tree, { path }) => [{ paths: [path], recursive: true }, tree.has(path) && without(tree, path)],
  move(tree, { path, other, copy }) {
    const nested = `${path}/`.startsWith(`${other}/`) || `${other}/`.startsWith(`${path}/`);
    const possible =
      tree.has(path) && !nested && (!tree.has(other) || (tree.get(other) === null) === (tree.get(path) === null));
    const arriving = below(tree, path).map((each) => [other + each.slice(path.length), tree.get(each)]);
    return [
      { moves: [{ source: path, destination: other }], copy, overwrite: true },
      possible && withEntries(without(copy ? tree : without(tree, path), other), arriving),
    ];
  },
};

test("random changes, undos and redos agree with a simple model", SLOW, async () => {
  const path = fc.array(fc.constantFrom("a", "b"), { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
  const tool = fc.constantFrom("create", "create", "move", ...Object.keys(MODEL), "undo", "undo", "redo");
  const command = fc.record({
    tool,
    path,
    other: path,
    text: fc.constantFrom("x", "xy", "y\n", ""),
    copy: fc.boolean(),
  });
  const property = fc.asyncProperty(fc.array(command, { minLength: 30, maxLength: 60 }), async (commands) => {
    const haft = await startHaft();
    const states = [new Map()];
    let undone = [];
    const check = () => {
      const onDisk = Object.entries(haft.tree()).map(([name, entry]) =>
        name.endsWith("/") ? [name.slice(0, -1), null] : [name, entry.slice(4)],
      );
      expect(new Map(onDisk)).toEqual(states.at(-1));
    };
    const undo = async () => undone.push({ change: changeIn(await haft.ok("undo")), state: states.pop() });
    for (const { tool, ...values } of commands) {
      if (tool === "undo") await (states.length > 1 ? undo() : haft.refused("NOT_FOUND", "undo", {}));
      else if (tool === "redo" && undone.length > 0) {
        await haft.ok("undo", { change: undone.at(-1).change });
        states.push(undone.pop().state);
      } else if (tool !== "redo") {
        const [args, next] = MODEL[tool](states.at(-1), values);
        const { isError = false, content } = await haft.result(tool, args);
        expect(isError, content[0].text).toBe(!next);
        if (content[0].text.startsWith("change")) [states[states.length], undone] = [next, []];
      }
      check();
    }
    while (states.length > 1) await undo();
    check();
    await haft.client.close();
  });
  await fc.assert(property, { numRuns: 15, endOnFailure: true });
});
