// The errors that each language's compiler finds in a project. None of them is the server that Haft asks.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { installed } from "../support/fixtures.js";
import { conda } from "../support/projects.js";
import { scratchFolder } from "../support/servers.js";

export const goTools = () => join(conda("gopls", "go-nocgo"), "bin");

function output(root, program, args, env) {
  const options = { cwd: root, encoding: "utf8", maxBuffer: Infinity, env: { ...process.env, ...env } };
  const { stdout, stderr, error } = spawnSync(program, args, options);
  if (error) throw error;
  return stdout + stderr;
}

const rows = (text, pattern) => [...text.matchAll(pattern)].map(([row, path, code]) => ({ path, code, row }));

function typeErrors(root, settings) {
  const tsc = join(installed("typescript", ["typescript@5.9.3"]), "typescript/bin/tsc");
  const config = join(root, "judge.json");
  const compilerOptions = { ...settings.compilerOptions, noEmit: true, skipLibCheck: true, jsx: "preserve", types: [] };
  fs.writeFileSync(config, JSON.stringify({ ...settings, compilerOptions }));
  const text = output(root, process.execPath, ["--max-old-space-size=8000", tsc, "-p", config, "--pretty", "false"]);
  fs.rmSync(config);
  return rows(text, /^(\S[^(]*)\(.*?error (TS\d+).*/gm);
}

export const COMPILERS = {
  /** One program of all the sources, under the root's options. */
  TypeScript: (root) =>
    typeErrors(root, {
      extends: `./${["tsconfig.base.json", "tsconfig.json"].find((name) => fs.existsSync(join(root, name)))}`,
      compilerOptions: {
        composite: false,
        incremental: false,
        declaration: false,
        emitDeclarationOnly: false,
        declarationMap: false,
        rootDir: ".",
      },
      include: ["src", "packages/*/src", "runtime-tests"],
      exclude: ["**/__fixtures__"],
      files: [],
    }),
  /** With `checkJs`, which the project leaves off, so that Haft's own trial sees none of these errors. */
  JavaScript: (root) =>
    typeErrors(root, {
      compilerOptions: { allowJs: true, checkJs: true, module: "preserve", target: "esnext" },
      include: ["src"],
    }),
  Python(root, cache = scratchFolder()) {
    const args = [
      "--config-file=",
      "--check-untyped-defs",
      "--explicit-package-bases",
      "--cache-dir",
      cache,
      "src",
      "tests",
    ];
    return rows(
      output(root, join(conda("mypy"), "bin/mypy"), args, { MYPYPATH: "src" }),
      /^([^:\n]+):\d+: error: .*?(\[[\w-]+\])?$/gm,
    );
  },
  Go(root) {
    const env = { PATH: `${goTools()}:${process.env.PATH}`, GOFLAGS: "-buildvcs=false", CGO_ENABLED: "0" };
    return rows(
      output(root, "go", ["test", "-vet=off", "-run=^$", "./..."], env),
      /^(?:([^:\s]+):\d+:\d+:|(FAIL)).*/gm,
    );
  },
};
