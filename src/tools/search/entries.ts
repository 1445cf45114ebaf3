/** How `list` and `find_files` describe an entry. */
import * as z from "zod";
import { formatSize, formatTime } from "../../base/format.ts";
import type { Stat } from "../../hosts/host.ts";
import { asFolder } from "../../policy/path-syntax.ts";
import type { Found } from "../../walk/walker.ts";

const TYPES = { file: "file", folder: "directory", link: "link", special: "special" } as const;

export const entrySchema = z.object({
  type: z.enum(Object.values(TYPES)),
  size: z.int().optional(),
  modified: z.string().optional(),
  mode: z.string().optional(),
});
type Entry = z.output<typeof entrySchema>;

export function typeName(kind: Found["kind"]): Entry["type"] {
  return TYPES[kind];
}

/** With `stat`, it has the details. */
export function describeEntry(found: Found, stat?: Stat, withMode = false): Entry {
  return {
    type: TYPES[found.kind],
    size: stat?.kind === "file" ? stat.size : undefined,
    modified: stat && formatTime(stat.modified),
    mode: withMode ? stat?.mode.toString(8) : undefined,
  };
}

export function entryText(name: string, { type, size, modified, mode }: Entry): string {
  const marked = type === "directory" ? asFolder(name) : name;
  return [marked, size !== undefined && formatSize(size), modified, mode].filter(Boolean).join("\t");
}
