/** A host's files: each request goes to the current session, and through `sudo` for the files that the config names. */

import { ToolError } from "../../base/errors.ts";
import { STAGED } from "../../base/paths.ts";
import type { Attributes, ExtendedAttributes, Owner } from "../../base/plan.ts";
import type { TaskContext } from "../../base/task-context.ts";
import { type GlobSet, globSet } from "../../text/glob.ts";
import type { Chunks, Files, Kind, NewFile, Offset, Stat, TreeFile } from "../host.ts";
import { hashByReading } from "../read-helpers.ts";
import type { Link } from "./link.ts";
import type { Probe, RemoteFiles } from "./remote-files.ts";
import { RemoteHashes } from "./remote-hashes.ts";
import { ShellFiles } from "./shell-files.ts";

export class SshFiles implements Files {
  readonly #link: Link;
  readonly #hashes: RemoteHashes;
  readonly #sudoFiles: GlobSet;

  constructor(link: Link, sudoFiles: readonly string[]) {
    this.#link = link;
    this.#hashes = new RemoteHashes(link.channels);
    this.#sudoFiles = globSet(sudoFiles);
  }

  /** A change's temporary entry counts where a named file could be beside it. */
  needsSudo(path: string): boolean {
    const names = this.#link.spelling.own(path).split("/").filter(Boolean);
    const staged = names.findIndex((name) => STAGED.test(name));
    if (staged >= 0) return this.#sudoFiles.leadsThrough(names.slice(0, staged), 0);
    return this.#sudoFiles.match(names.slice(0, -1), names.at(-1) ?? "", false) !== undefined;
  }

  realPath(path: string): Promise<string> {
    return this.#reading(path, (files) => files.realPath(path));
  }

  probe(path: string): Promise<Probe | undefined> {
    return this.#reading(path, (files) => files.probe(path));
  }

  async stat(path: string): Promise<Stat | undefined> {
    return (await this.probe(path))?.stat;
  }

  async isWritable(path: string): Promise<boolean> {
    return (await this.probe(path))?.isWritable ?? false;
  }

  readLink(path: string): Promise<string> {
    return this.#reading(path, (files) => files.readLink(path));
  }

  list(folder: string): ReturnType<RemoteFiles["list"]> {
    return this.#reading(folder, (files) => files.list(folder));
  }

  filesBelow(folder: string, skipped: readonly string[]): Promise<TreeFile[]> {
    return this.#link.reading(({ files }) => {
      if (files instanceof ShellFiles) return files.filesBelow(folder, skipped);
      throw new ToolError(
        "UNAVAILABLE",
        `${this.#link.alias} has no shell, so its code cannot be indexed.`,
        "Use outline or search_text.",
      );
    });
  }

  open(path: string): ReturnType<RemoteFiles["open"]> {
    return this.#reading(path, (files) => files.open(path));
  }

  async hashOf(path: string, task: TaskContext): Promise<string> {
    const isThere = (await this.#link.session()).facts.hasShell && !this.needsSudo(path);
    return (isThere && (await this.#hashes.of(this.#link.spelling.own(path), task))) || hashByReading(this, path, task);
  }

  extendedAttributes(path: string): Promise<ExtendedAttributes | undefined> {
    return this.#reading(path, (files) => files.extendedAttributes(path));
  }

  async createFile(path: string, chunks: Chunks, options: NewFile): Promise<boolean> {
    return (await this.#for(options.becomes ?? options.replaces ?? path)).createFile(path, chunks, options);
  }

  async overwrite(path: string, offset: Offset, bytes: Buffer): Promise<void> {
    return (await this.#for(path)).overwrite(path, offset, bytes);
  }

  async createFolder(path: string, attributes: Attributes): Promise<void> {
    return (await this.#for(path)).createFolder(path, attributes);
  }

  async createLink(path: string, target: string, owner?: Owner): Promise<void> {
    return (await this.#for(path)).createLink(path, target, owner);
  }

  async createHardLink(path: string, existing: string): Promise<void> {
    return (await this.#for(path, existing)).createHardLink(path, existing);
  }

  async setFolderMode(path: string, mode: number): Promise<void> {
    return (await this.#for(path)).setFolderMode(path, mode);
  }

  async rename(from: string, to: string, isDurable?: boolean): Promise<void> {
    return (await this.#for(from, to)).rename(from, to, isDurable);
  }

  async remove(path: string, kind: Kind): Promise<void> {
    return (await this.#for(path)).remove(path, kind);
  }

  async syncFolder(path: string): Promise<void> {
    return (await this.#link.session()).files.syncFolder(path);
  }

  async #for(...paths: string[]): Promise<RemoteFiles> {
    const session = await this.#link.session();
    return paths.every((path) => this.needsSudo(path)) ? session.asRoot() : session.files;
  }

  #reading<T>(path: string, ask: (files: RemoteFiles) => Promise<T>): Promise<T> {
    return this.#link.reading(async (session) => ask(this.needsSudo(path) ? await session.asRoot() : session.files));
  }
}
