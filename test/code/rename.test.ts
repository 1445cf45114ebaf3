import fs from "node:fs";
import { expect, test } from "vitest";
import { printed, resultOf, tsconfig, typeErrors } from "../support/compilers.ts";
import { temporaryFolder, utf16le } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";
import { SLOW, testWithPython } from "../support/machine.ts";

const SHOP = {
  "tsconfig.json": tsconfig(),
  "price.ts":
    "/** total adds up. */\nexport function total(a: number) {\n  return a + 1;\n}\nexport const all = { total };\n",
  "index.ts": 'export { total } from "./price.js";\nexport { total as sum } from "./price.js";\n',
  "other.ts": 'export const cart = { total: 7, label: "total" };\n',
  "emoji.ts": '\uFEFFimport { total } from "./index.js";\r\nexport const e = ["😀é", total(1)];\r\n',
  "wide.ts": utf16le('import { total as t } from "./price.js";\nexport const w = t(2);\n'),
  "main.ts": `import { e } from "./emoji.js";
import { sum, total } from "./index.js";
import { cart } from "./other.js";
import { all } from "./price.js";
import { w } from "./wide.js";
export const result = [e, w, sum(3), all.total(4), cart, Object.keys({ total })];
`,
  "README.md": "Call total.\n",
  "App.vue": '<script setup>\nimport { total } from "./price";\n</script>\n',
};

test("a rename changes every use and nothing else, says what it leaves, and can be reversed", async () => {
  const haft = await startHaft({ files: SHOP });
  const [tree, result] = [haft.tree(), resultOf(haft.root)];
  expect(result).toContain("😀é");
  expect(await haft.ok("rename", { symbol: "total", newName: "amount", dryRun: true })).toContain(
    "+export function amount",
  );
  expect(haft.tree()).toEqual(tree);

  const text = await haft.ok("rename", { symbol: "total", newName: "amount" });
  expect(text).toContain("Check these, which TypeScript does not read: App.vue:2");
  expect(text).toContain("Left in strings, comments and other files: other.ts:1 price.ts:1 README.md:1");
  expect(resultOf(haft.root)).toBe(result);
  expect(haft.text("index.ts")).toBe(SHOP["index.ts"].replaceAll("total", "amount"));
  expect(haft.text("emoji.ts")).toBe(SHOP["emoji.ts"].replaceAll("total", "amount"));
  expect(haft.text("other.ts")).toBe(SHOP["other.ts"]);
  await haft.ok("undo");
  expect(haft.tree()).toEqual(tree);
  await haft.ok("rename", { symbol: "total", newName: "amount" });
  await haft.ok("rename", { symbol: "amount", newName: "total" });
  expect(haft.tree()).toEqual(tree);
});

test("a name that is taken is refused, also where the code would still compile", async () => {
  const haft = await startHaft({
    files: {
      "tsconfig.json": tsconfig(),
      "a.ts": `export const outer = 1;
export const other = 2;
export function f(inner: number) {
  const local = 3;
  return outer + inner + local;
}
export class Base {
  run() {}
}
export class Heir extends Base {
  walk() {}
}
export function g() {
  const local = 4;
  return local;
}
`,
    },
  });
  for (const [symbol, newName, line] of [
    ["outer", "other"],
    ["outer", "inner"],
    ["local", "outer", 4],
    ["Heir.walk", "run"],
  ])
    await haft.refused("ALREADY_EXISTS", "rename", { symbol, newName, path: "a.ts", line });
  for (const newName of ["class", "two words", "outer"])
    await haft.refused("INVALID_INPUT", "rename", { symbol: "outer", newName });
  expect(await haft.refused("AMBIGUOUS", "rename", { symbol: "local", newName: "x", path: "a.ts" })).toContain(
    "a.ts:4,14",
  );
  await haft.refused("NOT_FOUND", "rename", { symbol: "nothing", newName: "x" });
  await haft.ok("rename", { symbol: "local", newName: "other", path: "a.ts", line: 15 });
  await haft.ok("rename", { symbol: "f.inner", newName: "given" });
  expect(haft.text("a.ts")).toMatch(/outer \+ given \+ local;.*const other = 4;\n {2}return other;/s);
});

