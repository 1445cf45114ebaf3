/** Turns a file's matches into splices of its own bytes, in its own encoding and line ends. */
import { isUtf8 } from "node:buffer";
import { changedMeanwhile } from "../base/errors.ts";
import type { ByteSplice } from "../base/plan.ts";
import type { FoundMatch } from "../hosts/host.ts";
import { codecFor, encodeExactly, UTF8 } from "../text/codec.ts";
import { toLf } from "../text/lines.ts";
import { notUtf8 } from "../text/text-file.ts";

const [CR, LF] = [13, 10];

/** `literal` is the caller's own text; a match's `replacement` is that with its groups filled in. */
export async function replacementSplices(
  shown: string,
  bytes: Buffer,
  matches: readonly FoundMatch[],
  literal: string,
): Promise<ByteSplice[]> {
  const codec = await codecFor(bytes);
  const body = bytes.subarray(codec.bom.length);
  const isWide = codec.name !== "utf-8";
  // The searcher saw the text as UTF-8, and its offsets count that.
  const searched = isWide ? encodeExactly(UTF8, codec.decode(body)) : body;
  if (/[^\0-\x7f]/.test(literal) && !isUtf8(searched)) throw notUtf8();

  const plain = Buffer.from(literal);
  const lastNewline = searched.lastIndexOf(LF);
  const addsLines = literal.includes("\n");
  let [searchedAt, fileAt, lineEnd] = [0, codec.bom.length, -1];
  const toFileOffset = (offset: number): number => {
    fileAt += isWide ? codec.encode(searched.toString("utf8", searchedAt, offset)).length : offset - searchedAt;
    searchedAt = offset;
    return fileAt;
  };
  const endsInCrlf = (offset: number): boolean => {
    if (lineEnd < offset) lineEnd = offset > lastNewline ? lastNewline : searched.indexOf(LF, offset);
    return searched[lineEnd - 1] === CR;
  };

  return matches.map(({ start, matched, replacement = plain }) => {
    const end = start + matched.length;
    if (!matched.equals(searched.subarray(start, end))) throw changedMeanwhile(shown);
    // Latin-1 here only carries bytes through a string, whatever they are.
    const ended = addsLines
      ? Buffer.from(toLf(replacement.toString("latin1")).replaceAll("\n", endsInCrlf(start) ? "\r\n" : "\n"), "latin1")
      : replacement;
    return {
      start: toFileOffset(start),
      end: toFileOffset(end),
      bytes: isWide ? codec.encode(ended.toString()) : ended,
    };
  });
}
