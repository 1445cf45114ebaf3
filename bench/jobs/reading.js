import fs from "node:fs";
import { basename, join } from "node:path";
import { cached, logBlock } from "../support/fixtures.js";
import { assertHolds, copyOf, matching, textOf } from "./support.js";

const CORE = ["Observable", "Subscriber", "Subscription"];
const SMALL_FILES = ["arrRemove", "executeSchedule", "lift"].map((name) => `src/internal/util/${name}.ts`);

function gigabyteLog() {
  const root = cached("log-with-error", (folder) => {
    const block = logBlock();
    const blocks = Math.ceil(1024 ** 3 / block.length);
    for (let n = 0; n < blocks; n++) {
      const fault = n === 100 ? "2026-01-01T00:00:00Z ERROR pool exhausted\n  at acquire (pool.js:41)\n" : "";
      fs.appendFileSync(join(folder, "app.log"), fault + block);
    }
  });
  return { root };
}

export const READING = [
  {
    // Learn the layout, and the core files with what they declare.
    name: "Get oriented in RxJS",
    prepare: copyOf("rxjs"),
    haft: (call) => call("overview"),
    async j0hanz(call) {
      await call("list", { maxDepth: 3 });
      await call("search_text", { path: "src/internal", maxDepth: 0, searchPattern: "^export ", isRegex: true });
    },
    async official(call) {
      for (const path of [".", "src", "src/internal"]) await call("list_directory", { path });
      await call("read_multiple_files", { paths: CORE.map((name) => `src/internal/${name}.ts`) });
    },
    check: ({ seen }) =>
      assertHolds(seen, "operators", "scheduler", "SafeSubscriber", ...CORE.map((name) => `${name}.ts`)),
  },
  {
    name: "Find and read pip's `find_best_candidate`",
    prepare: copyOf("pip"),
    haft: (call) => call("read", { symbol: "find_best_candidate" }),
    // Where it ends is not known, and forty lines hold most functions.
    async j0hanz(call) {
      const [, path, line] = /(\S+\.py):(\d+)/.exec(
        await call("search_text", { searchPattern: "def find_best_candidate" }),
      );
      await call("read", { path, startLine: Number(line), endLine: Number(line) + 40 });
    },
    // It cannot search in files, so it is granted a lucky guess at the name.
    async official(call) {
      const found = await call("search_files", { path: "src", pattern: "**/*finder.py" });
      await call("read_text_file", { path: /src\S+package_finder\.py/.exec(found)[0] });
    },
    check: ({ seen }) =>
      assertHolds(seen, "def find_best_candidate(", "return candidate_evaluator.compute_best_candidate"),
  },
  {
    name: "List the callers of RxJS's `executeSchedule`",
    prepare: copyOf("rxjs"),
    haft: (call) => call("find_symbol", { name: "executeSchedule", show: "callers" }),
    j0hanz: (call) => call("search_text", { searchPattern: "executeSchedule(" }),
    check: ({ seen, root }) =>
      assertHolds(seen, ...matching(root, /(?<!function )executeSchedule\(/).map((path) => basename(path))),
  },
  {
    name: "Read three small files",
    prepare: copyOf("rxjs"),
    haft: (call) => call("read", { paths: SMALL_FILES, lineNumbers: false }),
    j0hanz: (call) => call("read", { paths: SMALL_FILES }),
    official: (call) => call("read_multiple_files", { paths: SMALL_FILES }),
    check: ({ seen, root }) => assertHolds(seen, ...SMALL_FILES.map((path) => textOf(root, path).trim())),
  },
  {
    // One peer cannot search, and the other skips a file of this size.
    name: "Find the error in a 1 GB log",
    prepare: gigabyteLog,
    haft: (call) => call("search_text", { searchPattern: "ERROR", context: 1 }),
    check: ({ seen }) => assertHolds(seen, "pool exhausted", "pool.js:41"),
  },
];
