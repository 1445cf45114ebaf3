/** A host's files by SFTP alone. Where there is a shell too, this does only the listing and the carrying of bytes. */

import { posix } from "node:path";
import { isHostFailure, ToolError } from "../../base/errors.ts";
import { randomId } from "../../base/hash.ts";
import { ancestors } from "../../base/paths.ts";
import type { Attributes } from "../../base/plan.ts";
import type { Chunks, Kind, NewFile, Offset } from "../host.ts";
import { sourceOf } from "../read-helpers.ts";
import type { Probe, RemoteFiles, Spelling } from "./remote-files.ts";
import {
  byName,
  codeIn,
  MAX_LINK_HOPS,
  notRegular,
  redirected,
  SMALL_FILE,
  systemError,
  unlessMissing,
} from "./remote-files.ts";
import type { Reply, Sftp } from "./sftp.ts";
import { OPEN, SftpFailure } from "./sftp.ts";
import { PIECE, type Pieces, RemoteFile, UNDER_WAY } from "./transfer.ts";

/** What every server must take in one request. */
const SMALL_PIECE = 32_000;
const CODES: Record<number, string> = { 2: "ENOENT", 3: "EACCES", 5: "ENAMETOOLONG" };
const [FSYNC, RENAME, HARD_LINK] = ["fsync@openssh.com", "posix-rename@openssh.com", "hardlink@openssh.com"];

type Request = Parameters<Sftp["request"]>;

export class SftpFiles implements RemoteFiles {
  readonly #sftp: Sftp;
  readonly #spelling: Spelling;
  readonly #piece: number;

