/**
 * The one format of a cursor: its fields joined by ":". An absent field is empty, and empty ones at the end are left out.
 * Only the last field may hold a ":", so that is where a path or another cursor goes.
 */
import { ToolError } from "./errors.ts";

interface FieldTypes {
  number: number;
  /** May be below zero. */
  signed: number;
  text: string;
  "number?": number;
  "text?": string;
}

export interface CursorFormat<Position> {
  format(position: Position): string;
  /** Throws if it is not such a cursor. */
  parse(cursor: string): Position;
}

type PositionOf<Fields extends Record<string, keyof FieldTypes>> = {
  [Name in keyof Fields as Fields[Name] extends `${string}?` ? never : Name]: FieldTypes[Fields[Name]];
} & { [Name in keyof Fields]?: FieldTypes[Fields[Name]] };

export function cursorFormat<const Fields extends Record<string, keyof FieldTypes>>(
  fields: Fields,
): CursorFormat<PositionOf<Fields>> {
  const names = Object.keys(fields);
  return {
    format(position) {
      const values = names.map((name) => String(position[name] ?? ""));
      return values.slice(0, values.findLastIndex(Boolean) + 1).join(":");
    },
    parse(cursor) {
      const parts = cursor.split(":");
      const entries = Object.entries(fields).map(([name, type], at) => {
        const text = at === names.length - 1 ? parts.slice(at).join(":") : parts[at];
        if (!text && type.endsWith("?")) return [name, undefined];
        if (text && type.startsWith("text")) return [name, text];
        if ((type === "signed" ? /^-?\d{1,15}$/ : /^\d{1,15}$/).test(text ?? "")) return [name, Number(text)];
        const next = "Pass the arguments after more: unchanged, or leave cursor out.";
        throw new ToolError("INVALID_INPUT", "This cursor is not one that this tool gave.", next);
      });
      return Object.fromEntries(entries);
    },
  };
}
