/** The results of @modelcontextprotocol/server-filesystem, which programs parse, made from Haft's data. */

import { pathToFileURL } from "node:url";
import * as z from "zod";
import { attempt, ToolError } from "../../base/errors.ts";
import { formatSize } from "../../base/format.ts";
import type { Plan } from "../../base/plan.ts";
import { readAll } from "../../hosts/read-helpers.ts";
import { difference } from "../../text/diff.ts";
import { decodeFile } from "../../text/encoding/codec.ts";
import { toLf } from "../../text/lines.ts";
import { typeByName } from "../../tools/read/file-types.ts";
import type { FileResult } from "../../tools/read/read.ts";
import type { ListRow } from "../../tools/search/list.ts";
import { type Block, type Reply, readingTool } from "../../tools/tool.ts";
import type { Place } from "../../workspace/place.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import type { PartResult } from "./forwarding.ts";

interface Listed {
  entries: ListRow[];
}

interface TreeEntry {
  name: string;
  type: "file" | "directory";
  children?: TreeEntry[];
}

const DIFF_CONTEXT = 4;
/** The first that fits stands before Haft's own message. A path that prints as relative is inside a root by its name. */
const ERROR_PREFIXES: [RegExp, string][] = [
  [/^ACCESS_DENIED: (?![/~"]|\w:).* leads outside/, "Access denied - symlink target outside allowed directories: "],
  [/^ACCESS_DENIED: .* leads outside/, "Access denied - path outside allowed directories: "],
  [/^ACCESS_DENIED/, "Access denied - "],
  [/^NO_MATCH/, "Could not find exact match for edit:\n"],
  [/^ALREADY_EXISTS/, "Destination already exists: "],
  [/^NOT_FOUND/, "ENOENT: no such file or directory: "],
  [/^INVALID_INPUT/, "MCP error -32602: "],
];

function errorText(message: string): string {
  const [, prefix] = ERROR_PREFIXES.find(([fits]) => fits.test(message)) ?? [];
  return prefix ? prefix + message.replace(/^\w+: /, "") : message;
}

/** Haft's notes go in a block of their own. Those of a cut result stay in its text, which must not pass for whole. */
export function officialReply({ text, isError, media, structured = {} }: Reply): Reply {
  if (isError) return { text: errorText(text), isError };
  const { blocks, more, notes } = structured as { blocks?: Block[]; more?: object; notes?: string[] };
  if (blocks) return { text, blocks, structured: { content: blocks } };
  if (more || !notes) return { text, media, structured: { content: text } };
  const aside = notes.join("\n");
  const content = text.slice(0, -aside.length - 1);
  const own = [content, aside].map((each): Block => ({ type: "text", text: each }));
  return { text, blocks: own, structured: { content, notes } };
}

export function content({ files: [file] }: { files: FileResult[] }): string {
  const { path, kind, span, passages } = file as FileResult;
  const text = span?.text ?? passages?.map((passage) => passage.text).join("\n");
  if (text === undefined) throw new ToolError("NOT_TEXT", `${path} is ${kind}.`, "Use read_media_file.");
  return text;
}

export function contents(parts: readonly PartResult[]): string {
  return parts
    .map(({ label, outcome }) =>
      outcome instanceof ToolError ? `${label}: Error - ${errorText(outcome.message)}` : `${label}:\n${outcome}\n`,
    )
    .join("\n---\n");
}

export async function fencedDiff(
  { steps: [step] }: Plan,
  given: { path: string },
  workspace: WorkspaceReader,
): Promise<string> {
  const place = await workspace.file(given.path);
  const before = (await workspace.load(place)).bytes;
  const after = step?.content?.from === "bytes" ? step.content.bytes : before;
  const hunks = difference(toLf(await decodeFile(before)), toLf(await decodeFile(after))).hunks(DIFF_CONTEXT);
  const { path } = place;
  const lines = [`Index: ${path}`, "=".repeat(67), `--- ${path}\toriginal`, `+++ ${path}\tmodified`, hunks];
  const diff = lines.filter(Boolean).join("\n");
  const fence = "`".repeat((diff.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), 3));
  return `${fence}diff\n${diff}\n${fence}\n\n`;
}

const tagged = ({ type, name }: ListRow): string => `${type === "directory" ? "[DIR]" : "[FILE]"} ${name}`;
const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : 1);

export function listing({ entries }: Listed): string {
  return entries.toSorted(byName).map(tagged).join("\n");
}

function sizeText(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 4);
  return power > 0 ? `${(bytes / 1024 ** power).toFixed(2)} ${" KMGT"[power]}B` : `${bytes} B`;
}

