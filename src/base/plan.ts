/** A change as plain data. Tools make plans; only the journal carries them out. */
import { ToolError } from "./errors.ts";

/** By name, in base64. */
export type ExtendedAttributes = Record<string, string>;

/** A file's own ACL on Linux, and the one that a folder hands down. */
export const ACL_ATTRIBUTES = ["system.posix_acl_access", "system.posix_acl_default"];

export interface Owner {
  uid?: number;
  gid?: number;
}

export interface Attributes extends Owner {
  mode?: number;
  /** Filled in by the journal, for what it may have to bring back. */
  xattrs?: ExtendedAttributes;
}

export interface FileItem extends Attributes {
  kind: "file";
  size: number;
  /** Absent where reading the content would be wasted; size and time then stand for it. */
  hash?: string;
  modified?: number;
  /** Set when the file has other hard links, which must keep sharing its content. */
  inode?: string;
  /** How many names it has, if several. */
  links?: number;
  /** Whether it has holes, which take no room on the disk. */
  sparse?: boolean;
  /** For a file too large to keep: the end that a step adds or takes off, which is all that the journal has of it. */
  tail?: { size: number; hash: string };
}

/** What stands at a path. */
export type Item =
  FileItem | ({ kind: "folder" } & Attributes) | ({ kind: "link"; target: string } & Owner) | { kind: "special" };

export interface ByteSplice {
  start: number;
  end: number;
  bytes: Buffer;
}

/** Where a file's new bytes come from. All but the first keep a large plan small. */
export type Content =
  // `origin` is the file that a new one was made from; `encoding`, the one that the caller named.
  | { from: "bytes"; bytes: Buffer; append?: boolean; origin?: string; encoding?: string }
  | { from: "splices"; splices: ByteSplice[] }
  // A large file is hashed only as it is copied; until then, `modified` stands for its content.
  | { from: "file"; path: string; modified?: number }
  | { from: "tail"; bytes: Buffer }
  | { from: "journal" };

/** One path going from `before` to `after`; a missing item means that nothing is there. */
export interface Step {
  path: string;
  before?: Item;
  after?: Item;
  /** Makes the step a rename of `after` from this path. */
  source?: string;
  content?: Content;
  /** Makes a new file a hard link to this one, which has the same content. */
  linkTo?: string;
  /** The entry whose extended attributes and ACL a new one takes over. */
  metadataFrom?: string;
}

/** A reason to ask the user first. */
export interface Risk {
  reason: string;
  /** It can be undone, so it goes ahead where the client cannot ask. */
  mild?: boolean;
  /** What the caller could do to need no confirmation. */
  alternative?: string;
}

export interface Plan {
  steps: Step[];
  risks: Risk[];
  /** The journal keeps no content for it, so it cannot be undone. */
  permanent: boolean;
  undoes?: number;
  alsoUndoes?: number[];
  /** Set if it comes from a command, which may have changed sensitive and write-protected files. They all go along. */
  carriesListed?: boolean;
  /** Sensitive and write-protected paths that only go along with their folder, unread and unchanged. */
  carried?: ReadonlySet<string>;
}

export function isRemoval(step: Step): boolean {
  return step.after === undefined;
}

export function tailOf({ before, after }: Step): FileItem["tail"] {
  return before?.kind === "file" && after?.kind === "file" ? (after.tail ?? before.tail) : undefined;
}

/** Whether all that a step changes is the mode of a folder. */
export function setsFolderMode({ before, after }: Step): boolean {
  return before?.kind === "folder" && after?.kind === "folder";
}

export function modeOf(item: Item | undefined): number | undefined {
  return item?.kind === "file" || item?.kind === "folder" ? item.mode : undefined;
}

export function pathsOf(step: Step): string[] {
  return step.source === undefined ? [step.path] : [step.source, step.path];
}

/** Whether two items hold the same thing. Modes and owners do not count. */
export function sameItem(a: Item | undefined, b: Item | undefined): boolean {
  if (a?.kind === "file" && b?.kind === "file") {
    return a.hash && b.hash ? a.hash === b.hash : a.size === b.size && a.modified === b.modified;
  }
  if (a?.kind === "link" && b?.kind === "link") return a.target === b.target;
  return a?.kind === b?.kind;
}

export function hashIn(item: Item | undefined): string | undefined {
  return item?.kind === "file" ? item.hash : undefined;
}

export function spliced(bytes: Buffer, splices: readonly ByteSplice[]): Buffer {
  const parts: Buffer[] = [];
  let position = 0;
  for (const splice of splices) {
    parts.push(bytes.subarray(position, splice.start), splice.bytes);
    position = splice.end;
  }
  return Buffer.concat([...parts, bytes.subarray(position)]);
}

/** Whether a tool made its content, which is then no copy of a file or of an earlier version. */
export function hasToolMadeContent({ content }: Step): boolean {
  return content?.from === "bytes" || content?.from === "splices";
}

export function refuseOverwriting({ risks }: Plan): void {
  const replacement = risks.find(({ alternative }) => alternative);
  if (replacement)
    throw new ToolError("ALREADY_EXISTS", replacement.reason, "Delete it first, or choose another name.");
}
