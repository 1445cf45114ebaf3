/** Moves a file's bytes over SFTP, with enough requests under way to fill the line. */
import { KIB, MIB } from "../../base/limits.ts";
import type { Chunks, OpenFile, Stat } from "../host.ts";
import type { Session } from "./session.ts";

/** OpenSSH takes this much in one request. The library splits it for a server that does not. */
const PIECE = 255 * KIB;
const UNDER_WAY = 16;
/** A reader that asks for this much at once is going through the file. */
const STREAMING = 512 * KIB;
const READ_AHEAD = 3 * MIB;

export class RemoteFile implements OpenFile {
  readonly path: string;
  readonly stat: Stat;
  readonly size: number;
  readonly #session: Session;
  readonly #handle: Buffer;
  readonly #start: Buffer;
  /** By their number. */
  readonly #pieces = new Map<number, Promise<Buffer>>();

  constructor(path: string, stat: Stat, session: Session, handle: Buffer, start: Buffer) {
    this.path = path;
    this.stat = stat;
    this.size = stat.size;
    this.#session = session;
    this.#handle = handle;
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
    this.#session.request(this.path, (sftp, done) => sftp.close(this.#handle, done)).catch(() => {});
  }

  #piece(number: number): Promise<Buffer> {
    const piece = this.#pieces.get(number) ?? this.#fetch(number * PIECE);
    // One that was read ahead may never be asked for.
    piece.catch(() => {});
    this.#pieces.set(number, piece);
    return piece;
  }

  async #fetch(position: number): Promise<Buffer> {
    const buffer = Buffer.allocUnsafe(PIECE);
    for (let filled = 0; ; ) {
      const got = await this.#session.request<number>(this.path, (sftp, done) =>
        sftp.read(this.#handle, buffer, filled, PIECE - filled, position + filled, done),
      );
      filled += got;
      if (!got || filled === PIECE || position + filled === this.size) return buffer.subarray(0, filled);
    }
  }
}

/** Returns once all is sent; `written` tells when it has arrived. So a small file's next requests need not wait. */
export async function send(
  session: Session,
  path: string,
  handle: Buffer,
  offset: number,
  chunks: Chunks,
): Promise<{ written: Promise<unknown>; isOrdered: boolean }> {
  const writes: Promise<void>[] = [];
  let position = offset;
  for await (const chunk of chunks)
    for (let start = 0; start < chunk.length; start += PIECE) {
      // The chunk may be reused before the library is done with it.
      const [piece, at] = [Buffer.from(chunk.subarray(start, start + PIECE)), position];
      const write = session.request(
        path,
        (sftp, done) => sftp.write(handle, piece, 0, piece.length, at, done),
        "ENOSPC",
      );
      write.catch(() => {});
      position += piece.length;
      if (writes.push(write) > UNDER_WAY) await writes.shift();
    }
  // A write that the library splits goes on after later requests.
  return { written: Promise.all(writes), isOrdered: position - offset <= 30 * KIB };
}
