import { expect, test } from "vitest";
import { tsconfig } from "../support/compilers.ts";
import { replace, startHaft } from "../support/haft.ts";
import { SLOW } from "../support/machine.ts";

const FILES = {
  "tsconfig.json": tsconfig(),
  "a.ts": 'export const old: number = "old";\nexport function f(a: number) {\n  return a;\n}\n',
  "index.ts": 'export * from "./a.js";\n',
  "b.ts": 'import { f } from "./index.js";\nexport const b = f(1);\n',
  "apart.ts": "export const apart: string = 1;\n",
  "x.rb": "x = 1\n",
};
const rowsOf = (text) => text.match(/^\S+:\d+/gm);

test("only the errors that are new are given, in changed files and their importers", async () => {
  const haft = await startHaft({ files: FILES });
  expect(await haft.ok("diagnostics")).toBe("Your changes leave no code to check.");
  await haft.ok("edit", replace("a.ts", "export const old", "// moved down\nexport const old"));
  expect(await haft.ok("edit", replace("a.ts", "a: number", "a: string"))).not.toContain("New errors");
  await haft.ok("edit", replace("x.rb", "1", "2"));
  expect(await haft.ok("diagnostics")).toBe(
    "b.ts:2 Argument of type 'number' is not assignable to parameter of type 'string'.\n1 file not checked: x.rb",
  );
  expect(rowsOf(await haft.ok("diagnostics", { path: "." }))).toEqual(["a.ts:2", "apart.ts:1", "b.ts:2"]);
  await haft.refused("UNAVAILABLE", "diagnostics", { path: "x.rb" });

  await haft.ok("edit", replace("b.ts", "f(1)", 'f("1")'));
  expect(await haft.ok("diagnostics")).toMatch(/^No new errors in 3 files\./);
  await haft.ok("move", { moves: [{ source: "a.ts", destination: "c.ts" }] });
  expect(rowsOf(await haft.ok("diagnostics"))).toEqual(["b.ts:1", "index.ts:1"]);
});

test("once a server runs, a change's result has its new errors", async () => {
  const haft = await startHaft({ files: FILES });
  await haft.ok("diagnostics", { path: "a.ts" });
  // On a busy machine they may come too late, and the result then says so.
  const errorsOf = async (edit) => {
    for (;;) {
      const text = await haft.ok("edit", edit);
      if (!text.includes("in time")) return text.split("New errors:\n")[1];
      await haft.ok("undo");
    }
  };
  expect(await errorsOf(replace("a.ts", "a: number", "a: string"))).toMatch(/^b\.ts:2 Argument of type[^\n]*$/);
  expect(await errorsOf(replace("a.ts", "return a", "return a.trim()"))).toBeUndefined();
});

test("in Python too, where a deleted module's importers fail", SLOW, async () => {
  const files = {
    "a.py": "def f(a: int) -> int:\n    return a\nold: int = ''\n",
    "b.py": "from a import f\nimport c\nf(1)\n",
    "c.py": "x = 1\n",
  };
  const haft = await startHaft({ files });
  await haft.ok("edit", replace("a.py", "a: int)", "a: int, b: int)"));
  expect(await haft.ok("diagnostics")).toBe('b.py:3 Argument missing for parameter "b"');
  await haft.ok("delete", { paths: ["c.py"] });
  expect(rowsOf(await haft.ok("diagnostics"))).toEqual(["b.py:2", "b.py:3"]);
  haft.write({ "c.py": "" });
  expect(rowsOf(await haft.ok("diagnostics", { path: "b.py" }))).toEqual(["b.py:3"]);
});

test("a change to a global declaration is checked in files that do not import it", async () => {
  const haft = await startHaft({
    files: {
      "tsconfig.json": tsconfig(),
      "g.d.ts": "declare const VERSION: string;\n",
      "a.ts": "export const a: string = VERSION;\n",
    },
  });
  await haft.ok("edit", replace("g.d.ts", "string", "number"));
  expect(rowsOf(await haft.ok("diagnostics"))).toEqual(["a.ts:1"]);
});
