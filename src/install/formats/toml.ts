import { parse, type TomlError } from "smol-toml";
import type { Span } from "../../text/edits/editable-text.ts";
import { appended, type Format, inline, insertion, isTable, lineEnd, Unreadable } from "./format.ts";

/** A header or a key with its value, as whole lines. */
interface Statement extends Span {
  /** From the top of the file. */
  keys: string[];
  isHeader: boolean;
}

function parsed(text: string): Record<string, unknown> {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    throw new Unreadable((error as TomlError).line);
  }
}

function keysIn(value: unknown): string[] {
  const [[key, inner] = [], ...others] = isTable(value) ? Object.entries(value) : [];
  return key === undefined || others.length > 0 ? [] : [key, ...keysIn(inner)];
}

/** A statement ends with the first line that makes it valid by itself. */
function statementsOf(text: string): Statement[] {
  const statements: Statement[] = [];
  let table: string[] = [];
  for (let start = 0, end = 0; end < text.length; ) {
    end = lineEnd(text, end);
    const source = text.slice(start, end);
    try {
      const keys = keysIn(parsed(source));
      const isHeader = source.trimStart().startsWith("[");
      if (isHeader) table = keys;
      if (keys.length > 0) statements.push({ start, end, isHeader, keys: isHeader ? keys : [...table, ...keys] });
      start = end;
    } catch {
      // It goes on in the next line.
    }
  }
  return statements;
}

function under(text: string, keys: readonly string[]): Statement[] {
  return statementsOf(text).filter((statement) => keys.every((key, at) => statement.keys[at] === key));
}

const assignment = (key: string, value: unknown): string => `${key} = ${inline(value)}\n`;

export const TOML: Format = {
  name: "TOML",
  parse: parsed,

  set(text, keys, value) {
    if (isTable(value)) {
      const lines = Object.entries(value).map(([key, each]) => assignment(key, each));
      return [appended(text, `${text && "\n"}[${keys.join(".")}]\n${lines.join("")}`)];
    }
    const line = assignment(keys.at(-1) as string, value);
    const [[old], [header]] = [under(text, keys), under(text, keys.slice(0, -1))];
    return [old ? { start: old.start, end: old.end, text: line } : insertion(header?.end ?? 0, line)];
  },

  remove: (text, keys) =>
    under(text, keys).map(({ start, end, isHeader }) => ({
      start: isHeader && text.startsWith("\n\n", start - 2) ? start - 1 : start,
      end,
      text: "",
    })),
};
