/** A host's files. Requests that do not depend on each other go out together, as round trips are what costs. */

import { type PlatformPath, posix } from "node:path";
import { attempt, systemCode, ToolError } from "../../base/errors.ts";
import { hashOf } from "../../base/hash.ts";
import { onHost, withoutAlias } from "../../base/host-paths.ts";
import { KIB } from "../../base/limits.ts";
import { ancestors } from "../../base/paths.ts";
import type { Attributes, ExtendedAttributes, Owner } from "../../base/plan.ts";
import { hasHoles } from "../../base/sparse-files.ts";
import type { TaskContext } from "../../base/task-context.ts";
import { quoted } from "../../text/shell-words.ts";
import type { Chunks, Entry, Files, Kind, NewFile, OpenFile, Stat } from "../host.ts";
import { hashByReading, sourceOf } from "../read-helpers.ts";
import type { Sftp, SftpEntry, SftpStats } from "./connection.ts";
import type { Link } from "./link.ts";
import { copyAttributesScript, parseAttributes, readAttributesScript, writeAttributesScript } from "./metadata.ts";
import { outputOf } from "./scripts.ts";
import { type Session, systemError } from "./session.ts";
import { RemoteFile, send } from "./transfer.ts";

export interface Probe {
  stat: Stat;
  isWritable: boolean;
}

/** A file up to this size comes whole with the answer that opens it. */
const SMALL_FILE = 128 * KIB;
const MAX_LINK_HOPS = 40;
const SFTP_END = "End of file";

const octal = (mode: number): string => mode.toString(8).padStart(5, "0");

function kindOf(stats: SftpStats): Kind {
  return stats.isFile() ? "file" : stats.isDirectory() ? "folder" : stats.isSymbolicLink() ? "link" : "special";
}

/** SFTP cannot write holes, so they are made afterwards. Attributes need a mode that allows writing them. */
function finishingScript(name: string, { xattrs, sparse, mode = 0o600, modified }: NewFile): string {
  const time = modified === undefined ? ":" : `touch -d @${Math.floor(modified / 1000)} ${name}`;
  const holes = sparse ? `{ fallocate -d ${name} && ${time}; } 2>/dev/null; ` : "";
  const extended = xattrs ? `${writeAttributesScript(name, xattrs)}; ` : "";
  return `[ ! -h ${name} ] && { chmod u+w ${name}; ${holes}${extended}chmod ${mode & 0o200 ? "u+w" : "u-w"} ${name}; :; }`;
}

function isMissing(error: unknown): boolean {
  return systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR";
}

export class SshFiles implements Files {
  readonly #link: Link;
  readonly #paths: PlatformPath;
  /** Sets this host's disks apart from every other's. */
  readonly #firstDevice: number;

  constructor(link: Link, paths: PlatformPath) {
    this.#link = link;
    this.#paths = paths;
    this.#firstDevice = -Number.parseInt(hashOf(link.alias).slice(0, 5), 16) * 2 ** 32;
  }

  realPath(path: string): Promise<string> {
    return this.#link.reading(async (session) =>
      onHost(this.#link.alias, await this.#resolved(session, path, this.#own(path), MAX_LINK_HOPS), this.#paths),
    );
  }

