const BLOCK = 4096;
const ZEROS = Buffer.alloc(BLOCK);

/** `sectors` is what `stat` calls blocks. Small files may be stored in their inode, and so take none. */
export function hasHoles(size: number, sectors: number): boolean {
  return size - sectors * 512 >= BLOCK;
}

/** The parts of `bytes`, which belong at `offset` of a file, that lie outside the file's blocks of zeros. */
export function* withoutHoles(bytes: Buffer, offset: number): Generator<[part: Buffer, offset: number]> {
  let start = 0;
  for (let at = 0; at < bytes.length; ) {
    const end = Math.min(at + BLOCK - ((offset + at) % BLOCK), bytes.length);
    if (ZEROS.compare(bytes, at, end, 0, end - at) === 0) {
      if (at > start) yield [bytes.subarray(start, at), offset + start];
      start = end;
    }
    at = end;
  }
  if (start < bytes.length) yield [bytes.subarray(start), offset + start];
}
