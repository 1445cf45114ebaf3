import { expect, test } from "vitest";
import { noServers } from "../support/compilers.ts";
import { numberedLines, utf16le } from "../support/files.ts";
import { startHaft } from "../support/haft.ts";
import { SLOW } from "../support/machine.ts";
import { SAMPLES } from "./samples.ts";

test.for(Object.keys(SAMPLES))(
  "%s: symbols are outlined, read and replaced, however the file was saved",
  SLOW,
  async (path) => {
    const [source, expected] = SAMPLES[path];
    const haft = await startHaft({ flags: ["--structured"] });
    const [start, end] = expected
      .findLast((row) => row.endsWith("area"))
      .split(/[- ]/)
      .map(Number);
    const lines = source.split("\n");
    for (const save of [Buffer.from, (text) => utf16le(text.replaceAll("\n", "\r\n"))]) {
      haft.write({ [path]: save(source) });
      const { symbols, notes } = (await haft.result("outline", { path })).structuredContent;
      expect(
        symbols.map(
          (symbol) => `${symbol.startLine}-${symbol.endLine} ${symbol.kind} ${symbol.visibility} ${symbol.name}`,
        ),
      ).toEqual(expected);
      expect([symbols.findLast(({ name }) => name.endsWith("area")).doc, notes]).toEqual(["Computes it.", undefined]);
      const read = await haft.ok("read", { path, symbol: "area" });
      expect(read).toContain("Computes it.");
      expect(read.endsWith(`\n${end}\t${lines[end - 1]}`)).toBe(true);
      const newText = lines
        .slice(start - 1, end)
        .join("\n")
        .replace("area", "size");
      expect(await haft.ok("edit", { path, edits: [{ symbol: "area", newText }] })).not.toContain("Warning");
      expect(haft.bytes(path)).toEqual(save(lines.toSpliced(start - 1, end - start + 1, newText).join("\n")));
    }
  },
);

test("an outline is one short line for each symbol", async () => {
  const haft = await startHaft({ files: { "a.ts": SAMPLES["a.ts"][0] } });
  expect(await haft.ok("outline", { path: "a.ts" })).toContain(
    "4-14 export class Box<T>\n 5 #cache = 1\n 8-13 protected area(scale: number): number // Computes it.\n15 const helper = async ()\n",
  );
});

test("a symbol edit never guesses, and never takes other code with it", async () => {
  const source =
    "class A {\n  /** Doc. */\n  @x\n  run() {}\n}\nclass B {\n  run() {}\n}\nconst c = 1, d = 2;\nfunction broken() {\n  f(;\n}\n";
  const haft = await startHaft({ files: { "a.ts": source, "b.txt": "x" } });
  const edit = (symbol, newText = "") => ({ path: "a.ts", edits: [{ symbol, newText }] });
  expect(await haft.refused("AMBIGUOUS", "edit", edit("run"))).toContain("A.run@4, B.run@7");
  expect(await haft.refused("NOT_FOUND", "edit", edit("A.rum"))).toContain("Did you mean A.run?");
  for (const symbol of ["c", "d", "broken"]) await haft.refused("INVALID_INPUT", "edit", edit(symbol));
  await haft.refused("INVALID_INPUT", "read", { path: "b.txt", symbol: "x" });
  expect(await haft.ok("outline", { path: "a.ts" })).toContain("did not parse");
  await haft.ok("edit", edit("A::run", "  /** Doc. */\n  @x\n  run(a) {}"));
  expect(haft.text("a.ts")).toBe(source.replace("run()", "run(a)"));
  haft.write({ "a.ts": source.replace("run() {}", "run() { theirs; }") });
  await haft.refused("STALE", "edit", edit("A.run"));
});

test("a long source file points to its outline, where that tool is on; a huge one is refused", async () => {
  const files = { "long.py": numberedLines(4000, (n) => `def f${n}(): pass`), "huge.js": "x;".repeat(1_100_000) };
  const haft = await startHaft({ files });
  expect(await haft.ok("read", { path: "long.py" })).toContain("outline");
  expect((await haft.pages("outline", { path: "long.py" })).join("\n").match(/def f/g)).toHaveLength(4000);
  await haft.refused("TOO_LARGE", "outline", { path: "huge.js" });
  expect(
    await (await startHaft({ root: haft.root, flags: ["--toolsets", "files"] })).ok("read", { path: "long.py" }),
  ).not.toContain("outline");
});

test("a document's headings are its symbols, and never stand in the way of code's", async () => {
  const guide =
    "---\ntitle: x\n---\n# Guide\n\nInstall\n-------\n\n```sh\n# no heading\n```\n\n### `run` in v1.2 ##\ntext\n\n## area\nlast";
  const haft = await startHaft({ files: { "guide.md": guide, "a.py": "def area(): pass\n" } });
  expect((await haft.ok("outline", { path: "guide.md" })).split("\n").slice(1)).toEqual([
    "4-17 # Guide",
    " 6-14 Install",
    "  13-14 ### `run` in v1.2",
    " 16-17 ## area",
  ]);
  expect(await haft.ok("read", { symbol: "`run` in v1.2" })).toMatch(/^guide.md lines 13-14 /);
  expect(await haft.ok("find_symbol", { name: "area" })).toBe("a.py:1 def area()");
  await haft.ok("edit", { path: "guide.md", edits: [{ symbol: "Guide.area", newText: "## area\nnew" }] });
  expect(haft.text("guide.md")).toBe(guide.replace("last", "new"));
});

test.for([
  ["a.go", "package a\ntype Box struct {\n\tSide int\n}\nvar b = Box{Side: 1}\n", "Box.Side"],
  ["a.c", "struct box {\n  int side;\n};\n\nint f(struct box *b) { return b->side; }\n", "box.side"],
  ["b.c", "enum color {\n  RED\n};\n\nint c = RED;\n", "color.RED"],
  ["a.ts", "enum Color {\n  Red,\n}\n\nconst c = Color.Red;\n", "Color.Red"],
  ["b.ts", "interface Box {\n  side: number;\n}\n\nconst f = (b: Box) => b.side;\n", "Box.side"],
  ["a.cs", "enum Color {\n  Red\n}\n\nclass A { Color c = Color.Red; }\n", "Color.Red"],
  ["a.php", "<?php enum Color {\n  case Red;\n}\n\n$c = Color::Red;\n", "Color.Red"],
  ["a.zig", "const Box = struct {\n    side: u8,\n};\n\nfn f(b: Box) u8 { return b.side; }\n", "Box.side"],
  ["a.rs", "struct Box {\n    side: u8,\n}\n\nfn f() { Box { side: 1 }; }\n", "Box.side"],
  ["b.rs", "enum Color {\n    Red,\n}\n\nfn f() { Color::Red; }\n", "Color.Red"],
  ["c.rs", 'const LIMIT: u8 = 1;\n\n\n\nfn f() { println!("{LIMIT} {{LIMIT}}"); }\n', "LIMIT"],
  ["d.rs", 'fn one() -> u8 { 1 }\n\n\nstruct A {\n    #[serde(default = "one")]\n    a: u8,\n}\n', "one"],
])("%s: a field, an enum's member, or a name in a Rust string is found", SLOW, async ([path, text, name]) => {
  const haft = await startHaft({ files: { [path]: text }, flags: noServers() });
  expect(await haft.ok("find_symbol", { name, show: "references" })).toMatch(/^\S+:5( in \S+)?: [^\n]*$/);
});
