/** A client of SFTP version 3 on any stream. The SSH library's own works only on that library's channels. */
import type { Duplex } from "node:stream";
import { MIB } from "../../base/limits.ts";

export interface SftpAttributes {
  size?: number;
  uid?: number;
  gid?: number;
  /** With the file's type. */
  mode?: number;
  /** In seconds. */
  atime?: number;
  mtime?: number;
}

/** A number goes as 32 bits, and a bigint as 64. */
type Field = number | bigint | string | Buffer | SftpAttributes;

const REQUESTS = {
  open: 3,
  close: 4,
  read: 5,
  write: 6,
  lstat: 7,
  setstat: 9,
  fsetstat: 10,
  opendir: 11,
  readdir: 12,
  remove: 13,
  mkdir: 14,
  rmdir: 15,
  realpath: 16,
  rename: 18,
  readlink: 19,
  symlink: 20,
  extended: 200,
};
export type SftpRequest = keyof typeof REQUESTS;
export const OPEN = { read: 1, write: 2, append: 4, create: 8, exclusive: 32 };
const [INIT, VERSION, STATUS, OK, END_OF_FILE] = [1, 2, 101, 0, 1];
const HAS = { size: 1, owner: 2, mode: 4, times: 8 };
const MAX_PACKET = 4 * MIB;

export class SftpFailure extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

function encoded(field: Field): Buffer[] {
  if (typeof field === "string") return encoded(Buffer.from(field));
  if (Buffer.isBuffer(field)) return [...encoded(field.length), field];
  if (typeof field !== "object") {
    const bytes = Buffer.allocUnsafe(typeof field === "number" ? 4 : 8);
    if (typeof field === "number") bytes.writeUInt32BE(field >>> 0);
    else bytes.writeBigUInt64BE(field);
    return [bytes];
  }
  const { size, uid, gid, mode, mtime, atime = mtime } = field;
  const all = [
    [HAS.size, size === undefined ? size : BigInt(size)],
    [HAS.owner, uid, gid],
    [HAS.mode, mode],
    [HAS.times, atime, mtime],
  ].filter((group) => !group.includes(undefined)) as [number, ...Field[]][];
  return [all.reduce((flags, [flag]) => flags | flag, 0), ...all.flatMap(([, ...values]) => values)].flatMap(encoded);
}

export class Reply {
  readonly #bytes: Buffer;
  #at = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  get isAtEnd(): boolean {
    return this.#at >= this.#bytes.length;
  }

  number(): number {
    this.#at += 4;
    return this.#bytes.readUInt32BE(this.#at - 4);
  }

  bytes(): Buffer {
    const length = this.number();
    this.#at += length;
    return this.#bytes.subarray(this.#at - length, this.#at);
  }

  text(): string {
    return this.bytes().toString();
  }

  attributes(): SftpAttributes {
    const flags = this.number();
    const attributes = {
      ...(flags & HAS.size && { size: this.number() * 2 ** 32 + this.number() }),
      ...(flags & HAS.owner && { uid: this.number(), gid: this.number() }),
      ...(flags & HAS.mode && { mode: this.number() }),
      ...(flags & HAS.times && { atime: this.number(), mtime: this.number() }),
    };
    for (let extended = flags >>> 31 && 2 * this.number(); extended > 0; extended--) this.bytes();
    return attributes;
  }

  names(): { name: string; longName: string; attributes: SftpAttributes }[] {
    return Array.from({ length: this.number() }, () => ({
      name: this.text(),
      longName: this.text(),
      attributes: this.attributes(),
    }));
  }
}

export class Sftp {
  /** Whether the other end has answered as an SFTP server. A profile that prints something spoils that. */
  readonly isReady: Promise<boolean>;
  readonly extensions = new Set<string>();
  readonly #stream: Duplex;
  readonly #waiting = new Map<number, { resolve(reply: Reply | undefined): void; reject(error: Error): void }>();
  #parts: Buffer[] = [];
  #missing = 4;
  #lastId = 0;
  #loss?: Error;
  #onReady: (isReady: boolean) => void = () => {};

  constructor(stream: Duplex, lost: Promise<Error>) {
    this.#stream = stream;
    this.isReady = new Promise((resolve) => (this.#onReady = resolve));
    stream.on("data", (chunk: Buffer) => this.#receive(chunk));
    void lost.then((loss) => {
      this.#loss = loss;
      this.#onReady(false);
      for (const { reject } of this.#waiting.values()) reject(loss);
    });
    this.#send(INIT, [3]);
  }

  /** OpenSSH answers in order, and takes large packets. Go's server does neither. */
  get isOpenSsh(): boolean {
    return this.extensions.has("fsync@openssh.com") && this.extensions.has("fstatvfs@openssh.com");
  }

  /** Undefined for a plain success, and at the end of a file or a folder. */
  request(request: SftpRequest, ...fields: Field[]): Promise<Reply | undefined> {
    if (this.#loss) return Promise.reject(this.#loss);
    this.#send(REQUESTS[request], [++this.#lastId, ...fields]);
    return new Promise((resolve, reject) => this.#waiting.set(this.#lastId, { resolve, reject }));
  }

  #send(type: number, fields: Field[]): void {
    const packet = Buffer.concat([Buffer.of(0, 0, 0, 0, type), ...fields.flatMap(encoded)]);
    packet.writeUInt32BE(packet.length - 4);
    this.#stream.write(packet);
  }

  #receive(chunk: Buffer): void {
    this.#parts.push(chunk);
    this.#missing -= chunk.length;
    if (this.#missing > 0) return;
    let bytes = Buffer.concat(this.#parts);
    const needed = (): number => (bytes.length < 4 ? 4 : 4 + bytes.readUInt32BE(0));
    try {
      for (; bytes.length >= needed(); bytes = bytes.subarray(needed()))
        this.#take(bytes.readUInt8(4), new Reply(bytes.subarray(5, needed())));
      if (needed() > MAX_PACKET) throw new RangeError("This is no packet.");
    } catch {
      this.#onReady(false);
      this.#stream.destroy();
    }
    [this.#parts, this.#missing] = [[bytes], needed() - bytes.length];
  }

  #take(type: number, reply: Reply): void {
    const id = reply.number();
    if (type === VERSION) {
      for (; !reply.isAtEnd; reply.bytes()) this.extensions.add(reply.text());
      return void this.#onReady(true);
    }
    const waiter = this.#waiting.get(id);
    const status = type === STATUS ? reply.number() : undefined;
    if (status === undefined) waiter?.resolve(reply);
    else if (status === OK || status === END_OF_FILE) waiter?.resolve(undefined);
    else waiter?.reject(new SftpFailure(status, reply.isAtEnd ? "it failed" : reply.text()));
    this.#waiting.delete(id);
  }
}
