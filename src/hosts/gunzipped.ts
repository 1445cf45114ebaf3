/** What a `.gz` file holds, as a file of its own. A large one lies in a temporary file until it is closed. */

import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { messageOf, systemCode, ToolError } from "../base/errors.ts";
import { formatSize } from "../base/format.ts";
import { LIMITS, MIB } from "../base/limits.ts";
import type { TaskContext } from "../base/task-context.ts";
import type { OpenFile } from "./host.ts";
import { Copies, type HeldFile } from "./local/copies.ts";
import { LocalFile } from "./local/local-file.ts";
import { chunksOf, sourceOf } from "./read-helpers.ts";

const IN_MEMORY = MIB;

/** An archive of files is not one text. */
export function isGzipName(name: string): boolean {
  return /(?<!\.tar)\.gz$/i.test(name);
}

async function* inflated(file: OpenFile, shown: string, task: TaskContext): AsyncGenerator<Buffer> {
  async function* copies(): AsyncGenerator<Buffer> {
    for await (const chunk of chunksOf(file, task)) yield Buffer.from(chunk);
  }
  let size = 0;
  for await (const chunk of pipeline(
    Readable.from(copies(), { highWaterMark: 1 }),
    createGunzip({ chunkSize: IN_MEMORY / 4 }),
    () => {},
  )) {
    size += chunk.length;
    if (size > LIMITS.gunzippedBytes)
      throw new ToolError(
        "TOO_LARGE",
        `${shown} holds over ${formatSize(LIMITS.gunzippedBytes)}.`,
        "Unpack a part of it by other means.",
      );
    yield chunk;
  }
}

/** Undefined if it is not compressed, whatever its name. */
export async function gunzipped(
  file: OpenFile,
  shown: string,
  task: TaskContext,
): Promise<OpenFile | HeldFile | undefined> {
  if (!isGzipName(file.path) || (await file.read(0, 2)).toString("hex") !== "1f8b") return undefined;
  const [chunks, start, copies] = [inflated(file, shown, task), [] as Buffer[], new Copies()];
  const same = { path: file.path, stat: file.stat, decodedFrom: file };
  try {
    for (let size = 0; size < IN_MEMORY; size += start.at(-1)?.length ?? 0) {
      const { done, value } = await chunks.next();
      if (done) return { ...same, ...sourceOf(Buffer.concat(start)), close: async () => {} };
      start.push(value);
    }
    const copy = new LocalFile(
      await copies.write(
        0,
        (async function* () {
          yield* start;
          yield* chunks;
        })(),
      ),
    );
    return {
      ...same,
      size: copy.size,
      read: (...args) => copy.read(...args),
      heldAs: copy.path,
      close: () => copy.close().finally(() => copies.remove()),
    };
  } catch (error) {
    await copies.remove();
    if (systemCode(error) === "ENOSPC")
      throw new ToolError(
        "IO_ERROR",
        `There is no room to unpack ${shown}.`,
        "The user must free some space in the temporary folder.",
      );
    if (!String((error as { code?: string }).code).startsWith("Z_")) throw error;
    throw new ToolError(
      "NOT_TEXT",
      `${shown} is damaged or cut short (${messageOf(error)}).`,
      "If it is still being written, retry.",
    );
  }
}
