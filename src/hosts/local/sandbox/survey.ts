/** Finds what the guard would refuse below a folder. A folder is listed again only if it has changed. */

import fs from "node:fs";
import { join } from "node:path";
import { ToolError } from "../../../base/errors.ts";
import { LIMITS } from "../../../base/limits.ts";
import { TaskContext } from "../../../base/task-context.ts";
import type { Guard, Refusal } from "../../../policy/guard.ts";
import { networkMountOf } from "../network/mount-table.ts";
import { thisMachine } from "../this-machine.ts";
import { entriesOf } from "./toolchains.ts";

export interface Finding {
  path: string;
  refusal: Refusal | "socket";
  isFolder: boolean;
  isLink?: boolean;
}

interface Listing {
  stamp: string;
  size: number;
  findings: Finding[];
  folders: string[];
}

/** A folder changed again within one tick of the disk's clock would keep its stamp. */
const CLOCK_TICK_MS = 2000;

/** The access rules concern what is in the caller's reach, not the folders that the operator has added for all. */
function refusalsIn(folder: string, guard: Guard): (name: string) => Refusal | undefined {
  const forAll = guard.withoutPermit().refusalsIn(folder, "write");
  const { permit } = guard;
  if (!permit || guard.rootOf(folder, "read") === undefined) return forAll;
  const isWritable = permit.allows(join(folder, "\0"), "write");
  return (name) => {
    const path = join(folder, name);
    if (guard.hides(path)) return "rule";
    return forAll(name) ?? (isWritable && !permit.allows(path, "write") ? "protected" : undefined);
  };
}

function list(folder: string, guard: Guard, stamp: string): Listing {
  const entries = entriesOf(folder);
  const listing: Listing = { stamp, size: entries.length, findings: [], folders: [] };
  const refusalOf = refusalsIn(folder, guard);
  for (const entry of entries) {
    const [path, isFolder] = [join(folder, entry.name), entry.isDirectory()];
    const isPointer = entry.name === ".git" && !isFolder && guard.refusesAsGitPointer(path);
    const isChannel = entry.isSocket() || entry.isFIFO();
    const whole = isFolder && guard.deniesAllIn(path) ? "denied" : undefined;
    const refusal = isChannel ? "socket" : (whole ?? refusalOf(entry.name) ?? (isPointer ? "protected" : undefined));
    if (refusal) listing.findings.push({ path, refusal, isFolder, isLink: entry.isSymbolicLink() });
    if (isFolder && (!refusal || refusal === "protected") && !path.endsWith("/.git/objects"))
      listing.folders.push(path);
  }
  return listing;
}

export class Survey {
  readonly #guard: Guard;
  #listings = new Map<string, Listing>();

  constructor(guard: Guard) {
    this.#guard = guard;
  }

  async of(tops: readonly string[]): Promise<Finding[]> {
    const task = new TaskContext();
    const listings = new Map<string, Listing>();
    const waiting = [...tops];
    const closed: Finding[] = [];
    let count = 0;
    for (let folder = waiting.pop(); folder !== undefined; folder = waiting.pop()) {
      // Fails if the mount is dead, where the calls below would never return.
      if (networkMountOf(folder)) await thisMachine.realPath(folder);
      const stats = fs.lstatSync(folder, { throwIfNoEntry: false });
      if (!stats?.isDirectory() || listings.has(folder)) continue;
      // An earlier command may have closed it to hide its content from this search, and could open it again.
      if (!isOpen(folder)) {
        closed.push({ path: folder, refusal: "denied", isFolder: true });
        continue;
      }
      const stamp = Date.now() - stats.ctimeMs < CLOCK_TICK_MS ? "" : `${stats.ino} ${stats.ctimeMs}`;
      const old = this.#listings.get(folder);
      const listing = stamp !== "" && old?.stamp === stamp ? old : list(folder, this.#guard, stamp);
      listings.set(folder, listing);
      count += listing.size;
      if (count > LIMITS.walkEntries) {
        const problem = `The roots hold over ${LIMITS.walkEntries} entries, too many for the sandbox to search for secrets.`;
        throw new ToolError("TOO_LARGE", problem, "The user must give smaller roots.");
      }
      for (const inner of listing.folders) waiting.push(inner);
      await task.pause();
    }
    this.#listings = listings;
    return [...closed, ...[...listings.values()].flatMap(({ findings }) => findings)];
  }
}

function isOpen(folder: string): boolean {
  try {
    fs.accessSync(folder, fs.constants.R_OK | fs.constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
