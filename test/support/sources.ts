/** Real source that we did not write: the installed packages, and Python's own library. */
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import fc from "fast-check";

export const SEED = fc.readConfigureGlobal().seed;

export const installed = (path) => fileURLToPath(new URL(`../../node_modules/${path}`, import.meta.url));

export function pythonSources(modules) {
  const script = "import importlib.util, sys\nfor name in sys.argv[1:]: print(importlib.util.find_spec(name).origin)";
  return execFileSync("python3", ["-c", script, ...modules], { encoding: "utf8" })
    .trim()
    .split(/\r?\n/);
}
