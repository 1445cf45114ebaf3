/** Locks on paths and all below them, shared by the processes that use one store. */

export interface Lock {
  /** Also names the temporary files of the change that runs under this lock. */
  token: string;
  /** `/`-separated. A key covers every key below it. */
  keys: readonly string[];
}

export interface HeldLock extends Lock {
  /** `ID@MACHINE`; empty once it has been given up. */
  owner: string;
  change: number | null;
  /** Its owner has died or given it up, so any process may adopt it. */
  isOrphan: boolean;
}

export interface LockStore {
  /** Takes all the keys or none. Returns the lock that stands in the way, if one does. */
  take(lock: Lock): Promise<HeldLock | undefined>;
  /** If its change is unfinished, the lock stays as an orphan, for any process to recover. */
  release(token: string): Promise<void>;
  /** The orphans, and the locks that a live process has adopted. */
  unsettled(): Promise<HeldLock[]>;
  /** False if another process was quicker. */
  adopt(lock: HeldLock): Promise<boolean>;
}

/** For each of `keys`, whether one of `held` covers it. */
export function covered(keys: readonly string[], held: readonly string[]): boolean[] {
  const all = new Set(held);
  return keys.map((key) => {
    for (let end = key.length; end > 0; end = key.lastIndexOf("/", end - 1))
      if (all.has(key.slice(0, end))) return true;
    return false;
  });
}
