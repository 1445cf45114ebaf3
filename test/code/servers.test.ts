import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LANGUAGE_KEYS } from "../../src/config/language-servers.ts";
import { keyOfLanguage, LANGUAGES } from "../../src/languages/languages.ts";
import { configFlags, printed, tsconfig } from "../support/compilers.ts";
import { temporaryFolder } from "../support/files.ts";
import { replace, startHaft } from "../support/haft.ts";
import { LINUX, POSIX, SLOW, testWithClangd, testWithGo, testWithRust } from "../support/machine.ts";

const FILES = { "tsconfig.json": tsconfig(), "a.ts": "export const a = 1;\n" };
const CHECK = { path: "a.ts" };

const commandOf = (pid) => {
  try {
    return fs.readFileSync(`/proc/${pid}/cmdline`, "utf8");
  } catch {
    return "";
  }
};
const serversOf = ({ pid }) =>
  (fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [])
    .map(Number)
    .filter((child) => commandOf(child).includes("--lsp"));
const until = (condition) => expect.poll(condition, { timeout: 20_000 }).toBe(true);

test("the setting knows every language", () => {
  expect(LANGUAGE_KEYS).toEqual([...new Set(LANGUAGES.map(keyOfLanguage))]);
});

test.runIf(LINUX)(
  "a server starts when needed, again after a crash, stops when idle, and dies with Haft",
  SLOW,
  async () => {
    const haft = await startHaft({ files: FILES, flags: ["--language-server-idle-time", "1500ms"], ownProcess: true });
    await haft.ok("edit", replace("a.ts", "1", "2"));
    await haft.ok("find_symbol", { name: "a" });
    expect(serversOf(haft)).toEqual([]);
    await haft.ok("diagnostics", CHECK);
    process.kill(serversOf(haft)[0], "SIGKILL");
    expect(await haft.ok("diagnostics", CHECK)).toBe("No errors in 1 file.");
    await until(() => serversOf(haft).length === 0);
    await haft.ok("diagnostics", CHECK);
    const [server] = serversOf(haft);
    process.kill(server, "SIGSTOP");
    process.kill(haft.pid, "SIGKILL");
    await until(() => commandOf(server) === "");
  },
);

test.runIf(POSIX)("a configured server that outgrows its memory is stopped, and the error says so", SLOW, async () => {
  const command = [process.execPath, "-e", "globalThis.kept = Buffer.alloc(2e8, 1); setInterval(() => {}, 1000)"];
  const flags = [...configFlags({ languageServers: { ruby: { command } } }), "--language-server-max-memory", "100MB"];
  const haft = await startHaft({ files: { "a.rb": "def f; end\n" }, flags });
  expect(await haft.refused("UNAVAILABLE", "rename", { symbol: "f", newName: "g" })).toContain("took over 100 MB");
});

test.runIf(POSIX)("nothing from a root is run, and nothing is written there", SLOW, async () => {
  const outside = temporaryFolder();
  const trap = { content: `#!/bin/sh\necho "$0" >> ${outside}/ran\n`, mode: 0o755 };
  const files = {
    ...Object.fromEntries(
      ["npm", "python3", "python", "gopls", "ruby-lsp"].flatMap((name) => [
        [`bin/${name}`, trap],
        [`.venv/bin/${name}`, trap],
      ]),
    ),
    ".venv/pyvenv.cfg": "",
    ".venv/lib/python3.11/site-packages/lib.py": "def g(a: int): pass\n",
    "sitecustomize.py": `open("${outside}/ran", "w")\n`,
    "package.json": '{ "dependencies": { "lodash": "4" } }',
    "a.js": 'import "lodash";\nexport const a = 1;\n',
    "b.py": "import lib\nlib.g()\n",
    "c.go": "package c\nfunc C() {}\n",
    "d.rb": "def d; end\n",
    "e.rs": "fn e() {}\n",
  };
  const root = temporaryFolder(files);
  const flags = configFlags({ languageServers: { ruby: { command: join(root, "bin/ruby-lsp") } } });
  const haft = await startHaft({ root, flags, env: { PATH: `${root}/bin:.:/usr/bin:/bin`, PYTHONPATH: root } });
  const tree = haft.tree();
  expect(await haft.ok("diagnostics", { path: "a.js" })).toBe("No errors in 1 file.");
  expect(await haft.ok("diagnostics", { path: "b.py" })).toBe('b.py:2 Argument missing for parameter "a"');
  await haft.result("rename", { symbol: "C", newName: "D", dryRun: true });
  for (const symbol of ["d", "e"])
    expect(await haft.refused("UNAVAILABLE", "rename", { symbol, newName: "x" })).toContain("--shell");
  expect([fs.readdirSync(outside), haft.tree()]).toEqual([[], tree]);
});

test("a denied file stops a rename or a move whole, and nothing of it comes back", async () => {
  const outside = temporaryFolder({
    "far.ts": 'export const far = { farKey: "far-secret" } as const;\n',
    "mapped.ts": 'export const mapped = "mapped-secret" as const;\n',
  });
  const files = {
    "tsconfig.json": tsconfig({ module: "preserve", paths: { mapped: [join(outside, "mapped.ts")] } }),
    "a.ts": "export function used() {}\nexport function free() {}\n",
    "private/keys.ts":
      'import { used } from "../a";\nused();\nexport const key = { nearKey: "near-secret" } as const;\n',
    "leak.ts": `import { key } from "./private/keys";\nimport { far } from ${JSON.stringify(join(outside, "far"))};\nimport { mapped } from "mapped";\nexport const all: [1, 2, 3] = [key, far, mapped];\n`,
  };
  const haft = await startHaft({ files, flags: ["--deny", "private"] });
  const texts = [
    await haft.refused("ACCESS_DENIED", "rename", { symbol: "used", newName: "x" }),
    await haft.refused("ACCESS_DENIED", "move", {
      moves: [{ source: "a.ts", destination: "b.ts" }],
      updateImports: true,
    }),
    await haft.ok("find_symbol", { name: "used", show: "references" }),
    await haft.ok("diagnostics", { path: "." }),
    await haft.ok("rename", { symbol: "free", newName: "x" }),
  ];
  expect(texts[3]).toContain(`leak.ts:4 Type '"***"' is not assignable to type '3'`);
  expect(texts.join("\n")).not.toMatch(/secret|Key|keys\.ts/);
});

