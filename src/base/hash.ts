import { createHash, randomBytes, timingSafeEqual } from "node:crypto";

export function hashOf(data: Uint8Array | string): string {
  return createHash("sha256").update(data).digest("hex");
}

export async function hashOfChunks(chunks: AsyncIterable<Uint8Array>, algorithm = "sha256"): Promise<string> {
  const hash = createHash(algorithm);
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest("hex");
}

/** The short form of a content hash that results print as `rev`. */
export function revisionOf(hash: string): string {
  return hash.slice(0, 8);
}

export function randomId(bytes = 8): string {
  return randomBytes(bytes).toString("hex");
}

/** Takes as long wherever they differ. */
export function isSameSecret(given: string, wanted: string): boolean {
  return timingSafeEqual(Buffer.from(hashOf(given)), Buffer.from(hashOf(wanted)));
}