test("files that the server would miss are found: other tsconfigs, baseUrl, a Vite alias, CommonJS", async () => {
  const haft = await startHaft({
    files: {
      "tsconfig.json": '{ "files": [], "references": [{ "path": "./build.json" }, { "path": "./spec.json" }] }',
      "build.json": tsconfig({ composite: true }, { include: ["src"], exclude: ["**/*.test.ts"] }),
      "spec.json": tsconfig({ composite: true }, { include: ["src"] }),
      "src/a.ts": "export class Problem {}\n",
      "src/a.test.ts": 'import { Problem } from "./a.js";\nnew Problem();\n',
      "old/tsconfig.json": '{ "compilerOptions": { "baseUrl": "../src" } }',
      "old/b.ts": 'import * as a from "a";\nexport const made = [a].map((each) => new each.Problem());\n',
      "vite.config.js": 'export default { resolve: { alias: { "@": path.resolve(__dirname, "src") } } };\n',
      "web/c.js": 'import { Problem } from "@/a";\nexport default { Problem };\n',
      "cjs/lib.cjs": "function greet() { return 1; }\nmodule.exports = { greet };\n",
      "cjs/main.cjs":
        'const { greet } = require("./lib.cjs");\nconst lib = require("./lib.cjs");\nconsole.log(lib.greet() + greet(), Object.keys({ greet }));\n',
    },
  });
  await haft.ok("rename", { symbol: "Problem", newName: "Fault" });
  expect(typeErrors(haft.root, "spec.json")).toBe("");
  expect(haft.text("old/b.ts")).toContain("each.Fault");
  expect(haft.text("web/c.js")).toBe('import { Fault } from "@/a";\nexport default { Problem: Fault };\n');
  await haft.ok("rename", { symbol: "greet", newName: "hello" });
  expect(printed(haft.root, process.execPath, "cjs/main.cjs")).toBe("2 [ 'greet' ]");
  expect(haft.text("cjs/lib.cjs")).not.toContain("greet");
});

test("a default export that is wrapped keeps its users behind an index file, also in unchecked code", async () => {
  const haft = await startHaft({
    files: {
      "tsconfig.json": tsconfig({ allowJs: true }),
      "button.mjs": "const memo = (f) => f;\nfunction Button(n) { return n + 1; }\nexport default memo(Button);\n",
      "index.mjs": 'export { default as Button } from "./button.mjs";\n',
      "main.mjs": `import * as all from "./index.mjs";
import { Button } from "./index.mjs";
console.log(all.Button(1) + Button(2) + { Button: 4 }.Button);
`,
    },
  });
  await haft.ok("rename", { symbol: "Button", path: "button.mjs", newName: "Key" });
  expect(printed(haft.root, process.execPath, "main.mjs")).toBe("9");
  expect(haft.text("main.mjs")).toContain("all.Key(1) + Key(2) + { Button: 4 }.Button");
});

test("a function that is assigned is not mistaken for its own name or its parameter", async () => {
  const source = `function Box() {}
Box.prototype.size = function size() { return 1; };
Box.prototype.kind = function (kind) { return kind; };
exports.area = function area(box) { return box.size() + box.kind(2); };
console.log(exports.area(new Box()));
`;
  const haft = await startHaft({ files: { "a.cjs": source } });
  for (const symbol of ["Box.size", "Box.kind"])
    expect(await haft.refused("INVALID_INPUT", "rename", { symbol, newName: "other" })).toContain("prototype");
  await haft.ok("rename", { symbol: "area", newName: "surface" });
  expect(haft.text("a.cjs")).toContain("exports.surface =");
  expect(printed(haft.root, process.execPath, "a.cjs")).toBe("3");
});

test("in JavaScript, an object that may stand in for the class is listed", async () => {
  const source = `export class Rule {
  create() {}
}
const run = (/** @type {Rule} */ rule) => rule.create();
const fake = { create() {} };
run(fake);
`;
  const haft = await startHaft({ files: { "a.js": source } });
  expect(await haft.ok("rename", { symbol: "Rule.create", newName: "make" })).toContain(
    "Check these, where an untyped object or class may stand in: a.js:5",
  );
});

