import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/files.ts";
import { replace, runHaft, startHaft } from "../support/haft.ts";
import { POSIX, testWithGit } from "../support/machine.ts";

const large = (name) => [name, name.repeat(1_500_000)];

test("large changes push neither small ones nor another project's out of the journal", async () => {
  const options = { stateDir: temporaryFolder(), flags: ["--journal-max-size", "4MB"] };
  const a = await startHaft({ ...options, files: Object.fromEntries([large("a")]) });
  const b = await startHaft({ ...options, files: { small: "1", ...Object.fromEntries([..."bcde"].map(large)) } });
  await a.ok("delete", { paths: ["a"] });
  await b.ok("edit", replace("small", "1", "2"));
  for (const name of "bcde") await b.ok("delete", { paths: [name] });
  await a.ok("undo");
  await b.ok("undo", { change: 2 });
  expect([a.text("a").length, b.text("small")]).toEqual([1_500_000, "1"]);
  for (const _ of "de") await b.ok("undo");
  expect(await b.refused("NOT_FOUND", "undo", {})).toContain("Change 4 has been pruned");
});

test.for([
  ["roots of their own", (folder) => [join(folder, "a"), join(folder, "b")]],
  ["one root", (folder) => [folder]],
])("haft undo and haft history mean the current one of two projects with %s", async ([, rootsIn]) => {
  const root = temporaryFolder({ "a/.git/": "", "a/src/f": "1", "a/g": "1", "b/.git/": "", "b/f": "1" });
  const haft = await startHaft({ root, roots: rootsIn(root) });
  for (const name of ["a/g", "b/f"]) await haft.ok("edit", replace(haft.path(name), "1", "2"));
  const run = (...args) => runHaft(args, { stateDir: haft.stateDir, cwd: haft.path("a/src") }).stdout;
  expect(run("history").match(/^change \d/gm)).toEqual(["change 1"]);
  expect(run("history", "--all").match(/^change \d/gm)).toEqual(["change 2", "change 1"]);
  run("undo");
  expect([haft.text("a/g"), haft.text("b/f")]).toEqual(["1", "2"]);
  expect(run("undo")).toContain("--all");
  run("undo", "--all");
  expect(haft.text("b/f")).toBe("1");
});

test("history follows a renamed project, and not to a new folder of the old name", async () => {
  const folder = temporaryFolder({ "old/src/f": "1", "old/g": "1" });
  const [old, renamed] = [join(folder, "old"), join(folder, "new")];
  const { stateDir, ok, client } = await startHaft({ root: old });
  for (const name of ["g", "src/f"]) await ok("edit", replace(name, "1", "2"));
  await client.close();
  fs.renameSync(old, renamed);
  fs.cpSync(renamed, old, { recursive: true });
  expect(runHaft(["undo"], { stateDir, cwd: join(renamed, "src") }).stdout).toContain("undid change 2");
  fs.renameSync(renamed, `${renamed}er`);
  const haft = await startHaft({ root: `${renamed}er`, stateDir });
  await haft.ok("undo", { change: 1 });
  expect([haft.text("g"), haft.text("src/f"), fs.readFileSync(join(old, "g"), "utf8")]).toEqual(["1", "1", "2"]);
});

testWithGit("an undo that finds nothing to do says so", async () => {
  const haft = await startHaft({ files: { kept: "" } });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], { cwd: haft.root });
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "first"],
  ])
    git(...args);
  await haft.ok("create", { files: [{ path: "f", content: "a" }] });
  git("stash", "-u");
  expect(await haft.ok("undo")).toBe(
    "change 2\nNothing to do for change 1: its files are already as they were before it.",
  );
});

test.runIf(POSIX)("a journal of format 1 opens whole", async () => {
  const [root, stateDir] = [temporaryFolder({ "a.txt": "two\n" }), temporaryFolder()];
  const database = new DatabaseSync(join(stateDir, "journal.db"));
  database.exec(fs.readFileSync(new URL("journal-1.sql", import.meta.url), "utf8").replaceAll("/PROJECT", root));
  database.exec(`UPDATE changes SET at = ${Date.now()}`);
  database.close();
  for (const change of [2, 1])
    expect(runHaft(["undo"], { stateDir, cwd: root }).stdout).toContain(`undid change ${change}`);
  expect(["a.txt", "d/b.txt"].map((name) => fs.readFileSync(join(root, name), "utf8"))).toEqual(["one\n", "gone\n"]);
});
