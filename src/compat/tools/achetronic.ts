/** The tools of achetronic/filesystem-mcp, without the prefix that their names get. Its arguments count lines from 0. */
import * as z from "zod";
import { batchOf, flag, optionalText } from "../../tools/arguments.ts";
import { create } from "../../tools/edit/create.ts";
import { edit } from "../../tools/edit/edit.ts";
import { undo } from "../../tools/history/undo.ts";
import { diff } from "../../tools/read/diff.ts";
import { read } from "../../tools/read/read.ts";
import { list } from "../../tools/search/list.ts";
import { searchText } from "../../tools/search/search-text.ts";
import { exec } from "../../tools/shell/exec.ts";
import { processKill } from "../../tools/shell/process-kill.ts";
import { processStatus } from "../../tools/shell/process-status.ts";
import { scratch } from "../../tools/shell/scratch.ts";
import { systemInfo } from "../../tools/shell/system-info.ts";
import type { Tool } from "../../tools/tool.ts";
import { forward } from "./forwarding.ts";

const path = z.string();
const count = z.int().min(0).optional();
const TIMEOUT_SECONDS = 30;

/** `end` is exclusive, and 0 means the last line. */
function span(start = 0, end = 0): { startLine: number; endLine?: number } {
  return { startLine: start + 1, endLine: end || undefined };
}

export const tools: Tool[] = [
  forward({
    name: "ls",
    description: "List a directory to depth. pattern is a glob on file names.",
    input: { path, depth: count, pattern: optionalText, include_hidden: flag },
    to: list,
    args: ({ path, depth, pattern, include_hidden }) => ({
      path,
      pattern,
      maxDepth: depth || 1,
      includeHidden: include_hidden,
      includeIgnored: true,
      details: true,
      modes: true,
    }),
  }),
  forward({
    name: "read_file",
    description: "Read a file, or ranges of it. offset is how many lines to skip; the result numbers lines from 1.",
    input: { path, ranges: batchOf(z.strictObject({ offset: count, limit: count })).optional() },
    to: read,
    args: ({ path, ranges }) => ({
      path,
      ranges: ranges?.map(({ offset = 0, limit }) => span(offset, limit && offset + limit)),
    }),
  }),
  forward({
    name: "write_file",
    description: "Create or overwrite a file, making its parents.",
    input: { path, content: z.string() },
    to: create,
    args: (file) => ({ files: [{ ...file, overwrite: true }] }),
  }),
  forward({
    name: "edit_file",
    description: "Replace texts in a file, all or none. old_text must match once, unless replace_all.",
    input: { path, edits: batchOf(z.strictObject({ old_text: z.string(), new_text: z.string(), replace_all: flag })) },
    to: edit,
    args: ({ path, edits }) => ({
      path,
      edits: edits.map((each) => ({ oldText: each.old_text, newText: each.new_text, replaceAll: each.replace_all })),
    }),
  }),
  forward({
    name: "search",
    description: "Search file contents by regex, or literal. include and exclude are globs on file names.",
    input: {
      pattern: z.string(),
      path,
      include: optionalText,
      exclude: optionalText,
      literal: flag,
      context_lines: count,
      max_results: count,
    },
    to: searchText,
    args: ({ pattern, path, include, exclude, literal, context_lines, max_results }) => ({
      searchPattern: pattern,
      path,
      pattern: include,
      exclude,
      isRegex: !literal,
      context: context_lines,
      maxResults: max_results || undefined,
      caseSensitive: true,
      includeHidden: true,
      includeIgnored: true,
    }),
  }),
  forward({
    name: "diff",
    description: "Compare two files, or spans of them. A start counts from 0, and an end is exclusive.",
    input: { path_a: path, path_b: path, start_a: count, end_a: count, start_b: count, end_b: count },
    to: diff,
    args: (given) => ({
      a: given.path_a,
      b: given.path_b,
      aRange: span(given.start_a, given.end_a),
      bRange: span(given.start_b, given.end_b),
    }),
  }),
  forward({
    name: "exec",
    description: `Run a shell command. timeout is in seconds, ${TIMEOUT_SECONDS} unless it runs in the background.`,
    input: {
      command: z.string(),
      workdir: optionalText,
      timeout: z.number().min(0).optional(),
      env: z.record(z.string(), z.string()).optional(),
      background: flag,
    },
    to: exec,
    args: ({ workdir, timeout, ...rest }) => ({
      ...rest,
      cwd: workdir,
      timeoutMs: rest.background ? undefined : Math.ceil((timeout || TIMEOUT_SECONDS) * 1000),
    }),
  }),
  forward({
    name: "process_status",
    description: "A background process's state and new output. No id lists them.",
    input: { id: optionalText, cursor: optionalText },
    to: processStatus,
  }),
  forward({
    name: "process_kill",
    description: "End a process and all that it started.",
    input: { id: z.string() },
    to: processKill,
  }),
  forward({ name: "system_info", description: systemInfo.description, input: {}, to: systemInfo }),
  forward({ name: "undo", description: "Undo the latest change to a path.", input: { path: path.min(1) }, to: undo }),
  scratch,
];
