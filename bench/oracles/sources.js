import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { CACHE } from "../support/fixtures.js";

/** The files under `root` whose relative path matches. */
export function sources(root, pattern) {
  const matches = (path) => pattern.test(path) && !path.includes("node_modules/");
  const paths = fs.readdirSync(root, { recursive: true }).filter(matches);
  return paths.filter((path) => fs.lstatSync(join(root, path)).isFile()).sort();
}

/** What `find` gives, kept until an oracle or the list of projects changes. */
export async function remembered(name, find) {
  const hash = createHash("sha1");
  for (const file of [...fs.readdirSync(new URL(".", import.meta.url)), "../support/projects.js"]) {
    hash.update(fs.readFileSync(new URL(file, import.meta.url)));
  }
  const path = join(CACHE, "truth", `${name}-${hash.digest("hex").slice(0, 8)}.json`);
  if (!fs.existsSync(path)) {
    console.error(`finding the truth for ${name}…`);
    const truth = JSON.stringify(await find());
    fs.mkdirSync(join(CACHE, "truth"), { recursive: true });
    fs.writeFileSync(path, truth);
  }
  return JSON.parse(fs.readFileSync(path, "utf8"));
}