export async function sizedListing(
  { entries }: Listed,
  { path, sortBy }: { path: string; sortBy: string },
  workspace: WorkspaceReader,
): Promise<string> {
  const folder = await workspace.folder(path);
  // A directory is sorted by its own size, though that is not shown.
  const sized = async (row: ListRow): Promise<ListRow & { size: number }> => {
    const locate = (): Promise<Place> =>
      workspace.locate(workspace.paths.join(folder.path, row.name), { follow: false });
    const place = row.size === undefined ? await attempt(locate) : undefined;
    return { ...row, size: row.size ?? (place instanceof ToolError ? 0 : (place?.stat?.size ?? 0)) };
  };
  const rows = await Promise.all(entries.toSorted(byName).map(sized));
  rows.sort((a, b) => (sortBy === "size" ? b.size - a.size : a.name.localeCompare(b.name)));
  const files = rows.filter(({ type }) => type !== "directory");
  return [
    ...rows.map(
      (row) =>
        `${tagged({ ...row, name: row.name.padEnd(30) })} ${row.type === "directory" ? "" : sizeText(row.size).padStart(10)}`,
    ),
    "",
    `Total: ${files.length} files, ${rows.length - files.length} directories`,
    `Combined size: ${sizeText(files.reduce((sum, { size }) => sum + size, 0))}`,
  ].join("\n");
}

export function tree({ entries }: Listed): string {
  const top: TreeEntry[] = [];
  const [open, all] = [[top], [top]];
  for (const { name, type, depth, folded } of entries) {
    const children = type === "directory" && folded === undefined ? [] : undefined;
    open[depth]?.push({ name, type: type === "directory" ? type : "file", children });
    if (!children) continue;
    open[depth + 1] = children;
    all.push(children);
  }
  for (const siblings of all) siblings.sort(byName);
  return JSON.stringify(top, null, 2);
}

export function foundPaths(
  { entries }: { entries: { path: string }[] },
  _: unknown,
  workspace: WorkspaceReader,
): string {
  return entries.map(({ path }) => workspace.inFull(path)).join("\n") || "No matches found";
}

export async function fileInfo(_: unknown, { path }: { path: string }, workspace: WorkspaceReader): Promise<string> {
  const { size, created, modified, accessed, kind, mode } = (await workspace.existing(path)).stat;
  const facts = {
    size,
    created: new Date(created),
    modified: new Date(modified),
    accessed: new Date(accessed),
    isDirectory: kind === "folder",
    isFile: kind === "file",
    permissions: (mode & 0o777).toString(8).padStart(3, "0"),
  };
  return Object.entries(facts)
    .map(([key, value]) => `${key}: ${value}`)
    .join("\n");
}

export function allowedDirectories({ roots }: { roots: { path: string; unavailable?: string }[] }): string {
  return `Allowed directories:\n${roots.flatMap(({ path, unavailable }) => (unavailable ? [] : path)).join("\n")}`;
}

/** Its one block is chosen by the file's name, and is sent whether or not a model can take it. */
export const readMediaFile = readingTool({
  name: "read_media_file",
  description: "Read an image or audio file, or any other as a resource, in base64.",
  input: z.strictObject({ path: z.string() }),
  output: z.object({ summary: z.string(), blocks: z.custom<Block[]>() }),
  uses: ["workspace"],

  async run({ path }, { workspace }) {
    const { maxMediaSize } = workspace.settings;
    const place = await workspace.file(path);
    const data = (await workspace.open(place, (file) => readAll(file, maxMediaSize)))?.toString("base64");
    if (data === undefined)
      throw new ToolError(
        "TOO_LARGE",
        `${place.shown} is over ${formatSize(maxMediaSize)}.`,
        "The user can raise --max-media-size.",
      );
    const mimeType = (await typeByName(place.path)) ?? "";
    const [type] = mimeType.split("/");
    const resource = { uri: pathToFileURL(place.path).href, mimeType: "application/octet-stream", blob: data };
    const block: Block =
      type === "image" || type === "audio" ? { type, data, mimeType } : { type: "resource", resource };
    return { data: { summary: `${place.shown} (${block.type})`, blocks: [block] } };
  },

  render: ({ summary }) => summary,
});
