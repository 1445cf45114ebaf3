/** The history of changes, and the file contents (images) that undo needs. */

import { MIB } from "../base/limits.ts";
import type { Plan, Step } from "../base/plan.ts";
import type { Mark } from "./snapshots.ts";

export interface Project {
  path: string;
  /** Stays the same when the folder is renamed. Absent on a disk that keeps no birth times, as inodes are reused. */
  identity?: string;
}

export interface Author {
  principal: string;
  caller: string;
  /** The client program's own name for itself. */
  client: string;
  tool: string;
  roots: readonly string[];
  project: Project;
}

/**
 * `running` is rolled back after a crash; `purging` only has deleted files left to clear away. Of a
 * `pruned` one only the row is left, so that undo does not step over it unawares.
 */
export type ChangeState = "running" | "purging" | "done" | "pruned";

export interface ChangeDetails extends Pick<Plan, "alsoUndoes" | "carriesListed"> {
  /** Where the trees stood just before it. */
  mark?: Mark;
  /** By the path of a file that it has written in place, the other names that a snapshot knew for it. */
  hardLinks?: Record<string, string[]>;
  /** Set if a command made it, and it was recorded after the fact. Secrets are masked. */
  command?: string;
  /** Why it may hold more or less than that command did. */
  doubt?: string;
  /** Some of the paths that the command changed, and that undo cannot bring back. */
  gaps?: string[];
}

export interface Change extends Omit<Author, "project"> {
  details: ChangeDetails;
  /** The process that made it. */
  owner: string;
  /** Its folder. */
  project: string;
  id: number;
  at: number;
  state: ChangeState;
  permanent: boolean;
  undoes: number | null;
  undoneBy: number | null;
}

export interface RecordedStep extends Step {
  inPlace?: boolean;
}

export interface ChangeFilter {
  principal?: string;
  caller?: string;
  /** Changes that touch this path or anything below it; `separator` is its host's. */
  touching?: { path: string; separator: string };
  /** Besides those, the changes of projects at or below that path, which may have touched only other machines. */
  withProjects?: boolean;
  /** Leaves out undos, and what is undone. */
  standing?: boolean;
  /** Only those with higher numbers. */
  after?: number;
  withRunning?: boolean;
  client?: string;
  /** Part of a path, after that of `touching`. ASCII letters match in either case. */
  pathPart?: string;
  /** Part of a path, a command or a tool's name. */
  text?: string;
}

/** The changes of one connection. Where a caller has no connections, those of one day. */
export interface ChangeGroup extends Pick<Author, "principal" | "caller" | "client"> {
  first: number;
  last: number;
  count: number;
  at: number;
}

export interface NewChange extends Author, Pick<Plan, "permanent" | "undoes"> {
  details?: ChangeDetails;
  /** What it counts for against the journal's limit. */
  size: number;
}

/** An addition to a running change. With `steps`, it and all earlier ones survive a power cut. */
export interface ChangeRecord {
  /** An image without `bytes` is stored already, or follows through `ImageStore.write`. */
  images: { hash: string; bytes?: Uint8Array }[];
  /** Each replaces the step at its position. */
  steps?: [position: number, step: RecordedStep][];
}

export interface ChangeStore {
  get(id: number): Promise<Change | undefined>;
  /** One page of finished changes with numbers below `before`, newest first. */
  find(filter: ChangeFilter, before?: number): Promise<Change[]>;
  /** All that `find` would give, in groups; the latest first. */
  groups(filter: ChangeFilter, before?: number): Promise<ChangeGroup[]>;
  /** Who has made the changes with higher numbers, and where. */
  authors(after: number): Promise<Pick<Change, "principal" | "client" | "project">[]>;
  steps(id: number): Promise<RecordedStep[]>;
  /** The highest number up to which no change is still running. */
  lastSettled(): Promise<number>;
  isAlive(owner: string): Promise<boolean>;
  /** Starts a change under a lock, or adds to the one with this number. Returns the number. */
  record(token: string, change: NewChange | number, record: ChangeRecord): Promise<number>;
  /** Commits durably, and marks what the change undoes. `done` also releases its lock. */
  finish(id: number, state: "purging" | "done"): Promise<void>;
  /** For a change that has been rolled back. */
  forget(id: number): Promise<void>;
  /** Drops old changes, the content of those that exceed their project's `maxSize`, and unused images. */
  prune(madeBefore: number, maxSize: number): Promise<void>;
  isProject(path: string): Promise<boolean>;
  /** The other paths under which changes were made in this same folder. */
  otherPlacesOf(project: Required<Project>): Promise<string[]>;
  /** Whether a change that stands has moved one of `sources` to `path` or a folder above it. */
  hasMoved(sources: readonly string[], path: string): Promise<boolean>;
  /** Rewrites the paths in the finished changes of a project whose folder was `old`. */
  relocate(old: string, project: Required<Project>): Promise<void>;
}

/** An image up to this size goes in with its `ChangeRecord`. Larger ones are written and read in chunks of it. */
export const IMAGE_CHUNK = MIB;

/** Images are stored once by hash, and kept while any change uses them. The contents of snapshots are read here too. */
export interface ImageStore {
  has(hash: string): Promise<boolean>;
  /** Shorter than `IMAGE_CHUNK` only at the end. */
  read(hash: string, offset: number): Promise<Uint8Array>;
  /** `upload` tells apart writers of the same image. */
  write(hash: string, upload: string, offset: number, bytes: Uint8Array): Promise<void>;
  /** Makes an upload durable and readable. With no `size`, discards it. */
  endWrite(hash: string, upload: string, size?: number): Promise<void>;
}

export async function* findChanges(
  changes: ChangeStore,
  filter: ChangeFilter,
  before?: number,
): AsyncGenerator<Change> {
  for (
    let page = await changes.find(filter, before);
    page.length > 0;
    page = await changes.find(filter, page.at(-1)?.id)
  )
    yield* page;
}
