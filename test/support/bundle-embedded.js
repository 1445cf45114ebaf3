// Bundles embedded.ts once for all tests. It starts the indexer and the other helpers from dist/, as the built server does.
import { resolve } from "node:path";
import { build } from "esbuild";
import { COMMON_OPTIONS } from "../../scripts/evaluate.js";

export async function setup() {
  await build({
    ...COMMON_OPTIONS,
    entryPoints: ["test/support/embedded.ts"],
    outfile: "node_modules/.cache/haft/embedded.cjs",
    define: { __dirname: JSON.stringify(resolve("dist")) },
  });
}