testWithGo("gopls renames across packages and platforms, and a package moves", async () => {
  const files = {
    "go.mod": "module example.com/m\n\ngo 1.21\n",
    "shape/shape.go":
      "package shape\n\ntype Shape interface{ Area() int }\n\ntype Box struct{ Side int }\n\nfunc (b Box) Area() int { return b.Side * unit() }\n",
    "shape/unit_unix.go": "//go:build !windows\n\npackage shape\n\nfunc unit() int { return 1 }\n",
    "shape/unit_windows.go": "package shape\n\nfunc unit() int { return 2 }\n\nvar _ = Box{Side: 1}\n",
    "main.go":
      'package main\n\nimport "example.com/m/shape"\n\nfunc main() {\n\tvar s shape.Shape = shape.Box{Side: 3}\n\tprintln("😀", s.Area())\n}\n',
  };
  const haft = await startHaft({ files, env: { PATH: process.env.PATH } });
  expect(await haft.ok("rename", { symbol: "Box.Side", newName: "Width" })).toContain("key in JSON");
  for (const [symbol, newName] of [
    ["unit", "scale"],
    ["Box.Area", "Size"],
  ])
    await haft.ok("rename", { symbol, newName });
  await haft.refused("ALREADY_EXISTS", "rename", { symbol: "Box", newName: "Shape" });
  await haft.ok("move", { moves: [{ source: "shape", destination: "geo/shapes" }], updateImports: true });
  await haft.refused("UNAVAILABLE", "move", {
    moves: [{ source: "geo/shapes/shape.go", destination: "shape.go" }],
    updateImports: true,
  });
  expect(printed(haft.root, "go", "run", ".")).toBe("😀 3");
  expect(printed(haft.root, "env", "GOOS=windows", "go", "vet", "./geo/...")).toBe("");
  expect(await haft.ok("find_symbol", { name: "Shape", show: "implementations" })).toBe(
    "geo/shapes/shape.go:5 type Box struct",
  );
  await haft.ok("edit", replace("geo/shapes/shape.go", "struct{ Width", "struct{ Other, Width"));
  expect(await haft.ok("diagnostics")).toMatch(/^No new errors/);
  await haft.ok("edit", replace("geo/shapes/shape.go", "type Shape", "type Form"));
  expect(await haft.ok("diagnostics")).toMatch(/^main.go:6 undefined: shape.Shape$/);
});

testWithClangd("clangd renames through a header, and writes nothing in the project", async () => {
  const files = {
    "a.h": "int twice(int a);\n",
    "a.c": '#include "a.h"\nint twice(int a) { return 2 * a; }\n',
    "main.c": '#include "a.h"\nint main(void) { return twice(0); }\n',
  };
  const root = temporaryFolder(files);
  const commands = ["a.c", "main.c"].map((file) => ({ directory: root, file, command: `cc -c ${file}` }));
  const haft = await startHaft({ root, files: { "compile_commands.json": JSON.stringify(commands) } });
  await haft.ok("rename", { symbol: "twice", newName: "doubled" });
  expect(printed(root, "cc", "-Werror", "-Wall", "a.c", "main.c", "-o", "/dev/null")).toBe("");
  expect(Object.keys(files).map(haft.text).join()).not.toContain("twice");
  await haft.ok("edit", replace("a.h", "int a", "int a, int b"));
  expect((await haft.ok("diagnostics")).match(/^\S+/gm)).toEqual(["a.c:2", "main.c:2"]);
  expect(fs.readdirSync(root)).toHaveLength(4);
});

testWithClangd("clangd sees a changed header at once, so a field that a macro uses keeps its name", async () => {
  const haft = await startHaft({
    files: {
      "a.h": "struct S { int len; };\n#define LEN(s) ((s).len)\n",
      "main.c": '#include "a.h"\nint main(void) { struct S s = { .len = 0 };\n  return LEN(s); }\n',
    },
  });
  expect(await haft.refused("INVALID_INPUT", "rename", { symbol: "S.len", newName: "n" })).toContain("main.c:3");
});

testWithRust("rust-analyzer renames a function and a module, and runs no build script", async () => {
  const outside = temporaryFolder();
  const files = {
    "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
    "build.rs": `fn main() { std::fs::write("${outside}/ran", "").unwrap(); }\n`,
    "src/math.rs": "pub fn twice(a: u32) -> u32 { 2 * a }\n",
    "src/main.rs": 'mod math;\nfn main() { let n = math::twice(2); println!("{n}"); }\n',
  };
  const haft = await startHaft({ files, flags: ["--shell"], env: { PATH: process.env.PATH } });
  await haft.ok("rename", { symbol: "twice", newName: "doubled" });
  await haft.ok("rename", { symbol: "math", newName: "sums", path: "src/main.rs" });
  expect([fs.readdirSync(outside), Object.keys(haft.tree())]).toEqual([
    [],
    ["Cargo.toml", "build.rs", "src/", "src/main.rs", "src/sums.rs"],
  ]);
  expect(printed(haft.root, "cargo", "run", "-q", "--offline")).toBe("4");
});
