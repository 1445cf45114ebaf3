/** Streams the stored contents of files in and out of the store. */

import { attempt } from "../base/errors.ts";
import { randomId } from "../base/hash.ts";
import type { Chunks } from "../hosts/host.ts";
import { IMAGE_CHUNK } from "../store/changes.ts";
import type { Store } from "../store/store.ts";
import { Damaged } from "../store/store.ts";
import { verified } from "./items.ts";

export async function* readImage(store: Store, hash: string): AsyncGenerator<Buffer> {
  async function* chunks(): AsyncGenerator<Buffer> {
    for (let offset = 0, length = IMAGE_CHUNK; length === IMAGE_CHUNK; offset += length) {
      const chunk = await store.images.read(hash, offset);
      length = chunk.length;
      yield Buffer.from(chunk.buffer, chunk.byteOffset, length);
    }
  }
  yield* verified(chunks(), hash, () => new Damaged(store.location, "a stored file does not match its checksum"));
}

/** Only for an image that a change has recorded, so that pruning cannot take it away. */
export async function writeImage({ images }: Store, hash: string, chunks: Chunks): Promise<void> {
  const upload = randomId();
  let size = 0;
  try {
    for await (const chunk of chunks) {
      await images.write(hash, upload, size, chunk);
      size += chunk.length;
    }
    await images.endWrite(hash, upload, size);
  } catch (error) {
    await attempt(() => images.endWrite(hash, upload));
    throw error;
  }
}
