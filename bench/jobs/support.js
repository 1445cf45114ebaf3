import assert from "node:assert";
import fs from "node:fs";
import { join } from "node:path";
import { projects } from "../support/projects.js";
import { scratchFolder } from "../support/servers.js";

export function copied(folder) {
  const root = scratchFolder();
  fs.cpSync(folder, root, { recursive: true, verbatimSymlinks: true });
  return { root };
}

export const copyOf = (name) => () => copied([...projects([name])][0].root);

export const textOf = (root, path) => fs.readFileSync(join(root, path), "utf8");

export function assertHolds(text, ...parts) {
  for (const part of parts) assert(text.includes(part), `${JSON.stringify(part)} is missing`);
}

/** The TypeScript files under src/ that match. */
export function matching(root, pattern) {
  return fs
    .readdirSync(join(root, "src"), { recursive: true })
    .map((path) => `src/${path}`)
    .filter((path) => path.endsWith(".ts") && pattern.test(textOf(root, path)));
}