test("a field of a type alias is a member, and is renamed where it must fit by shape", async () => {
  const source = `type Info = { paths: string[] };
const visit = ({ paths }: Info) => paths.length;
const walk = <S>(action: (state: S) => number, state: S) => action(state);
const paths = ["a"];
export const result = walk(visit, { paths });
`;
  const haft = await startHaft({ files: { "tsconfig.json": tsconfig(), "a.ts": source } });
  await haft.ok("rename", { symbol: "Info.paths", newName: "files" });
  expect(typeErrors(haft.root)).toBe("");
  expect(haft.text("a.ts")).toContain('const paths = ["a"];\nexport const result = walk(visit, { files: paths });');
});

test("a rename sees what other programs have just written, and refuses to break what only fits by its shape", async () => {
  const haft = await startHaft({
    files: { "tsconfig.json": tsconfig(), "a.ts": "export class A {\n  size = 1;\n}\nexport const n0 = 0;\n" },
  });
  for (let round = 0; round < 4; round++) {
    haft.write({ [`new${round}/b.ts`]: `import { n${round} } from "../a.js";\nexport default n${round};\n` });
    if (round === 2) fs.rmSync(haft.path("new0"), { recursive: true });
    await haft.ok("rename", { symbol: `n${round}`, newName: `n${round + 1}` });
  }
  expect(typeErrors(haft.root)).toBe("");
  haft.write({ "c.ts": 'import { A } from "./a.js";\nexport const c: Pick<Set<1>, "size"> = [new A()][0] as A;\n' });
  expect(await haft.refused("INVALID_INPUT", "rename", { symbol: "A.size", newName: "length" })).toContain("c.ts:2");
  haft.write({
    "c.ts": 'import { A } from "./a.js";\nexport const c: A[] = [1].map((size) => ({ size })).reverse();\n',
  });
  await haft.ok("rename", { symbol: "A.size", newName: "length" });
  expect(haft.text("c.ts")).toContain("(size) => ({ length: size })");
});

testWithPython(
  "in Python: overrides, keyword arguments, fields and __all__; an untyped use is named",
  SLOW,
  async () => {
    const haft = await startHaft({
      files: {
        "src/shop/__init__.py": 'from .cart import Cart, total\n\n__all__ = ["Cart", "total"]\n',
        "src/shop/cart.py": `import sys

class Cart:
    def __init__(self, size):
        self.size = size

    def weigh(self):
        return self.size

def total(cart: Cart, extra=0):
    return cart.weigh() + extra

def other():
    pass

if sys.version_info < (3, 0):
    total(Cart(1))
`,
        "main.py":
          'import sys\nsys.path.append("src")\nfrom shop import *\n\nclass Big(Cart):\n    def weigh(self):\n        return 2 * self.size\n\nprint("😀", total(Big(size=2), extra=1))\n',
      },
    });
    const tree = haft.tree();
    const renames = [
      ["total", "amount"],
      ["Cart.weigh", "mass"],
      ["amount.extra", "tip"],
      ["Cart.size", "count"],
    ];
    for (const [symbol, newName] of renames) await haft.ok("rename", { symbol, newName });
    expect(printed(haft.root, "python3", "main.py")).toBe("😀 5");
    expect(haft.text("main.py") + haft.text("src/shop/cart.py")).not.toMatch(/total|weigh|extra|\.size/);
    await haft.refused("ALREADY_EXISTS", "rename", { symbol: "amount", newName: "other" });
    await haft.refused("ALREADY_EXISTS", "rename", { symbol: "amount", newName: "print" });
    for (const _ of renames) await haft.ok("undo");
    expect(haft.tree()).toEqual(tree);
    haft.write({
      "job.py": "import threading\nclass Job(threading.Thread):\n    def run(self): pass\n    def go(self): pass\n",
    });
    expect(await haft.refused("INVALID_INPUT", "rename", { symbol: "Job.run", newName: "work" })).toContain("library");
    await haft.refused("ALREADY_EXISTS", "rename", { symbol: "Job.go", newName: "start" });
    haft.write({ "late/x.py": "from shop import Cart\ndef f(c, d: Cart):\n    c.weigh()\n    d.weigh()\n" });
    expect(await haft.ok("rename", { symbol: "Cart.weigh", newName: "mass" })).toContain(
      "type is unknown: late/x.py:3",
    );
    expect(haft.text("late/x.py")).toContain("d.mass()");
  },
);

