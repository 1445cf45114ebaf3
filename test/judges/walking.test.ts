// @module-tag slow
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { temporaryFolder, writeTree } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";
import { testWithGit } from "../support/machine.ts";

const needles = (...names) => Object.fromEntries(names.map((name) => [name, "needle\n"]));
const rows = (text) => text.split("\n").filter((line) => !/^(skipped|more|No matches|total)/.test(line));

/** Git and Haft share a home folder that holds nothing else. */
function withHome() {
  const home = temporaryFolder({ ".gitconfig": "[user]\nname=t\nemail=t@example.com\n[protocol.file]\nallow=always" });
  const env = { HOME: home, USERPROFILE: home, PATH: process.env.PATH };
  const git = (cwd, ...args) => execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe" });
  const commit = (cwd) => {
    git(cwd, "add", "-A");
    git(cwd, "commit", "-qm", "all");
  };
  return { home, env, git, commit };
}

/** Git names a submodule or a nested work tree, and does not enter it. */
const seenBy = (git, top) =>
  git(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    .split("\0")
    .filter((path) => path && !path.endsWith("/") && fs.existsSync(join(top, path)))
    .flatMap((path) =>
      fs.statSync(join(top, path)).isDirectory()
        ? seenBy(git, join(top, path)).map((inner) => `${path}/${inner}`)
        : path,
    )
    .sort();

testWithGit("a walk sees the files that git lists, whatever ignores or tracks them", async () => {
  const { home, env, git, commit } = withHome();
  const library = temporaryFolder(needles("x.c", ".y", "a/x"));
  git(library, "init", "-q");
  commit(library);
  const folders = ["", "a/", "a/b/", ".github/", "node_modules/", "dist/", "é b/"];
  const files = folders.flatMap((folder) => ["x", "x.c", ".y"].map((name) => folder + name));
  const rule = fc.constantFrom("a", "b/", "/x", "*.c", ".*", "*", "!*.c", "!a/", "!.y", "dist/", "a/b/**", "sub", "é*");
  const rules = fc.array(rule, { maxLength: 3 }).map((lines) => lines.join("\n"));
  const layout = fc.constantFrom([], ["--index-version", "4"], ["--split-index"]);
  const root = temporaryFolder();
  const haft = await startHaft({ root, env });
  let run = 0;
  const property = fc.asyncProperty(
    fc.record({ top: rules, nested: rules, exclude: rules, global: rules, isNamed: fc.boolean() }),
    fc.subarray(files),
    fc.subarray(files, { maxLength: 3 }),
    layout,
    fc.constantFrom("plain", "sha256", "submodule", "nested"),
    async (ignores, forced, dropped, indexFlags, kind) => {
      const path = `${run++}`;
      const top = join(root, path);
      writeTree(top, { ...needles(...files), "package.json": "{}" });
      git(top, "init", "-q", ...(kind === "sha256" ? ["--object-format=sha256"] : []));
      writeTree(home, { ".config/git/ignore": ignores.isNamed ? "*" : ignores.global, mine: ignores.global });
      if (ignores.isNamed) git(top, "config", "core.excludesFile", "~/mine");
      if (kind === "submodule") git(top, "submodule", "add", "-q", "-f", library, "a/sub");
      if (kind === "nested") git(top, "clone", "-q", library, "sub");
      writeTree(top, {
        ".gitignore": ignores.top,
        "a/.gitignore": ignores.nested,
        ".git/info/exclude": ignores.exclude,
      });
      git(top, "add", "-f", "package.json", ...forced);
      git(top, "update-index", ...indexFlags);
      git(top, "update-index", "--force-remove", "--", ...dropped);
      const found = rows(await haft.ok("find_files", { path, pattern: "*", type: "file" }));
      expect(found.map((row) => row.slice(path.length + 1)).sort()).toEqual(seenBy(git, top));
    },
  );
  await fc.assert(property, { numRuns: 80 });
});

testWithGit("every tool and the index take tracked files, and leave a second work tree alone", async () => {
  const { env, git, commit } = withHome();
  const root = temporaryFolder({
    ".github/workflows/ci.yml": "run: needle\n",
    ".tools/t.py": "def needle(): pass\n",
    "gen/forced.py": "def needle(): pass\n",
    "gen/late.py": "def late(): pass\n",
    ".gitignore": "gen/\n",
  });
  git(root, "init", "-q");
  git(root, "add", "-f", "gen/forced.py");
  commit(root);
  writeTree(root, { ".git/info/exclude": "trees/\n" });
  git(root, "worktree", "add", "-q", "trees/second");
  git(root, "worktree", "add", "-q", "third");
  const haft = await startHaft({ root, env });
  const tracked = [".github/workflows/ci.yml", ".tools/t.py", "gen/forced.py"];
  const search = { searchPattern: "needle", output: "files" };
  expect(rows(await haft.ok("search_text", search))).toEqual(tracked);
  expect(rows(await haft.ok("search_text", { ...search, includeHidden: false }))).toEqual(["gen/forced.py"]);
  expect((await haft.ok("find_symbol", { name: "needle" })).match(/\S+\.py/g).sort()).toEqual(tracked.slice(1));

  const replaced = await haft.ok("replace_text", { searchPattern: "needle", replacement: "thread" });
  expect(replaced.match(/(?<=^edited )\S+/gm)).toEqual(tracked);
  expect(git(root, "diff", "--name-only").trim().split("\n")).toEqual(tracked);
  for (const other of ["trees/second", "third"]) expect(git(join(root, other), "status", "--porcelain")).toBe("");
  const changes = await haft.ok("changes", { since: "HEAD" });
  for (const path of tracked) expect(changes).toContain(path);

  git(root, "add", "-f", "gen/late.py");
  expect(await haft.ok("find_symbol", { name: "late" })).toContain("gen/late.py");
});

testWithGit("changes sees into a submodule, and works with --separate-git-dir", async () => {
  const { env, git, commit } = withHome();
  const library = temporaryFolder({ "lib.py": "def old(): pass\n" });
  git(library, "init", "-q");
  commit(library);
  const root = temporaryFolder({ "app.py": "def main(): pass\n" });
  git(root, "init", "-q", "--separate-git-dir", join(temporaryFolder(), "repository"));
  git(root, "submodule", "add", "-q", library, "vendor/lib");
  commit(root);
  writeTree(root, { "vendor/lib/lib.py": "def old(): pass\ndef fresh(): pass\n", "app.py": "def main(a): pass\n" });
  const changes = await (await startHaft({ root, env })).ok("changes", { since: "HEAD" });
  expect(changes).toMatch(/vendor\/lib\/lib\.py[\s\S]*fresh/);
  expect(changes).toContain("app.py");
});
