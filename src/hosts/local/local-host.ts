/** This machine. Calls that take microseconds are made directly; long reads, writes and syncs go to the thread pool. */

import fs from "node:fs";
import { homedir } from "node:os";
import paths from "node:path";
import { promisify } from "node:util";
import { BoundedCache } from "../../base/bounded-cache.ts";
import { systemCode } from "../../base/errors.ts";
import { STAGED } from "../../base/paths.ts";
import type { Attributes } from "../../base/plan.ts";
import { withoutHoles } from "../../base/sparse-files.ts";
import type { Entry, LocalHost } from "../host.ts";
import { hashByReading, stampOf } from "../read-helpers.ts";
import { explainSystemError } from "../system-errors.ts";
import { atEntry, inFolder, openExactly, renameOver } from "./exact-path.ts";
import { DIRECT_IO_BYTES, kindOf, LocalFile, statOf } from "./local-file.ts";
import { attributesToKeep, extendedAttributesOf, setAttributes } from "./metadata.ts";
import { ripgrep } from "./ripgrep.ts";
import { eventsSoFar, hasExactEvents, watchTree } from "./watcher.ts";

const writeAsync = promisify(fs.write);
const fsyncAsync = promisify(fs.fsync);
const WINDOWS = process.platform === "win32";
const MAX_LINK_HOPS = 40;
const LARGE_FOLDER = 2000;
const KEPT_ENTRIES = 200_000;

async function asToolError<T>(path: string, action: () => T | Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    throw explainSystemError(error, path);
  }
}

