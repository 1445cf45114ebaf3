/** Loaded at the first read of a resource, as it draws in the pipeline. */

import { isUtf8 } from "node:buffer";
import { lookup } from "mrmime";
import type { Masks } from "../policy/masks.ts";
import { codecFor, isBinary } from "../text/encoding/codec.ts";
import { WHOLE_FILE } from "../workspace/revisions.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** As text if that loses nothing, and as bytes if not. */
export async function wholeFile(
  workspace: Workspace,
  typed: string,
  masks: Masks,
): Promise<{ mimeType: string } & ({ text: string } | { blob: string })> {
  const place = await workspace.file(typed);
  const { bytes, item } = await workspace.load(place);
  workspace.saw(place, item.hash, WHOLE_FILE);
  const [codec, byName] = [await codecFor(bytes), lookup(place.path)];
  if (isBinary(bytes) || (codec.name === "utf-8" && !isUtf8(bytes)))
    return { mimeType: byName ?? "application/octet-stream", blob: bytes.toString("base64") };
  // A `.ts` file is no video.
  const mimeType = byName && /^text\/|json|xml/.test(byName) ? byName : "text/plain";
  return { mimeType, text: masks.inText(codec.decode(bytes.subarray(codec.bom.length))) };
}