test("with no server, it says what to install", async () => {
  const files = { "a.rb": "def f; end\n", "go.mod": "module m\n", "a.go": "package m\nfunc G() {}\n" };
  const haft = await startHaft({ files, env: { PATH: "/nowhere" } });
  expect(await haft.refused("UNAVAILABLE", "rename", { symbol: "f", newName: "h" })).toContain("languageServers.ruby");
  expect(await haft.refused("UNAVAILABLE", "rename", { symbol: "G", newName: "H" })).toContain("install gopls");
});

test("what would break with no error from the compiler is refused or listed", async () => {
  const haft = await startHaft({
    files: {
      "tsconfig.json": tsconfig({ jsx: "preserve" }),
      "a.ts": `export interface Options { timeout?: number; keep: boolean }
export const run = (options: Options) => options.timeout ?? -1;
const defaults = { timeout: 9, keep: true };
export const unrelated = { timeout: 1 };
run(defaults);
export class Plug { id = 1; onDone() {} toJSON() {} }
export const hooks: { id: number; onDone?(): void } = new Plug();
export const old = (timeout: string): number => timeout;
`,
      "b.tsx": "export const Card = () => null;\nexport const page = <Card />;\n",
    },
  });
  const parted = "fitted it by shape: a.ts";
  expect(await haft.ok("rename", { symbol: "Options.timeout", newName: "ms" })).toMatch(
    new RegExp(`${parted}:5$`, "m"),
  );
  expect(await haft.ok("rename", { symbol: "Plug.onDone", newName: "onEnd" })).toContain(`${parted}:7`);
  expect(await haft.refused("INVALID_INPUT", "rename", { symbol: "Plug.toJSON", newName: "json" })).toContain(
    "calls it",
  );
  expect(await haft.refused("INVALID_INPUT", "rename", { symbol: "Card", newName: "card" })).toContain("HTML tag");
});

test("keywords that pass through **kwargs are listed, and a pytest fixture keeps its name", SLOW, async () => {
  const haft = await startHaft({
    files: {
      "a.py": "def fmt(a, width=1):\n    return a * width\ndef wrap(*a, **kw):\n    return fmt(*a, **kw)\n",
      "b.py": "from a import fmt, wrap\nfmt(1, width=2)\nwrap(1, width=3)\n",
      "conftest.py": "import pytest\n@pytest.fixture\ndef db(): ...\n",
    },
  });
  expect(await haft.ok("rename", { symbol: "fmt.width", newName: "w" })).toMatch(/whose type is unknown: b.py:3$/);
  expect(haft.text("b.py")).toContain("fmt(1, w=2)");
  expect(await haft.refused("INVALID_INPUT", "rename", { symbol: "db", newName: "base" })).toContain("pytest");
});

test("in Python, an untyped argument is not taken for the function that gets it", SLOW, async () => {
  const text = `class Box:
    def __init__(self, size):
        self.size = size
def weigh(a): ...
def show(it):
    print(it.size, len(f"{it.size}"))
    weigh(it.weigh)
    return [1][it.size] + Box(size=1).size
`;
  const haft = await startHaft({ files: { "a.py": text } });
  expect(await haft.ok("rename", { symbol: "Box.size", newName: "n" })).toMatch(/type is unknown: a.py:6,8$/);
  await haft.ok("undo");
  await haft.ok("rename", { symbol: "weigh", newName: "mass" });
  await haft.ok("rename", { symbol: "Box.__init__.size", newName: "n" });
  expect(haft.text("a.py")).toBe(text.replaceAll("weigh(", "mass(").replace(/(?<!\.)size/g, "n"));
});

