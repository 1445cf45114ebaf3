import { isAscii, isUtf8 } from "node:buffer";
import { ToolError } from "../../base/errors.ts";
import { EditableText, type Span } from "../edits/editable-text.ts";
import { type ByteVariants, byteVariantsIn, withByteVariants } from "./byte-variants.ts";
import { type Codec, codecFor, encodeExactly, isBinary, isWide } from "./codec.ts";

const NOT_ASCII = /[^\0-\x7f]/;
/** The lowest byte that continues a character in any legacy encoding: a digit, in GB18030. */
const LOWEST_TRAIL_BYTE = 0x30;

export function notUtf8(consequence = "only ASCII can be matched or written safely"): ToolError {
  return new ToolError(
    "INVALID_INPUT",
    `The file is not valid UTF-8, so ${consequence}.`,
    'Pass its encoding, such as "windows-1252" or "shift_jis".',
  );
}

/** In Shift-JIS, Big5 and GBK, a byte that looks like ASCII can be the second half of a character. */
export function splitsCharacter(byteBefore = 0, byte = 0): ToolError | undefined {
  const mayBeTrail = byteBefore >= 0x80 && byte >= LOWEST_TRAIL_BYTE;
  return mayBeTrail ? notUtf8("a match may be part of a multi-byte character") : undefined;
}

function checkBytewise(text: string, { start }: Span): ToolError | undefined {
  return splitsCharacter(text.charCodeAt(start - 1), text.charCodeAt(start));
}

/**
 * A file's bytes opened for editing. It opens only if its text turns back into the very same bytes,
 * so saving can change nothing but what was edited.
 */
export class TextFile {
  readonly content: EditableText;
  readonly #codec: Codec;
  readonly #encodingNamed: boolean;
  /** Invalid UTF-8 is held one character to a byte, which loses nothing. */
  readonly #bytewise: boolean;
  readonly #spellings?: ByteVariants;
  /** Whether it is opened in another encoding, though it looks like UTF-8. */
  readonly #mayBeUtf8: boolean;

  private constructor(body: Buffer, codec: Codec, encodingNamed: boolean) {
    this.#codec = codec;
    this.#encodingNamed = encodingNamed;
    this.#bytewise = codec.name === "utf-8" && !isUtf8(body);
    this.#mayBeUtf8 = codec.name !== "utf-8" && !isWide(codec.name) && !isAscii(body) && isUtf8(body);
    const text = this.#bytewise ? body.toString("latin1") : codec.decode(body);
    if (codec.name !== "utf-8" && !codec.encode(text).equals(body)) this.#spellings = byteVariantsIn(body, text, codec);
    this.content = new EditableText(text, this.#bytewise && !encodingNamed ? checkBytewise : undefined);
  }

  static async open(bytes: Buffer, encoding?: string): Promise<TextFile> {
    if (!encoding && isBinary(bytes)) {
      throw new ToolError(
        "NOT_TEXT",
        "The file is binary.",
        "If it is text, pass its encoding; or replace it whole with create.",
      );
    }
    const codec = await codecFor(bytes, encoding);
    return new TextFile(bytes.subarray(codec.bom.length), codec, Boolean(encoding));
  }

  /** A caller's text in the form that `content` holds. */
  adopt(text: string): string {
    if (!this.#bytewise) return text;
    if (text.includes("\uFFFD") || (!this.#encodingNamed && NOT_ASCII.test(text))) throw notUtf8();
    return Buffer.from(text, "utf8").toString("latin1");
  }

  /** `text` has its real line ends. */
  toBytes(text = this.content.toString()): Buffer {
    const body = this.#bytewise
      ? Buffer.from(text, "latin1")
      : this.#spellings
        ? withByteVariants(text, this.#codec, this.#spellings)
        : encodeExactly(this.#codec, text);
    if (this.#mayBeUtf8 && !isUtf8(body))
      throw new ToolError(
        "INVALID_INPUT",
        `The file is valid UTF-8, and would be mixed with ${this.#codec.name}.`,
        "Leave encoding out.",
      );
    return this.#codec.bom.length > 0 ? Buffer.concat([this.#codec.bom, body]) : body;
  }
}
