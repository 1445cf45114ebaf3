/** A task in the dashboard: what it shows, and what taking it back does. */
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { expectUsable, openPage, startDashboard } from "../support/dashboard.ts";
import { snapshot, temporaryFolder } from "../support/files.ts";
import { replace, startHaft } from "../support/haft.ts";
import { POSIX, testWithChromium, testWithGit } from "../support/machine.ts";

const FILES = {
  "db/schema.sql": "-- comment\nCREATE TABLE users (id int);\n",
  "src/sum.ts": "/*\n one\n two\n three\n four\n five\n*/\nexport function sum(a: number) {\n  return a + 1;\n}\n",
  "src/old.ts": "export const old = 'gone';\n",
  "notes.md": "# Notes\n",
};
const create = (path, content) => ({ files: [{ path, content, overwrite: true }] });

async function takeBack(ask, wanted) {
  const { ticket, text } = await ask("takeBack", wanted);
  return ticket ? (await ask("takeBack", { ...wanted, ticket })).text : text;
}

test("tasks are a project's, by connection and checkpoint, and can be filtered", async () => {
  const haft = await startHaft({ files: FILES });
  const [rival, elsewhere] = [
    await startHaft({ root: haft.root, stateDir: haft.stateDir }),
    await startHaft({ stateDir: haft.stateDir }),
  ];
  await haft.ok("edit", replace("src/sum.ts", "1;", "2;"));
  await haft.ok("checkpoint", { name: "half" });
  await haft.ok("delete", { paths: ["notes.md"] });
  await rival.ok("create", create("src/new.ts", ""));
  await elsewhere.ok("create", create("src/far.ts", ""));
  await haft.ok("edit", replace("src/sum.ts", "2;", "3;"));
  const { ask } = await startDashboard(haft.stateDir);
  const tasks = async (filter) =>
    (await ask("timeline", { project: haft.root, tasks: 9, unfolded: {}, ...filter })).tasks.map(
      ({ checkpoint = "", entries }) => `${checkpoint}:${entries.map(({ id }) => id)}`,
    );
  expect(await tasks()).toEqual(["half:5,2", "half:3", ":1"]);
  expect(await tasks({ path: "SRC/su" })).toEqual(["half:5", ":1"]);
  expect(await tasks({ text: "delete" })).toEqual(["half:2"]);
  expect([await tasks({ client: "other" }), await tasks({ who: "other" }), await tasks({ path: "haft-test" })]).toEqual(
    [[], [], []],
  );
});

test("others' work is marked and left, and a plan that has been shown is the one that runs", async () => {
  const haft = await startHaft({ files: { a: "1\n", b: "1\n", c: "1\n", d: "1\n" } });
  for (const name of "abcd") await haft.ok("edit", replace(name, "1", "2"));
  haft.write({ b: "2\nby hand\n", c: "2\nby hand\n" });
  await haft.ok("edit", replace("c", "2", "3"));
  const { ask } = await startDashboard(haft.stateDir);
  const task = { project: haft.root, change: 1, isAlone: false };
  const states = async () =>
    (await ask("review", { ...task, from: 0 })).files.map(({ state, isMixed }) => (isMixed ? "mixed" : state));
  expect(await states()).toEqual(["stands", "changed", "mixed", "stands"]);
  const { ticket } = await ask("takeBack", task);
  haft.write({ d: "late\n" });
  expect((await ask("takeBack", { ...task, ticket })).text).toMatch(/^STALE/);
  await takeBack(ask, task);
  expect([..."abcd"].map(haft.text)).toEqual(["1\n", "2\nby hand\n", "3\nby hand\n", "late\n"]);
  expect(await states()).toEqual(["takenBack", "changed", "mixed", "changed"]);
  await takeBack(ask, { ...task, force: true });
  expect([..."abcd"].map(haft.text)).toEqual(Array(4).fill("1\n"));
});

