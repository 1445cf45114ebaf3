/** A host's files by a kept shell. Each request is one script, and many can be under way, as round trips are what costs. */

import { posix } from "node:path";
import { KIB } from "../../base/limits.ts";
import { STAGED } from "../../base/paths.ts";
import type { Attributes, ExtendedAttributes, Owner } from "../../base/plan.ts";
import { quoted } from "../../text/shell-words.ts";
import type { Chunks, Kind, NewFile, Offset, Stat, TreeFile } from "../host.ts";
import { sourceOf } from "../read-helpers.ts";
import { finishing, NUMBERS, octal, owning, printing, syncing, touching } from "./file-scripts.ts";
import { copyAttributesScript, parseAttributes, readAttributesScript, writeAttributesScript } from "./metadata.ts";
import type { Probe, RemoteFiles, Spelling } from "./remote-files.ts";
import { byName, codeIn, notRegular, redirected, SMALL_FILE, systemError, unlessMissing } from "./remote-files.ts";
import type { KeptShell } from "./scripts.ts";
import type { SftpFiles } from "./sftp-files.ts";
import { RemoteFile, UNDER_WAY } from "./transfer.ts";

/** Of a file's bytes in one script. */
const PRINTED_BYTES = 32 * KIB;

export class ShellFiles implements RemoteFiles {
  readonly #shell: KeptShell;
  readonly #spelling: Spelling;
  /** It starts no program, so it is much quicker for many files or large ones. */
  readonly #sftp?: SftpFiles;

