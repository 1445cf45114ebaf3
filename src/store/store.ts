/**
 * Everything that Haft keeps between calls and shares between processes. Each method is atomic, takes and returns plain
 * data, and fails with a `ToolError`. `test/store/contract.test.ts` holds an implementation to this.
 */

import { ToolError } from "../base/errors.ts";
import type { ChangeStore, ImageStore } from "./changes.ts";
import type { CommandStore } from "./commands.ts";
import type { ConfirmationStore } from "./confirmations.ts";
import type { LockStore } from "./locks.ts";
import type { NoteStore, SummaryStore } from "./notes.ts";
import type { QueueStore } from "./queue.ts";
import type { Replicas } from "./replicas.ts";
import type { SnapshotStore } from "./snapshots.ts";

export interface Store {
  /** Where it is, for messages. */
  location: string;
  changes: ChangeStore;
  images: ImageStore;
  commands: CommandStore;
  snapshots: SnapshotStore;
  locks: LockStore;
  confirmations: ConfirmationStore;
  memory: MemoryStore;
  notes: NoteStore;
  summaries: SummaryStore;
  queue: QueueStore;
  replicas?: Replicas;
  /** Also gives up this process's locks and leases. */
  close(): Promise<void>;
}

export type StorePart = Exclude<keyof Store, "location" | "replicas" | "close">;

/** What replicas remember of a caller, so that its next call may reach any of them. Entries last a day. */
export interface MemoryStore {
  /** Writes `changed`, and returns all that any process has written after `position`. A null value is a deletion. */
  exchange(
    owner: string,
    changed: MemoryEntry[],
    position: number,
  ): Promise<{ entries: MemoryEntry[]; position: number }>;
}

export type MemoryEntry = [key: string, value: unknown];

export class Damaged extends ToolError {
  readonly path: string;

  constructor(path: string, detail: string) {
    super("IO_ERROR", `Haft's ${path} is damaged (${detail}).`, "The user must restore it or move its folder aside.");
    this.path = path;
  }
}
