/** Linux watches single folders, so skipped ones cost nothing. Elsewhere one watch of the whole tree is the cheap way. */

import fs from "node:fs";
import { basename, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { systemCode } from "../../base/errors.ts";
import type { Watcher } from "../host.ts";
import { networkMountOf } from "./network/mount-table.ts";

const PER_FOLDER = process.platform === "linux";
/** The kernel's queue overflows without a word, but only in a flood. All of a process's watches share one queue. */
const QUEUE_SIZE = "/proc/sys/fs/inotify/max_queued_events";
const FLOOD = fs.existsSync(QUEUE_SIZE) ? Math.ceil(Number(fs.readFileSync(QUEUE_SIZE, "utf8")) / 4) : 500;
/** By their magic numbers: ext2 to ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs. Only this kernel writes to them. */
const OWN_DISKS = [0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010, 0xca451a4e];

const listeners = new Set<(path?: string) => void>();
let eventsThisTurn = 0;

function countEvent(): void {
  if (eventsThisTurn++ === 0)
    setImmediate(() => {
      eventsThisTurn = 0;
    });
  if (eventsThisTurn === FLOOD) for (const listener of listeners) listener();
}

export function hasExactEvents(folder: string): boolean {
  try {
    return PER_FOLDER && !networkMountOf(folder) && OWN_DISKS.includes(fs.statfsSync(folder).type >>> 0);
  } catch {
    return false;
  }
}

/** Linux queues an event before the call that causes it returns, and each turn of the event loop empties the queue. */
export async function eventsSoFar(): Promise<void> {
  // This turn may be past that point.
  await nextTurn();
  await nextTurn();
}

export function watchTree(top: string, onChange: (path?: string) => void): Watcher {
  const watches = new Map<string, fs.FSWatcher>();
  const remove = (folder: string): void => {
    watches.get(folder)?.close();
    watches.delete(folder);
  };
  listeners.add(onChange);
  return {
    add(folder) {
      if (!PER_FOLDER && folder !== top) return true;
      try {
        const watch = fs.watch(folder, { recursive: !PER_FOLDER, persistent: false }, (_, name) => {
          countEvent();
          // An event about the folder itself looks like one about an entry of the same name.
          onChange(name === null ? undefined : name === basename(folder) ? folder : join(folder, name));
        });
        watch.on("error", () => onChange());
        // The folder may be a new one under the old name.
        remove(folder);
        watches.set(folder, watch);
        return true;
      } catch (error) {
        // Its parent's watch tells when a folder that is gone or closed comes back.
        return folder !== top && ["ENOENT", "ENOTDIR", "EACCES"].includes(systemCode(error) ?? "");
      }
    },
    remove(folder) {
      // The end of a watch takes a place in the queue too.
      countEvent();
      remove(folder);
    },
    close() {
      listeners.delete(onChange);
      for (const folder of watches.keys()) remove(folder);
    },
  };
}
