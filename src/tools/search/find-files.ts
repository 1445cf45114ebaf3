import * as z from "zod";
import { folded } from "../../base/paths.ts";
import { hasWildcard } from "../../text/glob.ts";
import { Budget } from "../../text/tokens.ts";
import type { Found } from "../../walk/walker.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { depth, flag, glob, offsetIn, optionalText, walking } from "../arguments.ts";
import { readingTool } from "../tool.ts";
import { describeEntry, entrySchema, entryText } from "./entries.ts";

const DEFAULT_RESULTS = 200;

/** Names ascend; the newest and the largest come first. Ties keep the order of the walk. */
async function sorted(
  workspace: WorkspaceReader,
  batches: AsyncIterable<Found[]>,
  sortBy: "name" | "modified" | "size",
): Promise<Found[]> {
  const keyed: { found: Found; key: string | number }[] = [];
  for await (const batch of batches) {
    for (const found of batch) {
      const stat = sortBy === "name" ? undefined : await workspace.statOf(found);
      const amount = sortBy === "modified" ? stat?.modified : stat?.kind === "file" ? stat.size : 0;
      keyed.push({ found, key: sortBy === "name" ? found.name : -(amount ?? 0) });
      await workspace.task.pause();
    }
  }
  return keyed.sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0)).map(({ found }) => found);
}

/** With a slash in it, plain text is a path whose last name is matched in part. */
function patternOptions(pattern: string): { pattern?: string; namePart?: string } {
  if (hasWildcard(pattern)) return { pattern };
  if (pattern.includes("/")) return { pattern: /^\.?\//.test(pattern) ? `${pattern}*` : `**/*${pattern}*` };
  return { namePart: folded(pattern) };
}

export const findFiles = readingTool({
  name: "find_files",
  description: "Find paths by glob, or by part of a name.",
  uses: ["workspace"],
  input: z.strictObject({
    pattern: glob,
    path: optionalText,
    type: z.enum(["file", "directory"]).optional(),
    details: flag,
    sortBy: z.enum(["path", "name", "modified", "size"]).optional(),
    maxResults: z.int().min(1).optional(),
    maxDepth: depth,
    ...walking,
    cursor: optionalText,
  }),
  unlisted: ["respectGitIgnore"],
  output: z.object({ entries: z.array(entrySchema.extend({ path: z.string() })) }),

  async run(
    { pattern, path = ".", type, sortBy = "path", maxResults = DEFAULT_RESULTS, cursor, ...options },
    { workspace },
  ) {
    const walker = workspace.walk((await workspace.folder(path)).path, {
      ...options,
      ...patternOptions(pattern),
      unchecked: true,
      indexed: true,
    });
    const details = options.details || sortBy === "modified" || sortBy === "size";
    async function* matching(from?: string): AsyncGenerator<Found[]> {
      for await (const batch of walker.entries(from))
        yield batch.filter(({ kind }) => !type || (kind === "folder") === (type === "directory"));
    }
    const skip = sortBy === "path" ? 0 : offsetIn(cursor);
    const request = { find: walker.start, pattern, type, sortBy, ...options };
    const batches =
      sortBy === "path"
        ? matching(cursor)
        : [(await workspace.pagedListing(request, skip, () => sorted(workspace, matching(), sortBy))).slice(skip)];

    const budget = new Budget(workspace.settings.resultTokens);
    const entries = [];
    let position = skip - 1;
    for await (const batch of batches) {
      for (const found of batch) {
        position++;
        const stat = await workspace.statOf(found);
        if (!stat) continue;
        const entry = { path: workspace.show(found.path), ...describeEntry(found, details ? stat : undefined) };
        if (entries.length >= maxResults || !budget.takeRow(entryText(entry.path, entry))) {
          const next = sortBy === "path" ? walker.relative(found.path) : String(position);
          return { data: { entries }, notes: await walker.notes(false), more: { cursor: next } };
        }
        entries.push(entry);
      }
    }
    const more = walker.stoppedAt !== undefined && sortBy === "path" ? { cursor: walker.stoppedAt } : undefined;
    return { data: { entries }, notes: await walker.notes(entries.length === 0), more };
  },

  render: ({ entries }) => entries.map((entry) => entryText(entry.path, entry)).join("\n") || "No matches.",
});