  constructor(sftp: Sftp, spelling: Spelling) {
    [this.#sftp, this.#spelling] = [sftp, spelling];
    this.#piece = sftp.isOpenSsh ? PIECE : SMALL_PIECE;
  }

  async home(): Promise<string> {
    return (await this.#ask("~", ["realpath", "."]))?.names()[0]?.name ?? "/";
  }

  /** Some servers' own `realpath` follows no link. */
  async realPath(path: string, hops = MAX_LINK_HOPS): Promise<string> {
    if (hops < 0) throw systemError("ELOOP", path);
    const above = [...ancestors(path, this.#spelling.paths)].reverse();
    const stats = await Promise.all(
      above.map((each) =>
        this.#lstat(each).catch((error: unknown) => (isHostFailure(error) ? Promise.reject(error) : undefined)),
      ),
    );
    const link = above[stats.findIndex((stat) => stat?.kind === "link")];
    if (link === undefined) return path;
    const [own, whole] = [this.#spelling.own(link), this.#spelling.own(path)];
    const target = posix.resolve(posix.dirname(own), await this.readLink(link), `.${whole.slice(own.length)}`);
    return this.realPath(this.#spelling.full(target), hops - 1);
  }

  async probe(path: string): Promise<Probe | undefined> {
    const [stat] = await Promise.all([unlessMissing(this.#lstat(path)), this.#requireDirect(path)]);
    return stat && { stat, isWritable: (stat.mode & 0o222) !== 0 };
  }

  async readLink(path: string): Promise<string> {
    return (await this.#ask(path, ["readlink", this.#spelling.own(path)]))?.names()[0]?.name as string;
  }

  async list(folder: string): ReturnType<RemoteFiles["list"]> {
    return (await Promise.all([this.entries(folder), this.#requireDirect(folder, true)]))[0];
  }

  /** As `list`, for a caller that checks the way there itself. */
  async entries(folder: string): ReturnType<RemoteFiles["list"]> {
    const handle = await this.#handle(folder, ["opendir", this.#spelling.own(folder)]);
    const all: ReturnType<Reply["names"]> = [];
    try {
      for (let count = 3, hasMore = true; hasMore; count = Math.min(4 * count, 64)) {
        const replies = await Promise.all(
          Array.from({ length: this.#sftp.isOpenSsh ? count : 1 }, () => this.#ask(folder, ["readdir", handle])),
        );
        for (const reply of replies) all.push(...(reply?.names() ?? []));
        hasMore = !replies.includes(undefined);
      }
    } finally {
      this.#close(handle);
    }
    return all
      .filter(({ name }) => name !== "." && name !== "..")
      .map(({ name, longName, attributes }) => {
        const stat = this.#spelling.stat(attributes);
        return {
          name,
          kind: stat.kind,
          stat: stat.kind !== "folder" && /^\S+\s+1\s/.test(longName) ? stat : undefined,
        };
      })
      .sort(byName);
  }

  async open(path: string): ReturnType<RemoteFiles["open"]> {
    const probe = await this.probe(path);
    if (!probe) throw systemError("ENOENT", path);
    if (probe.stat.kind !== "file") throw notRegular(path);
    const pieces = await this.pieces(path);
    if (probe.stat.size > SMALL_FILE) return new RemoteFile(path, probe, pieces, Buffer.alloc(0));
    const bytes = await pieces.fetch(0, probe.stat.size).finally(pieces.close);
    return { ...probe, ...sourceOf(bytes), path, close: async () => {} };
  }

  async pieces(path: string): Promise<Pieces> {
    const handle = await this.#handle(path, ["open", this.#spelling.own(path), OPEN.read, {}]);
    const part = async (position: number, length: number): Promise<Buffer> => {
      const bytes = (await this.#ask(path, ["read", handle, BigInt(position), length]))?.bytes() ?? Buffer.alloc(0);
      return bytes.length > 0 && bytes.length < length
        ? Buffer.concat([bytes, await part(position + bytes.length, length - bytes.length)])
        : bytes;
    };
    const fetch = async (position: number, length: number): Promise<Buffer> => {
      const starts = Array.from({ length: Math.ceil(length / this.#piece) }, (_, at) => at * this.#piece);
      const parts = await Promise.all(
        starts.map((start) => part(position + start, Math.min(this.#piece, length - start))),
      );
      return parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
    };
    return { fetch, close: () => this.#close(handle) };
  }

  async extendedAttributes(): Promise<undefined> {
    return undefined;
  }

  /** SFTP cannot see an ACL, so a file that is to be replaced is written in place. */
  async createFile(path: string, chunks: Chunks, options: NewFile): Promise<boolean> {
    await this.#requireFree(path);
    const flags = OPEN.write | OPEN.create | OPEN.exclusive;
    const isAsAsked = await this.fill(path, options.replaces ? [] : chunks, options, flags);
    return isAsAsked && !options.replaces;
  }

  /** Writes an empty file's content, and sets its owner, mode and time. Returns whether it has got its owner. */
  async fill(
    path: string,
    chunks: Chunks,
    { uid, gid, mode, modified }: NewFile,
    flags = OPEN.write,
  ): Promise<boolean> {
    // The file's own name is a temporary one, which would mean nothing to the caller.
    const shown = this.#spelling.paths.dirname(path);
    let keepsOwner = Promise.resolve(true);
    const opening: Request = ["open", this.#spelling.own(path), flags, mode === undefined ? {} : { mode: 0o600 }];
    await this.#write(shown, opening, 0, chunks, async (handle) => {
      if (uid !== undefined)
        keepsOwner = this.#ask(shown, ["fsetstat", handle, { uid, gid }]).then(
          () => true,
          () => false,
        );
      // The mode comes second, because a change of owner clears setuid.
      const kept = mode !== undefined && mode > 0o1777 && !(await keepsOwner) ? mode & 0o1777 : mode;
      if (kept !== undefined || modified !== undefined)
        await this.#ask(shown, ["fsetstat", handle, { mode: kept, mtime: modified && Math.floor(modified / 1000) }]);
    });
    return keepsOwner;
  }

  async overwrite(path: string, offset: Offset, bytes: Buffer): Promise<void> {
    const [{ size, mode }] = await Promise.all([this.#lstat(path), this.#requireDirect(path, true)]);
    const start = offset === "end" ? size : offset;
    if (this.#sftp.isOpenSsh) return this.writeAt(path, start, bytes, offset !== "end");
    // A server with a bucket behind it takes only whole files.
    const [{ paths }, old] = [this.#spelling, await this.pieces(path)];
    const temporary = paths.join(paths.dirname(path), `.haft-${randomId(6)}-0`);
    async function* chunks(): AsyncGenerator<Buffer> {
      for (let at = 0; at < start; at += UNDER_WAY * PIECE)
        yield old.fetch(at, Math.min(UNDER_WAY * PIECE, start - at));
      yield bytes;
    }
    await this.createFile(temporary, chunks(), { mode }).finally(old.close);
    await this.rename(temporary, path);
  }

  writeAt(path: string, offset: number, bytes: Buffer, endsThere = true): Promise<void> {
    const opening: Request = ["open", this.#spelling.own(path), OPEN.write | (endsThere ? 0 : OPEN.append), {}];
    return this.#write(
      path,
      opening,
      offset,
      [bytes],
      async (handle) => endsThere && this.#ask(path, ["fsetstat", handle, { size: offset + bytes.length }]),
    );
  }

  async createFolder(path: string, { mode }: Attributes): Promise<void> {
    await this.#requireFree(path);
    await this.#ask(path, ["mkdir", this.#spelling.own(path), {}]);
    if (mode !== undefined) await this.setFolderMode(path, mode);
  }

  async createLink(path: string, target: string): Promise<void> {
    await this.#requireFree(path);
    // OpenSSH has the two the other way round than the draft, and the others follow it.
    await this.#ask(path, ["symlink", target, this.#spelling.own(path)]);
  }

  async createHardLink(path: string, existing: string): Promise<void> {
    await Promise.all([this.#requireFree(path), this.#requireDirect(existing)]);
    await this.#ask(path, ["extended", HARD_LINK, this.#spelling.own(existing), this.#spelling.own(path)]);
  }

  async setFolderMode(path: string, mode: number): Promise<void> {
    await this.#requireDirect(path, true);
    await this.#ask(path, ["setstat", this.#spelling.own(path), { mode }]);
  }

  async rename(from: string, to: string): Promise<void> {
    const [there] = await Promise.all([this.probe(to), this.#requireDirect(from)]);
    if (there?.stat.kind === "folder") throw systemError("EEXIST", to);
    const both = [this.#spelling.own(from), this.#spelling.own(to)];
    await this.#ask(from, this.#sftp.extensions.has(RENAME) ? ["extended", RENAME, ...both] : ["rename", ...both]);
  }

  async remove(path: string, kind: Kind): Promise<void> {
    await this.#requireDirect(path);
    await this.#ask(path, [kind === "folder" ? "rmdir" : "remove", this.#spelling.own(path)]);
  }

  /** For a caller that has checked the way there. False if it has not worked. */
  tryRename(from: string, to: string): Promise<boolean> {
    return this.#tried(["extended", RENAME, this.#spelling.own(from), this.#spelling.own(to)]);
  }

  tryRemove(path: string): Promise<boolean> {
    return this.#tried(["remove", this.#spelling.own(path)]);
  }

  #tried(request: Request): Promise<boolean> {
    return this.#sftp.request(...request).then(
      () => true,
      (error: unknown) => (error instanceof SftpFailure ? false : Promise.reject(error)),
    );
  }

  /** SFTP has no request for it. */
  async syncFolder(): Promise<void> {}

  /** The protocol has one code for most failures, which `otherwise` then stands for. */
  #ask(path: string, request: Request, otherwise?: string): Promise<Reply | undefined> {
    return this.#sftp.request(...request).catch((error: unknown) => {
      throw error instanceof SftpFailure
        ? systemError(CODES[error.status] ?? codeIn(error.message) ?? otherwise, path, error.message)
        : error;
    });
  }

  async #handle(path: string, request: Request, otherwise?: string): Promise<Buffer> {
    const handle = (await this.#ask(path, request, otherwise))?.bytes();
    if (!handle) throw new ToolError("IO_ERROR", `The server gave no handle for ${path}.`, "Retry.");
    return handle;
  }

  #close(handle: Buffer): void {
    this.#sftp.request("close", handle).catch(() => {});
  }

  async #lstat(path: string): Promise<Probe["stat"]> {
    return this.#spelling.stat((await this.#ask(path, ["lstat", this.#spelling.own(path)]))?.attributes() ?? {});
  }

  /** That no link is on the way to it. */
  async #requireDirect(path: string, includesItself = false): Promise<void> {
    const way = includesItself ? path : this.#spelling.paths.dirname(path);
    if ((await this.realPath(way)) !== way) throw redirected(path);
  }

  async #requireFree(path: string): Promise<void> {
    if (await this.probe(path)) throw systemError("EEXIST", path);
  }

  async #write(
    shown: string,
    opening: Request,
    offset: number,
    chunks: Chunks,
    finish: (handle: Buffer) => Promise<unknown>,
  ): Promise<void> {
    const { isOpenSsh, extensions } = this.#sftp;
    const handle = await this.#handle(shown, opening, "EROFS");
    const sent: Promise<unknown>[] = [];
    const send = (request: Promise<unknown>): void => {
      request.catch(() => {});
      sent.push(request);
    };
    try {
      let position = offset;
      for await (const chunk of chunks)
        for (let start = 0; start < chunk.length; start += this.#piece) {
          const piece = chunk.subarray(start, start + this.#piece);
          send(this.#ask(shown, ["write", handle, BigInt(position), piece], "ENOSPC"));
          position += piece.length;
          if (sent.length * this.#piece > UNDER_WAY * PIECE) await sent.shift();
        }
      if (!isOpenSsh) await Promise.all(sent);
      send(finish(handle));
      if (extensions.has(FSYNC)) send(this.#ask(shown, ["extended", FSYNC, handle], "ENOSPC"));
      await Promise.all(sent);
    } catch (error) {
      this.#close(handle);
      throw error;
    }
    // A server with no disk behind it stores the file only now.
    if (isOpenSsh) this.#close(handle);
    else await this.#ask(shown, ["close", handle]);
  }
}
