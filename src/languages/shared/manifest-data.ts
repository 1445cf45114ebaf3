/** Reads manifests, which may be half written or hold anything: a value of the wrong type counts as absent. */
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";

export function json(text: string | undefined): unknown {
  return parseJsonc(text ?? "", [], { allowTrailingComma: true });
}

export function toml(text: string | undefined): unknown {
  try {
    return parseToml(text ?? "");
  } catch {
    return undefined;
  }
}

export function at(data: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => (inner as Record<string, unknown> | undefined)?.[key], data);
}

export function entriesAt(data: unknown, ...keys: string[]): [string, unknown][] {
  const value = at(data, ...keys);
  return value && typeof value === "object" ? Object.entries(value) : [];
}

/** One string, or each string of a list. */
export function stringsAt(data: unknown, ...keys: string[]): string[] {
  return [at(data, ...keys)].flat().filter((each) => typeof each === "string");
}
