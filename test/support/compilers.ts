import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { temporaryFolder } from "./files.ts";

const TSC = fileURLToPath(new URL("../../node_modules/typescript/bin/tsc", import.meta.url));

export const tsconfig = (options = {}, rest = {}) =>
  JSON.stringify({
    compilerOptions: { strict: true, module: "nodenext", lib: ["es2022"], types: [], ...options },
    ...rest,
  });

/** All that a program prints, after its exit code if it fails. */
export function printed(cwd, program, ...args) {
  const env = {
    ...process.env,
    PYTHONDONTWRITEBYTECODE: "1",
    GOFLAGS: "-buildvcs=false",
    CARGO_TARGET_DIR: temporaryFolder(),
  };
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: "utf8" });
  return `${status === 0 ? "" : `exit ${status}\n`}${stdout}${stderr}`.trim();
}

export const typeErrors = (root, config = ".") => printed(root, process.execPath, TSC, "-p", config, "--noEmit");

/** Compiles a project, and prints what its `main` exports as `result`. */
export function resultOf(root, main = "main.js") {
  const out = temporaryFolder();
  const errors = printed(root, process.execPath, TSC, "--outDir", out, "--rootDir", ".");
  return (
    errors || printed(out, process.execPath, "-p", `JSON.stringify(require(${JSON.stringify(join(out, main))}).result)`)
  );
}

export const configFlags = (config) => [
  "--config",
  join(temporaryFolder({ "haft.json": JSON.stringify(config) }), "haft.json"),
];

/** For tests of the index alone. */
export const noServers = () =>
  configFlags({ languageServers: { typescript: false, python: false, go: false, c: false, rust: false } });
