import fs from "node:fs";
import { promisify } from "node:util";
import { ToolError } from "../../base/errors.ts";
import { KIB } from "../../base/limits.ts";
import { hasHoles } from "../../base/sparse-files.ts";
import type { Kind, OpenFile, Stat } from "../host.ts";
import { explainSystemError } from "../system-errors.ts";
import { openExactly } from "./exact-path.ts";

const readAsync = promisify(fs.read);
/** Up to here a read is over sooner than a trip to the thread pool would be. */
export const DIRECT_IO_BYTES = 256 * KIB;

export function kindOf(entry: fs.Dirent | fs.Stats): Kind {
  if (entry.isFile()) return "file";
  if (entry.isDirectory()) return "folder";
  return entry.isSymbolicLink() ? "link" : "special";
}

export function statOf(stats: fs.Stats): Stat {
  return {
    kind: kindOf(stats),
    size: stats.size,
    mode: stats.mode & 0o7777,
    uid: stats.uid,
    gid: stats.gid,
    modified: stats.mtimeMs,
    changed: stats.ctimeMs,
    created: stats.birthtimeMs,
    accessed: stats.atimeMs,
    device: stats.dev,
    inode: stats.ino,
    links: stats.nlink,
    sparse: hasHoles(stats.size, stats.blocks),
  };
}

export class LocalFile implements OpenFile {
  readonly path: string;
  readonly descriptor: number;
  readonly stat: Stat;
  readonly size: number;

  constructor(path: string) {
    this.path = path;
    this.descriptor = openExactly(path, fs.constants.O_RDONLY);
    this.stat = statOf(fs.fstatSync(this.descriptor));
    this.size = this.stat.size;
    if (this.stat.kind !== "file") {
      fs.closeSync(this.descriptor);
      throw new ToolError("INVALID_INPUT", `${path} is not a regular file.`, "Use stat to see what it is.");
    }
  }

  async read(offset: number, length: number, into?: Buffer): Promise<Buffer> {
    const buffer = into ?? Buffer.allocUnsafe(length);
    let filled = 0;
    try {
      for (let got = -1; got !== 0 && filled < length; filled += got) {
        const request = [this.descriptor, buffer, filled, length - filled, offset + filled] as const;
        got = length - filled <= DIRECT_IO_BYTES ? fs.readSync(...request) : (await readAsync(...request)).bytesRead;
      }
    } catch (error) {
      throw explainSystemError(error, this.path);
    }
    return buffer.subarray(0, filled);
  }

  async close(): Promise<void> {
    fs.closeSync(this.descriptor);
  }
}
