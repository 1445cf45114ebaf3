import { occurrences } from "./occurrences.ts";

/** The length of the runs of characters that are indexed. */
const GRAM = 6;
/** Building the index costs about as much as this many plain searches. */
const PLAIN_SEARCHES = 16;
const MAX_TABLE_BITS = 22;

function hashAt(text: string, at: number): number {
  let hash = 0;
  for (let offset = 0; offset < GRAM; offset++) hash = Math.imul(hash ^ text.charCodeAt(at + offset), 0x9e3779b1);
  return hash;
}

/** Finds many different strings in one text, without reading all of it for each. */
export class TextIndex {
  readonly #text: string;
  readonly #shift: number;
  #searches = 0;
  /** By a run's hash, its count and its last place; by place, the one before with that hash. Places count from 1. */
  #tables?: { counts: Int32Array; last: Int32Array; previous: Int32Array };

  constructor(text: string) {
    this.#text = text;
    this.#shift = Math.max(Math.clz32(text.length + 1), 32 - MAX_TABLE_BITS);
  }

  /** Every start, in order, overlapping ones too. */
  find(needle: string): number[] {
    const text = this.#text;
    if (++this.#searches <= PLAIN_SEARCHES || needle.length < GRAM) return occurrences(text, needle);
    this.#tables ??= this.#build();
    const { counts, last, previous } = this.#tables;
    let [offset, slot] = [0, hashAt(needle, 0) >>> this.#shift];
    for (let at = 1; at + GRAM <= needle.length; at++) {
      const other = hashAt(needle, at) >>> this.#shift;
      if ((counts[other] as number) < (counts[slot] as number)) [offset, slot] = [at, other];
    }
    if ((counts[slot] as number) * needle.length > GRAM * text.length) return occurrences(text, needle);
    const found: number[] = [];
    for (let place = last[slot] as number; place > offset; place = previous[place] as number)
      if (text.startsWith(needle, place - 1 - offset)) found.push(place - 1 - offset);
    return found.reverse();
  }

  #build(): { counts: Int32Array; last: Int32Array; previous: Int32Array } {
    const [text, slots] = [this.#text, 2 ** (32 - this.#shift)];
    const [counts, last, previous] = [new Int32Array(slots), new Int32Array(slots), new Int32Array(text.length + 1)];
    for (let at = 0; at + GRAM <= text.length; at++) {
      const slot = hashAt(text, at) >>> this.#shift;
      previous[at + 1] = last[slot] as number;
      last[slot] = at + 1;
      (counts[slot] as number)++;
    }
    return { counts, last, previous };
  }
}
