import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TaskContext } from "../../base/task-context.ts";
import type { Chunks, OpenFile } from "../host.ts";
import { chunksOf } from "../read-helpers.ts";
import { LocalFile } from "./local-file.ts";

/** A file that another process has open. */
export interface HeldFile extends OpenFile {
  /** A path to that very file. */
  heldAs: string;
}

/** Temporary files, by number, that let ripgrep read what is on another machine or only in memory. */
export class Copies {
  #folder?: string;
  readonly #opened: LocalFile[] = [];

  get folder(): string {
    this.#folder ??= fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "haft-")));
    return this.#folder;
  }

  add(number: number, file: OpenFile, task: TaskContext): Promise<string> {
    return this.write(number, chunksOf(file, task));
  }

  async write(number: number, chunks: Chunks): Promise<string> {
    const path = join(this.folder, String(number));
    await fs.promises.writeFile(path, chunks);
    return path;
  }

  /** Each file itself if it is on this machine's disk, or else a copy. */
  async localOf(files: readonly OpenFile[], task: TaskContext): Promise<(LocalFile | HeldFile)[]> {
    const local: (LocalFile | HeldFile)[] = [];
    for (const [number, file] of files.entries()) {
      local.push(
        file instanceof LocalFile || "heldAs" in file
          ? (file as LocalFile | HeldFile)
          : new LocalFile(await this.add(number, file, task)),
      );
      if (local.at(-1) !== file) this.#opened.push(local.at(-1) as LocalFile);
    }
    return local;
  }

  async remove(): Promise<void> {
    for (const file of this.#opened) await file.close();
    if (this.#folder) await fs.promises.rm(this.#folder, { recursive: true, force: true });
  }
}
