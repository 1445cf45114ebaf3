// Bundles Haft into dist/: in chunks, so that a start loads only what it needs.
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";
import { COMMON_OPTIONS, evaluate } from "./evaluate.js";
import { licenceNotices } from "./licences.js";

const { LISTED_NAMES, listingOf } = await evaluate("src/cli/listing.ts");
const listings = {};
for (const name of LISTED_NAMES) listings[name] = JSON.stringify(await listingOf(name));

const REPLACED = new Map([
  [/cli[\\/]listing\.ts$/, `export const listingOf = async (name) => JSON.parse(${JSON.stringify(listings)}[name])`],
  // The SDK's JSON Schema validator is a third of its size, and Haft validates with zod.
  [
    /server[\\/]dist[\\/]shimsNode\.mjs$/,
    `export const process = globalThis.process;
     export class DefaultJsonSchemaValidator { getValidator() { throw new Error("scripts/build.js leaves this out"); } }`,
  ],
]);
const replaceModules = {
  name: "replace-modules",
  setup(bundler) {
    for (const [filter, contents] of REPLACED) bundler.onLoad({ filter }, () => ({ contents }));
    // The SDK builds a schema for every protocol type as it loads. Marked as pure, the unused ones are dropped.
    bundler.onLoad({ filter: /core[\\/]dist[\\/]schemas-\w+\.mjs$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(
        /^const (\w+Schema) = (.*(?:\n[\t\]})].*)*);$/gm,
        "const $1 = /* @__PURE__ */ (() => $2)();",
      ),
    }));
  },
};

rmSync("dist", { recursive: true, force: true });
const output = { outdir: "dist", minify: true, sourcemap: true, sourcesContent: false };
const { metafile } = await build({
  ...COMMON_OPTIONS,
  ...output,
  entryPoints: {
    haft: "src/cli/launcher.ts",
    "document-reader": "src/documents/reader-process.ts",
    reaper: "src/hosts/local/reaper.ts",
    "mount-process": "src/hosts/local/network/mount-process.ts",
    indexer: "src/cli/indexer-process.ts",
    "store-thread": "src/store/sqlite/store-thread.ts",
    "parser-thread": "src/languages/parser-thread.ts",
  },
  format: "esm",
  splitting: true,
  metafile: true,
  plugins: [replaceModules],
  // Its ES module build would not survive the second pass.
  alias: { "web-tree-sitter": "./node_modules/web-tree-sitter/web-tree-sitter.cjs" },
});

// esbuild only splits ES modules, but CommonJS starts faster: Node then loads neither its module loader
// nor the parts of its own modules that Haft does not touch.
writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');
await build({
  ...output,
  entryPoints: Object.keys(metafile.outputs).filter((path) => path.endsWith(".js")),
  format: "cjs",
  platform: "node",
  target: COMMON_OPTIONS.target,
  supported: { "dynamic-import": false },
  allowOverwrite: true,
  logLevel: "error",
});
const page = await build({
  entryPoints: { page: "src/dashboard/page/main.tsx", style: "src/dashboard/page/style.css" },
  outdir: "dist/dashboard",
  bundle: true,
  minify: true,
  metafile: true,
  target: "es2022",
});
cpSync("src/dashboard/page/icon.svg", "dist/dashboard/icon.svg");
const { LANGUAGES } = await evaluate("src/languages/languages.ts");
const wasmFiles = ["web-tree-sitter/web-tree-sitter.wasm", ...LANGUAGES.map(({ grammar }) => grammar)].map(
  (path) => `node_modules/${path}`,
);
for (const path of wasmFiles) cpSync(path, `dist/grammars/${basename(path)}`);
chmodSync("dist/haft.js", 0o755);
const bundled = Object.values({ ...metafile.outputs, ...page.metafile.outputs }).flatMap(({ inputs }) =>
  Object.keys(inputs),
);
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licenceNotices([...bundled, ...wasmFiles]));
