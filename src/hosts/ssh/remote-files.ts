/** What a host's files have in common, whether a shell or SFTP reaches them. */

import type { PlatformPath } from "node:path";
import { systemCode, ToolError } from "../../base/errors.ts";
import { hashOf } from "../../base/hash.ts";
import { onHost, withoutAlias } from "../../base/host-paths.ts";
import { KIB } from "../../base/limits.ts";
import { hasHoles } from "../../base/sparse-files.ts";
import type { Entry, Files, Kind, OpenFile, Stat } from "../host.ts";
import { explainSystemError } from "../system-errors.ts";
import type { SftpAttributes } from "./sftp.ts";

export interface Probe {
  stat: Stat;
  isWritable: boolean;
}

export interface RemoteFiles extends Omit<Files, "stat" | "isWritable" | "list" | "open" | "hashOf"> {
  probe(path: string): Promise<Probe | undefined>;
  /** With the `stat` of each file that is known to have no other hard link. */
  list(folder: string): Promise<(Entry & { stat?: Stat })[]>;
  open(path: string): Promise<OpenFile & Probe>;
}

/** A file up to this size comes whole with the answer that opens it. */
export const SMALL_FILE = 128 * KIB;
export const MAX_LINK_HOPS = 40;

const KINDS: Record<number, Kind> = { 4: "folder", 8: "file", 10: "link" };
const SYSTEM_WORDS: Record<string, RegExp> = {
  ENOENT: /No such file|nonexistent|not exist/i,
  EACCES: /Permission denied/i,
  EPERM: /not permitted/,
  EROFS: /Read-only file/i,
  EEXIST: /exists|cannot overwrite existing/,
  ENOSPC: /No space|quota|I\/O error/i,
  ENOTDIR: /Not a directory/i,
  ENAMETOOLONG: /too long/,
  EBUSY: /busy/,
  ELOOP: /Too many levels|Symbolic link loop/,
};

export function codeIn(words: string): string | undefined {
  return Object.keys(SYSTEM_WORDS).find((code) => SYSTEM_WORDS[code]?.test(words));
}

export function systemError(code: string | undefined, path: string, words = code): ToolError {
  return explainSystemError(Object.assign(new Error(words), { code, syscall: "ssh" }), path) as ToolError;
}

export function redirected(path: string): ToolError {
  return new ToolError("ACCESS_DENIED", `${path} was moved or replaced by a link while in use.`, "Retry.");
}

export function notRegular(path: string): ToolError {
  return new ToolError("INVALID_INPUT", `${path} is not a regular file.`, "Use stat to see what it is.");
}

export function unlessMissing<T>(answer: Promise<T>): Promise<T | undefined> {
  return answer.catch((error: unknown) =>
    ["ENOENT", "ENOTDIR"].includes(systemCode(error) ?? "") ? undefined : Promise.reject(error),
  );
}

export function byName(a: Entry, b: Entry): number {
  return a.name < b.name ? -1 : 1;
}

/** One host's paths and numbers, as it has them and as Haft does. */
export class Spelling {
  readonly alias: string;
  readonly paths: PlatformPath;
  /** Sets this host's disks apart from every other's. */
  readonly #firstDevice: number;

  constructor(alias: string, paths: PlatformPath) {
    [this.alias, this.paths] = [alias, paths];
    this.#firstDevice = -Number.parseInt(hashOf(alias).slice(0, 5), 16) * 2 ** 32;
  }

  own(path: string): string {
    return withoutAlias(path, this.paths);
  }

  full(own: string): string {
    return onHost(this.alias, own, this.paths);
  }

  stat(
    { size = 0, uid = 0, gid = 0, mode = 0, mtime = 0, atime = mtime }: SftpAttributes,
    [device = 0, inode = 0, links = 1, sectors = Infinity]: number[] = [],
  ): Stat {
    const times = { modified: mtime * 1000, changed: mtime * 1000, created: 0, accessed: atime * 1000 };
    const place = { device: this.#firstDevice - device, inode, links, sparse: hasHoles(size, sectors) };
    return { kind: KINDS[mode >> 12] ?? "special", size, mode: mode & 0o7777, uid, gid, ...times, ...place };
  }
}
