/** What stands at a path now, in the terms that plans use. */

import { createHash } from "node:crypto";
import { attempt, isHostFailure, systemCode, ToolError } from "../base/errors.ts";
import { hashOfChunks } from "../base/hash.ts";
import { aliasOf } from "../base/host-paths.ts";
import { MIB } from "../base/limits.ts";
import { type FileItem, type Item, sameItem } from "../base/plan.ts";
import type { TaskContext } from "../base/task-context.ts";
import type { Chunks, ReadableHost, Stat } from "../hosts/host.ts";
import { chunksOf, withFile } from "../hosts/read-helpers.ts";

/** Disks keep coarse times, so a file this fresh may have changed again without its time showing it. */
const RACY_MS = 2500;
/** A larger file is better hashed where it lies. */
const FETCHED_FOR_HASH = MIB;

export function fileItem(
  { size, mode, uid, gid, modified, links, device, inode, sparse }: Stat,
  hash?: string,
): FileItem {
  const linked = links > 1 && { inode: `${device}:${inode}`, links };
  return { kind: "file", size, hash, mode, uid, gid, modified, ...linked, ...(sparse && { sparse }) };
}

async function hashed(host: ReadableHost, path: string, task: TaskContext): Promise<FileItem | undefined> {
  try {
    return await withFile(host, path, async (file) => fileItem(file.stat, await hashOfChunks(chunksOf(file, task))));
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

export const NO_HASH = -1;

/** Files up to `hashUpTo` bytes are read for their hash. */
export async function inspect(
  host: ReadableHost,
  path: string,
  task: TaskContext,
  hashUpTo = Infinity,
): Promise<Item | undefined> {
  const stat = await host.stat(path);
  switch (stat?.kind) {
    case undefined:
      return undefined;
    case "folder":
      return { kind: "folder", mode: stat.mode, uid: stat.uid, gid: stat.gid };
    case "link":
      return { kind: "link", target: await host.readLink(path), uid: stat.uid, gid: stat.gid };
    case "special":
      return { kind: "special" };
    case "file":
      if (stat.size > hashUpTo) return fileItem(stat);
      return stat.size <= FETCHED_FOR_HASH ? hashed(host, path, task) : fileItem(stat, await host.hashOf(path, task));
  }
}

/** A quick last look before a path is replaced. It reads a file only if size and time leave doubt. */
export async function isUnchanged(
  host: ReadableHost,
  path: string,
  expected: Item | undefined,
  task: TaskContext,
): Promise<boolean> {
  // A remote file's time is in whole seconds by another clock, and a small one comes in one round trip anyway.
  if (expected?.kind === "file" && expected.hash && expected.size <= FETCHED_FOR_HASH && aliasOf(path, host.paths)) {
    const now = await attempt(() => hashed(host, path, task));
    if (isHostFailure(now)) throw now;
    return !(now instanceof ToolError) && sameItem(now, expected);
  }
  const now = await inspect(host, path, task, NO_HASH);
  if (now?.kind !== "file" || expected?.kind !== "file" || !expected.hash) return sameItem(now, expected);
  if (now.size !== expected.size) return false;
  if (sameItem(now, expected) && (now.modified as number) < Date.now() - RACY_MS) return true;
  return sameItem(await inspect(host, path, task), expected);
}

/** Passes the chunks on, and fails at their end unless they have this hash. */
export async function* verified(chunks: Chunks, hash: string, mismatch: () => ToolError): AsyncGenerator<Buffer> {
  const actual = createHash("sha256");
  for await (const chunk of chunks) {
    actual.update(chunk);
    yield chunk;
  }
  if (actual.digest("hex") !== hash) throw mismatch();
}

export async function collected(chunks: Chunks): Promise<Buffer> {
  const copies: Buffer[] = [];
  for await (const chunk of chunks) copies.push(Buffer.from(chunk));
  return Buffer.concat(copies);
}