test.runIf(POSIX)("a new kind, new line ends and bytes that are no UTF-8 all show", async () => {
  const files = { kind: "text\n", latin: Buffer.from("caf\xe9\n", "latin1"), win: "a\r\nb\r\n" };
  const haft = await startHaft({ files, flags: ["--shell"] });
  await haft.ok("exec", {
    command: String.raw`rm kind; mkdir kind; echo z >kind/z; printf 'caf\350\n' >latin; printf 'a\nB\n' >win`,
  });
  const { ask } = await startDashboard(haft.stateDir);
  const task = { project: haft.root, change: 1, isAlone: false };
  expect((await ask("review", { ...task, from: 0 })).files).toMatchObject([
    { name: "kind", action: "delete", diff: { removed: 1 } },
    { name: "kind/z" },
    { diff: { hunks: expect.stringContaining("-café\n+cafè") } },
    { diff: { added: 1, remark: "Line ends CRLF → LF." } },
  ]);
  await takeBack(ask, { ...task, path: haft.path("kind") });
  expect(haft.text("kind")).toBe("text\n");
});

testWithGit("after any task, git applies its diff, and the task or each file can be taken back", async () => {
  const [files, folders] = [
    ["a", "b", "x/a", "x/b", "y/a", "x/z/a"],
    ["x", "y", "x/z"],
  ];
  const [file, folder] = [fc.constantFrom(...files), fc.constantFrom(...folders)];
  const moving = (place) =>
    fc
      .tuple(place, place)
      .map(([source, destination]) => ["move", { moves: [{ source, destination }], overwrite: true }]);
  const call = fc.oneof(
    { weight: 2, arbitrary: fc.tuple(file, fc.nat(3)).map(([path, n]) => ["create", create(path, `${n}\n`)]) },
    fc.oneof(file, folder).map((path) => ["delete", { paths: [path], recursive: true }]),
    fc.constant(["undo", {}]),
    moving(file),
    moving(folder),
    ...(POSIX
      ? [fc.tuple(file, file).map(([from, to]) => ["exec", { command: `mv ${from} ${to}; echo more >> ${to}` }])]
      : []),
  );
  const start = { a: "a\n", "x/a": "xa\n", "x/b": "xb\n" };
  const stateDir = temporaryFolder();
  const { ask } = await startDashboard(stateDir);
  const onlyFiles = (root) =>
    Object.fromEntries(Object.entries(snapshot(root)).filter(([path]) => !path.endsWith("/")));
  await fc.assert(
    fc.asyncProperty(fc.array(call, { minLength: 2, maxLength: 8, size: "max" }), async (calls) => {
      const haft = await startHaft({ files: start, stateDir, flags: ["--shell", "--confirm", "never"] });
      const before = haft.tree();
      const change = Number(/\d+/.exec(await haft.ok("create", create("first", "1\n"))));
      for (const [tool, args] of calls) await haft.call(tool, args);
      const [task, after] = [{ project: haft.root, change, isAlone: false }, haft.tree()];
      const listed = (await ask("review", { ...task, from: 0 })).files;
      expect(listed.filter(({ state, isMixed }) => state !== "stands" || isMixed)).toEqual([]);

      const copy = temporaryFolder(start);
      const contentOf = ({ from, name, action }) => (action === "create" ? "" : start[from ?? name]);
      if (!listed.some(({ from }) => from?.endsWith("/"))) {
        const texts = listed.filter(({ name }) => !name.endsWith("/"));
        for (const { from, name, action } of texts) if (action !== "create") fs.rmSync(join(copy, from ?? name));
        for (const each of texts.filter(({ action }) => action !== "delete")) {
          fs.mkdirSync(dirname(join(copy, each.name)), { recursive: true });
          fs.writeFileSync(join(copy, each.name), contentOf(each));
          const input = `--- a/${each.name}\n+++ b/${each.name}\n${each.diff.hunks}\n`;
          if (each.diff.hunks) execFileSync("git", ["apply"], { cwd: copy, input });
        }
        expect(onlyFiles(copy)).toEqual(onlyFiles(haft.root));
      }

      const [, undo] = /^change (\d+)/.exec(await takeBack(ask, task)) ?? [];
      expect(haft.tree()).toEqual(before);
      expect((await ask("review", { ...task, from: 0 })).files.filter(({ state }) => state === "changed")).toEqual([]);
      if (undo) await ask("undo", { change: Number(undo) });
      expect(haft.tree()).toEqual(after);
      for (const { path, name, action } of listed) {
        const same = listed.filter((each) => each.path === path);
        const others = () =>
          Object.entries(onlyFiles(haft.root)).filter(
            ([each]) => !same.flatMap((own) => [own.name, own.from]).some((own) => each.startsWith(own)),
          );
        const rest = others();
        const outcome = await takeBack(ask, { ...task, path });
        expect(outcome, name).toMatch(/^change/);
        if (same.length === 1) expect(fs.existsSync(path)).toBe(/edit|delete/.test(action));
        expect(others()).toEqual(rest);
        await ask("undo", { change: Number(/\d+/.exec(outcome)) });
        expect(haft.tree()).toEqual(after);
      }
      await haft.client.close();
    }),
    { numRuns: Number(process.env.RUNS ?? 5), seed: Number(process.env.SEED ?? 1) },
  );
});

