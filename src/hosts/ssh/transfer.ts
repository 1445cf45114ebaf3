/** Reads a large file on a host, with enough requests under way to fill the line. */
import { KIB, MIB } from "../../base/limits.ts";
import type { OpenFile, Stat } from "../host.ts";
import type { Probe } from "./remote-files.ts";

/** OpenSSH takes this much in one request. */
export const PIECE = 255 * KIB;
export const UNDER_WAY = 16;
/** A reader that asks for this much at once is going through the file. */
const STREAMING = 512 * KIB;
const READ_AHEAD = 3 * MIB;

export interface Pieces {
  /** Fewer bytes only at the file's end. */
  fetch(position: number, length: number): Promise<Buffer>;
  close(): void;
}

export class RemoteFile implements OpenFile, Probe {
  readonly isWritable: boolean;
  readonly path: string;
  readonly stat: Stat;
  readonly size: number;
  readonly #source: Pieces;
  readonly #start: Buffer;
  /** By their number. */
  readonly #pieces = new Map<number, Promise<Buffer>>();

  constructor(path: string, { stat, isWritable }: Probe, source: Pieces, start: Buffer) {
    this.isWritable = isWritable;
    this.path = path;
    this.stat = stat;
    this.size = stat.size;
    this.#source = source;
    this.#start = start;
  }

  async read(offset: number, length: number, into?: Buffer): Promise<Buffer> {
    if (offset + length <= this.#start.length) return this.#start.subarray(offset, offset + length);
    const [first, last] = [Math.floor(offset / PIECE), Math.floor((offset + length - 1) / PIECE)];
    const ahead = length < STREAMING ? last : Math.floor(Math.min(offset + length + READ_AHEAD, this.size) / PIECE);
    for (const number of this.#pieces.keys()) if (number < first || number > ahead + 1) this.#pieces.delete(number);
    const buffer = into ?? Buffer.allocUnsafe(length);
    let filled = 0;
    for (let number = first; number <= last; number++) {
      for (let next = number; next <= Math.min(Math.max(last, ahead), number + UNDER_WAY); next++)
        void this.#piece(next);
      const piece = await this.#piece(number);
      const from = Math.min(Math.max(offset - number * PIECE, 0), piece.length);
      filled += piece.copy(buffer, filled, from, from + length - filled);
      if (number < last) this.#pieces.delete(number);
      if (piece.length < PIECE) break;
    }
    return buffer.subarray(0, filled);
  }

  async close(): Promise<void> {
    this.#source.close();
  }

  #piece(number: number): Promise<Buffer> {
    const piece = this.#pieces.get(number) ?? this.#source.fetch(number * PIECE, PIECE);
    // One that was read ahead may never be asked for.
    piece.catch(() => {});
    this.#pieces.set(number, piece);
    return piece;
  }
}
