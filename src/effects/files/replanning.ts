/** Plans a change again when the disk turns out to differ from what its plan assumed. */

import { systemCode } from "../../base/errors.ts";
import { OutOfDate } from "../../journal/intent.ts";
import type { Journal, LockHolder } from "../../journal/journal.ts";
import type { Caller } from "../../workspace/caller.ts";

/** How often to plan again when another program changes a file between planning and writing. */
const MAX_REPLANS = 5;
const REMEMBERED_RENAMES = 100;

export interface Attempt {
  holder: LockHolder;
  renameFails: boolean;
}

/** `key` names the call, as one that must copy instead of renaming may come back with a confirmation. */
export async function replanning<T>(
  {
    journal,
    caller,
    key,
    onRenameBecameCopy,
  }: { journal: Journal; caller: Caller; key(): string; onRenameBecameCopy?(): void },
  planAndPerform: (attempt: Attempt) => Promise<T>,
): Promise<T> {
  const holder: LockHolder = {};
  try {
    for (let replans = 0; ; replans++) {
      const renameFails = caller.failedRenames.size > 0 && caller.failedRenames.has(key());
      try {
        return await planAndPerform({ holder, renameFails });
      } catch (error) {
        // Two mounts of one disk look alike until a rename between them fails.
        const mustCopy = systemCode(error) === "EXDEV" && !renameFails;
        if (replans === MAX_REPLANS || !(mustCopy || error instanceof OutOfDate)) throw error;
        if (!mustCopy) continue;
        if (caller.failedRenames.size >= REMEMBERED_RENAMES) caller.failedRenames.clear();
        caller.failedRenames.add(key());
        onRenameBecameCopy?.();
      }
    }
  } finally {
    if (holder.lock) await journal.unlock(holder);
  }
}
