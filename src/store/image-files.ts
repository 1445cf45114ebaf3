/** File contents too large for the database, each in a file named by its hash. */

import fs from "node:fs";
import { open, rename } from "node:fs/promises";
import { join } from "node:path";
import { systemCode } from "../base/errors.ts";
import { randomId } from "../base/hash.ts";
import { withoutHoles } from "../base/holes.ts";
import { MIB } from "../base/limits.ts";
import { Damaged, storeFailure } from "./database.ts";

export class ImageFiles {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  has(hash: string): boolean {
    return fs.existsSync(join(this.#folder, hash));
  }

  async write(hash: string, chunks: Iterable<Buffer> | AsyncIterable<Buffer>): Promise<void> {
    const temporary = join(this.#folder, `${hash}.${randomId()}`);
    try {
      fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      const file = await open(temporary, "wx", 0o600);
      try {
        let size = 0;
        for await (const chunk of chunks) {
          for (const [part, offset] of withoutHoles(chunk, size))
            for (let done = 0; done < part.length; )
              done += (await file.write(part, done, undefined, offset + done)).bytesWritten;
          size += chunk.length;
        }
        await file.truncate(size);
        await file.sync();
      } finally {
        await file.close();
      }
      await rename(temporary, join(this.#folder, hash));
      if (process.platform === "win32") return;
      const folder = await open(this.#folder);
      await folder.sync().finally(() => folder.close());
    } catch (error) {
      fs.rmSync(temporary, { force: true });
      throw (error as NodeJS.ErrnoException).syscall ? storeFailure(error, this.#folder) : error;
    }
  }

  async *read(hash: string): AsyncGenerator<Buffer> {
    try {
      yield* fs.createReadStream(join(this.#folder, hash), { highWaterMark: MIB });
    } catch (error) {
      throw new Damaged(this.#folder, `a stored file cannot be read: ${systemCode(error)}`);
    }
  }

  /** Also removes what a killed process left of an unfinished write. */
  remove(hashes: ReadonlySet<string>): void {
    if (hashes.size === 0 || !fs.existsSync(this.#folder)) return;
    for (const name of fs.readdirSync(this.#folder)) {
      if (hashes.has(name.split(".")[0] as string)) fs.rmSync(join(this.#folder, name), { force: true });
    }
  }
}
