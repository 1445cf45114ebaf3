/** Hands what a scan finds to the store in batches. One is compressed while the next is read. */

import { MIB } from "../base/limits.ts";
import type { Transition, TreeUpdate } from "../store/snapshots.ts";

type Batch = Omit<TreeUpdate, "position">;

const BATCH_BYTES = 2 * MIB;
const BATCH_ENTRIES = 1000;

const emptyBatch = (): Batch => ({ entries: [], log: [], contents: [], isLast: false });

export class ScanOutput {
  readonly #save: (batch: Batch) => Promise<void>;
  #batch = emptyBatch();
  #bytes = 0;
  #saving?: Promise<void>;
  /** They take turns. A buffer for each file would leave the process larger, and so every later fork slower. */
  readonly #buffers: Buffer[] = [];

  constructor(save: (batch: Batch) => Promise<void>) {
    this.#save = save;
  }

  /** Room for a file's content. It stays valid only if it is passed to `addContent`. */
  space(size: number): Buffer {
    // Most scans end within their first batch.
    if (!this.#saving || this.#bytes + size > 2 * BATCH_BYTES) return Buffer.allocUnsafe(size);
    this.#buffers[0] ??= Buffer.allocUnsafe(2 * BATCH_BYTES);
    return this.#buffers[0].subarray(this.#bytes, this.#bytes + size);
  }

  addContent(hash: string, bytes: Buffer): void {
    this.#batch.contents.push({ hash, bytes });
    this.#bytes += bytes.length;
  }

  /** Returns whether a batch has gone to the store. */
  async add(transition: Transition, isLogged: boolean): Promise<boolean> {
    const { entries, log } = this.#batch;
    entries.push(transition);
    if (isLogged) log.push(transition);
    if (this.#bytes < BATCH_BYTES && entries.length < BATCH_ENTRIES) return false;
    await this.#send(false);
    return true;
  }

  /** Resolves once all is stored. */
  async flush(isLast: boolean): Promise<void> {
    await this.#send(isLast);
    await this.#saving;
  }

  /** For a scan that has failed: nothing may be written after its lock has gone. */
  async settle(): Promise<void> {
    await this.#saving?.catch(() => {});
  }

  async #send(isLast: boolean): Promise<void> {
    await this.#saving;
    this.#saving = this.#save({ ...this.#batch, isLast });
    // It is awaited with the next batch.
    this.#saving.catch(() => {});
    [this.#batch, this.#bytes] = [emptyBatch(), 0];
    [this.#buffers[0], this.#buffers[1]] = [this.#buffers[1] as Buffer, this.#buffers[0] as Buffer];
  }
}
