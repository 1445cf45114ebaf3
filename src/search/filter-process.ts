/** The process that reads files for the search index. Its argument is the index's top. */

import fs from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../base/limits.ts";
import { followParent, type Port, Rpc } from "../base/rpc.ts";
import { openExactly } from "../hosts/local/exact-path.ts";
import { statOf } from "../hosts/local/local-file.ts";
import { stampOf } from "../hosts/read-helpers.ts";
import { type FilterBatch, packed, type Stamped } from "./filter-batch.ts";
import { filterOf } from "./trigram-filter.ts";

/** A write sets its file's times when it starts, and may then take a while. */
const WRITE_MS = 1000;

const top = process.argv[2] as string;
let buffer = Buffer.alloc(0);

const stampOfStats = (stats: fs.Stats): string => stampOf(statOf(stats), Date.now() - WRITE_MS) ?? "";

const stamped = (stamp: string, bytes: Uint8Array = new Uint8Array()): Stamped => ({
  stamp,
  bytes,
  start: 0,
  length: bytes.length,
});

function read(path: string): Stamped {
  const descriptor = openExactly(join(top, path), fs.constants.O_RDONLY);
  try {
    const stats = fs.fstatSync(descriptor);
    const stamp = stampOfStats(stats);
    // A write through another name gives no event for this one.
    if (!stats.isFile() || stats.nlink > 1 || stats.size > LIMITS.filteredFileBytes) return stamped(stamp);
    if (buffer.length <= stats.size) buffer = Buffer.allocUnsafe(2 * stats.size + 1);
    const length = fs.readSync(descriptor, buffer, 0, stats.size + 1, 0);
    return length === stats.size ? stamped(stamp, filterOf(buffer.subarray(0, length))) : stamped("");
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Leaves out the files that still have their stamps. */
function filter(known: [path: string, stamp: string][]): FilterBatch {
  const files = new Map<string, Stamped>();
  for (const [path, stamp] of known) {
    try {
      if (!stamp || stamp !== stampOfStats(fs.lstatSync(join(top, path)))) files.set(path, read(path));
    } catch {
      // The search itself will meet the same error, and report it.
      files.set(path, stamped(""));
    }
  }
  return packed(files);
}

followParent();
new Rpc(process as Port, { filter });
