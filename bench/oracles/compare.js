// Shared by the benchmarks that hold Haft against an oracle.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const HAFT = fileURLToPath(new URL("../../dist/haft.js", import.meta.url));

export function haft(stateDir, ...args) {
  const env = { ...process.env, HAFT_STATE_DIR: stateDir };
  return execFileSync(process.execPath, [HAFT, ...args], { env, encoding: "utf8", maxBuffer: 2 ** 28, stdio: "pipe" });
}

/** Rounded down to a tenth, so that only a faultless result shows as 100. */
export function percent(part, whole) {
  return whole ? Math.floor((1000 * part) / whole) / 10 : 0;
}

export function list(label, items) {
  if (process.env.VERBOSE) for (const item of items) console.log(`  ${label}: ${item}`);
}
