/** Bytes that only grow, of which the first and the last are kept: a few in memory, more in a file that has no name. */
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { randomId } from "../base/hash.ts";
import { KIB, LIMITS } from "../base/limits.ts";

const IN_MEMORY = 128 * KIB;
/** The file's first half holds the start; its second half is a ring. */
const HALF = LIMITS.outputBytes / 2;

export class Spool {
  length = 0;
  /** The last bytes. They are all there is if the disk fails. */
  #recent: Buffer[] = [];
  #recentLength = 0;
  #file?: number | "failed";

  /** The span that is no longer kept. */
  get lost(): [from: number, to: number] {
    return typeof this.#file === "number"
      ? [HALF, Math.max(HALF, this.length - HALF)]
      : [0, this.length - this.#recentLength];
  }

  append(bytes: Buffer): void {
    if (this.#file === undefined && this.length + bytes.length > IN_MEMORY) this.#store(Buffer.concat(this.#recent), 0);
    if (this.#file !== undefined) this.#store(bytes, this.length);
    this.length += bytes.length;
    this.#recent.push(bytes);
    this.#recentLength += bytes.length;
    while (this.#recentLength - (this.#recent[0] as Buffer).length > IN_MEMORY)
      this.#recentLength -= (this.#recent.shift() as Buffer).length;
  }

  /** The span must be kept. */
  read(from: number, to: number): Buffer {
    const file = this.#file;
    const skipped = this.length - this.#recentLength;
    if (typeof file !== "number") return Buffer.concat(this.#recent).subarray(from - skipped, to - skipped);
    const bytes = Buffer.alloc(to - from);
    for (const [offset, length, position] of pieces(from, bytes.length))
      fs.readSync(file, bytes, offset, length, position);
    return bytes;
  }

  close(): void {
    if (typeof this.#file === "number") fs.closeSync(this.#file);
    this.#file = "failed";
  }

  #store(bytes: Buffer, from: number): void {
    if (this.#file === "failed") return;
    try {
      if (this.#file === undefined) {
        const path = join(tmpdir(), `haft-${randomId()}`);
        this.#file = fs.openSync(path, "wx+", 0o600);
        fs.rmSync(path);
      }
      for (const [offset, length, position] of pieces(from, bytes.length))
        if (fs.writeSync(this.#file, bytes, offset, length, position) < length) throw new Error("The disk is full.");
    } catch {
      this.close();
    }
  }
}

function* pieces(from: number, total: number): Generator<[offset: number, length: number, position: number]> {
  for (let offset = 0; offset < total; ) {
    const at = from + offset;
    const length = Math.min(total - offset, HALF - (at % HALF));
    yield [offset, length, at < HALF ? at : HALF + (at % HALF)];
    offset += length;
  }
}
