#!/usr/bin/env node
import fs from "node:fs";
import module from "node:module";
import { join, resolve } from "node:path";
import { defaultStateDir } from "../config/state-dir.ts";
/** The `haft` command. It is a file of its own because a compile cache must be on before the code it serves is loaded. */
import { networkMountBehind } from "../hosts/local/network/mount-table.ts";

const flagAt = process.argv.indexOf("--state-dir");
const stateDir = (flagAt > 0 && process.argv[flagAt + 1]) || process.env.HAFT_STATE_DIR || defaultStateDir();
// Node 22 and later have it.
const { enableCompileCache } = module as { enableCompileCache?(folder: string): unknown };
try {
  if (enableCompileCache && !stateDir.startsWith("~") && !networkMountBehind(resolve(stateDir))) {
    fs.mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    enableCompileCache(join(stateDir, "compile-cache"));
  }
} catch {
  // Haft only starts a little slower. The first change reports what is wrong with the folder.
}
void import("./main.ts");
