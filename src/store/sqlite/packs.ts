/** Snapshots' file contents, compressed together in packs, as small files compress poorly on their own. */

import { promisify } from "node:util";
import zlib from "node:zlib";
import { BoundedCache } from "../../base/bounded-cache.ts";
import { IMAGE_CHUNK } from "../changes.ts";
import type { TreeUpdate } from "../snapshots.ts";
import { Damaged } from "../store.ts";
import type { Database } from "./database.ts";

export interface Pack {
  bytes: Buffer;
  /** `at` is the chunk's offset in its file, and `start` its offset in the pack. */
  chunks: { hash: string; at: number; start: number; size: number }[];
}

const compress = promisify(zlib.brotliCompress);
const decompress = promisify(zlib.brotliDecompress);
/** A command waits for the first scan, so speed counts for more than size. The window is small to save memory. */
const QUICK = {
  chunkSize: IMAGE_CHUNK / 8,
  params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 1, [zlib.constants.BROTLI_PARAM_LGWIN]: 18 },
};
const OPEN_PACKS = 4;

/** A scan reads files side by side into one buffer, so most packs need no copy. */
function joined(parts: readonly Uint8Array[]): Uint8Array {
  const { buffer, byteOffset: start } = parts[0] as Uint8Array;
  let end = start;
  for (const part of parts) {
    if (part.buffer !== buffer || part.byteOffset !== end) return Buffer.concat(parts);
    end += part.length;
  }
  return new Uint8Array(buffer, start, end - start);
}

export function packed(contents: TreeUpdate["contents"]): Promise<Pack[]> {
  const packs: { parts: Uint8Array[]; size: number; chunks: Pack["chunks"] }[] = [];
  for (const { hash, bytes } of contents) {
    for (let at = 0; at === 0 || at < bytes.length; at += IMAGE_CHUNK) {
      const part = bytes.subarray(at, at + IMAGE_CHUNK);
      if ((packs.at(-1)?.size ?? Infinity) + part.length > IMAGE_CHUNK) packs.push({ parts: [], size: 0, chunks: [] });
      const pack = packs.at(-1) as (typeof packs)[number];
      pack.chunks.push({ hash, at, start: pack.size, size: part.length });
      pack.parts.push(part);
      pack.size += part.length;
    }
  }
  return Promise.all(packs.map(async ({ parts, chunks }) => ({ chunks, bytes: await compress(joined(parts), QUICK) })));
}

export class Packs {
  readonly #database: Database;
  readonly #open = new BoundedCache<Buffer>(OPEN_PACKS);

  constructor(database: Database) {
    this.#database = database;
  }

  has(hash: string): boolean {
    return this.heldAmong([hash]).size > 0;
  }

  heldAmong(hashes: readonly string[]): Set<string> {
    const sql = "SELECT hash FROM chunks WHERE hash IN (SELECT value FROM json_each(?)) AND at = 0";
    return new Set(this.#database.all<{ hash: string }>(sql, JSON.stringify(hashes)).map(({ hash }) => hash));
  }

  async read(hash: string, offset: number): Promise<Uint8Array> {
    const database = this.#database;
    const sql = "SELECT pack, start, size FROM chunks WHERE hash = ? AND at = ?";
    const chunk = database.get<{ pack: number; start: number; size: number }>(sql, hash, offset);
    if (!chunk) return new Uint8Array();
    let bytes = this.#open.get(String(chunk.pack));
    if (!bytes) {
      const row = database.get<{ bytes: Uint8Array }>("SELECT bytes FROM packs WHERE id = ?", chunk.pack);
      bytes = await decompress(row?.bytes ?? "", { chunkSize: IMAGE_CHUNK }).catch(() => {
        throw new Damaged(database.path, "a stored file cannot be unpacked");
      });
      this.#open.set(String(chunk.pack), bytes, 1);
    }
    return bytes.subarray(chunk.start, chunk.start + chunk.size);
  }

  /** Within a transaction. */
  add({ bytes, chunks }: Pack): void {
    const { lastInsertRowid: pack } = this.#database.run("INSERT INTO packs (bytes) VALUES (?)", bytes);
    for (const { hash, at, start, size } of chunks)
      this.#database.run("INSERT OR IGNORE INTO chunks VALUES (?, ?, ?, ?, ?)", hash, at, pack, start, size);
  }

  /** Within a transaction. A pack stays while any of its files is needed. */
  removeUnused(): void {
    this.#database.run(`DELETE FROM chunks WHERE hash NOT IN
      (SELECT hash FROM entries WHERE hash NOTNULL UNION ALL SELECT hash FROM log WHERE hash NOTNULL)`);
    this.#database.run("DELETE FROM packs WHERE id NOT IN (SELECT pack FROM chunks)");
  }
}
