/**
 * Keeps filters across restarts, for every process that searches the same folder. The file is a row of batches: the sizes
 * of two parts and their checksum, the files as deflated JSON, and their filters. It is replaced whole, and can be deleted at any time.
 */

import fs from "node:fs/promises";
import { dirname, join } from "node:path";
import { crc32, deflateSync, inflateSync } from "node:zlib";
import { hashOf, randomId } from "../base/hash.ts";
import type { FilterBatch } from "./filter-batch.ts";

/** Goes up with any change to this layout, or to how a filter is made. */
const FORMAT = 1;
const HEADER_BYTES = 12;
const UNUSED_MS = 30 * 24 * 3600 * 1000;

export function filterFilePath(stateDir: string, top: string): string {
  return join(stateDir, "index", `search-${hashOf(top).slice(0, 16)}-${FORMAT}.bin`);
}

/** The batches, up to the first that is damaged. */
export async function* storedFilters(path: string): AsyncGenerator<FilterBatch> {
  const file = await fs.open(path).catch(() => undefined);
  if (!file) return;
  try {
    const next = async (length: number): Promise<Buffer> => (await file.read(Buffer.alloc(length))).buffer;
    await file.utimes(new Date(), new Date());
    for (let left = (await file.stat()).size; left > HEADER_BYTES; ) {
      const header = await next(HEADER_BYTES);
      const [jsonLength, length] = [header.readUInt32LE(0), header.readUInt32LE(4)];
      left -= HEADER_BYTES + jsonLength + length;
      if (left < 0 || jsonLength === 0) return;
      const [json, bytes] = [await next(jsonLength), await next(length)];
      if (crc32(bytes, crc32(json)) !== header.readUInt32LE(8)) return;
      yield { files: JSON.parse(inflateSync(json).toString()), bytes };
    }
  } finally {
    await file.close();
  }
}

async function removeUnused(folder: string): Promise<void> {
  for (const name of (await fs.readdir(folder)).filter((each) => each.startsWith("search-"))) {
    const stats = await fs.stat(join(folder, name)).catch(() => undefined);
    if (stats && stats.mtimeMs < Date.now() - UNUSED_MS) await fs.rm(join(folder, name), { force: true });
  }
}

export async function storeFilters(path: string, batches: Iterable<FilterBatch>): Promise<void> {
  await fs.mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const temporary = `${path}.${randomId()}`;
  const file = await fs.open(temporary, "wx", 0o600);
  try {
    for (const { files, bytes } of batches) {
      const [header, json] = [Buffer.alloc(HEADER_BYTES), deflateSync(JSON.stringify(files), { level: 1 })];
      header.writeUInt32LE(json.length, 0);
      header.writeUInt32LE(bytes.length, 4);
      header.writeUInt32LE(crc32(bytes, crc32(json)), 8);
      await file.writev([header, json, bytes]);
    }
    await fs.rename(temporary, path);
  } finally {
    await file.close();
    await fs.rm(temporary, { force: true });
  }
  await removeUnused(dirname(path));
}
