/** Kinds of file that need a library, which is loaded only when one turns up. */

/** The MIME type that a binary file's first bytes announce. */
export async function binaryType(head: Buffer): Promise<string | undefined> {
  const { fileTypeFromBuffer } = await import("file-type/core");
  const type = await fileTypeFromBuffer(head).catch(() => undefined);
  return type?.mime.split(";")[0];
}

export async function typeByName(path: string): Promise<string | undefined> {
  return /\.flac$/i.test(path) ? "audio/flac" : (await import("mrmime")).lookup(path);
}

export async function textType(path: string): Promise<string> {
  const type = await typeByName(path);
  // By its extension alone, a TypeScript file would be a video.
  return type && /^text\/|json|xml|yaml|toml|script/.test(type) ? type : "text/plain";
}
