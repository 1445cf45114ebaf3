/** The tools of CyberT33N/mcp-filesystem-extended. */
import * as z from "zod";
import { batchOf, flag, lineNumber, optionalText } from "../../tools/arguments.ts";
import { create } from "../../tools/edit/create.ts";
import { remove } from "../../tools/edit/delete.ts";
import { edit } from "../../tools/edit/edit.ts";
import { move } from "../../tools/edit/move.ts";
import type { Arguments } from "../../tools/parse-arguments.ts";
import { diff } from "../../tools/read/diff.ts";
import { listRoots } from "../../tools/read/list-roots.ts";
import { read } from "../../tools/read/read.ts";
import { stat } from "../../tools/read/stat.ts";
import { findFiles } from "../../tools/search/find-files.ts";
import { list } from "../../tools/search/list.ts";
import { searchText } from "../../tools/search/search-text.ts";
import type { Tool } from "../../tools/tool.ts";
import { forward, fromTop } from "./forwarding.ts";

const text = z.string();
const paths = batchOf(text);
const globs = z.array(text).optional();
const offset = z.int().min(0).optional();
const amount = z.int().min(1).optional();
const algorithm = z.enum(["md5", "sha1", "sha256", "sha512"]).default("sha256");
const metadata = z.strictObject({ timestamps: flag, permissions: flag }).optional();
const files = batchOf(z.strictObject({ path: text, content: text }));
const pair = { sourcePath: text, destinationPath: text };
const WALK = { excludeGlobs: globs, includeExcludedGlobs: globs, respectGitIgnore: flag };
const SEARCH = { includeGlobs: globs, maxResults: amount, caseSensitive: flag, ...WALK };
const LINE_COUNT = 500;
const BYTE_COUNT = 256 * 1024;

/** One call for each root. */
function walks(roots: string[], walk: z.output<z.ZodObject<typeof WALK>>, args: Arguments): { args: Arguments }[] {
  const { excludeGlobs: exclude, includeExcludedGlobs, respectGitIgnore = false } = walk;
  return roots.map((path) => ({
    args: { path, exclude, includeExcludedGlobs, respectGitIgnore, includeHidden: true, ...args },
  }));
}

function anyOf(patterns: string[] = []): string | undefined {
  return patterns.length > 1 ? `{${patterns.join(",")}}` : patterns[0];
}

function searches(
  given: z.output<z.ZodObject<typeof SEARCH>> & { roots: string[] },
  args: Arguments,
): { args: Arguments }[] {
  const { roots, includeGlobs, maxResults, caseSensitive } = given;
  return walks(roots, given, { pattern: anyOf(includeGlobs), maxResults, caseSensitive, ...args });
}

