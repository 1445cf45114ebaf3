/** What folders held at earlier times: a table of each one's entries, a log of how that has changed, and the contents. */
import { ToolError } from "../base/errors.ts";
import type { Item } from "../base/plan.ts";

/** Why Haft has no copy of an entry. `full` means that the budget had no room for it. */
export type Gap = "ignored" | "denied" | "large" | "full" | "unreadable";

export interface TreeEntry {
  item: Item;
  /** Its inode and birth time, which a rename keeps. */
  identity: string;
  /** Its ctime. */
  changed: number;
  /** It was so fresh when it was read that another write might not show in its times. */
  isRacy?: boolean;
  gap?: Gap;
  /** Set on an ignored folder of which only some entries are covered. */
  isPartial?: boolean;
  /** In a log, on a `before` that is only the first sight of an entry in a folder that was not covered. */
  isRevealed?: boolean;
}

export interface Transition {
  path: string;
  before?: TreeEntry;
  after?: TreeEntry;
}

/** A position is a time in microseconds, raised where needed so that a tree's positions only grow. */
export interface TreeState {
  position: number;
  /** The log is whole after this position. Absent until the first scan has ended. */
  floor?: number;
}

export interface TreeUpdate {
  position: number;
  entries: Pick<Transition, "path" | "after">[];
  log: Transition[];
  contents: { hash: string; bytes: Uint8Array }[];
  /** Only this may start a tree. Any other fails if the tree has been pruned. */
  isFirst?: boolean;
  /** Whether it ends a scan. */
  isLast: boolean;
}

export interface Head {
  /** Absent if it is detached. */
  branch?: string;
  /** Absent before the first commit. */
  commit?: string;
  isRebasing?: boolean;
}

/** By tree, where it stood at one moment. `heads` are by work tree. */
export type Mark = Record<string, { position: number; heads?: Record<string, Head> }>;

/** A moment that one can go back to. */
export interface Moment {
  at: number;
  /** The changes with higher numbers came after it. */
  afterChange: number;
  mark?: Mark;
}

export interface Checkpoint extends Required<Moment> {
  principal: string;
  project: string;
  name: string;
}

/** A tree is named by its top folder. Its contents are read through `ImageStore`. */
export interface SnapshotStore {
  state(top: string): Promise<TreeState | undefined>;
  /** By name. With `names`, only those. */
  entriesIn(top: string, folder: string, names?: readonly string[]): Promise<Map<string, TreeEntry>>;
  ignoredPaths(top: string): Promise<string[]>;
  pathsOf(top: string, identities: readonly string[]): Promise<string[]>;
  /** The oldest first. */
  log(top: string, after: number, upTo: number): Promise<Transition[]>;
  /** The first position at which the tree is known to have been looked at, from `position` on. */
  firstLook(top: string, position: number): Promise<number | undefined>;
  save(top: string, update: TreeUpdate): Promise<void>;
  /** In bytes. */
  size(): Promise<number>;
  /** Drops all that is older than `before`; then, while it is over `maxSize`, the oldest up to `keepAfter`, but no tree in use. */
  prune(before: number, maxSize: number, keepAfter: number): Promise<void>;
  /** The newest first. With no principal, everyone's. */
  checkpoints(principal?: string): Promise<Checkpoint[]>;
  /** Durable. It replaces the one with the same principal, project and name. */
  saveCheckpoint(checkpoint: Checkpoint): Promise<void>;
}

/** Pruning goes below the limit, so that it is not needed again at once. */
const PRUNED_SHARE = 0.8;
const IN_USE_MS = 10 * 60_000;

/** The order in which either store prunes. */
export function pruning(store: {
  size(): number | Promise<number>;
  /** Those of the log before the first position, and of the trees before the second; in order. */
  positions(log: number, trees: number): Promise<{ position: number }[]>;
  dropBefore(log: number, trees: number): Promise<void>;
}): SnapshotStore["prune"] {
  return async (before, maxSize, keepAfter) => {
    if ((await store.size()) === 0) return;
    const idle = Math.min((Date.now() - IN_USE_MS) * 1000, keepAfter);
    await store.dropBefore(Math.min(before, keepAfter), Math.min(before, idle));
    for (let limit = maxSize; (await store.size()) > limit; limit = maxSize * PRUNED_SHARE) {
      const positions = await store.positions(keepAfter, idle);
      const last = positions[Math.floor(positions.length / 4)];
      if (!last) break;
      await store.dropBefore(last.position + 1, Math.min(last.position + 1, idle));
    }
  };
}

export function prunedInUse(top: string): ToolError {
  return new ToolError("STALE", `The snapshot of ${top} was pruned while in use.`, "Retry.");
}

/** From a row of either store's log. */
export function transitionOf(
  top: string,
  row: { path: string } & Record<"before" | "after", string | null>,
): Transition {
  const parsed = (json: string | null): TreeEntry | undefined => (json === null ? undefined : JSON.parse(json));
  return { path: top + row.path, before: parsed(row.before), after: parsed(row.after) };
}
