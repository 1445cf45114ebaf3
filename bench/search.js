import assert from "node:assert";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { rgPath } from "@vscode/ripgrep";
import { linuxTree } from "./support/fixtures.js";
import { race, report } from "./support/measure.js";
import { connect } from "./support/servers.js";

const cwd = linuxTree();
const haft = await connect("haft", [cwd]);
const ripgrep = (...args) =>
  promisify(execFile)(rgPath, ["--no-config", "--no-require-git", ...args, "."], { cwd, maxBuffer: 2 ** 28 });

async function compare(what, tool, args, ripgrepArgs, rowsIn) {
  const expected = (await ripgrep(...ripgrepArgs)).stdout.trimEnd().split("\n").length;
  const call = async () => assert.equal((await haft.call(tool, args)).match(rowsIn).length, expected);
  const times = await race({ haft: call, ripgrep: () => ripgrep(...ripgrepArgs) }, 11);
  report(what, "ms", times, { most: 1.25 * times.ripgrep + 20 });
}

const [word, regex] = ["kmem_cache_alloc_bulk", String.raw`struct \w+_bulk_free\w*|kfree_bulk\(`];
await compare("`search_text`, whole tree, literal", "search_text", { searchPattern: word }, ["-niF", word], /^\d+:/gm);
await compare(
  "`search_text`, whole tree, regex",
  "search_text",
  { searchPattern: regex, isRegex: true },
  ["-ni", regex],
  /^\d+:/gm,
);
await compare(
  "`find_files`, whole tree",
  "find_files",
  { pattern: "*slab*.c" },
  ["--files", "-g", "*slab*.c"],
  /\.c$/gm,
);
await haft.close();
