import type { PlatformPath } from "node:path";
import type { Attributes, ExtendedAttributes, Owner } from "../base/plan.ts";
import type { TaskContext } from "../base/task-context.ts";
import type { Query } from "../text/search-pattern.ts";

export type Kind = "file" | "folder" | "link" | "special";

export interface Entry {
  name: string;
  kind: Kind;
}

export interface Stat extends Required<Omit<Attributes, "xattrs">> {
  kind: Kind;
  size: number;
  modified: number;
  /** When it or its attributes last changed. Unlike `modified`, no program can set this. */
  changed: number;
  created: number;
  accessed: number;
  device: number;
  inode: number;
  links: number;
  sparse: boolean;
}

/** Bytes that can be read at any offset. */
export interface ByteSource {
  size: number;
  /** Fewer bytes than asked for only at the end. `into` lets a long scan reuse one buffer. */
  read(offset: number, length: number, into?: Buffer): Promise<Buffer>;
}

export interface OpenFile extends ByteSource {
  path: string;
  stat: Stat;
  /** Set where the bytes are not the file's own, but its text in memory. */
  decodedFrom?: OpenFile;
  close(): Promise<void>;
}

export type Chunks = Iterable<Buffer> | AsyncIterable<Buffer>;

export interface FoundLine {
  /** Index into the files that were searched. */
  file: number;
  line: number;
  /** Where the line starts, in UTF-8 bytes after any BOM. */
  offset: number;
  isMatch: boolean;
  /** Cut around the match if the line is long. */
  text: string;
}

export interface FoundMatch {
  /** In UTF-8 bytes after any BOM. */
  start: number;
  matched: Buffer;
  replacement?: Buffer;
}

export type Tally = "files" | "lines" | "matches";

/** Matching in files that the caller has chosen: which files to look at is never the searcher's decision. */
export interface Searcher {
  /** Counts for the files that match, and the files that could not be read. A folder among `relativePaths` means the files directly in it. */
  count(
    query: Query,
    tally: Tally,
    folder: string,
    relativePaths: readonly string[],
    task: TaskContext,
  ): Promise<{ counts: Map<string, number>; unreadable: string[] }>;
  /** In order. With `offset`, the first file is searched from that byte, and its lines count from there. */
  lines(
    query: Query,
    files: readonly OpenFile[],
    options: { context: number; offset?: number },
    task: TaskContext,
  ): AsyncIterable<FoundLine[]>;
  /** Every match of each file, with `template` expanded for it. */
  matches(
    query: Query,
    files: readonly OpenFile[],
    template: string | undefined,
    task: TaskContext,
  ): Promise<FoundMatch[][]>;
}

/** Tells of changes to the entries of the folders that are added to it. */
export interface Watcher {
  /** False if the system will not watch it. */
  add(folder: string): boolean;
  remove(folder: string): void;
  close(): void;
}

/**
 * A machine's files. Apart from `realPath`, every method takes a path whose links are already
 * resolved, acts on exactly that path, and fails if a link has appeared on the way to it. That is
 * what lets the guard judge paths as text. Failures are `ToolError`s.
 */
export interface ReadableFiles {
  /** Resolves links, dangling ones too, as far as the path exists. */
  realPath(path: string): Promise<string>;
  /** Describes a link itself. Undefined if nothing is there. */
  stat(path: string): Promise<Stat | undefined>;
  readLink(path: string): Promise<string>;
  isWritable(path: string): Promise<boolean>;
  /** Sorted by name. `unchecked` is quicker, but may follow a new link: `stat` or `open` an entry before showing it. */
  list(folder: string, unchecked?: boolean): Promise<Entry[]>;
  /** Regular files only. */
  open(path: string): Promise<OpenFile>;
  /** The SHA-256 of a file, worked out where it lies if that is possible. */
  hashOf(path: string, task: TaskContext): Promise<string>;
}

/** A file below a folder. */
export interface TreeFile {
  /** Relative, with forward slashes. */
  path: string;
  stat: Stat;
  /** Whether its times will differ after any later change. */
  isSettled: boolean;
}

export type Offset = number | "end";

export interface NewFile extends Attributes {
  /** These two only tell a host how best to write it. */
  size?: number;
  isOneOfMany?: boolean;
  /** The path that it will be renamed to. */
  becomes?: string;
  modified?: number;
  sparse?: boolean;
  /** The file in the same folder that it will replace. If that one's attributes cannot be copied, nothing is written. */
  replaces?: string;
}

export interface Files extends ReadableFiles {
  /** Undefined where they cannot be read. */
  extendedAttributes(path: string): Promise<ExtendedAttributes | undefined>;
  /** Writes a file that must not exist, durably. Returns whether it could be given its owner and attributes. */
  createFile(path: string, chunks: Chunks, options: NewFile): Promise<boolean>;
  /** Writes `bytes` at `offset` of an existing file and ends it there, durably. At its `end`, what others append meanwhile stays. */
  overwrite(path: string, offset: Offset, bytes: Buffer): Promise<void>;
  createFolder(path: string, attributes: Attributes): Promise<void>;
  /** It gets its owner only where the system lets this user give files away. */
  createLink(path: string, target: string, owner?: Owner): Promise<void>;
  createHardLink(path: string, existing: string): Promise<void>;
  setFolderMode(path: string, mode: number): Promise<void>;
  /** Replaces a file at `to`. `isDurable` spares a `syncFolder`, for a rename within one folder. */
  rename(from: string, to: string, isDurable?: boolean): Promise<void>;
  /** A file, a link or an empty folder. */
  remove(path: string, kind: Kind): Promise<void>;
  /** Makes the folder's entries durable. */
  syncFolder(path: string): Promise<void>;
}

export interface GitBlob {
  id: string;
  size: number;
}

/** Paths are relative to the folder that it was opened in, with forward slashes, and only those below that folder. */
export interface Repository {
  commitNamed(name: string): Promise<string | undefined>;
  /** Stands for a commit with no files. */
  emptyTree(): Promise<string>;
  /** The last one before that time. */
  commitAt(time: number): Promise<string | undefined>;
  filesOf(commit: string): Promise<Map<string, GitBlob>>;
  /** As the disk is now, with the untracked files that are not ignored. */
  differingFrom(commit: string): Promise<string[]>;
  /** By path, the commit that `commit` records for each submodule that is there now. None for a newer one. */
  submodulesAt(commit: string): Promise<Map<string, string | undefined>>;
  read(blobs: readonly GitBlob[]): Promise<(Buffer | undefined)[]>;
}

export interface ReadableHost extends ReadableFiles {
  paths: PlatformPath;
  home: string;
  searcher: Searcher;
}

/** What this machine and an SSH host can both do. */
export interface Host extends ReadableHost, Files {}

export interface LocalHost extends Host {
  /** `onChange` gets no path when events may have been lost. */
  watch(top: string, onChange: (path?: string) => void): Watcher;
  /** Whether every change on this folder's disk has given its event by the time that `eventsSoFar` resolves. */
  hasExactEvents(folder: string): boolean;
  eventsSoFar(): Promise<void>;
  repository(folder: string, signal: AbortSignal): Promise<Repository>;
}
