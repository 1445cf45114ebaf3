import { expect, test } from "vitest";
import { replace, startHaft } from "../support/haft.ts";
import { SLOW } from "../support/machine.ts";
import { SAMPLES } from "./samples.ts";

test("a change that breaks a file of any language is made, and warned of with its line", SLOW, async () => {
  const haft = await startHaft();
  for (const [path, [source, symbols]] of Object.entries(SAMPLES)) {
    expect(await haft.ok("create", { files: [{ path, content: source }] })).not.toContain("Warning");
    const line = Number.parseInt(
      symbols.findLast((row) => row.endsWith("area")),
      10,
    );
    const edits = [{ startLine: line, endLine: line, newText: `) ${source.split("\n")[line - 1]}` }];
    expect(await haft.ok("edit", { path, edits })).toContain(`new syntax error at ${path}:${line}`);
    expect(await haft.ok("undo")).not.toContain("Warning");
  }
});

test.for([
  ["a.json", '{\n  "a": 1,\n  "b": 2\n}\n', '"a": 1,', '"a": 1', "a.json:3 (comma expected)"],
  ["a.json", '{\n  "a": 1\n}\n', "1", "1,", "a.json:3"],
  ["tsconfig.json", '{\n  "a": 1\n}\n', "1", "1, // why", undefined],
  ["a.yaml", "a:\n  b: 1\n---\nc: 2\nd: 3\n", "d: 3", "c: 3", "a.yaml:5 (duplicate key)"],
  ["a.toml", "[a]\nb = 1\n", "1", "one", "a.toml:2"],
  ["old.js", "let a = ;\nlet b = 1;\n", "let a", "// moved down\nlet a", undefined],
  ["old.js", "let a = ;\nlet b = 1;\n", "let a", "let renamed", undefined],
  ["old.js", "let a = ;\nlet b = 1;\nlet c = 2;\n", "c = 2", "c = (2", "old.js:3"],
  [
    "old.js",
    "let a = ;\nlet b = 1;\nlet c = 2;\n",
    ";\nlet b = 1;\nlet c = 2",
    "0;\nlet b = 1;\nlet c = (2",
    "old.js:3",
  ],
])("%s %j, with %j as %j", async ([path, content, oldText, newText, where]) => {
  const haft = await startHaft({ files: { [path]: content } });
  const text = await haft.ok("edit", replace(path, oldText, newText));
  if (where) expect(text).toContain(`new syntax error at ${where}`);
  else expect(text).not.toContain("Warning");
});

test("every changing tool warns, in a dry run too, and says what it could not check", async () => {
  const haft = await startHaft({
    files: { "a.py": "x = (1)\n", "old.js": "let a = ;\nb();\n", "huge.js": `y;${" ".repeat(2_200_000)}` },
  });
  expect(await haft.ok("replace_text", { searchPattern: "1)", replacement: "1", dryRun: true })).toContain("a.py:1");
  expect(await haft.ok("patch", { path: "a.py", diff: "@@\n-x = (1)\n+x = (1" })).toContain("a.py:1");
  expect(await haft.ok("create", { files: [{ path: "b.json", content: "{" }] })).toContain("b.json:1");
  const rename = "*** Begin Patch\n*** Update File: old.js\n*** Move to: new.js\n-b();\n+c();\n*** End Patch";
  expect(await haft.ok("patch", { diff: rename })).not.toContain("Warning");
  expect(await haft.ok("edit", replace("huge.js", "y;", "("))).toContain("Syntax not checked in 1 file");
});
