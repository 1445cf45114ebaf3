// @module-tag slow
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { seeded } from "../support/damaged-patches.js";
import { startHaft } from "../support/haft.ts";
import { testWithPython } from "../support/machine.ts";
import { installed, pythonSources, SEED } from "../support/sources.ts";

const indentOf = (line) => /^[ \t]*/.exec(line)[0];

/** Replaces every function by its own text at another indentation, with or without what stands above it. */
async function expectSameTree(path, source, treeOf) {
  const [haft, random] = [await startHaft({ flags: ["--structured"] }), seeded(SEED)];
  haft.write({ [path]: source });
  const lines = source.split("\n");
  const { symbols } = (await haft.result("outline", { path })).structuredContent;
  const functions = symbols.filter(({ kind }) => kind === "function" || kind === "method");
  const outermost = functions.filter(
    (inner) => !functions.some((outer) => outer.startLine < inner.startLine && inner.endLine <= outer.endLine),
  );
  expect(outermost.length).toBeGreaterThan(3);
  const edits = outermost.map(({ name, startLine, endLine }) => {
    let first = startLine - 1;
    if (random() < 0.5) while (/^\s*@/.test(lines[first - 1])) first--;
    const own = lines.slice(first, endLine);
    const [depth, other] = [indentOf(own[0]), " ".repeat([0, 0, 2, 8, 12][random.below(5)])];
    const moved = own.map((line) => (line.startsWith(depth) && line !== "" ? other + line.slice(depth.length) : line));
    return { symbol: `${name}@${startLine}`, newText: moved.join("\n") };
  });
  expect(await haft.ok("edit", { path, edits })).not.toContain("Warning");
  expect(treeOf(haft.text(path))).toBe(treeOf(source));
}

const python = (script, input) =>
  execFileSync("python3", ["-X", "utf8", "-c", script], { input, encoding: "utf8", maxBuffer: 2 ** 28 });

testWithPython(
  "Python functions replaced by their own text, at any indentation, leave Python's ast as it was",
  async () => {
    for (const path of pythonSources(["textwrap", "functools", "ipaddress", "argparse", "http.server"]))
      await expectSameTree("a.py", fs.readFileSync(path, "utf8"), (text) =>
        python("import ast, sys; print(ast.dump(ast.parse(sys.stdin.read())))", text),
      );
  },
);

test.for([
  ["commander/lib/help.js", "js"],
  ["zod/src/v4/core/errors.ts", "ts"],
  ["zod/src/v4/core/util.ts", "ts"],
])("the functions of %s replaced by their own text compile to the same code", async ([path, loader]) => {
  const compiled = (text) => transformSync(text, { loader, minifyWhitespace: true, legalComments: "none" }).code;
  await expectSameTree(`a.${loader}`, fs.readFileSync(installed(path), "utf8"), compiled);
});

testWithPython("a line moved to another depth is warned of exactly when Python refuses the indentation", async () => {
  const source = fs.readFileSync(pythonSources(["shlex"])[0], "utf8");
  const [haft, random, lines] = [await startHaft({ files: { "a.py": source } }), seeded(SEED), source.split("\n")];
  const trials = Array.from({ length: 60 }, () => {
    const at = random.below(lines.length - 1);
    const newText = [" ".repeat(4 * random.below(6)), " ".repeat(6), "\t"][random.below(3)] + lines[at].trim();
    return { edit: { startLine: at + 1, endLine: at + 1, newText }, text: lines.with(at, newText).join("\n") };
  });
  const script = `import ast, json, sys
for text in json.load(sys.stdin):
    try: ast.parse(text); print("fine")
    except IndentationError: print("indentation")
    except SyntaxError: print("other")`;
  const verdicts = python(script, JSON.stringify(trials.map(({ text }) => text))).split(/\s+/);
  expect(verdicts).toContain("indentation");
  for (const [at, { edit }] of trials.entries()) {
    const text = await haft.ok("edit", { path: "a.py", edits: [edit], dryRun: true });
    const isWarned = /Warning: .*\([^)]*(indent|tabs)/.test(text);
    if (verdicts[at] !== "other") expect(isWarned, JSON.stringify(edit)).toBe(verdicts[at] === "indentation");
  }
});
