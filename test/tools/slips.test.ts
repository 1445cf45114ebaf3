/** Mistakes that models and people make: each must work, or be answered with its cure. */
import { expect, test } from "vitest";
import { notebook } from "../support/documents.ts";
import { latin1, temporaryFolder } from "../support/files.ts";
import { replace, runHaft, startHaft } from "../support/haft.ts";

const FILES = {
  "src/a.c": "int f() {\n\tif (x) {\n\t\treturn 1;\n\t}\n}\n",
  "app/[id]/page.tsx": "",
  "a.py": "def ping():\n    return True\n\ndef check():\n    return False\n",
  "old.txt": latin1("ol\xE9"),
  "nfd.txt": "cafe\u0301 x",
  "mac.txt": "a\rb\rc\r",
  "n.ipynb": notebook([{ cell_type: "code", source: ['x = "42"'] }]),
};
const envelope = (...lines) => ({
  diff: ["*** Begin Patch", "*** Update File: a.py", ...lines, "*** End Patch"].join("\n"),
});

test.for([
  ["search_text", { searchPattern: "x", include: "*.h" }, "Did you mean pattern?"],
  ["read", { path: "a.py", offset: 1 }, "Did you mean startLine?"],
  ["create", { path: "n", content: "" }, "It takes files[{path, content"],
  ["search_text", { pattern: "x" }, "pattern is a file glob"],
  ["search_text", { searchPattern: "x", pattern: "*.c,*.h" }, "No file fits the glob"],
  ["search_text", { searchPattern: "x", path: "src/*.c" }, "A path is not a glob"],
  ["search_text", { searchPattern: "olé" }, "(pass encoding): old.txt"],
  ["search_text", { searchPattern: "café" }, "nfd.txt\n1:"],
  ["search_text", { searchPattern: 'x = "42"' }, '2:x = "42"'],
  ["find_files", { pattern: "app/[id]/page.tsx" }, "app/[id]/page.tsx"],
  ["read", { path: "/src/a.c" }, "Did you mean src/a.c?"],
  ["read", { path: "mac.txt" }, "lone CR"],
  ["edit", replace("src/a.c", "2\t\tif (x) {", ""), "line numbers"],
  ["edit", replace("src/a.c", "if (x) {\\n\\t\\treturn 1;", ""), "escaped twice"],
  ["edit", replace("src/a.c", "    if (x) {\n    return 1;", ""), "tabs and spaces"],
  ["edit", replace("nfd.txt", "café x", "café y"), "ignoring how accents are encoded"],
  ["edit", { ...replace("old.txt", "olé", "thé"), encoding: "latin1", dryRun: true }, "+thé"],
  ["create", { files: [{ path: "old.txt", content: "thé", overwrite: true }] }, "its encoding cannot be kept"],
  ["create", { files: [{ path: "nfd.txt", content: "more\n", append: true }] }, "joined to the last line"],
  ["replace_text", { searchPattern: "def (\\w+)", replacement: "fn \\1", isRegex: true }, "Write $1"],
  ["move", { moves: [{ source: "src", destination: "app/" }] }, "moved src/ -> app/src/"],
  [
    "patch",
    envelope("@@ def check():", "-    return True", "+    return None"),
    "NO_MATCH: a.py: hunk 1: below its @@ line",
  ],
  [
    "patch",
    envelope("@@ def nosuch():", "-    return True", "+    return None"),
    "NO_MATCH: a.py: hunk 1: its @@ line",
  ],
  ["patch", envelope(" def ping():", "+    a()", "     wrong_context()", "+    b()", "     return True"), "NO_MATCH"],
  [
    "patch",
    envelope(" def ping():", "+    a()", "*** Update File: a.py", "-", " def check():"),
    "+1 -0 at line 2, then +0 -1",
  ],
  ["patch", { path: "a.py", diff: "@@ -1,0 +2 @@ def check():\n+    a()" }, "at line 5"],
])("%s %j", async ([tool, args, expected]) => {
  expect(await (await startHaft({ files: FILES })).call(tool, args)).toContain(expected);
});

test("a walk of the first root names the others", async () => {
  const [root, other] = [temporaryFolder(), temporaryFolder({ a: "needle" })];
  expect(
    await (await startHaft({ root, roots: [root, other] })).ok("search_text", { searchPattern: "needle" }),
  ).toContain(other);
});

test("undo names the change in its way, and does not step over a permanent one", async () => {
  const haft = await startHaft({ files: { a: "1", b: "" }, flags: ["--confirm", "never"] });
  for (const n of [1, 2]) await haft.ok("edit", replace("a", `${n}`, `${n + 1}`));
  expect(await haft.refused("STALE", "undo", { change: 1 })).toContain("by change 2");
  await haft.ok("delete", { paths: ["b"], permanent: true });
  expect(await haft.refused("INVALID_INPUT", "undo", {})).toContain("Change 3 was permanent");
});

test("a deny list with commas works, and one that cannot be meant is warned of", () => {
  const cwd = temporaryFolder({ "secrets/a": "s" });
  const read = (pattern) => runHaft(["call", "read", '{"path":"secrets/a"}', "--deny", pattern], { cwd });
  expect(read("secrets,*.db")).toMatchObject({ status: 1, stderr: "" });
  expect(read("/secrets").stderr).toContain("outside the roots");
  expect(read("haft-test-*").stderr).toContain("covers all of the root");
  expect(runHaft(["histroy"], { cwd }).stderr).toContain("Did you mean history?");
});
