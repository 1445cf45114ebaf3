import { isUtf8 } from "node:buffer";
import { ToolError } from "../base/errors.ts";
import { type Codec, codecFor, encodeExactly, isBinary } from "./codec.ts";
import { EditableText } from "./editable-text.ts";

const NOT_ASCII = /[^\0-\x7f]/gu;

export function notUtf8(): ToolError {
  return new ToolError(
    "INVALID_INPUT",
    "The file is not valid UTF-8, so only ASCII can be matched or written safely.",
    'Pass its encoding, such as "latin1".',
  );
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

  private constructor(body: Buffer, codec: Codec, encodingNamed: boolean) {
    this.#codec = codec;
    this.#encodingNamed = encodingNamed;
    this.#bytewise = codec.name === "utf-8" && !isUtf8(body);
    const text = this.#bytewise ? body.toString("latin1") : codec.decode(body);
    if (codec.name !== "utf-8" && !codec.encode(text).equals(body)) {
      throw new ToolError(
        "NOT_TEXT",
        `The file is not valid ${codec.name}.`,
        'Pass its real encoding; "latin1" keeps any byte.',
      );
    }
    this.content = new EditableText(text);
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
    if (text.includes("\uFFFD") || (!this.#encodingNamed && text.match(NOT_ASCII))) throw notUtf8();
    return Buffer.from(text, "utf8").toString("latin1");
  }

  toBytes(): Buffer {
    const text = this.content.toString();
    const body = this.#bytewise ? Buffer.from(text, "latin1") : encodeExactly(this.#codec, text);
    return this.#codec.bom.length > 0 ? Buffer.concat([this.#codec.bom, body]) : body;
  }
}
