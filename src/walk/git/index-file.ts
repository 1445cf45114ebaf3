/** The names in git's index, as gitformat-index(5) lays it out. Names are bytes, held one to a character. */

export interface IndexFile {
  /** Sorted. A submodule's ends in `SUBMODULE`. */
  names: string[];
  /** For a split index: the file that holds most entries, and the positions there that no longer count. */
  shared?: { id: string; deleted: Set<number> };
}

/** Sorts before any name that continues the submodule's. */
export const SUBMODULE = "\0";

const HEADER_BYTES = 12;
const STAT_BYTES = 40;
const MODE_OFFSET = 24;
const GITLINK = 0o16;
const EXTENDED = 0x4000;

/** The set bits of an EWAH bitmap: runs of equal 64-bit words, each followed by literal ones. */
function bitsIn(bitmap: Buffer): Set<number> {
  const bits = new Set<number>();
  const wordAt = (index: number): bigint => bitmap.readBigUInt64BE(8 + 8 * index);
  for (let [word, bit] = [0, 0]; word < bitmap.readUInt32BE(4); ) {
    const marker = wordAt(word++);
    const runEnd = Math.min(bit + 64 * Number((marker >> 1n) & 0xffffffffn), bitmap.readUInt32BE(0));
    for (; bit < runEnd && marker & 1n; bit++) bits.add(bit);
    bit = runEnd;
    for (const end = word + Number(marker >> 33n); word < end; word++, bit += 64)
      for (let offset = 0; offset < 64; offset++) if ((wordAt(word) >> BigInt(offset)) & 1n) bits.add(bit + offset);
  }
  return bits;
}

/** Throws a `RangeError` if the file is damaged. `idBytes` is the length of the repository's object ids. */
export function parseIndex(bytes: Buffer, idBytes: number): IndexFile {
  const version = bytes.readUInt32BE(4);
  if (bytes.toString("latin1", 0, 4) !== "DIRC" || version > 4) throw new RangeError("not an index");
  const names: string[] = [];
  let [at, name] = [HEADER_BYTES, ""];
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    const start = at;
    const isSubmodule = bytes.readUInt32BE(at + MODE_OFFSET) >>> 12 === GITLINK;
    at += STAT_BYTES + idBytes;
    at += bytes.readUInt16BE(at) & EXTENDED ? 4 : 2;
    // From version 4 on, a name starts with how much to drop from the end of the one before.
    let dropped = version === 4 ? -1 : name.length;
    for (let byte = version === 4 ? 0x80 : 0; byte & 0x80; ) {
      byte = bytes.readUInt8(at++);
      dropped = (dropped + 1) * 128 + (byte & 0x7f);
    }
    const end = bytes.indexOf(0, at);
    if (end < 0) throw new RangeError("cut short");
    name = name.slice(0, Math.max(name.length - dropped, 0)) + bytes.toString("latin1", at, end);
    names.push(isSubmodule ? name + SUBMODULE : name);
    at = version === 4 ? end + 1 : start + ((end - start + 8) & ~7);
  }
  for (; at + 8 <= bytes.length - idBytes; at += 8 + bytes.readUInt32BE(at + 4)) {
    if (bytes.toString("latin1", at, at + 4) !== "link") continue;
    const link = bytes.subarray(at + 8, at + 8 + bytes.readUInt32BE(at + 4));
    const deleted = link.length > idBytes ? bitsIn(link.subarray(idBytes)) : new Set<number>();
    return { names, shared: { id: link.toString("hex", 0, idBytes), deleted } };
  }
  return { names };
}
