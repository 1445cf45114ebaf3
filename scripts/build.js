// Bundles Haft into dist/: in chunks, so that a start loads only what it needs.
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { build } from "esbuild";
import { COMMON_OPTIONS, evaluate } from "./evaluate.js";
import { licenceNotices } from "./licences.js";

const { LISTED_NAMES, listingOf } = await evaluate("src/cli/listing.ts");
const listings = {};
for (const name of LISTED_NAMES) listings[name] = JSON.stringify(await listingOf(name));

const storedListing = {
  name: "stored-listing",
  setup: (bundler) =>
    bundler.onLoad({ filter: /src[\\/]cli[\\/]listing\.ts$/ }, () => ({
      contents: `export const listingOf = async (name) => JSON.parse(${JSON.stringify(listings)}[name])`,
    })),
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
    "filter-process": "src/search/filter-process.ts",
    indexer: "src/cli/indexer-process.ts",
    "store-process": "src/store/sqlite/store-process.ts",
    "parser-thread": "src/languages/shared/parser-thread.ts",
  },
  format: "esm",
  splitting: true,
  metafile: true,
  plugins: [storedListing],
  alias: {
    // Their ES module builds would not survive the second pass.
    "web-tree-sitter": "./node_modules/web-tree-sitter/web-tree-sitter.cjs",
    "@hyzyla/pdfium": "./node_modules/@hyzyla/pdfium/dist/index.cjs",
    "@e965/xlsx": "./node_modules/@e965/xlsx/xlsx.js",
    "@modelcontextprotocol/server/_shims": "./scripts/sdk-shims.js",
  },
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
const [runtime, ...grammars] = wasmFiles;
cpSync(runtime, `dist/grammars/${basename(runtime)}`);
await Promise.all(
  [...new Set(grammars)].map(async (path) =>
    writeFileSync(`dist/grammars/${basename(path)}.gz`, await promisify(gzip)(readFileSync(path), { level: 2 })),
  ),
);
const pdfFiles = ["node_modules/pdfjs-dist/cmaps", "node_modules/@hyzyla/pdfium/dist/pdfium.wasm"];
for (const path of pdfFiles) cpSync(path, `dist/pdf/${basename(path)}`, { recursive: true });
chmodSync("dist/haft.js", 0o755);
const bundled = Object.values({ ...metafile.outputs, ...page.metafile.outputs }).flatMap(({ inputs }) =>
  Object.keys(inputs),
);
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licenceNotices([...bundled, ...wasmFiles, ...pdfFiles]));
