/** Many files' filters in one buffer, as they pass between processes and lie on the disk. */

import type { Filter } from "./trigram-filter.ts";

export interface Stamped extends Filter {
  /** Of the file as it was read. Empty if that could not prove it unchanged. */
  stamp: string;
}

export interface FilterBatch {
  /** Paths are relative to the index's top. */
  files: [path: string, stamp: string, length: number][];
  bytes: Uint8Array;
}

export function packed(files: ReadonlyMap<string, Stamped>, into?: Buffer): FilterBatch {
  const size = [...files.values()].reduce((sum, { length }) => sum + length, 0);
  const all = into && into.length >= size ? into.subarray(0, size) : Buffer.alloc(size);
  let end = 0;
  for (const { bytes, start, length } of files.values()) {
    all.set(bytes.subarray(start, start + length), end);
    end += length;
  }
  return { files: [...files].map(([path, { stamp, length }]) => [path, stamp, length]), bytes: all };
}

export function unpack({ files, bytes }: FilterBatch, targetOf: (path: string) => Stamped | undefined): void {
  let start = 0;
  for (const [path, stamp, length] of files) {
    Object.assign(targetOf(path) ?? {}, { stamp, bytes, start, length });
    start += length;
  }
}