test("what a declaration file restates is listed with its users, and a library keeps its names", async () => {
  const haft = await startHaft({
    files: {
      "package.json": '{"name":"m","main":"index.js","types":"typings/index.d.ts"}',
      "index.js": "class Help {\n  wrap() {}\n}\nexports.Help = Help;\n",
      "typings/index.d.ts": "export class Help {\n  wrap(): void;\n}\nexport class Gift {\n  wrap(): void;\n}\n",
      "test/a.js": "const lib = require('../');\nnew lib.Help().wrap();\nnew lib.Gift().wrap();\n",
      "b.ts": "export class Bag extends Map {\n  has(key: unknown) {\n    return key === 1;\n  }\n}\n",
    },
  });
  const rename = (path) => haft.ok("rename", { symbol: "Help.wrap", path, newName: "fold", dryRun: true });
  expect(await rename("index.js")).toMatch(/declaration file.*: test\/a.js:2 typings\/index.d.ts:2$/m);
  expect(await rename("typings/index.d.ts")).toMatch(/declaration file.*: index.js:2$/m);
  expect(await haft.refused("INVALID_INPUT", "rename", { symbol: "Bag.has", newName: "holds" })).toContain("library");
});

test("a package's users are not lost behind the declarations that its build has made", async () => {
  const haft = await startHaft({
    files: {
      ".gitignore": "dist\nnode_modules\n",
      "package.json": '{"workspaces":["packages/*"]}',
      "node_modules/lib": { link: "../packages/lib" },
      "packages/lib/package.json": '{"name":"lib","main":"dist/index.js","types":"dist/index.d.ts"}',
      "packages/lib/tsconfig.json": tsconfig({ outDir: "dist", rootDir: "src" }),
      "packages/lib/src/index.ts": "export function total() {}\n",
      "packages/lib/dist/index.d.ts": "export declare function total(): void;\n",
      "packages/app/tsconfig.json": tsconfig(),
      "packages/app/main.ts": 'import { total } from "lib";\ntotal();\n',
    },
  });
  expect(await haft.ok("rename", { symbol: "total", newName: "sum" })).toMatch(
    /Check these.*packages\/app\/main.ts:1,2/,
  );
});

test("find_symbol knows a field that only an assignment or a parameter declares", SLOW, async () => {
  const files = {
    "a.py":
      "class Box:\n    def clear(self):\n        self.size = 0\n    def __init__(self):\n        self.size = []\n",
    "b.py": "from a import Box\nprint(Box().size)\n",
    "c.ts":
      "export class Cart {\n  constructor(private readonly items: string[]) {}\n  n = () => this.items.length;\n}\n",
  };
  const haft = await startHaft({ files });
  expect(await haft.ok("find_symbol", { name: "Box.size" })).toBe("a.py:5 Box.size: self.size = []");
  expect(await haft.ok("find_symbol", { name: "items" })).toMatch(/^c.ts:2 .*private readonly items/);
  expect(await haft.ok("find_symbol", { name: "Box.size", show: "references" })).toMatch(/^b.py:2: /m);
  const config = temporaryFolder({ "c.json": '{"languageServers":{"python":false,"typescript":false}}' });
  const alone = await startHaft({ files, flags: ["--config", `${config}/c.json`] });
  expect(await alone.ok("find_symbol", { name: "Box.size", show: "references" })).toMatch(/^b.py:2: /m);
  expect(await alone.ok("find_symbol", { name: "Cart.items", show: "references" })).toMatch(/^c.ts:3 in Cart.n: /m);
});

test("in JavaScript, a value that may be of several classes keeps working", async () => {
  const haft = await startHaft({
    files: {
      "a.mjs":
        "class A { a = 1; run() {} }\nclass B { b = 1; run() {} }\nfor (const x of [new A(), new B()]) x.run();\n",
      "c.mjs": `class C { walk() {} }
class D { walk() {} }
class Trip {
  constructor() { this.by = false; }
  plan(far) { if (far) this.by = new C(); else this.by = new D(); }
  go() { if (this.by) this.by.walk(); }
}
`,
    },
  });
  await haft.ok("rename", { symbol: "A.run", newName: "go" });
  expect(haft.text("a.mjs")).not.toContain("run");
  expect(await haft.refused("INVALID_INPUT", "rename", { symbol: "C.walk", newName: "go" })).toContain("c.mjs:6");
});