  probe(path: string): Promise<Probe | undefined> {
    return this.#link.reading(async (session) => {
      const both = await this.#withStats(session, path, (name) => `about ${name}`).catch((error: unknown) =>
        isMissing(error) ? undefined : Promise.reject(error),
      );
      return (
        both && {
          stat: this.#statOf(both.stats, both.output.toString()),
          isWritable: both.output.toString()[0] === "w",
        }
      );
    });
  }

  async stat(path: string): Promise<Stat | undefined> {
    return (await this.probe(path))?.stat;
  }

  async isWritable(path: string): Promise<boolean> {
    return (await this.probe(path))?.isWritable ?? false;
  }

  async readLink(path: string): Promise<string> {
    return this.#link.reading((session) =>
      session.request<string>(path, (sftp, done) => sftp.readlink(this.#own(path), done)),
    );
  }

  /** With the `stat` of each small file that has no other hard link. */
  list(folder: string): Promise<(Entry & { stat?: Stat })[]> {
    return this.#link.reading(async (session) => {
      const [, entries] = await Promise.all([
        session.inFolder(this.#own(folder), ":", folder),
        this.#entries(session, folder),
      ]);
      return entries
        .map(({ filename, longname, attrs }) => ({
          name: filename,
          kind: kindOf(attrs),
          stat:
            attrs.isDirectory() || attrs.size > SMALL_FILE || !/^\S+\s+1\s/.test(longname)
              ? undefined
              : this.#statOf(attrs, "w 0 0 1"),
        }))
        .sort((a, b) => (a.name < b.name ? -1 : 1));
    });
  }

  open(path: string): Promise<OpenFile> {
    return this.#link.reading(async (session) => {
      // Opening a pipe would hang the shell, and SFTP too.
      const script = (name: string): string =>
        `about ${name} && if [ -f ${name} ] && [ ! -h ${name} ]; then head -c ${SMALL_FILE + 1} ${name}; fi`;
      const { stats, output } = await this.#withStats(session, path, script);
      if (!stats.isFile())
        throw new ToolError("INVALID_INPUT", `${path} is not a regular file.`, "Use stat to see what it is.");
      const start = output.subarray(output.indexOf(10) + 1);
      const stat = this.#statOf(stats, output.toString("latin1", 0, output.indexOf(10)));
      if (start.length <= SMALL_FILE)
        return { ...sourceOf(start), path, stat: { ...stat, size: start.length }, close: async () => {} };
      const handle = await session.request<Buffer>(path, (sftp, done) => sftp.open(this.#own(path), "r", done));
      return new RemoteFile(path, stat, session, handle, start);
    });
  }

  async hashOf(path: string, task: TaskContext): Promise<string> {
    const file = quoted(this.#own(path));
    const script = `[ -f ${file} ] && { sha256sum <${file} || shasum -a 256 <${file}; }`;
    return (
      /^[\da-f]{64}/.exec((await outputOf(this.#link.channels, script, task)).toString())?.[0] ??
      hashByReading(this, path, task)
    );
  }

  async extendedAttributes(path: string): Promise<ExtendedAttributes> {
    return parseAttributes(
      String(await this.#link.reading((session) => this.#atEntry(session, path, readAttributesScript))),
    );
  }

  async createFile(path: string, chunks: Chunks, options: NewFile): Promise<boolean> {
    const { mode, uid, gid, modified, replaces, xattrs, sparse } = options;
    const session = await this.#link.session();
    // The file's own name is a temporary one, which would mean nothing to the caller.
    const folder = this.#paths.dirname(path);
    const create = (name: string): string => {
      const copy = replaces ? ` && ${copyAttributesScript(quoted(`./${this.#paths.basename(replaces)}`), name)}` : "";
      return `if [ -e ${name} ] || [ -h ${name} ]; then echo ": File exists"; false; else (${mode === undefined ? "" : "umask 77; "}set -C; true >${name})${copy}; fi`;
    };
    const output = await this.#atEntry(session, path, create, folder);
    if (replaces && !output.includes("copied")) return false;
    let keepsOwner = Promise.resolve(true);
    await this.#write(session, path, folder, 0, chunks, async (set) => {
      if (uid !== undefined && gid !== undefined)
        keepsOwner = set({ uid, gid }).then(
          () => true,
          () => false,
        );
      // The mode comes second, because a change of owner clears setuid.
      const kept = mode !== undefined && mode > 0o1777 && !(await keepsOwner) ? mode & 0o1777 : mode;
      const seconds = modified === undefined ? undefined : Math.floor(modified / 1000);
      await set({
        ...(kept !== undefined && { mode: kept }),
        ...(seconds !== undefined && { atime: seconds, mtime: seconds }),
      });
    });
    if (xattrs || sparse) await this.#atEntry(session, path, (name) => finishingScript(name, options), folder);
    return keepsOwner;
  }

  async overwrite(path: string, offset: number, bytes: Buffer): Promise<void> {
    const session = await this.#link.session();
    await this.#atEntry(
      session,
      path,
      (name) => `if [ -f ${name} ] && [ ! -h ${name} ]; then :; else echo ": Redirected"; false; fi`,
    );
    await this.#write(session, path, path, offset, [bytes], (set) => set({ size: offset + bytes.length }));
  }

  createFolder(path: string, { mode, uid, gid, xattrs }: Attributes): Promise<void> {
    return this.#change(path, (name) => {
      const owner = uid === undefined || gid === undefined ? "" : ` && { chown ${uid}:${gid} ${name} || :; }`;
      const extended = xattrs ? ` && { ${writeAttributesScript(name, xattrs)}; }` : "";
      return mode === undefined
        ? `mkdir ${name}`
        : `mkdir -m 700 ${name}${owner}${extended} && chmod ${octal(mode)} ${name}`;
    });
  }

  createLink(path: string, target: string, { uid, gid }: Owner = {}): Promise<void> {
    const own = (name: string): string =>
      uid === undefined ? "" : ` && { chown -h ${uid}:${gid} ${name} 2>/dev/null || :; }`;
    // Onto a folder, both `ln` and `mv` would act inside it.
    return this.#change(
      path,
      (name) =>
        `if [ -d ${name} ]; then echo ": File exists"; false; else ln -s -- ${quoted(target)} ${name}${own(name)}; fi`,
    );
  }

  createHardLink(path: string, existing: string): Promise<void> {
    const source = this.#own(existing);
    return this.#change(
      path,
      (name) =>
        `(at ${quoted(posix.dirname(source))}) && if [ -d ${name} ]; then echo ": File exists"; false; else ln ${quoted(source)} ${name}; fi`,
    );
  }

  setFolderMode(path: string, mode: number): Promise<void> {
    return this.#change(path, (name) => `[ ! -h ${name} ] && chmod ${octal(mode)} ${name}`);
  }

  rename(from: string, to: string): Promise<void> {
    const [folder, target] = [quoted(posix.dirname(this.#own(to))), quoted(this.#own(to))];
    const isBeside = this.#paths.dirname(from) === this.#paths.dirname(to);
    const script = (name: string): string => {
      const other = isBeside ? quoted(`./${this.#paths.basename(to)}`) : target;
      return `${isBeside ? "" : `(at ${folder}) && `}if [ -d ${other} ] && [ ! ${other} -ef ${name} ]; then echo ": File exists"; false; else mv -f ${name} ${other}; fi`;
    };
    return this.#change(from, script, this.#paths.basename(to).startsWith(".haft-") ? from : to);
  }

  remove(path: string, kind: Kind): Promise<void> {
    return this.#change(path, (name) => `${kind === "folder" ? "rmdir" : "rm -f"} ${name}`);
  }

  async syncFolder(path: string): Promise<void> {
    const session = await this.#link.session();
    // Where `sync` takes no name, it syncs everything.
    await session.inFolder("/", `sync ${quoted(this.#own(path))} || :`, path);
  }

  #own(path: string): string {
    return withoutAlias(path, this.#paths);
  }

  /** `script` gets the entry's name, quoted, and runs in its folder. */
  #atEntry(session: Session, path: string, script: (name: string) => string, shown = path): Promise<Buffer> {
    const own = this.#own(path);
    return session.inFolder(posix.dirname(own), script(quoted(`./${posix.basename(own)}`)), shown);
  }

  async #change(path: string, script: (name: string) => string, shown?: string): Promise<void> {
    await this.#atEntry(await this.#link.session(), path, script, shown);
  }

  async #withStats(
    session: Session,
    path: string,
    script: (name: string) => string,
  ): Promise<{ stats: SftpStats; output: Buffer }> {
    const ran = attempt(() => this.#atEntry(session, path, script));
    const stats = await session.request<SftpStats>(path, (sftp, done) => sftp.lstat(this.#own(path), done));
    const output = await ran;
    if (output instanceof ToolError) throw output;
    return { stats, output };
  }

  #statOf(stats: SftpStats, about: string): Stat {
    const [, device = 0, inode = 0, links = 1, sectors = Infinity] = about.trim().split(" ").map(Number);
    const { size, uid, gid } = stats;
    const [modified, accessed] = [stats.mtime * 1000, stats.atime * 1000];
    const rest = {
      modified,
      changed: modified,
      created: 0,
      accessed,
      device: this.#firstDevice - device,
      inode,
      links,
      sparse: hasHoles(size, sectors),
    };
    return { kind: kindOf(stats), size, mode: stats.mode & 0o7777, uid, gid, ...rest };
  }

  /** SFTP resolves only what exists, so the rest is followed from the deepest folder that does. */
  async #resolved(session: Session, shown: string, path: string, hops: number): Promise<string> {
    if (hops < 0) throw systemError("ELOOP", shown);
    const ask = (method: "realpath" | "readlink", each: string): Promise<string | undefined> =>
      session
        .request<string>(shown, (sftp, done) => sftp[method](each, done))
        .catch((error: unknown) =>
          (error as ToolError).code === "HOST_UNREACHABLE" ? Promise.reject(error) : undefined,
        );
    const whole = await ask("realpath", path);
    if (whole !== undefined) return whole;
    const above = [...ancestors(path, posix)];
    const answers = await Promise.all(above.flatMap((each) => [ask("realpath", each), ask("readlink", each)]));
    const depth = above.findIndex((_, at) => answers[2 * at] !== undefined);
    if (depth < 1) return path;
    const [folder, target] = [answers[2 * depth] as string, answers[2 * depth - 1]];
    if (target === undefined) return posix.join(folder, path.slice(above[depth]?.length));
    const rest = path.slice(above[depth - 1]?.length);
    return this.#resolved(session, shown, posix.resolve(folder, target, `.${rest}`), hops - 1);
  }

  async #entries(session: Session, folder: string): Promise<SftpEntry[]> {
    const handle = await session.request<Buffer>(folder, (sftp, done) => sftp.opendir(this.#own(folder), done));
    const batch = (): Promise<SftpEntry[] | undefined> =>
      session.request(folder, (sftp, done) =>
        sftp.readdir(handle, (error, list) => done(error?.message === SFTP_END ? undefined : error, list)),
      );
    const entries: SftpEntry[] = [];
    try {
      for (let count = 3; ; count = Math.min(4 * count, 64)) {
        const batches = await Promise.all(Array.from({ length: count }, batch));
        for (const each of batches) entries.push(...(each ?? []));
        if (batches.includes(undefined)) return entries;
      }
    } finally {
      session.request(folder, (sftp, done) => sftp.close(handle, done)).catch(() => {});
    }
  }

  async #write(
    session: Session,
    path: string,
    shown: string,
    offset: number,
    chunks: Chunks,
    finish: (set: (attributes: Parameters<Sftp["fsetstat"]>[1]) => Promise<void>) => Promise<void>,
  ): Promise<void> {
    const WRITE_ONLY = 2;
    const handle = await session.request<Buffer>(
      shown,
      (sftp, done) => sftp.open(this.#own(path), WRITE_ONLY, done),
      "EROFS",
    );
    try {
      const { written, isOrdered } = await send(session, shown, handle, offset, chunks);
      if (!isOrdered) await written;
      const finished = finish((attributes) =>
        session.request(shown, (sftp, done) => sftp.fsetstat(handle, attributes, done)),
      );
      const synced = session.request(shown, (sftp, done) => fsync(sftp, handle, done), "ENOSPC");
      await Promise.all([written, finished, synced]);
    } finally {
      session.request(shown, (sftp, done) => sftp.close(handle, done)).catch(() => {});
    }
  }
}

/** Only OpenSSH's server has it, and the library throws for others. */
function fsync(sftp: Sftp, handle: Buffer, done: (error?: Error | null) => void): void {
  try {
    sftp.ext_openssh_fsync(handle, done);
  } catch {
    done();
  }
}
