/** Ways to read that work on any host. */

import type { PlatformPath } from "node:path";
import { attempt, isHostFailure, ToolError } from "../base/errors.ts";
import { hashOfChunks } from "../base/hash.ts";
import { aliasOf } from "../base/host-paths.ts";
import { MIB } from "../base/limits.ts";
import { childOf } from "../base/paths.ts";
import type { TaskContext } from "../base/task-context.ts";
import type { ByteSource, Kind, OpenFile, ReadableHost, Stat } from "./host.ts";

export async function withFile<T>(
  host: Pick<ReadableHost, "open">,
  path: string,
  use: (file: OpenFile) => Promise<T>,
): Promise<T> {
  const file = await host.open(path);
  try {
    return await use(file);
  } finally {
    await file.close();
  }
}

export function sourceOf(bytes: Buffer): ByteSource {
  return { size: bytes.length, read: async (offset, length) => bytes.subarray(offset, offset + length) };
}

/** Each chunk is valid only until the next is asked for, which keeps memory flat. */
export async function* chunksOf(source: ByteSource, task: TaskContext, from = 0): AsyncGenerator<Buffer> {
  const length = source.size > 0 ? Math.min(MIB, Math.max(source.size - from, 0) + 1) : MIB;
  const reused = Buffer.allocUnsafe(length);
  for (let offset = from; ; offset += length) {
    await task.pause(() => `read ${Math.round((100 * offset) / source.size)}%`);
    const chunk = await source.read(offset, length, reused);
    if (chunk.length > 0) yield chunk;
    if (chunk.length < length) return;
  }
}

/** The whole content, or undefined if it is over `limit`. Files in /proc are longer than they say. */
export async function readAll(source: ByteSource, limit = Infinity): Promise<Buffer | undefined> {
  for (let length = source.size + 1; length <= limit + 1; length = Math.min(limit + 1, 8 * length + 4096)) {
    const bytes = await source.read(0, length);
    if (bytes.length < length) return bytes;
    if (length > limit) break;
  }
  return undefined;
}

export function readFile(host: ReadableHost, path: string): Promise<Buffer> {
  return withFile(host, path, async (file) => (await readAll(file)) as Buffer);
}

export function hashByReading(host: Pick<ReadableHost, "open">, path: string, task: TaskContext): Promise<string> {
  return withFile(host, path, (file) => hashOfChunks(chunksOf(file, task)));
}

/** Undefined if it has gone or cannot be examined. Only a failure of the whole host is thrown. */
export async function statIfAble(host: ReadableHost, path: string): Promise<Stat | undefined> {
  const stat = await attempt(() => host.stat(path));
  if (isHostFailure(stat)) throw stat;
  return stat instanceof ToolError ? undefined : stat;
}

/** How many requests to have under way. On a distant host, the time goes into waiting. */
export function widthAt(path: string, paths: PlatformPath): number {
  return aliasOf(path, paths) === undefined ? 1 : 256;
}

export type LeavesOut = (path: string, kind: Kind) => boolean;

/** Everything below a folder, each folder before its content. No ignore rule counts, and no link is followed. */
export async function* everythingIn(
  host: ReadableHost,
  folder: string,
  task: TaskContext,
  isLeftOut?: LeavesOut,
): AsyncGenerator<{ path: string; kind: Kind }> {
  for (const waiting = [folder]; waiting.length > 0; ) {
    const some = waiting.splice(-widthAt(folder, host.paths));
    const listings = await Promise.all(
      some.map(async (current) => (await host.list(current)).map((entry) => ({ current, ...entry }))),
    );
    for (const { current, name, kind } of listings.flat()) {
      const path = childOf(current, name, host.paths);
      if (isLeftOut?.(path, kind)) continue;
      if (name.includes("\uFFFD") && !(await host.stat(path))) {
        throw new ToolError(
          "INVALID_INPUT",
          `The name of ${path} is not valid UTF-8.`,
          "Rename it by other means first.",
        );
      }
      await task.pause(() => `looking through ${folder}`);
      yield { path, kind };
      if (kind === "folder") waiting.push(path);
    }
  }
}

/** Longer than a tick of the clock that stamps files. */
const CLOCK_TICK_MS = 50;

/** Differs after any later change to an entry. Undefined if it is too fresh, or its times too coarse, to be sure. */
export function stampOf({ inode, size, modified, changed }: Stat, readAt = Date.now()): string | undefined {
  return changed % 1000 !== 0 && changed < readAt - CLOCK_TICK_MS
    ? `${inode} ${size} ${modified} ${changed}`
    : undefined;
}

/** Stays the same when an entry is renamed. */
export function identityOf({ inode, created }: Stat): string {
  return `${inode}:${created}`;
}
