import { GIB, KIB, MIB } from "./limits.ts";

export function formatSize(bytes: number): string {
  if (bytes < KIB) return `${bytes} B`;
  const [unit, name] = bytes < MIB ? [KIB, "KB"] : bytes < GIB ? [MIB, "MB"] : [GIB, "GB"];
  return `${Number((bytes / unit).toFixed(1))} ${name}`;
}

/** UTC, to the second. */
export function formatTime(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, -5)}Z`;
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** The first few items, and how many more there are. */
export function abridged(items: readonly (string | number)[], most: number, separator = ", "): string {
  const shown = items.slice(0, most).join(separator);
  return items.length > most ? `${shown}${separator}… ${items.length - most} more` : shown;
}

export function clipped(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;
}

export function firstSentence(doc: string, length: number): string | undefined {
  const [sentence = ""] = doc.split(/(?<=\.)\s|\n\s*\n|(?:^|\n)\s*@/);
  return clipped(sentence.replace(/\s+/g, " ").trim(), length) || undefined;
}

export const MASK = "***";

export function withoutValues(text: string, secrets: readonly string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
}
