import * as z from "zod";
import { changedMeanwhile, ToolError } from "../../base/errors.ts";
import { abridged, counted } from "../../base/format.ts";
import { hashOfChunks } from "../../base/hash.ts";
import { LIMITS } from "../../base/limits.ts";
import { chunksOf } from "../../hosts/read-helpers.ts";
import type { AllowedPath } from "../../policy/guard.ts";
import { type Query, toQuery, toTemplate } from "../../text/search-pattern.ts";
import type { PlanDraft } from "../../workspace/draft.ts";
import type { Hit, Search } from "../../workspace/search.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { depth, flag, glob, optionalText, searchPattern, walking } from "../arguments.ts";
import { DETAILED_FILES } from "../effect.ts";
import { changingTool } from "../tool.ts";
import { refuseDocument } from "./editable-file.ts";
import { rewritten } from "./replace-matches.ts";

const input = z.strictObject({
  searchPattern,
  replacement: z.string().max(LIMITS.patternLength),
  path: optionalText,
  pattern: glob.optional(),
  isRegex: flag,
  caseSensitive: z.boolean().default(true),
  wholeWord: flag,
  multiline: flag,
  encoding: optionalText,
  expectedCount: z.int().min(0).optional(),
  dryRun: flag,
  returnDiff: flag,
  ...walking,
  maxDepth: depth,
  maxResults: z.int().min(1).optional(),
  maxFiles: z.int().min(1).optional(),
});
type Args = z.output<typeof input>;

function refuseOver(count: number, limit: number, what: string, name?: string): void {
  if (count > limit)
    throw new ToolError(
      "TOO_LARGE",
      `There are over ${limit} ${what}${name ? ` (${name})` : ""}.`,
      "Narrow path or pattern.",
    );
}

function leftNote(workspace: WorkspaceReader, hits: readonly Hit[], why: string): string[] {
  const total = hits.reduce((sum, { count }) => sum + count, 0);
  const paths = hits.map(({ path }) => workspace.show(path));
  return total > 0 ? [`Left ${counted(total, "match", "matches")} ${why}, in ${abridged(paths, 3)}.`] : [];
}

/** The files that match, and a note on matches in another case. */
async function findHits(
  workspace: WorkspaceReader,
  search: Search,
  query: Query,
): Promise<{ hits: Hit[]; notes: string[] }> {
  const queries = query.caseSensitive ? [query, { ...query, caseSensitive: false }] : [query];
  const hits: Hit[] = [];
  const otherCase: Hit[] = [];
  let total = 0;
  for await (const [exact = [], anyCase = []] of search.hits(queries, "matches")) {
    const counts = new Map(exact.map(({ path, count }) => [path, count]));
    for (const hit of exact) [hits[hits.length], total] = [hit, total + hit.count];
    for (const { path, count } of anyCase)
      if (count > (counts.get(path) ?? 0)) otherCase.push({ path, count: count - (counts.get(path) ?? 0) });
    refuseOver(total, LIMITS.replacements, "matches");
  }
  if (search.walker.stoppedAt !== undefined)
    throw new ToolError("TOO_LARGE", "The folder is too large to search in one change.", "Narrow path or pattern.");
  return { hits, notes: leftNote(workspace, otherCase, "in another case") };
}

