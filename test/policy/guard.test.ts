import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/files.ts";
import { changeIn, replace, startHaft } from "../support/haft.ts";
import { POSIX } from "../support/machine.ts";

const SECRETS = {
  ".env": "needle",
  "sub/Server.PEM": "needle",
  ".aws/credentials": "needle",
  "private/plan.txt": "needle",
};

test("what is denied or sensitive shows in no answer, by name or by content", async () => {
  const haft = await startHaft({
    files: { ...SECRETS, "ok.txt": "needle", "empty/": null },
    flags: ["--deny", "private"],
  });
  const all = { includeHidden: true, includeIgnored: true, includeExcludedGlobs: ["**/*", ".env"] };
  const walks = [
    await haft.ok("list", { maxDepth: 5, ...all }),
    await haft.ok("find_files", { pattern: "*", ...all }),
    await haft.ok("search_text", { searchPattern: "needle", ...all }),
    await haft.ok("diff", { a: ".", b: "empty" }),
    await haft.ok("replace_text", { searchPattern: "needle", replacement: "x", ...all }),
  ];
  for (const text of walks) {
    expect(text).toContain("4 denied");
    expect(text).not.toMatch(/\.env|PEM|credentials|private/);
  }
  for (const path of Object.keys(SECRETS)) {
    await haft.refused("ACCESS_DENIED", "read", { path });
    await haft.refused("ACCESS_DENIED", "stat", { path });
    await haft.refused("ACCESS_DENIED", "delete", { paths: [path] });
    expect(haft.text(path)).toBe("needle");
  }
  expect(await haft.refused("NOT_FOUND", "read", { path: "sub/Server.PEN" })).not.toContain("PEM");
});

test.runIf(POSIX)("both the name asked for and the real one are judged", async () => {
  const haft = await startHaft({
    files: { ".env": "s", innocent: { link: ".env" }, "a.txt": "a", "b.key": { link: "a.txt" } },
  });
  for (const path of ["innocent", "b.key"]) await haft.refused("ACCESS_DENIED", "read", { path });
});

test("--allow and --allow-sensitive lift the built-in list, but never --deny", async () => {
  const files = { ".env": "a", ".env.example": "b", "x.key": "c" };
  const allowing = await startHaft({ files, flags: ["--allow", ".env.example", "--allow", "*.key", "--deny", "x.*"] });
  await allowing.ok("read", { path: ".env.example" });
  for (const path of [".env", "x.key"]) await allowing.refused("ACCESS_DENIED", "read", { path });
  const open = await startHaft({ files, env: { FS_ALLOW_SENSITIVE: "1", FS_DENYLIST: "*.{key,x},y" } });
  await open.ok("read", { path: ".env" });
  await open.refused("ACCESS_DENIED", "read", { path: "x.key" });
});

test("files that make programs run code can be read, and written only if allowed", async () => {
  const files = { ".git/config": "a", ".bashrc": "a", ".mcp.json": "a", "evil/config": "a" };
  const haft = await startHaft({ files, flags: ["--allow-sensitive", "--allow", ".mcp.json"] });
  await haft.ok("read", { path: ".git/config" });
  for (const path of [".git/config", ".bashrc"]) await haft.refused("ACCESS_DENIED", "edit", replace(path, "a", "b"));
  for (const path of [".git/hooks/pre-commit", ".ssh/authorized_keys", "sub/.git"])
    await haft.refused("ACCESS_DENIED", "create", { files: [{ path, content: "x" }] });
  await haft.refused("ACCESS_DENIED", "replace_text", { searchPattern: "a", replacement: "b", includeHidden: true });
  await haft.refused("ACCESS_DENIED", "move", { moves: [{ source: "evil", destination: "sub/.git" }] });
  await haft.ok("edit", replace(".mcp.json", "a", "b"));
});

test("a folder is moved, copied or deleted with a secret in it only after a yes, and never so as to expose it", async () => {
  const haft = await startHaft({ files: { "d/deep/.env": "s", "e/credentials": "x" } });
  for (const [code, tool, args] of [
    ["CONFIRMATION_REQUIRED", "move", { moves: [{ source: "d", destination: "n" }] }],
    ["CONFIRMATION_REQUIRED", "move", { moves: [{ source: "d", destination: "n" }], copy: true }],
    ["CONFIRMATION_REQUIRED", "delete", { paths: ["d"], recursive: true }],
    ["ACCESS_DENIED", "move", { moves: [{ source: "e", destination: ".aws" }] }],
  ]) {
    expect(await haft.refused(code, tool, args)).not.toContain(".env");
  }
});

test("Haft's own state and config are out of reach, even inside a root", async () => {
  const root = temporaryFolder({ "haft.yaml": "allowSensitive: true", "a.txt": "needle" });
  const haft = await startHaft({
    root,
    stateDir: join(root, "state"),
    flags: ["--config", join(root, "haft.yaml"), "--allow", "*"],
  });
  await haft.ok("edit", replace("a.txt", "needle", "x"));
  for (const path of ["haft.yaml", "state/journal.db", "state"])
    expect(await haft.call("stat", { path })).toMatch(/^ACCESS_DENIED/);
  expect(await haft.ok("list")).toBe("a.txt\nskipped: 2 denied");
});

test("undo and its list pass today's policy", async () => {
  const first = await startHaft({ files: { "plan.txt": "a" } });
  const change = changeIn(await first.ok("edit", replace("plan.txt", "a", "b")));
  const later = await startHaft({ root: first.root, stateDir: first.stateDir, flags: ["--deny", "plan.*"] });
  expect(await later.ok("undo", { list: true })).toBe("No changes.");
  expect(await later.refused("ACCESS_DENIED", "undo", { change })).not.toContain("plan");
});

test("--read-only unlists every changing tool, and refuses it anyway", async () => {
  const haft = await startHaft({ files: { a: "a" }, flags: ["--read-only", "--toolsets", "files"] });
  const names = (await haft.client.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual(["list_roots", "list", "find_files", "search_text", "read", "stat", "diff"]);
  for (const tool of ["create", "edit", "patch", "replace_text", "move", "delete", "undo"])
    await haft.refused("READ_ONLY", tool, {});
});

test("--max-file-size bounds changes, not reading", async () => {
  const haft = await startHaft({ files: { big: "x\n".repeat(1000), small: "x" }, flags: ["--max-file-size", "1024"] });
  await haft.refused("TOO_LARGE", "edit", { path: "big", edits: [{ startLine: 1, endLine: 1, newText: "y" }] });
  await haft.refused("TOO_LARGE", "edit", replace("small", "x", "y".repeat(1025)));
  await haft.refused("TOO_LARGE", "replace_text", { searchPattern: "x", replacement: "y" });
  expect(await haft.ok("read", { path: "big", tail: 2 })).toBe("big lines -2 to -1\n-2\tx\n-1\tx");
});
