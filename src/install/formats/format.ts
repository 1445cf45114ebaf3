import type { Splice } from "../../text/edits/editable-text.ts";

/** Changes one key of a config's text by splices, as no library writes a file back just as it was. */
export interface Format {
  name: string;
  /** Throws, with the place of the fault if it is known. */
  parse(text: string): unknown;
  /** Makes what is missing on the way to `keys`. */
  set(text: string, keys: readonly string[], value: unknown): Splice[];
  /** The key exists. */
  remove(text: string, keys: readonly string[]): Splice[];
}

export class Unreadable extends Error {
  constructor(line: number | undefined) {
    super(line === undefined ? "" : ` at line ${line}`);
  }
}

export function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function nested(keys: readonly string[], value: unknown): unknown {
  return keys.reduceRight((inner, key) => ({ [key]: inner }), value);
}

export function insertion(at: number, text: string): Splice {
  return { start: at, end: at, text };
}

export function lineStart(text: string, at: number): number {
  return at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1;
}

/** After the newline, if the line has one. */
export function lineEnd(text: string, at: number): number {
  return text.indexOf("\n", at) + 1 || text.length;
}

/** Whole lines at the end of the text. */
export function appended(text: string, lines: string): Splice {
  return insertion(text.length, text === "" || text.endsWith("\n") ? lines : `\n${lines}`);
}

/** On one line. It is valid in YAML and TOML too. */
export function inline(value: unknown): string {
  return Array.isArray(value) ? `[${value.map(inline).join(", ")}]` : JSON.stringify(value);
}
