import fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { Database } from "../../src/store/sqlite/database.ts";
import { JOURNAL_MIGRATIONS } from "../../src/store/sqlite/journal-format.ts";
import { temporaryFolder } from "../support/files.ts";
import { replace, startHaft } from "../support/haft.ts";
import { POSIX } from "../support/machine.ts";

function tamper(stateDir, sql) {
  const database = new DatabaseSync(join(stateDir, "journal.db"), { timeout: 5000 });
  database.exec(sql);
  database.close();
}

async function afterOneEdit(files = { f: "a" }) {
  const haft = await startHaft({ files });
  await haft.ok("edit", replace("f", "a", "b"));
  await haft.client.close();
  await expect
    .poll(() => fs.statSync(join(haft.stateDir, "journal.db-wal"), { throwIfNoEntry: false })?.size ?? 0)
    .toBe(0);
  return { root: haft.root, stateDir: haft.stateDir };
}

test("an older format is migrated with its data, and a failed migration changes nothing", async () => {
  const path = join((await afterOneEdit()).stateDir, "journal.db");
  const next = "ALTER TABLE changes ADD COLUMN remark TEXT DEFAULT 'none'";
  expect(() => new Database(path, [...JOURNAL_MIGRATIONS, next, "NOT SQL"]).open()).toThrow();
  const migrated = new Database(path, [...JOURNAL_MIGRATIONS, next]);
  expect(migrated.all("SELECT tool, remark FROM changes")).toEqual([{ tool: "edit", remark: "none" }]);
  migrated.close();
});

test("a newer format is refused untouched, and reading goes on", async () => {
  const where = await afterOneEdit();
  tamper(where.stateDir, "PRAGMA user_version = 99; PRAGMA wal_checkpoint(TRUNCATE)");
  const journal = () => fs.readFileSync(join(where.stateDir, "journal.db"), "hex");
  const before = journal();
  const haft = await startHaft(where);
  expect(await haft.refused("UNAVAILABLE", "edit", replace("f", "b", "c"))).toContain("newer Haft");
  await haft.ok("read", { path: "f" });
  expect(journal()).toBe(before);
});

test("a damaged journal is named and kept, and changes work again once it is moved aside", async () => {
  const where = await afterOneEdit();
  const path = join(where.stateDir, "journal.db");
  fs.writeFileSync(path, "not a database, ".repeat(99));
  const haft = await startHaft(where);
  for (const [tool, args] of [
    ["edit", replace("f", "b", "c")],
    ["undo", {}],
  ])
    expect(await haft.refused("IO_ERROR", tool, args)).toContain(`${path} is damaged`);
  await haft.ok("read", { path: "f" });
  fs.renameSync(path, `${path}.bad`);
  await haft.ok("edit", replace("f", "b", "c"));
});

test.for([1, 2_000_000])("a damaged image of %i bytes is never written back", async (size) => {
  const where = await afterOneEdit({ f: "a".padEnd(size, "x") });
  tamper(where.stateDir, "UPDATE images SET bytes = x'00' WHERE bytes IS NOT NULL");
  if (size > 1)
    for (const name of fs.readdirSync(join(where.stateDir, "images")))
      fs.truncateSync(join(where.stateDir, "images", name), 5);
  expect(await (await startHaft(where)).refused("IO_ERROR", "undo", { change: 1 })).toContain("damaged");
});

test("a state folder that cannot be made stops changes, not reading", async () => {
  const haft = await startHaft({ files: { f: "a" }, stateDir: join(temporaryFolder({ file: "" }), "file/state") });
  expect(await haft.refused("IO_ERROR", "edit", replace("f", "a", "b"))).toContain("--state-dir");
  await haft.ok("read", { path: "f" });
  await haft.refused("ACCESS_DENIED", "read", { path: temporaryFolder() });
});

test.runIf(POSIX)("the state is private to its user", async () => {
  const haft = await startHaft({ files: { f: "a" }, stateDir: join(temporaryFolder(), "state") });
  await haft.ok("edit", replace("f", "a", "b"));
  expect([haft.stateDir, join(haft.stateDir, "journal.db")].map((path) => fs.statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
});

test("the oldest changes are pruned by size, with their content", async () => {
  const names = ["a", "b", "c", "d"];
  const haft = await startHaft({
    files: Object.fromEntries(names.map((name) => [name, name.repeat(1_500_000)])),
    flags: ["--journal-max-size", "4MB"],
  });
  for (const name of names) await haft.ok("delete", { paths: [name] });
  expect(fs.readdirSync(join(haft.stateDir, "images"))).toHaveLength(2);
  expect(await haft.refused("NOT_FOUND", "undo", { change: 2 })).toContain("pruned");
  // Undoing the oldest one that is left needs its content while the undo itself is being recorded.
  await haft.ok("undo", { change: 3 });
  expect(haft.text("c")).toBe("c".repeat(1_500_000));
});

test("changes are pruned by age", async () => {
  const where = await afterOneEdit();
  tamper(where.stateDir, `UPDATE changes SET at = ${Date.now() - 3 * 86_400_000}`);
  const haft = await startHaft({ ...where, flags: ["--journal-max-age", "2d"] });
  await haft.ok("edit", replace("f", "b", "c"));
  expect(await haft.ok("undo", { list: true })).toMatch(/^2 [^\n]*$/);
});

test("what is too large to keep needs confirmation, and is reported as permanent", async () => {
  const options = { files: { big: "x".repeat(5000), small: "s" }, flags: ["--journal-max-size", "4KB"] };
  const unasked = await startHaft(options);
  for (const [tool, args] of [
    ["delete", { paths: ["big"] }],
    ["create", { files: [{ path: "big", content: "", overwrite: true }] }],
  ]) {
    expect(await unasked.refused("CONFIRMATION_REQUIRED", tool, args)).toContain("the journal keeps 4 KB");
    const haft = await startHaft({ ...options, answer: () => true });
    await haft.ok("edit", replace("small", "s", "t"));
    expect(await haft.ok(tool, args)).toContain("This cannot be undone.");
    await haft.ok("undo", { change: 1 });
  }
});
