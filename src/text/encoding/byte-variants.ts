/** Some encodings, such as cp932, have two byte sequences for one character. A file must keep the ones that it has. */
import { ToolError } from "../../base/errors.ts";
import { type Codec, encodeExactly } from "./codec.ts";

/** For each character that the file spells otherwise than the encoder does: its bytes at each place, in order. */
export type ByteVariants = ReadonlyMap<string, readonly Buffer[]>;

const SEQUENCE_LENGTHS = [1, 2, 3, 4];

export function byteVariantsIn(bytes: Buffer, text: string, codec: Codec): ByteVariants {
  const known = new Map<string, { usual: Buffer; places: Buffer[] }>();
  let at = 0;
  for (const character of text) {
    const entry = known.get(character) ?? { usual: codec.encode(character), places: [] };
    known.set(character, entry);
    const spelling = entry.usual.every((byte, offset) => bytes[at + offset] === byte)
      ? entry.usual
      : SEQUENCE_LENGTHS.map((length) => bytes.subarray(at, at + length)).find(
          (sequence) => character !== "\uFFFD" && codec.decode(sequence) === character,
        );
    if (!spelling) break;
    if (character > "\x7f") entry.places.push(spelling);
    at += spelling.length;
  }
  if (at !== bytes.length) {
    const problem = `The file is not valid ${codec.name}, from byte ${at}.`;
    throw new ToolError("NOT_TEXT", problem, 'Pass its real encoding; "latin1" keeps any byte.');
  }
  const unusual = [...known].filter(([, { usual, places }]) => places.some((place) => place !== usual));
  return new Map(unusual.map(([character, { places }]) => [character, places]));
}

export function withByteVariants(text: string, codec: Codec, spellings: ByteVariants): Buffer {
  const parts: Buffer[] = [];
  const counts = new Map<string, number>();
  let [from, at] = [0, 0];
  for (const character of text) {
    const places = spellings.get(character);
    if (places) {
      const count = counts.get(character) ?? 0;
      parts.push(encodeExactly(codec, text.slice(from, at)), (places[count] ?? places[0]) as Buffer);
      counts.set(character, count + 1);
      from = at + character.length;
    }
    at += character.length;
  }
  for (const [character, places] of spellings) {
    const count = counts.get(character);
    if (count === undefined || count === places.length || places.every((place) => places[0]?.equals(place))) continue;
    throw new ToolError(
      "INVALID_INPUT",
      `The file spells ${character} in two ways in ${codec.name}, so adding or removing one might change the others.`,
      "Leave that character as it is, or rewrite the file with create.",
    );
  }
  return Buffer.concat([...parts, encodeExactly(codec, text.slice(from))]);
}
