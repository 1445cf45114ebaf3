import assert from "node:assert";
import { basename } from "node:path";
import { COMPILERS } from "../oracles/compilers.js";
import { assertHolds, copyOf, matching, textOf } from "./support.js";

const typeErrors = (root) => COMPILERS.TypeScript(root).map(({ row }) => row);

const RENAME = { searchPattern: "createOperatorSubscriber", replacement: "operatorSubscriber" };

const LONG_FILE = "src/pip/_vendor/rich/console.py";
const CONSTANTS = { JUPYTER_DEFAULT_COLUMNS: "120", JUPYTER_DEFAULT_LINES: "50", _STDERR_FILENO: "3" };
const FIND_CONSTANTS = {
  path: LONG_FILE,
  searchPattern: "(JUPYTER_DEFAULT_\\w+|_STDERR_FILENO) = \\d",
  isRegex: true,
};
const constantEdits = (seen) => ({
  path: LONG_FILE,
  edits: Object.entries(CONSTANTS).map(([name, value]) => ({
    oldText: new RegExp(`${name} = \\d+`).exec(seen)[0],
    newText: `${name} = ${value}`,
  })),
});

const NEW_PARAMETER = {
  path: "src/internal/util/arrRemove.ts",
  edits: [{ oldText: "item: T)", newText: "item: T, from: number)" }],
};

const NEW_FILE = {
  path: "src/internal/util/always.ts",
  content: "export const always = <T>(value: T) => () => value;\n",
};
const NEW_EXPORT = "export { always } from './internal/util/always';";
const EXPORTING = {
  path: "src/index.ts",
  edits: [{ oldText: "export { noop }", newText: `${NEW_EXPORT}\nexport { noop }` }],
};
async function addModule(call) {
  await call("create", { files: [NEW_FILE] });
  await call("edit", EXPORTING);
}

const MOVE = { source: "src/internal/util/arrRemove.ts", destination: "src/internal/util/arrays.ts" };
async function moveModule(call) {
  await call("replace_text", { searchPattern: "/arrRemove'", replacement: "/arrays'" });
  await call("move", { moves: [MOVE] });
}

export const CHANGING = [
  {
    name: "Rename a function across 60 files",
    prepare: copyOf("rxjs"),
    haft: (call) => call("rename", { symbol: RENAME.searchPattern, newName: RENAME.replacement }),
    // By default it ignores case, and stops at 100 matches.
    j0hanz: (call) => call("replace_text", { ...RENAME, caseSensitive: true, maxResults: 1000 }),
    check: ({ root }) =>
      assert.deepEqual(
        [/createOperatorSubscriber[(<,]|\{ createOperatorSubscriber/, /\boperatorSubscriber[(<]/].map(
          (each) => matching(root, each).length,
        ),
        [0, 60],
      ),
  },
  {
    name: "Change three constants in a file of 2,600 lines",
    prepare: copyOf("pip"),
    async haft(call) {
      const rows = (await call("search_text", FIND_CONSTANTS)).matchAll(/^(\d+):( *(\w+) = )/gm);
      const edits = [...rows].map(([, line, start, name]) => ({
        startLine: Number(line),
        endLine: Number(line),
        newText: start + CONSTANTS[name],
      }));
      await call("edit", { path: LONG_FILE, edits });
    },
    j0hanz: async (call) => call("edit", constantEdits(await call("search_text", FIND_CONSTANTS))),
    official: async (call) => call("edit_file", constantEdits(await call("read_text_file", { path: LONG_FILE }))),
    check: ({ root }) =>
      assertHolds(textOf(root, LONG_FILE), ...Object.entries(CONSTANTS).map(([name, value]) => `${name} = ${value}\n`)),
  },
  {
    name: "Add a parameter, and find what that breaks",
    prepare: copyOf("rxjs"),
    haft: (call) => call("edit", NEW_PARAMETER),
    async j0hanz(call) {
      await call("edit", NEW_PARAMETER);
      await call("search_text", { searchPattern: "arrRemove(" });
    },
    check({ seen, root }) {
      assertHolds(textOf(root, NEW_PARAMETER.path), "from: number");
      assertHolds(seen, ...matching(root, /arrRemove\(/).map((path) => basename(path)));
    },
  },
  {
    name: "Add a module and export it",
    prepare: copyOf("rxjs"),
    haft: addModule,
    j0hanz: addModule,
    async official(call) {
      await call("write_file", NEW_FILE);
      await call("edit_file", EXPORTING);
    },
    check({ root }) {
      assert.equal(textOf(root, NEW_FILE.path), NEW_FILE.content);
      assertHolds(textOf(root, EXPORTING.path), NEW_EXPORT);
    },
  },
  {
    name: "Move a module and mend its imports",
    prepare: copyOf("rxjs"),
    haft: (call) => call("move", { moves: [MOVE], updateImports: true }),
    j0hanz: moveModule,
    check({ root }) {
      assertHolds(textOf(root, MOVE.destination), "function arrRemove");
      assert.deepEqual(
        [/\/arrRemove'/, /\/arrays'/].map((each) => matching(root, each).length),
        [0, 8],
      );
    },
  },
  {
    name: "Rename a method whose name others share",
    prepare: copyOf("rxjs"),
    haft: (call) => call("rename", { symbol: "Subscription.remove", newName: "detach" }),
    check({ root }) {
      assertHolds(textOf(root, "src/internal/Subscription.ts"), "  detach(teardown", "parent.detach(this)");
      assert.deepEqual(typeErrors(root), typeErrors(copyOf("rxjs")().root));
    },
  },
  {
    name: "Move a module to another folder",
    prepare: copyOf("rxjs"),
    haft: (call) =>
      call("move", {
        moves: [{ source: "src/internal/util/args.ts", destination: "src/internal/arguments/pop.ts" }],
        updateImports: true,
      }),
    check({ root }) {
      assertHolds(textOf(root, "src/internal/arguments/pop.ts"), "../util/isFunction");
      assert.deepEqual(typeErrors(root), typeErrors(copyOf("rxjs")().root));
    },
  },
  {
    name: "Change a return type, and ask what that broke",
    prepare: copyOf("rxjs"),
    async haft(call) {
      const edits = [{ oldText: "defaultValue: number): number {", newText: "defaultValue: number): number | null {" }];
      await call("edit", { path: "src/internal/util/args.ts", edits });
      await call("diagnostics");
    },
    check({ seen, root }) {
      const old = new Set(typeErrors(copyOf("rxjs")().root));
      const fresh = typeErrors(root).filter((row) => !old.has(row));
      assert(fresh.length > 0);
      assertHolds(seen, ...fresh.map((row) => row.replace(/\((\d+),.*/, ":$1")));
    },
  },
];
