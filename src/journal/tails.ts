/** Steps that add to a file's end, or take that off again. Another program may be appending to it all the while. */

import { changedMeanwhile } from "../base/errors.ts";
import { hashOf } from "../base/hash.ts";
import { type FileItem, type Step, tailOf } from "../base/plan.ts";
import type { Host, ReadableHost } from "../hosts/host.ts";
import { withFile } from "../hosts/read-helpers.ts";
import type { Store } from "../store/store.ts";
import { readImage } from "./images.ts";
import { collected } from "./items.ts";

const NOTHING = Buffer.alloc(0);

async function bytesOf(step: Step, store: Store): Promise<Buffer> {
  return step.content?.from === "tail" ? step.content.bytes : collected(readImage(store, tailOf(step)?.hash as string));
}

/** The file's size, if it ends in this item's tail and is no shorter than the item. */
export function sizeWithTail(host: ReadableHost, path: string, { size, tail }: FileItem): Promise<number | undefined> {
  return withFile(host, path, async (file) =>
    tail && file.size >= size && hashOf(await file.read(file.size - tail.size, tail.size)) === tail.hash
      ? file.size
      : undefined,
  );
}

export async function applyTail(step: Step, host: Host, store: Store, onBegin: () => void): Promise<void> {
  const [before, after] = [step.before, step.after] as [FileItem, FileItem];
  const size = after.tail ? (await host.stat(step.path))?.size : await sizeWithTail(host, step.path, before);
  if (size === undefined || (after.tail ? size < before.size : size !== before.size)) throw changedMeanwhile(step.path);
  const bytes = after.tail ? await bytesOf(step, store) : NOTHING;
  onBegin();
  await host.overwrite(step.path, after.tail ? "end" : after.size, bytes);
}

/** Returns false if the file is neither as the step found it nor as it left it. */
export async function revertTail(step: Step, host: Host, store: Store): Promise<boolean> {
  const [{ path }, before, after] = [step, step.before as FileItem, step.after as FileItem];
  const now = await host.stat(path);
  if (now?.kind !== "file" || now.size === before.size) return now?.kind === "file";
  const bytes = await bytesOf(step, store);
  if (!after.tail) {
    if (now.size === after.size) await host.overwrite(path, "end", bytes);
    return now.size === after.size;
  }
  // It may have been cut off partway.
  const start = Math.max(now.size - bytes.length, before.size);
  const written = await withFile(host, path, (file) => file.read(start, bytes.length));
  if (written.length === 0 || !bytes.subarray(0, written.length).equals(written)) return false;
  await host.overwrite(path, start, NOTHING);
  return true;
}