/** Returns the number of matches in each file, and the notebooks whose outputs or headers have others. */
async function draftReplacements(
  workspace: WorkspaceReader,
  search: Search,
  query: Query,
  hits: Hit[],
  args: Args,
  draft: PlanDraft,
): Promise<{ counts: Map<string, number>; outsideCells: Hit[] }> {
  const template = args.isRegex ? toTemplate(args.replacement, query.regex) : undefined;
  const counts = new Map<string, number>();
  const outsideCells: Hit[] = [];
  for await (const group of search.opened(hits)) {
    const stored = group.map(({ file }) => file.decodedFrom ?? file);
    const large = stored.find(({ size }) => size > workspace.settings.maxFileSize);
    if (large) throw workspace.tooLarge(workspace.show(large.path), large.size);
    // Hashed before the search: a write in between is then noticed, instead of hiding a match.
    const hashes: string[] = [];
    for (const file of stored) hashes.push(await hashOfChunks(chunksOf(file, workspace.task)));
    const matches = await search.matches(
      query,
      group.map(({ file }) => file),
      template,
    );
    for (const [index, file] of stored.entries()) {
      const { path } = group[index] as { path: AllowedPath };
      const shown = workspace.show(path);
      const found = matches[index] ?? [];
      const loaded = await workspace.loadOpen(file);
      if (!loaded || loaded.item.hash !== hashes[index]) throw changedMeanwhile(shown);
      const added = found.reduce(
        (sum, each) => sum + (each.replacement ?? args.replacement).length - each.matched.length,
        0,
      );
      try {
        if (file.size + added > workspace.settings.maxFileSize)
          throw workspace.tooLarge("The result", file.size + added);
        const { bytes, content, count } = await rewritten(path, loaded.bytes, found, {
          ...args,
          query,
          isOneFile: search.isOneFile,
        });
        await draft.write(path, loaded.item, bytes, { content });
        if (count > 0) counts.set(path, count);
        if (count < found.length) outsideCells.push({ path, count: found.length - count });
      } catch (error) {
        throw error instanceof ToolError && !error.problem.includes(shown) ? error.within(shown) : error;
      }
      if (args.dryRun) workspace.requireRevision({ path, shown }, loaded.item.hash, undefined);
      await workspace.task.pause(() => `planned ${counts.size} of ${hits.length} files`);
    }
  }
  return { counts, outsideCells };
}

export const replaceText = changingTool({
  name: "replace_text",
  description: "Replace every match across files. pattern is a file glob; $1 works with isRegex.",
  uses: ["workspace", "draft"],
  input,
  unlisted: ["respectGitIgnore", "maxDepth", "maxResults", "maxFiles"],

  async run(args, { workspace, draft }) {
    // A caller may be able to write in only a part of the root.
    const target = await workspace.existing(args.path ?? ".", { access: args.path ? "write" : "read" });
    if (target.stat.kind === "file") refuseDocument(target);
    const search = workspace.search(target, args);
    const query = toQuery(args);
    const { hits, notes } = await findHits(workspace, search, query);
    const { counts, outsideCells } = await draftReplacements(workspace, search, query, hits, args, draft);
    notes.push(...leftNote(workspace, outsideCells, "outside the sources of cells"));

    const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
    const summary = `${counted(total, "match", "matches")} in ${counted(counts.size, "file")}`;
    notes.push(...(await search.notes(total === 0, args)));
    if (args.expectedCount === undefined ? total === 0 : total !== args.expectedCount) {
      const problem =
        args.expectedCount === undefined ? "No matches." : `Found ${summary}, not the ${args.expectedCount} expected.`;
      throw new ToolError(
        total > (args.expectedCount ?? 0) ? "AMBIGUOUS" : "NO_MATCH",
        [problem, ...notes].join("\n"),
        "Check with search_text.",
      );
    }
    refuseOver(total, args.maxResults ?? Infinity, "matches", "maxResults");
    refuseOver(counts.size, args.maxFiles ?? Infinity, "files", "maxFiles");
    const details = new Map([...counts].map(([path, count]) => [path, `(${count})`]));
    const plan = draft.plan();
    const escaped = args.isRegex && !args.searchPattern.includes("\\\\") && /\\[nt]/.exec(args.replacement)?.[0];
    if (escaped) notes.push(`${escaped} was written as two characters. If that is wrong, undo, and pass the real one.`);
    if (total > 0 && plan.steps.length === 0) notes.unshift("No change: the replacement equals what it replaces.");
    return {
      kind: "files",
      plan,
      summary,
      isBulk: counts.size > DETAILED_FILES,
      details,
      notes,
      showDiff: args.returnDiff,
    };
  },
});
