/** The tools of @modelcontextprotocol/server-filesystem. */
import * as z from "zod";
import { isNotebook } from "../../documents/notebooks.ts";
import { batchOf, flag } from "../../tools/arguments.ts";
import { create } from "../../tools/edit/create.ts";
import { edit } from "../../tools/edit/edit.ts";
import { move } from "../../tools/edit/move.ts";
import type { Arguments } from "../../tools/parse-arguments.ts";
import { listRoots } from "../../tools/read/list-roots.ts";
import { read } from "../../tools/read/read.ts";
import { stat } from "../../tools/read/stat.ts";
import { findFiles } from "../../tools/search/find-files.ts";
import { list } from "../../tools/search/list.ts";
import type { Tool } from "../../tools/tool.ts";
import { forward, fromTop } from "./forwarding.ts";
import * as shapes from "./official-shapes.ts";

const path = z.string();
const lineCount = z.number().optional();
const excludePatterns = z.array(z.string()).default([]);
const EVERYTHING = { includeHidden: true, includeIgnored: true };
/** A tree is JSON, so it is folded to fit one result where a listing would be paged. */
const TREE_ENTRY_TOKENS = 32;

/** A notebook is its JSON here, since write_file must be able to put back what was read. */
function asStored(file: string): Arguments {
  return { path: file, encoding: isNotebook(file) ? "utf8" : undefined };
}

function reader(name: string, description: string): Tool {
  return forward({
    name,
    description,
    input: { path, tail: lineCount, head: lineCount },
    to: read,
    args: ({ path, head, tail }) => ({
      ...asStored(path),
      ...(head || tail ? { head: head || undefined, tail: tail || undefined, lineNumbers: false } : { startByte: 0 }),
    }),
    text: shapes.content,
  });
}

export const tools: Tool[] = [
  reader("read_file", "Deprecated: use read_text_file."),
  reader("read_text_file", "Read a text file, or its first (head) or last (tail) lines."),
  forward({
    name: "read_multiple_files",
    description: "Read several text files. One that fails does not stop the others.",
    input: { paths: batchOf(path) },
    to: read,
    args: ({ paths }) => paths.map((label) => ({ label, args: { ...asStored(label), startByte: 0 } })),
    text: shapes.content,
    join: shapes.contents,
  }),
  forward({
    name: "write_file",
    description: "Create a file, or overwrite it.",
    input: { path, content: z.string() },
    to: create,
    args: (file) => ({ files: [{ ...file, overwrite: true }] }),
    text: (_, { path }) => `Successfully wrote to ${path}`,
  }),
  forward({
    name: "edit_file",
    description: "Replace texts in a file; each oldText must match once. Returns a diff.",
    input: { path, edits: batchOf(z.strictObject({ oldText: z.string(), newText: z.string() })), dryRun: flag },
    to: edit,
    args: ({ path, ...rest }) => ({ ...asStored(path), ...rest }),
    text: shapes.fencedDiff,
  }),
  forward({
    name: "create_directory",
    description: "Create a directory and its parents, unless it exists.",
    input: { path },
    to: create,
    args: ({ path }) => ({ files: [{ path: `${path || "."}/` }] }),
    text: (_, { path }) => `Successfully created directory ${path}`,
  }),
  forward({
    name: "list_directory",
    description: "List a directory's entries.",
    input: { path },
    to: list,
    args: ({ path }) => ({ path, ...EVERYTHING }),
    text: shapes.listing,
  }),
  forward({
    name: "list_directory_with_sizes",
    description: "List a directory's entries with their sizes.",
    input: { path, sortBy: z.enum(["name", "size"]).default("name") },
    to: list,
    args: ({ path }) => ({ path, details: true, ...EVERYTHING }),
    text: shapes.sizedListing,
  }),
  forward({
    name: "directory_tree",
    description: "A directory's tree as JSON. A directory that does not fit has no children.",
    input: { path, excludePatterns },
    to: list,
    args: ({ path, excludePatterns }, { settings }) => ({
      path,
      maxDepth: 1000,
      maxEntries: Math.ceil(settings.resultTokens / TREE_ENTRY_TOKENS),
      exclude: excludePatterns.map((glob) => (glob.includes("*") ? fromTop(glob) : `**/${glob}`)),
      ...EVERYTHING,
    }),
    text: shapes.tree,
  }),
  forward({
    name: "move_file",
    description: "Move or rename a file or directory. It fails if destination exists.",
    input: { source: path, destination: path },
    to: move,
    args: (pair) => ({ moves: [pair] }),
    neverOverwrites: true,
    text: (_, { source, destination }) => `Successfully moved ${source} to ${destination}`,
  }),
  forward({
    name: "search_files",
    description:
      "Find files and directories by a glob on their path below path: *.txt at the top, **/*.txt at any depth.",
    input: { path, pattern: z.string(), excludePatterns },
    to: findFiles,
    args: ({ path, pattern, excludePatterns }) => ({
      path,
      pattern: fromTop(pattern),
      exclude: excludePatterns.map(fromTop),
      maxResults: 10_000,
      ...EVERYTHING,
    }),
    text: shapes.foundPaths,
  }),
  forward({
    name: "get_file_info",
    description: "Size, times, type and permissions of a file or directory.",
    input: { path },
    to: stat,
    text: shapes.fileInfo,
  }),
  forward({
    name: "list_allowed_directories",
    description: "The directories that you may use.",
    input: {},
    to: listRoots,
    text: shapes.allowedDirectories,
  }),
  shapes.readMediaFile,
];

export const reshape = shapes.officialReply;

export function outputOf(tool: Tool): z.ZodObject {
  return z.object({ content: tool === shapes.readMediaFile ? z.array(z.object({ type: z.string() })) : z.string() });
}
