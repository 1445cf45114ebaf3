/** A Bloom filter of a file's trigrams, with one hash. It may pass a file that lacks a text, but never fails one that has it. */

import { isAscii, isUtf8 } from "node:buffer";
import { isBinary } from "../text/encoding/codec.ts";
import type { Required } from "../text/required-text.ts";

/** Part of a buffer that many share. An array for each file would double the time of a search. */
export interface Filter {
  bytes: Uint8Array;
  start: number;
  /** 0 for a file that must always be searched. */
  length: number;
}

export type FilterTest = (filter: Filter) => boolean;

const BITS_PER_TRIGRAM = 6;
const MAX_SHARE_OF_FILE = 0.045;
const MIN_BYTES = 64;
/** More add time, and hardly narrow further. */
const MAX_PROBES = 40;
const TRIGRAM_MASK = 2 ** 18 - 1;

/** Each byte as one of 64 classes, so that a table of all trigrams fits the processor's cache. Case is folded. */
const CLASSES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const at = "abcdefghijklmnopqrstuvwxyz0123456789_ .(-".indexOf(String.fromCharCode(byte).toLowerCase());
  return byte < 128 && at >= 0 ? at : 41 + (byte % 23);
});
/** The Kelvin sign and the long s, which match `k` and `s` where case is ignored. */
const ASCII_TWINS = ["\u212A", "\u017F"];

const seen = new Uint8Array(TRIGRAM_MASK + 1);
const distinct = new Uint32Array(TRIGRAM_MASK + 2);

/** As a fraction, so that it fits a filter of any size. */
function hashOf(trigram: number): number {
  const mixed = Math.imul(trigram, 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 0) / 2 ** 32;
}

/** Whether a search matches these very bytes, and has nothing to say of their encoding. */
function isSearchedAsStored(bytes: Buffer): boolean {
  if (isAscii(bytes)) return true;
  return (isUtf8(bytes) || isBinary(bytes)) && !ASCII_TWINS.some((twin) => bytes.includes(twin));
}

/** Undefined for a file that must always be searched. */
export function filterOf(bytes: Buffer): Uint8Array | undefined {
  if (!isSearchedAsStored(bytes)) return undefined;
  let [trigram, count] = [0, 0];
  for (let at = 0; at < bytes.length; at++) {
    trigram = ((trigram << 6) | (CLASSES[bytes[at] as number] as number)) & TRIGRAM_MASK;
    distinct[count] = trigram;
    count += 1 - (seen[trigram] as number);
    seen[trigram] = 1;
  }
  const size = Math.min((count * BITS_PER_TRIGRAM) / 8, bytes.length * MAX_SHARE_OF_FILE);
  const filter = new Uint8Array(Math.max(Math.ceil(size), MIN_BYTES));
  for (let at = 0; at < count; at++) {
    seen[distinct[at] as number] = 0;
    const bit = (hashOf(distinct[at] as number) * filter.length * 8) | 0;
    (filter[bit >> 3] as number) |= 1 << (bit & 7);
  }
  return filter;
}

function textTest(text: string): FilterTest | undefined {
  const [a, hashes] = [Buffer.from(text).map((byte) => CLASSES[byte] as number), new Set<number>()];
  for (let at = 2; at < a.length; at++)
    hashes.add(hashOf(((a[at - 2] as number) << 12) | ((a[at - 1] as number) << 6) | (a[at] as number)));
  const probes = Float64Array.from([...hashes].slice(0, MAX_PROBES));
  if (probes.length === 0) return undefined;
  return ({ bytes, start, length }) => {
    for (let at = 0; at < probes.length; at++) {
      const probe = probes[at] as number;
      const bit = (probe * length * 8) | 0;
      if (((bytes[start + (bit >> 3)] as number) & (1 << (bit & 7))) !== 0) continue;
      // So the rarest trigrams come to be tried first.
      if (at > 0) [probes[at], probes[at - 1]] = [probes[at - 1] as number, probe];
      return false;
    }
    return true;
  };
}

/** Undefined if every file would pass. */
export function filterTest(required: Required): FilterTest | undefined {
  if (typeof required === "string") return textTest(required);
  const parts = ("all" in required ? required.all : required.any).map(filterTest);
  const tests = parts.filter((test) => test !== undefined);
  if (tests.length === 0 || ("any" in required && tests.length < parts.length)) return undefined;
  return tests.reduce((a, b) =>
    "any" in required ? (filter) => a(filter) || b(filter) : (filter) => a(filter) && b(filter),
  );
}
