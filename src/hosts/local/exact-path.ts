/**
 * Makes sure that an operation happens at the path that was judged, even if another program swaps a
 * folder for a link in between. Linux can open first and ask what was opened; other systems can only
 * check just before, which leaves a short gap.
 */

import fs from "node:fs";
import { basename, dirname } from "node:path";
import { ToolError } from "../../base/errors.ts";
import { randomId } from "../../base/hash.ts";
import { folded } from "../../base/paths.ts";

const CAN_PIN = process.platform === "linux" && fs.existsSync("/proc/self/fd");
/** Linux's O_PATH, which Node does not name: a handle that needs no read permission. */
const HANDLE_ONLY = 0o10000000;
const DESCRIPTORS = CAN_PIN ? `${fs.realpathSync.native("/proc/self")}/fd/` : "";

const MAX_CLOSING = 64;
let closing = 0;

function redirected(path: string): ToolError {
  return new ToolError("ACCESS_DENIED", `${path} was moved or replaced by a link while in use.`, "Retry.");
}

function checkUnlinked(path: string): void {
  if (folded(fs.realpathSync.native(path)) !== folded(path)) throw redirected(path);
}

function checkOpened(descriptor: number, path: string): void {
  const opened = CAN_PIN ? fs.readlinkSync(DESCRIPTORS + descriptor) : undefined;
  // A file that an edit has just replaced is still the file that was judged.
  if (opened === path || opened === `${path} (deleted)`) return;
  // A disk that ignores case may report another spelling.
  if (opened !== undefined && (folded(opened) !== folded(path) || fs.realpathSync.native(path) !== path))
    throw redirected(path);
  checkUnlinked(path);
}

export function openExactly(path: string, flags: number): number {
  const descriptor = fs.openSync(path, flags | (fs.constants.O_NOFOLLOW ?? 0) | (fs.constants.O_NONBLOCK ?? 0));
  try {
    checkOpened(descriptor, path);
    return descriptor;
  } catch (error) {
    fs.closeSync(descriptor);
    throw error;
  }
}

/** Calls `use` with a spelling of the folder that cannot be redirected. */
export function inFolder<T>(folder: string, use: (pinned: string) => T): T {
  if (!CAN_PIN) {
    checkUnlinked(folder);
    return use(folder);
  }
  const descriptor = openExactly(folder, HANDLE_ONLY | fs.constants.O_DIRECTORY);
  try {
    return use(DESCRIPTORS + descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Likewise for an entry of a folder, which need not exist. */
export function atEntry<T>(path: string, use: (pinned: string) => T): T {
  return inFolder(dirname(path), (folder) => use(CAN_PIN ? `${folder}/${basename(path)}` : path));
}

/** Some disks that ignore case, such as shares, take such a rename for done and keep the old spelling. */
function finishChangeOfCase(path: string): void {
  if (fs.readdirSync(dirname(path)).includes(basename(path))) return;
  const detour = `${path}.${randomId()}`;
  fs.renameSync(path, detour);
  fs.renameSync(detour, path);
}

/** Freeing a replaced file's blocks takes most of a rename's time. With a handle on it, that is done in the thread pool. */
export function renameOver(source: string, destination: string): void {
  let held: number | undefined;
  try {
    if (CAN_PIN && closing < MAX_CLOSING) held = fs.openSync(destination, HANDLE_ONLY | fs.constants.O_NOFOLLOW);
  } catch {
    // Nothing is replaced, or the rename will say what is wrong.
  }
  try {
    fs.renameSync(source, destination);
    if (source !== destination && folded(source) === folded(destination)) finishChangeOfCase(destination);
  } finally {
    if (held !== undefined) {
      closing++;
      fs.close(held, () => closing--);
    }
  }
}