testWithChromium("a task is one diff in colours, of which a file or all can be taken back", async () => {
  const haft = await startHaft({ files: FILES, flags: ["--shell"] });
  const before = haft.tree();
  await haft.ok("checkpoint", { name: "clean" });
  await haft.ok("edit", replace("db/schema.sql", "-- comment\n", ""));
  await haft.ok("edit", replace("src/sum.ts", "a + 1", "a + 2"));
  await haft.ok("edit", replace("src/sum.ts", "five", "return five"));
  await haft.ok("exec", { command: "rm src/old.ts && echo more >> notes.md" });
  await haft.ok(
    "create",
    create("src/deep/new.py", "def new():\n    return 'a long line, that has to wrap where the window is narrow'\n"),
  );
  haft.write({ "notes.md": "by hand\n" });
  const { page, problems } = await openPage((await startDashboard(haft.stateDir)).url);
  await page.getByRole("button", { name: "test client after clean" }).click();
  await page.getByRole("heading", { name: "5 changes to 5 files" }).waitFor();
  expect(await page.locator("code.removed").first().innerText()).toBe("-- comment");
  expect(await page.locator(".added mark").allInnerTexts()).toEqual(["return ", "2"]);
  expect(await page.locator(".added .hljs-comment").allInnerTexts()).toContain("five");
  expect(await page.getByRole("navigation", { name: "Files" }).innerText()).toMatch(/notes.md\s+changed since/);
  await expectUsable(page, "task");
  await page.getByRole("button", { name: "Side by side" }).click();
  await page.locator(".lines.split").first().waitFor();
  await expectUsable(page, "split");

  const confirm = page.getByRole("dialog").getByRole("button", { name: "Take back" });
  // The files change before the dialog closes, and until then the page behind it takes no input.
  const goAhead = () => confirm.click().then(() => page.getByRole("dialog").waitFor({ state: "detached" }));
  await page.getByRole("button", { name: "Take back db/schema.sql" }).click();
  await page.locator("dialog .added").getByText("+-- comment").waitFor();
  expect(haft.text("db/schema.sql")).not.toContain("comment");
  await goAhead();
  expect(haft.text("db/schema.sql")).toBe(FILES["db/schema.sql"]);
  await page.getByRole("button", { name: "Take back the task" }).click();
  await page.getByText("Left alone, as others have changed them: notes.md").waitFor();
  await confirm.click({ trial: true });
  await expectUsable(page, "take-back");
  await goAhead();
  expect(haft.tree()).toEqual({ ...before, "notes.md": haft.tree()["notes.md"] });

  await page.getByRole("searchbox", { name: "Command" }).fill("RM ");
  await expect.poll(() => page.locator(".entry").count()).toBe(1);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Escape");
  await expectUsable(page, "timeline");
  expect(problems).toEqual([]);
});
