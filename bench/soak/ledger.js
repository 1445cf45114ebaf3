// What the soak has asked for and been told, and whether the files agree with it.
import fs from "node:fs";
import { join } from "node:path";

export const PAIRS = 3;
export const LAST_LINE = "END";

export class Ledger {
  /** By token: the files that one change put it in, and whether it must be there (undefined: either). */
  #tokens = new Map();
  /** By content: the names that the file may have (null: none). */
  #files = new Map();

  token(token, paths, isThere) {
    this.#tokens.set(token, { paths, isThere });
  }

  file(content, names, possible) {
    this.#files.set(content, { names, possible });
  }

  /** `realPath` gives the place on this machine of a path that a call named. */
  faults(realPath, folders) {
    const faults = [];
    const lines = new Map();
    const counts = (path) => {
      if (!lines.has(path)) lines.set(path, Map.groupBy(fs.readFileSync(realPath(path), "utf8").split("\n"), String));
      return lines.get(path);
    };
    for (const [token, { paths, isThere }] of this.#tokens) {
      const found = paths.map((path) => counts(path).get(token)?.length ?? 0);
      if (!found.every((count) => count === Number(isThere ?? found[0] > 0)))
        faults.push(`${token} is ${found} times in ${paths}; it must be there: ${isThere}`);
    }
    for (const [content, { names, possible }] of this.#files) {
      const found = names.filter((name) => fs.existsSync(realPath(name)));
      const isWhole = found.every((name) => fs.readFileSync(realPath(name), "utf8") === content);
      if (found.length > 1 || !isWhole || !possible.includes(found[0] ?? null))
        faults.push(`${names[0]} is at [${found}], ${isWhole ? "whole" : "damaged"}; it may be at [${possible}]`);
    }
    for (const folder of folders)
      for (const name of fs.readdirSync(folder, { recursive: true }))
        if (/(^|\/)\./.test(name)) faults.push(`${join(folder, name)} was left behind`);
    return faults;
  }
}
