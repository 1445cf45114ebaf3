/**
 * Stands in for the listing of folders, and leaves out files that cannot be what a walk is looking for. The walker judges
 * the rest as ever, so a shortlist decides nothing of what a caller may see.
 */

import type { Entry } from "../hosts/host.ts";
import type { Required } from "../text/required-text.ts";

/** Never text, and often huge: not worth reading to the end to find that out. */
export const BINARY_NAME =
  /\.(png|jpe?g|gif|webp|ico|tiff?|psd|heic|mp[34]|m4[av]|mov|avi|mkv|webm|wav|flac|ogg|zip|gz|tgz|bz2|xz|zst|7z|rar|jar|iso|dmg|deb|rpm|exe|dll|dylib|wasm|class|pyc|pdf|doc[xm]|xls[xmb]?|ppt[xm]|od[tsp]|woff2?|ttf|otf|sqlite3?|parquet|npy|gguf|safetensors|onnx|qcow2|vmdk)$/i;

export interface Sought {
  /** In the name, in lower case. */
  namePart?: string;
  /** Set by a search of content. */
  content?: Required;
}

export interface Shortlist {
  /** How many entries it has. Infinite if none is left out. */
  size: number;
  /** Undefined for a folder that must be listed. `all` stays the same array until something in the folder changes. */
  listing(folder: string): { all: readonly Entry[]; entries: readonly Entry[] } | undefined;
  /** Whether a file is known to be UTF-8, or no text at all. */
  isUtf8(path: string): boolean;
}

export interface Shortlister {
  /** It reflects every write that ended before the call. Undefined if there is none for this folder. */
  shortlist(start: string, sought: Sought): Promise<Shortlist | undefined>;
  /** Told of a walk that had none. */
  scanned(start: string, root: string, entries: number, sought: Sought): void;
}

/** Text that is in every name that a glob can match. */
export function namePartOf(glob: string): string | undefined {
  const plain = glob.replace(/\{[^{}/[]*\}|\[[^\][/{}]+\]/g, "*");
  if (/[\\[\]{}()]/.test(plain)) return undefined;
  const parts = plain.slice(plain.lastIndexOf("/") + 1).match(/[\w.-]+/g);
  return parts
    ?.filter((part) => part !== ".")
    .sort((a, b) => b.length - a.length)[0]
    ?.toLowerCase();
}
