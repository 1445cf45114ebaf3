import { occurrences } from "./edits/occurrences.ts";

const NAME_PART = /[\p{ID_Continue}$]/u;

/** Where `word` stands as a whole name. */
export function wordOffsets(text: string, word: string): number[] {
  return occurrences(text, word).filter(
    (at) => !NAME_PART.test(text[at - 1] ?? "") && !NAME_PART.test(text[at + word.length] ?? ""),
  );
}

/** In syntax that ripgrep and JavaScript read alike. */
export function escapedForRegex(text: string): string {
  return text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&");
}
