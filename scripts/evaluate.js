import { createRequire } from "node:module";
import { build } from "esbuild";

const require = createRequire(import.meta.url);

const { dependencies, optionalDependencies } = require("../package.json");

export const COMMON_OPTIONS = {
  bundle: true,

  platform: "node",
  target: "node20",

  mainFields: ["module", "main"],
  external: [
    ...Object.keys({ ...dependencies, ...optionalDependencies }),
    // ssh2 tries these native parts, and does without.
    ...["cpu-features", "*.node"],
  ],
  logLevel: "warning",
};

/** The exports of a source module. Node 20 cannot load TypeScript itself. */
export async function evaluate(path) {
  const { outputFiles } = await build({ ...COMMON_OPTIONS, entryPoints: [path], format: "cjs", write: false });
  const module = {};
  new Function("module", "require", outputFiles[0].text)(module, require);
  return module.exports;
}
