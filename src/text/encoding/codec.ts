/** Bytes to text and back. A BOM decides; otherwise UTF-8; a named encoding overrides. Nothing is guessed. */
import { isAscii, isUtf8 } from "node:buffer";
import { ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";

export interface Codec {
  name: string;
  /** The mark that the file starts with, or no bytes. */
  bom: Buffer;
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

/** How much of a file's start tells its encoding, and text from binary. */
export const SNIFF_BYTES = 8192;
const NO_BOM = Buffer.alloc(0);
// UTF-32LE comes first because its mark starts with UTF-16LE's.
const BOMS = Object.entries({
  "utf-32le": "fffe0000",
  "utf-32be": "0000feff",
  "utf-8": "efbbbf",
  "utf-16le": "fffe",
  "utf-16be": "feff",
}).map(([name, hex]) => ({ name, bom: Buffer.from(hex, "hex") }));

export const UTF8: Codec = {
  name: "utf-8",
  bom: NO_BOM,
  decode: (bytes) => bytes.toString("utf8"),
  encode: (text) => Buffer.from(text, "utf8"),
};

function markOf(head: Buffer): (typeof BOMS)[number] | undefined {
  return BOMS.find(({ bom }) => bom[0] === head[0] && bom.equals(head.subarray(0, bom.length)));
}

/** A crash or a rotation can leave a run of NUL bytes in a log, which is still text. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const NOT_TEXT = /(?<!\0)\0{1,3}(?!\0)|[\x01-\x06\x0e-\x1a\x1c-\x1f\xc0\xc1\xfe\xff]|^[^\n]*$/;

export function isBinary(bytes: Buffer): boolean {
  const head = bytes.subarray(0, SNIFF_BYTES);
  return head.includes(0) && !markOf(head) && NOT_TEXT.test(head.toString("latin1"));
}

async function namedCodec(name: string, bom: Buffer): Promise<Codec> {
  if (name === "utf-8") return { ...UTF8, bom };
  const { default: iconv } = await import("iconv-lite");
  // The library also lists transfer encodings, which have no lines to number or edit.
  if (/^(base64|hex|utf-?7.*)$/.test(name) || !iconv.encodingExists(name)) {
    throw new ToolError(
      "INVALID_INPUT",
      `"${clipped(name, 40)}" is not a known text encoding.`,
      "Use a name such as latin1, windows-1252, shift_jis or utf-16le.",
    );
  }
  return {
    name,
    bom,
    decode: (bytes) => iconv.decode(bytes, name, { stripBOM: false }),
    encode: (text) => iconv.encode(text, name, { addBOM: false }),
  };
}

export function codecFor(head: Buffer, encoding?: string): Promise<Codec> {
  const mark = markOf(head);
  const asked = encoding?.toLowerCase().replace(/^utf[-_]?(8|16|32)[-_]?/, "utf-$1");
  if (mark && (!asked || mark.name.startsWith(asked))) return namedCodec(mark.name, mark.bom);
  return namedCodec(asked === "utf-16" || asked === "utf-32" ? `${asked}le` : asked || "utf-8", NO_BOM);
}

/** The encoding for one file of many: a BOM or valid UTF-8 says what it is, and only other files take `fallback`. */
export function encodingOr(bytes: Buffer, fallback: string | undefined): string | undefined {
  if (!fallback || markOf(bytes)) return undefined;
  return (isBinary(bytes) ? isWide(fallback) : !isUtf8(bytes)) ? fallback : undefined;
}

/** Like `encodingOr`. A file that is ASCII so far could be either, which matters once `added` is not. */
export function encodingToWrite(
  bytes: Buffer,
  named: string | undefined,
  added: string,
  isOneFile: boolean,
): string | undefined {
  if (!named || isWide(named) || namesUtf8(named) || !/[^\0-\x7f]/.test(added) || !isAscii(bytes))
    return encodingOr(bytes, named);
  if (isOneFile) return named;
  throw new ToolError(
    "INVALID_INPUT",
    `It is all ASCII so far, so the new text could be meant as UTF-8 or as ${clipped(named, 40)}.`,
    "Change it in a call of its own.",
  );
}

export function isWide(encoding: string): boolean {
  return /^(utf[-_]?(16|32)|ucs)/i.test(encoding);
}

export function namesUtf8(encoding = ""): boolean {
  return /^utf[-_]?8$/i.test(encoding);
}

/** UTF-16 and UTF-32 get a mark, without which no program would know them for text. */
export async function codecForNewFile(encoding?: string): Promise<Codec> {
  const codec = await codecFor(NO_BOM, encoding);
  return isWide(codec.name) ? { ...codec, bom: codec.encode("\uFEFF") } : codec;
}

/** Encoders write `?` for what they cannot hold; this refuses instead. */
export function encodeExactly(codec: Codec, text: string): Buffer {
  const bytes = codec.encode(text);
  if (codec.decode(bytes) === text) return bytes;
  const lost = [...new Set(text)].find((character) => codec.decode(codec.encode(character)) !== character);
  throw new ToolError(
    "INVALID_INPUT",
    `${JSON.stringify(lost)} cannot be written in ${codec.name}.`,
    "Leave it out, or rewrite the file in another encoding with create.",
  );
}

/** A whole file as text, for showing and comparing. */
export async function decodeFile(bytes: Buffer, encoding?: string): Promise<string> {
  const codec = await codecFor(bytes, encoding);
  return codec.decode(bytes.subarray(codec.bom.length));
}