export const tools: Tool[] = [
  forward({
    name: "list_allowed_directories",
    description: "The directories that you may use.",
    input: {},
    to: listRoots,
  }),
  forward({
    name: "list_directory_entries",
    description: "List directories, with sizes and times.",
    input: { roots: paths, recursive: flag, metadata, ...WALK },
    to: list,
    args: (given) =>
      walks(given.roots, given, {
        maxDepth: given.recursive ? 1000 : 1,
        details: true,
        modes: given.metadata?.permissions,
      }).map((part, at) => ({ ...part, label: given.roots[at] })),
  }),
  forward({
    name: "read_files_with_line_numbers",
    description: "Read files, with line numbers.",
    input: { paths },
    to: read,
    args: ({ paths }) => paths.map((path) => ({ args: { path } })),
  }),
  forward({
    name: "read_file_content",
    description: "Read one file: all of it, a range of lines (from 1, inclusive) or a range of bytes (from 0).",
    input: {
      path: text,
      mode: z.enum(["full", "line_range", "byte_range", "chunk_cursor"]),
      line_range: z.strictObject({ start: amount, end: amount }).optional(),
      byte_range: z.strictObject({ start: offset, endExclusive: amount, byteCount: amount }).optional(),
      chunk_cursor: z.strictObject({ byteCount: amount }).optional(),
    },
    to: read,
    args({ path, mode, line_range: lines = {}, byte_range: bytes = {} }) {
      const [startLine, startByte] = [lines.start ?? 1, bytes.start ?? 0];
      if (mode === "line_range") return { path, startLine, endLine: lines.end ?? startLine + LINE_COUNT - 1 };
      if (mode !== "byte_range") return { path };
      return { path, startByte, endByte: bytes.endExclusive ?? startByte + (bytes.byteCount ?? BYTE_COUNT) };
    },
  }),
  forward({
    name: "find_paths_by_name",
    description: "Find files and directories by a part of their name, in any case.",
    input: { roots: paths, nameContains: text, maxResults: amount, ...WALK },
    to: findFiles,
    args: (given) => walks(given.roots, given, { pattern: given.nameContains, maxResults: given.maxResults ?? 1000 }),
  }),
  forward({
    name: "find_files_by_glob",
    description: "Find files by a glob on their path below a root: *.txt at the top, **/*.txt at any depth.",
    input: { roots: paths, glob: text, maxResults: amount, ...WALK },
    to: findFiles,
    args: (given) =>
      walks(given.roots, given, { pattern: fromTop(given.glob), type: "file", maxResults: given.maxResults ?? 1000 }),
  }),
  forward({
    name: "search_file_contents_by_regex",
    description: "Search file contents by regex, with no lookaround or backreferences.",
    input: { roots: paths, regex: text, ...SEARCH },
    to: searchText,
    args: (given) => searches(given, { searchPattern: given.regex, isRegex: true }),
  }),
  forward({
    name: "search_file_contents_by_fixed_string",
    description: "Search file contents for a literal text.",
    input: { roots: paths, fixedString: text, ...SEARCH },
    to: searchText,
    args: (given) => searches(given, { searchPattern: given.fixedString }),
  }),
  forward({
    name: "count_lines",
    description: "Count the lines of files, or those that match regex.",
    input: { paths, recursive: flag, regex: optionalText, includeGlobs: globs, ignoreEmptyLines: flag, ...WALK },
    to: searchText,
    args: (given) =>
      walks(given.paths, given, {
        searchPattern: given.regex || (given.ignoreEmptyLines ? "\\S" : "^"),
        pattern: anyOf(given.includeGlobs),
        maxDepth: given.recursive ? undefined : 0,
        isRegex: true,
        caseSensitive: true,
        output: "count",
      }),
  }),
  forward({
    name: "get_path_metadata",
    description: "Type, size, times and permissions of paths.",
    input: { paths, metadata },
    to: stat,
    args: ({ paths }) => paths.map((path) => ({ args: { path } })),
  }),
  forward({
    name: "get_file_checksums",
    description: "Checksums of files.",
    input: { paths, algorithm },
    to: stat,
    args: ({ paths, algorithm }) => paths.map((path) => ({ args: { paths: [path], checksum: algorithm } })),
  }),
  forward({
    name: "verify_file_checksums",
    description: "Check files against their expected checksums.",
    input: { files: batchOf(z.strictObject({ path: text, expectedHash: text })), algorithm },
    to: stat,
    args: ({ files, algorithm }) =>
      files.map(({ path, expectedHash }) => ({
        args: { paths: [path], expected: [expectedHash], checksum: algorithm },
      })),
  }),
  forward({
    name: "diff_files",
    description: "Unified diffs of pairs of files.",
    input: { pairs: batchOf(z.strictObject({ leftPath: text, rightPath: text })) },
    to: diff,
    args: ({ pairs }) => pairs.map(({ leftPath, rightPath }) => ({ args: { a: leftPath, b: rightPath } })),
  }),
  forward({
    name: "diff_text_content",
    description: "Unified diffs of pairs of texts.",
    input: {
      pairs: batchOf(
        z.strictObject({ leftContent: text, rightContent: text, leftLabel: optionalText, rightLabel: optionalText }),
      ),
    },
    to: diff,
    args: ({ pairs }) =>
      pairs.map(({ leftContent, rightContent, leftLabel = "original", rightLabel = "modified" }) => ({
        label: `${leftLabel} -> ${rightLabel}`,
        args: { aText: leftContent, bText: rightContent },
      })),
  }),
  forward({
    name: "create_files",
    description: "Create files, all or none. It fails if one exists.",
    input: { files },
    to: create,
    neverOverwrites: true,
  }),
  forward({
    name: "append_files",
    description: "Append to files, creating those that are missing.",
    input: { files },
    to: create,
    args: ({ files }) => ({ files: files.map((file) => ({ ...file, append: true })) }),
  }),
  forward({
    name: "replace_file_line_ranges",
    description: "Replace whole lines (from 1, inclusive, numbered as before this call). Include their indentation.",
    input: {
      files: batchOf(
        z.strictObject({
          path: text,
          replacements: batchOf(z.strictObject({ startLine: lineNumber, endLine: lineNumber, replacementText: text })),
        }),
      ),
      dryRun: flag,
    },
    to: edit,
    args: ({ files, dryRun }) => ({
      dryRun,
      files: files.map(({ path, replacements }) => ({
        path,
        edits: replacements.map(({ replacementText, ...lines }) => ({ ...lines, newText: replacementText })),
      })),
    }),
  }),
  forward({
    name: "create_directories",
    description: "Create directories and their parents.",
    input: { paths },
    to: create,
    args: ({ paths }) => ({ files: paths.map((path) => ({ path: `${path || "."}/` })) }),
  }),
  forward({
    name: "copy_paths",
    description: "Copy files and directories.",
    input: { operations: batchOf(z.strictObject({ ...pair, recursive: flag, overwrite: flag })) },
    to: move,
    args: ({ operations }) => ({
      copy: true,
      moves: operations.map(({ sourcePath, destinationPath, overwrite }) => ({
        source: sourcePath,
        destination: destinationPath,
        overwrite,
      })),
    }),
    neverOverwrites: true,
  }),
  forward({
    name: "move_paths",
    description: "Move or rename files and directories.",
    input: { operations: batchOf(z.strictObject(pair)), overwrite: flag },
    to: move,
    args: ({ operations, overwrite }) => ({
      overwrite,
      moves: operations.map(({ sourcePath, destinationPath }) => ({
        source: sourcePath,
        destination: destinationPath,
      })),
    }),
    neverOverwrites: true,
  }),
  forward({
    name: "delete_paths",
    description: "Delete files and directories.",
    input: { paths, recursive: flag },
    to: remove,
  }),
];
