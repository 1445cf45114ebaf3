import fs from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "./files.ts";
import { POSIX } from "./machine.ts";

export function scenarioRoot() {
  const root = temporaryFolder({
    "a.txt": "alpha old\n",
    "twin.txt": "alpha old\n",
    "run.sh": { content: "echo old\n", mode: 0o755 },
    "shared.txt": "old and shared by two names, so written in place\n",
    "d/b.txt": "beta old\n",
    "d/empty/": null,
    "e/b.txt": "other beta old\n",
    "e/only.txt": "",
    ...(POSIX && { "d/link": { link: "b.txt" } }),
  });
  fs.linkSync(join(root, "shared.txt"), join(root, "shared-too.txt"));
  return root;
}

const patch = `*** Begin Patch
*** Update File: a.txt
-alpha old
+alpha new
*** Add File: new/deep/c.txt
+gamma
*** Delete File: run.sh
*** Update File: d/b.txt
*** Move to: moved/b.txt
-beta old
+beta new
*** End Patch`;

/** Changes of several files that between them use every kind of step. */
export const SCENARIOS = [
  { tool: "patch", args: { diff: patch } },
  { tool: "replace_text", args: { searchPattern: "old", replacement: "n" } },
  { tool: "delete", args: { paths: ["d", "a.txt"], recursive: true } },
  {
    tool: "create",
    args: {
      files: [
        { path: "a.txt", content: "more\n", append: true },
        { path: "x/y/z.txt", content: "z" },
      ],
    },
  },
  {
    tool: "move",
    args: {
      moves: [
        { source: "a.txt", destination: "twin.txt" },
        { source: "d", destination: "p/q" },
        { source: "run.sh", destination: "a.txt" },
      ],
      overwrite: true,
    },
  },
  { tool: "move", args: { moves: [{ source: "d", destination: "e" }], copy: true, overwrite: true } },
];
