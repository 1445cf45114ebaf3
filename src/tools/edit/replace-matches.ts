/** Turns a file's matches into its new bytes, in its own encoding and line ends. */
import { isUtf8 } from "node:buffer";
import { changedMeanwhile, ToolError } from "../../base/errors.ts";
import { type ByteSplice, type Content, spliced } from "../../base/plan.ts";
import { isNotebook, openNotebook } from "../../documents/notebooks.ts";
import type { FoundMatch } from "../../hosts/host.ts";
import { codecFor, decodeFile, encodingToWrite, namesUtf8 } from "../../text/encoding/codec.ts";
import { notUtf8, splitsCharacter, TextFile } from "../../text/encoding/text-file.ts";
import { toLf } from "../../text/lines.ts";
import type { Query } from "../../text/search-pattern.ts";
import { isReadAsCells } from "../../workspace/searched-text.ts";

const [CR, LF] = [13, 10];

export interface ReplaceOptions {
  query: Query;
  /** The caller's own text; a match's `replacement` is that with its groups filled in. */
  replacement: string;
  encoding?: string;
  isOneFile: boolean;
}

interface Rewritten {
  bytes: Buffer;
  content: Content;
  /** How many of the matches were replaced. */
  count: number;
}

/** `searched` is the text as the searcher saw it, which its offsets count. */
function splicesIn(
  searched: Buffer,
  matches: readonly FoundMatch[],
  { query, replacement }: ReplaceOptions,
): ByteSplice[] {
  const plain = Buffer.from(replacement);
  const lastNewline = searched.lastIndexOf(LF);
  // Whoever names a CR means the line ends as written.
  const followsFile = replacement.includes("\n") && !query.namesCr && !replacement.includes("\r");
  let lineEnd = -1;
  const endingAt = (offset: number): string => {
    if (lineEnd < offset) lineEnd = offset > lastNewline ? lastNewline : searched.indexOf(LF, offset);
    return searched[lineEnd - 1] === CR ? "\r\n" : "\n";
  };
  return matches.map(({ start, matched, replacement: bytes = plain }) => {
    const end = start + matched.length;
    if (!matched.equals(searched.subarray(start, end))) throw changedMeanwhile("It");
    if (!followsFile) return { start, end, bytes };
    // Latin-1 here only carries bytes through a string, whatever they are.
    const ended = toLf(bytes.toString("latin1")).replaceAll("\n", endingAt(start));
    return { start, end, bytes: Buffer.from(ended, "latin1") };
  });
}

/** In a file of unknown encoding, refuses a match that may be other text than it seems. */
function checkUndecoded(body: Buffer, splices: readonly ByteSplice[], { query, replacement }: ReplaceOptions): void {
  if (/[^\0-\x7f]/.test(replacement)) throw notUtf8();
  let checked = 0;
  for (const { start, end } of splices) {
    const refusal = splitsCharacter(body[start - 1], body[start]);
    if (refusal) throw refusal;
    if (!query.dependsOnEncoding || end < checked) continue;
    const from = Math.max(checked, start === 0 ? 0 : body.lastIndexOf(LF, start - 1));
    checked = body.indexOf(LF, end) + 1 || body.length;
    if (body.subarray(from, checked).some((byte) => byte >= 0x80)) throw notUtf8("a match may be cut short or missed");
  }
}

/** Only the sources of cells change. */
async function inCells(file: TextFile, matches: readonly FoundMatch[], replacing: ReplaceOptions): Promise<number> {
  const notebook = await openNotebook(file.content.text);
  const searched = Buffer.from(notebook.text);
  let [byte, character] = [0, 0];
  const toCharacters = (offset: number): number => {
    [byte, character] = [offset, character + searched.toString("utf8", byte, offset).length];
    return character;
  };
  const splices = splicesIn(searched, matches, replacing)
    .map(({ start, end, bytes }) => ({ start: toCharacters(start), end: toCharacters(end), text: toLf(String(bytes)) }))
    .filter((splice) => notebook.isInSource(splice));
  notebook.replace(splices);
  file.content.replace(notebook.jsonSplices());
  return splices.length;
}

async function requireValidNotebook(bytes: Buffer): Promise<void> {
  await openNotebook(await decodeFile(bytes)).catch(() => {
    throw new ToolError(
      "INVALID_INPUT",
      "The notebook's JSON would be broken.",
      "Leave encoding out, to change its cells.",
    );
  });
}

export async function rewritten(
  path: string,
  old: Buffer,
  matches: readonly FoundMatch[],
  replacing: ReplaceOptions,
): Promise<Rewritten> {
  const encoding = encodingToWrite(old, replacing.encoding, replacing.replacement, replacing.isOneFile);
  const whole = (bytes: Buffer, count: number): Rewritten => ({
    bytes,
    count,
    content: { from: "bytes", bytes, encoding },
  });
  if (isReadAsCells(path, replacing.encoding)) {
    const file = await TextFile.open(old, encoding);
    const count = await inCells(file, matches, replacing);
    return whole(file.toBytes(), count);
  }
  const { name, bom } = await codecFor(old, encoding);
  if (name !== "utf-8") {
    const file = await TextFile.open(old, encoding);
    const searched = Buffer.from(file.content.toString());
    return whole(file.toBytes(String(spliced(searched, splicesIn(searched, matches, replacing)))), matches.length);
  }
  const body = old.subarray(bom.length);
  const inBody = splicesIn(body, matches, replacing);
  if (!namesUtf8(encoding) && !isUtf8(body)) checkUndecoded(body, inBody, replacing);
  const splices = inBody.map(({ start, end, bytes }) => ({ start: start + bom.length, end: end + bom.length, bytes }));
  const bytes = spliced(old, splices);
  if (isNotebook(path)) await requireValidNotebook(bytes);
  return { bytes, content: { from: "splices", splices }, count: matches.length };
}