  constructor(shell: KeptShell, spelling: Spelling, sftp?: SftpFiles) {
    [this.#shell, this.#spelling, this.#sftp] = [shell, spelling, sftp];
  }

  async realPath(path: string): Promise<string> {
    const real = await this.#inFolder("/", `real ${quoted(this.#spelling.own(path))}`, path);
    return this.#spelling.full(posix.resolve(real.toString()));
  }

  async probe(path: string): Promise<Probe | undefined> {
    const output = await unlessMissing(this.#atEntry(path, (name) => `about ${name}`));
    return output && this.#probeIn(output);
  }

  async readLink(path: string): Promise<string> {
    return String(await this.#atEntry(path, (name) => `readlink ${name}`)).slice(0, -1);
  }

  async list(folder: string): ReturnType<RemoteFiles["list"]> {
    const byShell =
      '{ [ -r . ] || { echo ": Permission denied"; false; }; } && { find . ! -name . -prune -exec stat $format "$row" {} + 2>/dev/null || :; }';
    const [output, entries] = await Promise.all([
      this.#inFolder(this.#spelling.own(folder), this.#sftp ? ":" : byShell, folder),
      this.#sftp?.entries(folder),
    ]);
    return (
      entries ??
      this.#rows(output)
        .map(({ path, stat }) => ({ name: path, kind: stat.kind, stat }))
        .sort(byName)
    );
  }

  /** Every file below a folder, but for those in folders with these names. */
  async filesBelow(folder: string, skipped: readonly string[]): Promise<TreeFile[]> {
    const names = skipped.map((name) => `-name ${quoted(name)}`).join(" -o ");
    const script = `date +%s; find . \\( ${names} \\) -prune -o -type f -exec stat $format "$row" {} + 2>/dev/null || :`;
    const output = await this.#inFolder(this.#spelling.own(folder), script, folder);
    const now = Number.parseInt(output.toString("latin1", 0, 20), 10) * 1000;
    // Times are in whole seconds, so they prove nothing of a file that has just changed.
    return this.#rows(output).map(({ path, stat }) => ({ path, stat, isSettled: stat.changed < now }));
  }

  async open(path: string): ReturnType<RemoteFiles["open"]> {
    // Opening a pipe would hang the shell, and SFTP too.
    const output = await this.#atEntry(
      path,
      (name) => `about ${name} && if plain ${name}; then head -c ${SMALL_FILE + 1} ${name}; fi`,
    );
    const end = output.indexOf("/\n", output.indexOf("./") + 2) + 2;
    const [probe, start] = [this.#probeIn(output.subarray(0, end)), output.subarray(end)];
    if (probe.stat.kind !== "file") throw notRegular(path);
    if (start.length <= SMALL_FILE)
      return { ...probe, ...sourceOf(start), path, stat: { ...probe.stat, size: start.length }, close: async () => {} };
    const fetch = (position: number, length: number): Promise<Buffer> =>
      this.#atEntry(
        path,
        (name) => `plain ${name} && tail -c +${position + 1} ${name} 2>/dev/null | head -c ${length}`,
      );
    return new RemoteFile(path, probe, (await this.#sftp?.pieces(path)) ?? { fetch, close() {} }, start);
  }

  async extendedAttributes(path: string): Promise<ExtendedAttributes> {
    return parseAttributes(String(await this.#atEntry(path, readAttributesScript)));
  }

  async createFile(path: string, chunks: Chunks, options: NewFile): Promise<boolean> {
    const { paths } = this.#spelling;
    const { mode, modified, replaces, size = Infinity, isOneOfMany } = options;
    // The file's own name is a temporary one, which would mean nothing to the caller.
    const run = (script: (name: string) => string): Promise<Buffer> => this.#atEntry(path, script, paths.dirname(path));
    const create = (name: string): string =>
      `free ${name} && { ${mode === undefined ? "" : "umask 77; "}set -C; true >${name}; made=$?; set +C; umask $mask; [ $made = 0 ]; }`;
    const inherit = (name: string): string =>
      replaces ? copyAttributesScript(quoted(`./${paths.basename(replaces)}`), name) : ":";
    if (this.#sftp && (isOneOfMany || size > PRINTED_BYTES)) {
      if (!(await run((name) => `${create(name)} && ${inherit(name)}`)).includes("copied") && replaces) return false;
      const isOwned = await this.#sftp.fill(path, chunks, options);
      if (options.xattrs || options.sparse) await run((name) => finishing(name, options));
      return isOwned;
    }
    const finish = (name: string): string =>
      [inherit(name), owning(name, options), touching(name, modified), finishing(name, options), syncing(name)].join(
        " && ",
      );
    const output = await this.#print(run, create, chunks, finish);
    return !output.includes("unowned") && (!replaces || output.includes("copied"));
  }

  async overwrite(path: string, offset: Offset, bytes: Buffer): Promise<void> {
    const run = (script: (name: string) => string): Promise<Buffer> => this.#atEntry(path, script);
    const check = (name: string): string => `{ plain ${name} || { echo ": Redirected"; false; }; }`;
    if (this.#sftp && offset !== "end") return run(check).then(() => this.#sftp?.writeAt(path, offset, bytes));
    const cut = (name: string): string =>
      offset === "end" ? check(name) : `${check(name)} && dd if=/dev/null of=${name} bs=1 seek=${offset}`;
    await this.#print(run, cut, [bytes], syncing);
  }

  async createFolder(path: string, { mode, uid, gid, xattrs }: Attributes): Promise<void> {
    await this.#atEntry(path, (name) => {
      const owner = uid === undefined || gid === undefined ? "" : ` && { chown ${uid}:${gid} ${name} || :; }`;
      const extended = xattrs ? ` && { ${writeAttributesScript(name, xattrs)}; }` : "";
      return mode === undefined
        ? `mkdir ${name}`
        : `mkdir -m 700 ${name}${owner}${extended} && chmod ${octal(mode)} ${name}`;
    });
  }

  async createLink(path: string, target: string, { uid, gid }: Owner = {}): Promise<void> {
    const own = (name: string): string =>
      uid === undefined ? "" : ` && { chown -h ${uid}:${gid} ${name} 2>/dev/null || :; }`;
    // Onto a folder, both `ln` and `mv` would act inside it.
    await this.#atEntry(path, (name) => `free ${name} && ln -s -- ${quoted(target)} ${name}${own(name)}`);
  }

  async createHardLink(path: string, existing: string): Promise<void> {
    const source = this.#spelling.own(existing);
    await this.#atEntry(
      path,
      (name) => `(at ${quoted(posix.dirname(source))}) && free ${name} && ln ${quoted(source)} ${name}`,
    );
  }

  async setFolderMode(path: string, mode: number): Promise<void> {
    await this.#atEntry(path, (name) => `[ ! -h ${name} ] && chmod ${octal(mode)} ${name}`);
  }

  async rename(from: string, to: string, isDurable?: boolean): Promise<void> {
    const [{ paths }, own] = [this.#spelling, this.#spelling.own(to)];
    const isBeside = paths.dirname(from) === paths.dirname(to);
    // A link on the way could lead to no other entry of so random a name.
    if (isBeside && !isDurable && STAGED.test(paths.basename(from)) && (await this.#sftp?.tryRename(from, to))) return;
    const other = quoted(isBeside ? `./${posix.basename(own)}` : own);
    const script = (name: string): string =>
      `${isBeside ? "" : `(at ${quoted(posix.dirname(own))}) && `}if [ -d ${other} ] && [ ! ${other} -ef ${name} ]; then echo ": File exists"; false; else mv -f ${name} ${other}; fi${isDurable ? ` && ${syncing(".")}` : ""}`;
    await this.#atEntry(from, script, STAGED.test(paths.basename(to)) ? from : to);
  }

  async remove(path: string, kind: Kind): Promise<void> {
    const isStaged = STAGED.test(this.#spelling.paths.basename(path));
    if (kind !== "folder" && isStaged && (await this.#sftp?.tryRemove(path))) return;
    await this.#atEntry(path, (name) => `${kind === "folder" ? "rmdir" : "rm -f"} ${name}`);
  }

  async syncFolder(path: string): Promise<void> {
    await this.#inFolder("/", syncing(quoted(this.#spelling.own(path))), path);
  }

  /** Appends the chunks between two scripts. A small file's go in the same script, and so in one round trip. */
  async #print(
    run: (script: (name: string) => string) => Promise<Buffer>,
    begin: (name: string) => string,
    chunks: Chunks,
    finish: (name: string) => string,
  ): Promise<Buffer> {
    const appending = (bytes: Buffer | undefined, name: string): string =>
      bytes ? `plain ${name} && ${printing(bytes)} >>${name}` : ":";
    const sent: Promise<unknown>[] = [];
    let [held, hasBegun]: [Buffer | undefined, boolean] = [undefined, false];
    for await (const chunk of chunks)
      for (let start = 0; start < chunk.length; start += PRINTED_BYTES) {
        if (held && !hasBegun) await run(begin);
        hasBegun ||= held !== undefined;
        if (held) sent.push(run((name) => appending(held, name)));
        sent.at(-1)?.catch(() => {});
        held = Buffer.from(chunk.subarray(start, start + PRINTED_BYTES));
        if (sent.length > 4 * UNDER_WAY) await sent.shift();
      }
    await Promise.all(sent);
    return run((name) => `${hasBegun ? ":" : begin(name)} && ${appending(held, name)} && ${finish(name)}`);
  }

  #rows(output: Buffer): { path: string; stat: Stat }[] {
    return [...output.toString().matchAll(NUMBERS)].map(([, mode = "", numbers = "", path = ""]) => {
      const [size, uid, gid, mtime, atime, ctime = 0, ...place] = numbers.trim().split(" ").map(Number);
      const stat = this.#spelling.stat({ mode: Number.parseInt(mode, 16), size, uid, gid, mtime, atime }, place);
      return { path, stat: { ...stat, changed: ctime * 1000 } };
    });
  }

  #probeIn(output: Buffer): Probe {
    return { stat: this.#rows(output)[0]?.stat as Stat, isWritable: output.toString("latin1", 0, 1) === "w" };
  }

  /** `script` gets the entry's name, quoted, and runs in its folder. */
  #atEntry(path: string, script: (name: string) => string, shown = path): Promise<Buffer> {
    const own = this.#spelling.own(path);
    return this.#inFolder(posix.dirname(own), script(quoted(`./${posix.basename(own)}`)), shown);
  }

  /** `folder` is as the host spells it, and `path` is for messages. */
  async #inFolder(folder: string, script: string, path: string): Promise<Buffer> {
    const { status, output } = await this.#shell.run(`at ${quoted(folder)} && { ${script}; }`);
    if (status === 0) return output;
    const words =
      output
        .subarray(-500)
        .toString()
        .trim()
        .split(/: (?=[^:]*$)/)
        .at(-1) ?? "";
    throw words === "Redirected" ? redirected(path) : systemError(codeIn(words), path, words || "it failed");
  }
}
