import fc from "fast-check";
import { expect, test } from "vitest";
import { configFlags, printed, resultOf, tsconfig, typeErrors } from "../support/compilers.ts";
import { startHaft } from "../support/haft.ts";
import { SLOW, testWithPython } from "../support/machine.ts";

const moving = (...pairs) => ({
  moves: pairs.map(([source, destination]) => ({ source, destination })),
  updateImports: true,
});

test("importers and a moved file's own imports keep their style, in one change", async () => {
  const files = {
    "tsconfig.json": tsconfig({
      module: "preserve",
      allowJs: true,
      checkJs: true,
      paths: { "@/*": ["./src/*"], lib: ["./src/util/lib.ts"] },
    }),
    "package.json": '{ "main": "./src/util/lib.ts", "exports": "./dist/util/lib.js" }',
    "src/base.ts": "export const base = 1;\n",
    "src/util/index.ts": 'export * from "./lib";\n',
    "src/util/lib.ts": {
      content: "\uFEFFimport { base } from '../base';\r\nexport type T = 1;\r\nexport const lib = base;\r\n",
      mode: 0o755,
    },
    "src/a.ts": `import { lib } from "./util/lib.js";
import "@/util/lib";
import "lib";
import "./util";
// ./util/lib
declare const vi: { mock(path: string): void };
vi.mock("./util/lib");
export const later: Promise<typeof import("./util/lib")> = import("./util/lib");
export const text = "./util/lib" + lib;
`,
    "src/b.js": '/** @type {import("./util/lib").T} */\nexport const b = 1;\n',
    "src/C.vue": '<script setup lang="ts">\nimport { lib } from "./util/lib";\n</script>\n',
  };
  const haft = await startHaft({ files });
  const tree = haft.tree();
  const text = await haft.ok("move", moving(["src/util/lib.ts", "src/core/deep/main.ts"]));
  expect(text).toMatch(/^change 1\nmoved src\/util\/lib.ts -> src\/core\/deep\/main.ts\n/);
  expect(text).toMatch(/The old path is left at package.json:1$/);
  expect(typeErrors(haft.root)).toBe("");
  expect(haft.text("src/a.ts")).toBe(files["src/a.ts"].replace(/(?<!\/\/ \.\/|= "\.\/)util\/lib/g, "core/deep/main"));
  expect(haft.text("src/C.vue") + haft.text("package.json")).toMatch(
    /"\.\/core\/deep\/main".*"\.\/src\/core\/deep\/main.ts"/s,
  );
  expect(haft.tree()["src/core/deep/main.ts"]).toBe(tree["src/util/lib.ts"].replace("../base", "../../base"));
  await haft.ok("undo");
  expect(haft.tree()).toEqual(tree);

  await haft.ok("move", moving(["src/util", "src/x/y"]));
  expect(typeErrors(haft.root)).toBe("");
  await haft.ok("move", moving(["src/x/y", "src/util"]));
  await haft.ok("delete", { paths: ["src/x"] });
  expect(haft.tree()).toEqual(tree);
  expect(await haft.ok("move", { moves: [{ source: "src/base.ts", destination: "src/b2.ts" }] })).toContain(
    "updateImports",
  );
});

test("JavaScript's re-exports of a default are followed and mended, and so is syntax that the grammar lacks", async () => {
  const flow = 'import typeof A from "./a.mjs";\nexport v from "./a.mjs";\n';
  const haft = await startHaft({
    files: {
      "a.mjs": "export default function one() { return 1; }\nexport function two() { return 2; }\n",
      "bare.mjs": 'export { default } from "./a.mjs";\n',
      "named.mjs": 'export { default as first, two as default } from "./a.mjs";\n',
      "all.mjs": 'export * as default from "./a.mjs";\n',
      "flow.js": flow,
      "main.mjs": `import { default as bare } from "./bare.mjs";
import second, { first } from "./named.mjs";
import all from "./all.mjs";
console.log(bare(),
  first(),
  second(),
  all.two());
`,
    },
    flags: configFlags({ languageServers: { javascript: false } }),
  });
  const callers = async (name) => (await haft.ok("find_symbol", { name, show: "callers" })).match(/main\S+( .guess)?/g);
  expect(await callers("one")).toEqual(["main.mjs:4:", "main.mjs:5:"]);
  expect(await callers("two")).toEqual(["main.mjs:6:", "main.mjs:7:"]);
  await haft.ok("move", moving(["a.mjs", "lib/b.mjs"]));
  expect(printed(haft.root, process.execPath, "main.mjs")).toBe("1 1 2 2");
  expect(haft.text("flow.js")).toBe(flow.replaceAll("./a.", "./lib/b."));
});

test("after any moves, a TypeScript project compiles to the same result", SLOW, async () => {
  const folders = ["", "a/", "a/b/", "c/"];
  const modules = folders.flatMap((folder) => [`${folder}index`, `${folder}m`]);
  const up = (module) => "../".repeat(module.split("/").length - 1) || "./";
  const source = (module, at) =>
    `${modules
      .slice(0, at)
      .map((other, n) => `import v${n} from "${up(module)}${other.replace(/\/index$/, n % 4 ? "" : "/index.js")}";`)
      .join("\n")}\nexport default ["${module}"${at ? `, v${at - 1}, v0` : ""}] as unknown[];\n`;
  const files = Object.fromEntries(modules.map((module, at) => [`src/${module}.ts`, source(module, at)]));
  const haft = await startHaft({
    files: { ...files, "tsconfig.json": tsconfig(), "main.ts": 'export { default as result } from "./src/c/m";\n' },
  });
  const [result, tree] = [resultOf(haft.root), haft.tree()];
  const places = [...folders, "new/", "a/m/"];
  const toFile = fc
    .tuple(fc.constantFrom(...places), fc.constantFrom("index", "n", "b"))
    .map(([folder, name]) => `src/${folder}${name}.ts`);
  const move = fc.oneof(
    fc.tuple(fc.constantFrom(...Object.keys(files)), toFile).filter(([, to]) => !files[to]),
    fc.tuple(fc.constantFrom("src/a", "src/a/b", "src/c", "src"), fc.constantFrom("lib", "lib/x/y", "m")),
  );
  await fc.assert(
    fc.asyncProperty(move, async (pair) => {
      await haft.ok("move", moving(pair));
      const now = resultOf(haft.root);
      await haft.ok("undo");
      expect([now, haft.tree()]).toEqual([result, tree]);
    }),
    { numRuns: 25 },
  );
});

testWithPython("after any move, a Python package runs the same", async () => {
  const files = {
    "app/__init__.py": "from .core import value\n",
    "app/core.py": "from . import util\nfrom .sub.leaf import LEAF\nvalue = util.ONE + LEAF\n",
    "app/util.py": "ONE = 1\n",
    "app/sub/__init__.py": "",
    "app/sub/leaf.py": "from ..util import ONE\nLEAF = ONE + 1\n",
    "tool.py": "import app.util as u\nTOOL = u.ONE\n",
    "main.py": `import tool
import app.sub.leaf
from app import (
    core,  # first
    util as u2,
    value,
)
def f(leaf):
    from app.sub import leaf as inner
    return inner.LEAF + leaf
print(tool.TOOL, app.sub.leaf.LEAF, core.value, u2.ONE, value, f(1), "app.util")
`,
  };
  const haft = await startHaft({ files });
  const tree = haft.tree();
  const moves = [
    ["app/util.py", "app/helpers.py"],
    ["app/util.py", "app/sub/util.py"],
    ["app/util.py", "top.py"],
    ["app/util.py", "app/util/__init__.py"],
    ["app/core.py", "app/sub/deep/core2.py"],
    ["app/sub/leaf.py", "app/leaf.py"],
    ["app/sub", "app/branch"],
    ["app/sub", "sub"],
    ["app", "shop"],
    ["tool.py", "app/tool.py"],
  ];
  for (const pair of moves) {
    await haft.ok("move", moving(pair));
    expect(printed(haft.root, "python3", "main.py"), `${pair}\n${haft.text("main.py")}`).toBe("1 2 3 1 3 3 app.util");
    expect(haft.text("main.py")).toContain("# first");
    await haft.ok("undo");
    expect(haft.tree()).toEqual(tree);
  }
  expect(await haft.ok("move", moving(moves[0]))).toContain("The old path is left at main.py:11");
  await haft.refused("UNAVAILABLE", "move", moving(["app/core.py", "app/not-a-name.py"]));
});

test("other languages that import by path follow too, and the rest are refused", async () => {
  const files = {
    "src/a.c": '#include "b.h"\n#include <lib/c.h>\n',
    "src/b.h": "",
    "include/lib/c.h": "",
    "pubspec.yaml": "name: app\n",
    "lib/d.dart": "import 'package:app/e.dart';\nimport 'e.dart';\n",
    "lib/e.dart": "",
    "lib/f.rb": "require_relative 'g'\n",
    "lib/g.rb": "",
    "h.lua": 'require("lib.i")\n',
    "lib/i.lua": "",
    "p/A.java": "package p;\nclass A {}\n",
  };
  const haft = await startHaft({ files });
  const into = (path) => [path, path.replace(/[^/]+$/, "x/$&")];
  await haft.ok("move", moving(...["src/b.h", "include/lib/c.h", "lib/e.dart", "lib/g.rb", "lib/i.lua"].map(into)));
  expect(["src/a.c", "lib/d.dart", "lib/f.rb", "h.lua"].map(haft.text).join("")).toBe(
    `#include "x/b.h"\n#include <lib/x/c.h>\nimport 'package:app/x/e.dart';\nimport 'x/e.dart';\nrequire_relative 'x/g'\nrequire("lib.x.i")\n`,
  );
  expect(await haft.refused("UNAVAILABLE", "move", moving(into("p/A.java")))).toContain("Java");
});

test("a move says what rests on the file's own place, and nothing of a barrel that it has mended", async () => {
  const haft = await startHaft({
    files: {
      "lib.ts": 'export const lib = 1;\nexport const data = __dirname + "/data.txt";\n',
      "index.ts": 'export * from "./lib";\n',
      "use.ts": 'import { lib } from "./index";\nexport const use = lib;\n',
    },
  });
  const text = await haft.ok("move", moving(["lib.ts", "x/lib.ts"]));
  expect(text).toContain("the file's own place: x/lib.ts:2");
  expect(text).not.toContain("is gone");
});

test("a Python module keeps the name that its package binds, and takes none of Python's own", async () => {
  const other = "import app\napp.util.helper()\n";
  const haft = await startHaft({
    files: { "app/__init__.py": "from . import util\n", "app/util.py": "def helper(): ...\n", "other.py": other },
  });
  expect(await haft.refused("UNAVAILABLE", "move", moving(["app/util.py", "time.py"]))).toContain("Python's own");
  await haft.ok("move", moving(["app/util.py", "app/tools.py"]));
  expect([haft.text("app/__init__.py"), haft.text("other.py")]).toEqual(["from . import tools as util\n", other]);
});

testWithPython("a function of a Python package is not taken for the module of the same name", async () => {
  const main = "import pkg\nfrom pkg import greet, nap, retry\nprint(retry(), pkg.retry(), greet(), nap())\n";
  const haft = await startHaft({
    files: {
      "pkg/__init__.py":
        "from .retry import one\nfrom .greet import *\nfrom .nap import nap\ndef retry(): return one()\n",
      "pkg/retry.py": "def one(): return 1\n",
      "pkg/greet.py": "def greet(): return 2\n",
      "pkg/nap.py": "def nap(): return 3\n",
      "main.py": main,
    },
  });
  for (const name of ["retry", "greet", "nap"])
    expect(await haft.ok("move", moving([`pkg/${name}.py`, `pkg/_${name}.py`]))).not.toContain("has changed");
  expect(haft.text("main.py")).toBe(main);
  expect(printed(haft.root, "python3", "main.py")).toBe("1 1 2 3");
});

test("a top folder's name is listed where it is a path, and a sound move claims no harm", async () => {
  const haft = await startHaft({
    files: {
      "package.json": '{\n"scripts": { "lint": "eslint src" }\n}\n',
      "build.js": "// The src of it all.\nreaddirSync(join(here, './src'));\n",
      "src/a.js": "export const a = 1;\n",
      "c/list.h": "typedef struct { int len; } list_t;\nlist_t *list_new(void);\n",
      "c/list.c": '#include "list.h"\nlist_t *list_new(void) { return 0; }\n',
      "c/all.h": '#include "list.h"\n',
      "c/main.c": '#include "all.h"\nint main() { return list_new()->len; }\n',
      "go.mod": "module m\n",
      "log.go": 'package m\nimport "m/mid"\nvar _ = mid.New()\n',
      "mid/new.go": "package mid\nfunc New() int { return 1 }\n",
      "pool/pool.go": 'package pool\nimport "errors"\nvar _ = errors.New("")\n',
    },
  });
  expect(await haft.ok("move", moving(["src", "lib"]))).toMatch(/left at build.js:2 package.json:2$/);
  for (const name of ["list.h", "list.c"])
    expect(await haft.ok("move", moving([`c/${name}`, `c/${name.at(-1)}/${name}`]))).not.toMatch(/used at|gone/);
  for (const name of ["log_windows.go", "log_arm64.go", "log_test.go", "_log.go"])
    expect(await haft.refused("UNAVAILABLE", "move", moving(["log.go", name]))).toContain("when Go builds it");
  await haft.ok("move", moving(["log.go", "log_file.go"]));
  expect(await haft.ok("move", moving(["mid", "mw"]))).not.toContain("used at");
  expect(await haft.ok("move", { moves: [{ source: "mw/new.go", destination: "x/new.go" }] })).toMatch(
    /used at log_file.go:3$/m,
  );
});

test("paths into a moved folder are listed however they start, and a package keeps its entry", async () => {
  const haft = await startHaft({
    files: {
      "package.json": '{\n  "name": "x"\n}\n',
      "index.js": "module.exports = 1;\n",
      "jsconfig.json": '{"compilerOptions":{"paths":{"@/*":["./src/*"]}}}',
      "src/App.vue": '<style lang="scss">\n@import "~@/styles/a.scss";\n@import "@/styles/a.scss";\n</style>\n',
      "src/main.js": "import App from './App.vue';\nrequire.context('./styles');\nconst styles = 'styles';\n",
      "src/lib/boot.js": "path.join(__dirname, '..', 'styles');\nrequire.context('./styles');\n",
      "src/styles/a.scss": "",
    },
  });
  const text = await haft.ok("move", moving(["src/styles", "src/assets/styles"]));
  expect(text).toMatch(/left at src\/App.vue:2 src\/lib\/boot.js:1 src\/main.js:2$/m);
  expect(text).not.toContain("has changed");
  await haft.ok("move", moving(["index.js", "lib/main.js"]));
  expect(printed(haft.root, process.execPath, "-p", "require('./')")).toBe("1");
});

test("a module that goes into a new folder of its package is not lost to the build without a word", async () => {
  const haft = await startHaft({ files: { "pkg/__init__.py": "", "pkg/a.py": "", "pkg/b.py": "", "run.py": "" } });
  const moved = (source, destination) => haft.ok("move", { moves: [{ source, destination }], updateImports: true });
  expect(await moved("pkg/a.py", "pkg/core/a.py")).toContain("pkg/core is new. To be packaged");
  expect(await moved("pkg/b.py", "pkg/c.py")).not.toContain("packaged");
  expect(await moved("run.py", "scripts/run.py")).not.toContain("packaged");
});
