/** Small images are rows of `journal.db`, so that they become durable with their change. Large ones are files. */

import fs from "node:fs";
import { type FileHandle, open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { systemCode } from "../../base/errors.ts";
import { withoutHoles } from "../../base/sparse-files.ts";
import type { ImageStore } from "../changes.ts";
import { IMAGE_CHUNK } from "../changes.ts";
import { Damaged } from "../store.ts";
import type { Database, Direct } from "./database.ts";
import type { Packs } from "./packs.ts";

async function withHandle<T>(path: string, flags: string, use: (file: FileHandle) => Promise<T>): Promise<T> {
  const file = await open(path, flags, 0o600);
  return use(file).finally(() => file.close());
}

export class ImageFiles {
  readonly #database: Database;
  readonly #folder: string;
  readonly #packs: Packs;

  constructor(database: Database, folder: string, packs: Packs) {
    this.#packs = packs;
    this.#database = database;
    this.#folder = folder;
  }

  readonly store: Direct<ImageStore> = {
    has: (hash) => this.#hasOwn(hash) || this.#packs.has(hash),

    read: async (hash, offset) => {
      if (!this.#hasOwn(hash) && this.#packs.has(hash)) return this.#packs.read(hash, offset);
      const sql = "SELECT bytes, bytes IS NULL AS inFile FROM images WHERE hash = ?";
      const row = this.#database.get<{ bytes: Uint8Array | null; inFile: number }>(sql, hash);
      if (!row) throw new Damaged(this.#database.path, "a stored file is missing");
      if (!row.inFile) return (row.bytes ?? new Uint8Array()).subarray(offset);
      const { buffer, bytesRead } = await withHandle(join(this.#folder, hash), "r", (file) =>
        file.read(Buffer.allocUnsafe(IMAGE_CHUNK), 0, IMAGE_CHUNK, offset),
      ).catch((error: unknown) => {
        throw new Damaged(this.#folder, `a stored file cannot be read: ${systemCode(error)}`);
      });
      return buffer.subarray(0, bytesRead);
    },

    write: async (hash, upload, offset, { buffer, byteOffset, length }) => {
      fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      await withHandle(join(this.#folder, `${hash}.${upload}`), offset === 0 ? "w" : "r+", async (file) => {
        for (const [part, at] of withoutHoles(Buffer.from(buffer, byteOffset, length), offset))
          for (let done = 0; done < part.length; )
            done += (await file.write(part, done, undefined, at + done)).bytesWritten;
      });
    },

    endWrite: async (hash, upload, size) => {
      const temporary = join(this.#folder, `${hash}.${upload}`);
      if (size === undefined) return rm(temporary, { force: true });
      await withHandle(temporary, "r+", (file) => file.truncate(size).then(() => file.sync()));
      await rename(temporary, join(this.#folder, hash));
      if (process.platform !== "win32") await withHandle(this.#folder, "r", (folder) => folder.sync());
    },
  };

  #hasOwn(hash: string): boolean {
    const row = this.#database.get<{ inFile: number }>(
      "SELECT bytes IS NULL AS inFile FROM images WHERE hash = ?",
      hash,
    );
    return row !== undefined && (!row.inFile || fs.existsSync(join(this.#folder, hash)));
  }

  /** Within a transaction. */
  use(change: number, hash: string, bytes?: Uint8Array): void {
    const database = this.#database;
    // SQLite binds an empty buffer as NULL, which here would mean "in a file".
    if (bytes?.length === 0) database.run("INSERT OR REPLACE INTO images VALUES (?, x'')", hash);
    else if (!bytes) database.run("INSERT OR IGNORE INTO images VALUES (?, NULL)", hash);
    else
      database.run(
        "INSERT INTO images VALUES (?, ?) ON CONFLICT DO UPDATE SET bytes = excluded.bytes WHERE bytes IS NOT excluded.bytes",
        hash,
        bytes,
      );
    database.run("INSERT OR IGNORE INTO image_uses VALUES (?, ?)", change, hash);
  }

  /** Within a transaction, so that no other process starts to use one meanwhile. Unfinished uploads go too. */
  removeUnused(): void {
    const removed = this.#database.all<{ hash: string; inFile: number }>(
      "DELETE FROM images WHERE hash NOT IN (SELECT hash FROM image_uses) RETURNING hash, bytes IS NULL AS inFile",
    );
    const hashes = new Set(removed.filter(({ inFile }) => inFile).map(({ hash }) => hash));
    for (const name of hashes.size > 0 && fs.existsSync(this.#folder) ? fs.readdirSync(this.#folder) : [])
      if (hashes.has(name.split(".")[0] as string)) fs.rmSync(join(this.#folder, name), { force: true });
  }
}
