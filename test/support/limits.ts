import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { temporaryFolder } from "./files.ts";
import { HAFT } from "./haft.ts";

/** The entry of a copy of the build with lower limits, for those that would take minutes or gigabytes to reach. */
export function withLimits(limits) {
  const [built, folder] = [dirname(HAFT), temporaryFolder({ "dist/": "" })];
  fs.symlinkSync(join(built, "..", "node_modules"), join(folder, "node_modules"), "junction");
  fs.symlinkSync(join(built, "grammars"), join(folder, "dist", "grammars"), "junction");
  let found = 0;
  for (const name of fs.readdirSync(built).filter((each) => /\.js(on)?$/.test(each))) {
    const code = fs.readFileSync(join(built, name), "utf8").replace(/\{pathLength:[^}]*/, (declared) => {
      found++;
      for (const key of Object.keys(limits)) expect(declared).toMatch(new RegExp(`\\b${key}:`));
      return `${declared},...${JSON.stringify(limits)}`;
    });
    fs.writeFileSync(join(folder, "dist", name), code);
  }
  expect(found).toBe(1);
  return join(folder, "dist", "haft.js");
}