async function using<T>(descriptor: number, use: (descriptor: number) => T | Promise<T>): Promise<T> {
  try {
    return await use(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

function resolveLinks(path: string, hops: { left: number }): string {
  try {
    return fs.realpathSync.native(path);
  } catch (error) {
    if (systemCode(error) === "ELOOP" || hops.left < 0) throw error;
  }
  const parent = paths.dirname(path);
  if (parent === path) return path;
  const entry = paths.join(resolveLinks(parent, hops), paths.basename(path));
  let target: string;
  try {
    target = fs.readlinkSync(entry);
  } catch {
    return entry;
  }
  hops.left--;
  return resolveLinks(paths.resolve(paths.dirname(entry), target), hops);
}

async function writeAll(descriptor: number, bytes: Buffer, offset: number): Promise<void> {
  for (let done = 0; done < bytes.length; ) {
    const request = [descriptor, bytes, done, bytes.length - done, offset + done] as const;
    done += bytes.length <= DIRECT_IO_BYTES ? fs.writeSync(...request) : (await writeAsync(...request)).bytesWritten;
  }
}

/** Leaves the blocks of zeros out, wherever the file has zeros already. The caller sets the file's size. */
async function writeSparsely(descriptor: number, bytes: Buffer, offset: number, old?: Buffer): Promise<void> {
  const changed = old ? bytes.map((byte, at) => byte | (old[at] ?? 0)) : bytes;
  for (const [{ length }, at] of withoutHoles(changed as Buffer, offset))
    await writeAll(descriptor, bytes.subarray(at - offset, at - offset + length), at);
}

function setFolderAttributes(path: string, attributes: Attributes): Promise<unknown> | undefined {
  if (WINDOWS || attributes.mode === undefined) return undefined;
  return using(openExactly(path, fs.constants.O_RDONLY), (descriptor) => setAttributes(path, descriptor, attributes));
}

/** Each page of a walk lists its folders again, which for a huge one would be most of the cost. */
const largeFolders = new BoundedCache<{ stamp: string; entries: Entry[] }>(KEPT_ENTRIES);

function entriesOf(path: string, pinned: string): Entry[] {
  const [known, start] = [largeFolders.get(path), Date.now()];
  const stamp = (): string | undefined => stampOf(statOf(fs.statSync(pinned)), start);
  if (known && known.stamp === stamp()) return known.entries;
  const entries = fs
    .readdirSync(pinned, { withFileTypes: true })
    .map((entry) => ({ name: entry.name, kind: kindOf(entry) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const now = entries.length >= LARGE_FOLDER ? stamp() : undefined;
  if (now) largeFolders.set(path, { stamp: now, entries }, entries.length);
  return entries;
}

export const localHost: LocalHost = {
  paths,
  home: homedir(),
  searcher: ripgrep,
  watch: watchTree,
  hasExactEvents,
  eventsSoFar,
  repository: async (folder, signal) => (await import("./git.ts")).localRepository(folder, signal),

  realPath: (path) => asToolError(path, () => resolveLinks(path, { left: MAX_LINK_HOPS })),

  async stat(path) {
    try {
      const stats = atEntry(path, (pinned) => fs.lstatSync(pinned, { throwIfNoEntry: false }));
      return stats && statOf(stats);
    } catch (error) {
      if (systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR") return undefined;
      throw explainSystemError(error, path);
    }
  },

  readLink: (path) => asToolError(path, () => atEntry(path, (pinned) => fs.readlinkSync(pinned))),

  async isWritable(path) {
    try {
      fs.accessSync(path, fs.constants.W_OK);
      return true;
    } catch {
      return false;
    }
  },

  list: (folder, unchecked) =>
    asToolError(folder, () =>
      unchecked ? entriesOf(folder, folder) : inFolder(folder, (pinned) => entriesOf(folder, pinned)),
    ),

  open: (path) => asToolError(path, () => new LocalFile(path)),

  hashOf: (path, task) => hashByReading(localHost, path, task),

  extendedAttributes: (path) => asToolError(path, () => extendedAttributesOf(path)),

  createFile: (path, chunks, { replaces, sparse, modified, ...attributes }) =>
    // The file's own name is a temporary one, which would mean nothing to the caller.
    asToolError(paths.dirname(path), () => {
      const initialMode = attributes.mode === undefined ? 0o666 : 0o600;
      return using(
        atEntry(path, (pinned) => fs.openSync(pinned, "wx", initialMode)),
        async (descriptor) => {
          const xattrs = replaces ? await attributesToKeep(replaces) : attributes.xattrs;
          if (replaces && !xattrs) return false;
          let offset = 0;
          for await (const chunk of chunks) {
            await (sparse ? writeSparsely : writeAll)(descriptor, chunk, offset);
            offset += chunk.length;
          }
          if (sparse) fs.ftruncateSync(descriptor, offset);
          if (modified !== undefined) fs.futimesSync(descriptor, new Date(), modified / 1000);
          const isAsAsked = await setAttributes(path, descriptor, { ...attributes, xattrs });
          await fsyncAsync(descriptor);
          return isAsAsked;
        },
      );
    }),

  overwrite: (path, offset, bytes) =>
    asToolError(path, () =>
      using(
        openExactly(path, fs.constants.O_RDWR | (offset === "end" ? fs.constants.O_APPEND : 0)),
        async (descriptor) => {
          if (offset === "end") {
            fs.writeFileSync(descriptor, bytes);
            return fsyncAsync(descriptor);
          }
          const end = offset + bytes.length;
          const { size, sparse } = statOf(fs.fstatSync(descriptor));
          if (sparse && bytes.length > 0)
            await writeSparsely(descriptor, bytes, offset, fs.readFileSync(descriptor).subarray(offset));
          else await writeAll(descriptor, bytes, offset);
          if (sparse || size > end) fs.ftruncateSync(descriptor, end);
          await fsyncAsync(descriptor);
        },
      ),
    ),

  createFolder: (path, attributes) =>
    asToolError(path, async () => {
      atEntry(path, (pinned) => fs.mkdirSync(pinned, attributes.mode));
      await setFolderAttributes(path, attributes);
    }),

  createLink: (path, target, { uid, gid } = {}) =>
    asToolError(path, () =>
      atEntry(path, (pinned) => {
        fs.symlinkSync(target, pinned);
        try {
          if (uid !== undefined && gid !== undefined) fs.lchownSync(pinned, uid, gid);
        } catch {
          // It stays this user's.
        }
      }),
    ),

  createHardLink: (path, existing) =>
    asToolError(path, () => atEntry(existing, (source) => atEntry(path, (pinned) => fs.linkSync(source, pinned)))),

  setFolderMode: (path, mode) => asToolError(path, async () => void (await setFolderAttributes(path, { mode }))),

  rename: (from, to, isDurable) =>
    asToolError(STAGED.test(paths.basename(to)) ? from : to, async () => {
      atEntry(from, (source) => atEntry(to, (destination) => renameOver(source, destination)));
      if (isDurable) await localHost.syncFolder(paths.dirname(to));
    }),

  remove: (path, kind) =>
    asToolError(path, () =>
      atEntry(path, (pinned) => (kind === "folder" ? fs.rmdirSync(pinned) : fs.unlinkSync(pinned))),
    ),

  async syncFolder(path) {
    if (WINDOWS) return;
    try {
      await using(fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_DIRECTORY), fsyncAsync);
    } catch (error) {
      // Some file systems cannot sync a folder, and a folder that has gone needs none.
      if (!["EINVAL", "ENOTSUP", "EACCES", "ENOENT", "ENOTDIR", "ELOOP"].includes(systemCode(error) ?? ""))
        throw explainSystemError(error, path);
    }
  },
};
