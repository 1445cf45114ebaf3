/** The parts of the roots that a caller's access rules open. What lies between them is left out of the view. */
import { join } from "node:path";
import type { Guard } from "../../../policy/guard.ts";
import { entriesOf } from "./toolchains.ts";

export interface Opened {
  readable: string[];
  writable: string[];
}

/** A folder is mounted as its new entries would be judged; the survey then finds the exceptions in it. */
export function permittedParts(guard: Guard, tops: Opened): Opened {
  const { permit } = guard;
  if (!permit) return tops;
  const opened: Opened = { readable: [], writable: [] };
  const visit = (path: string, isFolder: boolean, mayWrite: boolean, isShown: boolean): void => {
    const judged = isFolder ? [path, join(path, "\0")] : [path];
    const reads = judged.every((each) => permit.allows(each, "read"));
    const writes =
      judged.every((each) => !guard.refusalByName(each, "write")) && (isFolder || !guard.refusesAsGitPointer(path));
    if (reads && mayWrite && writes) return void opened.writable.push(path);
    if (reads && !isShown) opened.readable.push(path);
    const holdsMore = permit.below(path, reads ? "write" : "read") !== false && (mayWrite || !reads);
    if (!isFolder || !holdsMore) return;
    const refusalOf = guard.refusalsIn(path, "read");
    for (const entry of entriesOf(path)) {
      const refusal = refusalOf(entry.name);
      if (entry.isDirectory() ? !refusal || refusal === "passage" : entry.isFile() && !refusal)
        visit(join(path, entry.name), entry.isDirectory(), mayWrite, reads);
    }
  };
  for (const path of tops.writable) visit(path, true, true, false);
  for (const path of tops.readable) visit(path, true, false, false);
  return opened;
}
