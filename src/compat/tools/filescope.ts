/** The tools of FileScopeMCP. They are about one project at a time, which each caller chooses. */

import * as z from "zod";
import { optionalText } from "../../tools/arguments.ts";
import { annotate } from "../../tools/code/annotate.ts";
import { changes } from "../../tools/code/changes.ts";
import { dependencies } from "../../tools/code/dependencies.ts";
import { findSymbol } from "../../tools/code/find-symbol.ts";
import { outline } from "../../tools/code/outline.ts";
import { overview } from "../../tools/code/overview.ts";
import { readingTool, type Tool } from "../../tools/tool.ts";
import type { Context } from "./forwarding.ts";
import { forward } from "./forwarding.ts";

const BASE = "base directory";
const filepath = z.string().min(1);
const level = z.number().min(0).max(10);
const items = (fallback: number): z.ZodDefault<z.ZodInt> => z.int().min(1).default(fallback);

/** `path` as seen from the caller's project. */
function within({ scratch, workspace: { paths } }: Context, path = "."): string {
  const base = scratch.get(BASE);
  return base && !paths.isAbsolute(path) && !path.startsWith("~") ? paths.join(base, path) : path;
}

function ranking(
  context: Context,
  maxResults: number | undefined,
): { path: string; maxResults?: number; maxTokens: number } {
  return { path: within(context), maxResults, maxTokens: Math.floor(context.settings.resultTokens) };
}

function calls(name: string, description: string, show: string): Tool {
  return forward({
    name,
    description,
    input: { name: z.string(), filePath: optionalText, maxItems: items(50) },
    to: findSymbol,
    args: ({ name, filePath, maxItems }, context) => ({
      name,
      show,
      path: within(context, filePath),
      maxResults: maxItems,
    }),
  });
}

export const tools: Tool[] = [
  readingTool({
    name: "set_base_directory",
    description: "Choose the project that the other tools are about.",
    uses: ["workspace", "scratch"],
    input: z.strictObject({ path: filepath }),
    output: z.object({ path: z.string() }),
    async run({ path }, { workspace, scratch }) {
      const folder = await workspace.folder(path);
      scratch.set(BASE, folder.path);
      return { data: { path: folder.path } };
    },
    render: ({ path }) => `Base directory set to ${path}`,
  }),
  forward({
    name: "status",
    description: "The state of the index and of the summary queue.",
    input: {},
    to: overview,
    args: (_, context) => ranking(context, 1),
  }),
  forward({
    name: "list_files",
    description: "Source files by importance (0-10), with their main symbols and summaries.",
    input: { maxItems: z.int().min(1).optional() },
    to: overview,
    args: ({ maxItems }, context) => ranking(context, maxItems),
  }),
  forward({
    name: "find_important_files",
    description: "The most important files (0-10).",
    input: { maxItems: items(10), minImportance: level.optional() },
    to: overview,
    args: ({ maxItems, minImportance }, context) => ({ ...ranking(context, maxItems), minImportance }),
  }),
  forward({
    name: "get_file_summary",
    description: "A file's importance, summary, concepts, change impact, symbols, imports and importers.",
    input: { filepath },
    to: outline,
    args: ({ filepath }, context) => ({ path: within(context, filepath) }),
  }),
  forward({
    name: "find_symbol",
    description: "Where a symbol is defined. A final * matches a prefix.",
    input: {
      name: z.string(),
      kind: z.enum(["function", "class", "interface", "type", "enum", "const", "module", "struct"]).optional(),
      exportedOnly: z.boolean().default(true),
      maxItems: items(50),
    },
    to: findSymbol,
    args: ({ kind, maxItems, ...rest }, context) => ({
      ...rest,
      kind: kind === "const" ? "constant" : kind,
      path: within(context),
      maxResults: maxItems,
    }),
  }),
  calls("find_callers", "Who calls a symbol. filePath is where it is defined.", "callers"),
  calls("find_callees", "What a symbol calls. filePath is where it is defined.", "callees"),
  forward({
    name: "search",
    description: "Find files by words in their names, symbols, comments and summaries.",
    input: { query: z.string(), maxItems: items(10) },
    to: overview,
    args: ({ query, maxItems }, context) => ({ ...ranking(context, maxItems), query }),
  }),
  forward({
    name: "list_changed_since",
    description: "Files changed since an ISO time or a commit.",
    input: { since: z.string(), maxItems: items(50) },
    to: changes,
    args: ({ since, maxItems }, context) => ({ since, path: within(context), maxResults: maxItems }),
  }),
  forward({
    name: "detect_cycles",
    description: "All import cycles.",
    input: {},
    to: dependencies,
    args: (_, context) => ({ show: "cycles", path: within(context) }),
  }),
  forward({
    name: "get_cycles_for_file",
    description: "The import cycles that a file is in.",
    input: { filepath },
    to: dependencies,
    args: ({ filepath }, context) => ({ show: "cycles", path: within(context, filepath) }),
  }),
  forward({
    name: "get_communities",
    description: "Clusters of files that import each other, or the one that a file is in.",
    input: { file_path: optionalText },
    to: dependencies,
    args: ({ file_path }, context) => ({ show: "clusters", path: within(context, file_path) }),
  }),
  forward({
    name: "scan_all",
    description: "Have the LLM write summaries again. Missing ones are queued anyway; remaining_only adds none.",
    input: { min_importance: level.default(1), remaining_only: z.boolean().optional() },
    to: annotate,
    args: ({ min_importance, remaining_only }, context) => ({
      path: within(context),
      resummarizeFrom: remaining_only ? Number.MAX_VALUE : min_importance,
    }),
  }),
  forward({
    name: "set_file_summary",
    description: "Keep your own summary of a file.",
    input: { filepath, summary: z.string() },
    to: annotate,
    args: ({ filepath, summary }, context) => ({ path: within(context, filepath), summary }),
  }),
  forward({
    name: "set_file_importance",
    description: "Set a file's importance (0-10).",
    input: { filepath, importance: level },
    to: annotate,
    args: ({ filepath, importance }, context) => ({ path: within(context, filepath), importance }),
  }),
  forward({
    name: "exclude_and_remove",
    description: "Leave a file or folder out of the index. It is not deleted.",
    input: { filepath },
    to: annotate,
    args: ({ filepath }, context) => ({ path: within(context, filepath), exclude: true }),
  }),
];
