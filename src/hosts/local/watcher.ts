/** Linux watches single folders, so skipped ones cost nothing. Elsewhere one watch of the whole tree is the cheap way. */
import fs from "node:fs";
import { basename, join } from "node:path";
import { systemCode } from "../../base/errors.ts";
import type { Watcher } from "../host.ts";

const PER_FOLDER = process.platform === "linux";
/** The kernel's queue overflows without a word, but only in a flood. All of a process's watches share one queue. */
const FLOOD = 500;

const listeners = new Set<(path?: string) => void>();
let eventsThisTurn = 0;

function countEvent(): void {
  if (eventsThisTurn++ === 0)
    setImmediate(() => {
      eventsThisTurn = 0;
    });
  if (eventsThisTurn === FLOOD) for (const listener of listeners) listener();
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
    remove,
    close() {
      listeners.delete(onChange);
      for (const folder of watches.keys()) remove(folder);
    },
  };
}