testWithPython(
  "a stub's parameters and fields go along, and a notebook is listed by its shown line",
  SLOW,
  async () => {
    const cells = [{ cell_type: "code", source: ["x = 1\n", "from core import wrap"], metadata: {}, outputs: [] }];
    const haft = await startHaft({
      files: {
        "core.py":
          "def wrap(obj):\n    return [obj]\nclass Box:\n    def __init__(self, size):\n        self.size = size\n",
        "core.pyi":
          "def wrap(obj: int) -> list: ...\nclass Box:\n    size: int\n    def __init__(\n        self,\n        size: int,\n    ): ...\n",
        "main.py": "from core import Box, wrap\nprint(wrap(obj=Box(size=1).size))\n",
        "demo.ipynb": JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 4 }),
      },
    });
    const notebook = haft.text("demo.ipynb");
    for (const [symbol, newName] of [
      ["wrap.obj", "it"],
      ["Box.__init__.size", "n"],
      ["Box.size", "count"],
    ])
      await haft.ok("rename", { symbol, newName, path: "core.py" });
    expect(haft.text("main.py")).toContain("wrap(it=Box(n=1).count)");
    expect(haft.text("core.pyi")).not.toMatch(/obj|size/);
    expect(printed(haft.root, "python3", "main.py")).toBe("[1]");
    expect(await haft.ok("rename", { symbol: "wrap", newName: "pack" })).toContain("does not read: demo.ipynb:3");
    expect(haft.text("demo.ipynb")).toBe(notebook);
    const text = await haft.ok("move", { moves: [{ source: "core.py", destination: "base.py" }], updateImports: true });
    expect(text).toMatch(/stay behind in core.pyi/);
    expect(text).toContain("demo.ipynb:3");
  },
);

test("an untyped class that may stand in is listed, and a value that CommonJS exports is a symbol", SLOW, async () => {
  const haft = await startHaft({
    files: {
      "a.py":
        "class Loud:\n    def say(self): ...\nclass Quiet:\n    def say(self): ...\ndef go(to=Loud()):\n    to.say()\ngo(Quiet())\n",
      "b.js":
        "class Bell { ring() {} }\nclass Mute { ring() {} }\nconst go = (to = new Bell()) => to.ring();\ngo(new Mute());\n",
      "tags.js": "exports.weak = make({ weak: true });\nfunction make() { return 1; }\n",
      "use.js": "const { weak } = require('./tags');\nconsole.log(weak, require('./tags').weak);\n",
    },
  });
  expect(await haft.ok("rename", { symbol: "Loud.say", newName: "tell" })).toContain("may stand in: a.py:4");
  expect(await haft.ok("rename", { symbol: "Bell.ring", newName: "toll" })).toContain("may stand in: b.js:2");
  expect(await haft.ok("find_symbol", { name: "weak" })).toMatch(/^tags.js:1 /);
  await haft.ok("rename", { symbol: "weak", newName: "soft" });
  expect(haft.text("tags.js")).toContain("exports.soft = make({ weak: true })");
  expect(printed(haft.root, process.execPath, "use.js")).toBe("1 1");
});

testWithPython("names that Python mangles keep working, or are listed, as is a name with no use", SLOW, async () => {
  const haft = await startHaft({
    files: {
      "box.py": `def helper(): return 1
class Box:
    def __init__(self): self.__size = self.fill(by=helper())
    def fill(self, by): return by
    def run(self): return self.__size
    def on_exit(self): ...
`,
      "main.py": "from box import Box\nprint(Box().run())\nprint(Box()._Box__size)\n",
    },
  });
  for (const symbol of ["Box.run", "helper", "Box.fill.by"])
    expect(await haft.refused("INVALID_INPUT", "rename", { symbol, newName: "__it" })).toContain("_Box__it");
  expect(await haft.ok("rename", { symbol: "Box.fill", newName: "__fill" })).not.toContain("Check");
  expect(printed(haft.root, "python3", "main.py")).toBe("1\n1");
  const tried = (symbol) => haft.ok("rename", { symbol, newName: "other", dryRun: true });
  for (const symbol of ["Box.__size", "Box"]) expect(await tried(symbol)).toContain("mangled name: main.py:3");
  expect(await tried("Box.on_exit")).toContain("No use of it was found");
});
