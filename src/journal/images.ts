/** File contents that changes need, stored once by hash and kept while any change uses them. */
import { MIB } from "../base/limits.ts";
import { Damaged } from "../store/database.ts";
import type { Store } from "../store/store.ts";
import { verified } from "./items.ts";

/** Up to this size an image is a row, so that it becomes durable together with the intent. */
export const INLINE_BYTES = MIB;

export class Images {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  has(hash: string): boolean {
    const row = this.#store.database.get<{ inFile: number }>(
      "SELECT bytes IS NULL AS inFile FROM images WHERE hash = ?",
      hash,
    );
    return row !== undefined && (!row.inFile || this.#store.imageFiles.has(hash));
  }

  /** Within a transaction. Without `bytes`, the content is there already or follows through `writeLarge`. */
  use(change: number, hash: string, bytes?: Buffer): void {
    const { database } = this.#store;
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

  /** Only after `use` has been committed, so that pruning cannot take the file away. */
  async writeLarge(hash: string, chunks: Iterable<Buffer> | AsyncIterable<Buffer>): Promise<void> {
    await this.#store.imageFiles.write(hash, chunks);
  }

  async *read(hash: string): AsyncGenerator<Buffer> {
    const { database, imageFiles } = this.#store;
    const row = database.get<{ bytes: Uint8Array | null; inFile: number }>(
      "SELECT bytes, bytes IS NULL AS inFile FROM images WHERE hash = ?",
      hash,
    );
    if (!row) throw new Damaged(database.path, "a stored file is missing");
    const chunks = row.inFile ? imageFiles.read(hash) : [Buffer.from(row.bytes ?? [])];
    yield* verified(chunks, hash, () => new Damaged(database.path, "a stored file does not match its checksum"));
  }

  release(change: number): void {
    this.#store.database.run("DELETE FROM image_uses WHERE change = ?", change);
  }

  /** Within a transaction, which keeps any other process from starting to use one meanwhile. */
  removeUnused(): void {
    const removed = this.#store.database.all<{ hash: string; inFile: number }>(
      "DELETE FROM images WHERE hash NOT IN (SELECT hash FROM image_uses) RETURNING hash, bytes IS NULL AS inFile",
    );
    this.#store.imageFiles.remove(new Set(removed.filter(({ inFile }) => inFile).map(({ hash }) => hash)));
  }
}
