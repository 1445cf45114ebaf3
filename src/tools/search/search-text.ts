import * as z from "zod";
import { counted } from "../../base/format.ts";
import { LONE_CR } from "../../text/lines.ts";
import { type Query, toQuery } from "../../text/search-pattern.ts";
import { Budget } from "../../text/tokens.ts";
import type { Search } from "../../workspace/search.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { depth, flag, glob, optionalText, searchPattern, walking } from "../arguments.ts";
import { readingTool } from "../tool.ts";
import { type Cursor, type FileRow, fileSchema, LinePage, lineText, SEARCH_CURSOR } from "./search-page.ts";

const DEFAULT_RESULTS = 100;
/** A total helps the model choose between paging and narrowing, but is not worth a long wait. */
const COUNTING_MS = 100;

interface Page {
  files: FileRow[];
  next?: Cursor;
  total?: { lines: number; files: number; partial?: boolean };
}

interface Request {
  query: Query;
  maxResults: number;
  from?: Cursor;
}

async function linePage(
  workspace: WorkspaceReader,
  search: Search,
  { query, ...options }: Request & { context: number },
): Promise<Page> {
  const page = new LinePage(workspace, search, query, options);
  if (search.isOneFile) {
    await page.fill([{ path: search.target.path, count: 1 }]);
    if (!page.next) await search.checkEncoding(query);
    return page;
  }
  const total = { lines: 0, files: 0, partial: false };
  let countUntil: number | undefined;
  for await (const [hits = []] of search.hits([query], options.from ? "files" : "lines", options.from?.path)) {
    total.files += hits.length;
    for (const { count } of hits) total.lines += count;
    if (!page.next) await page.fill(hits);
    if (!page.next) continue;
    if (options.from) break;
    countUntil ??= performance.now() + COUNTING_MS;
    total.partial = performance.now() > countUntil;
    if (total.partial) break;
  }
  total.partial ||= search.walker.stoppedAt !== undefined;
  return { files: page.files, next: page.next, total: page.next && !options.from ? total : undefined };
}

function fileText({ path, count }: FileRow): string {
  return count === undefined ? path : `${path}:${count}`;
}

/** The first page of counts goes on to the end, for the total. */
async function filePage(
  workspace: WorkspaceReader,
  search: Search,
  { query, maxResults, from }: Request,
  counts: boolean,
): Promise<Page> {
  const budget = new Budget(workspace.settings.resultTokens);
  const page: Page = { files: [] };
  const total = { lines: 0, files: 0 };
  for await (const [hits = []] of search.hits([query], counts ? "lines" : "files", from?.path)) {
    for await (const group of search.opened(hits)) {
      for (const { path, count } of group) {
        [total.lines, total.files] = [total.lines + count, total.files + 1];
        if (page.next) continue;
        const row = { path: workspace.show(path), count: counts ? count : undefined };
        if (page.files.length < maxResults && budget.takeRow(fileText(row))) page.files.push(row);
        else page.next = { path: search.walker.relative(path), line: 1 };
        if (page.next && (!counts || from)) return page;
      }
    }
  }
  return counts && !from && total.files > 1
    ? { ...page, total: { ...total, partial: search.walker.stoppedAt !== undefined } }
    : page;
}

export const searchText = readingTool({
  name: "search_text",
  description: "Search file contents. Literal and case-blind by default; pattern is a file glob.",
  uses: ["workspace"],
  input: z.strictObject({
    searchPattern,
    path: optionalText,
    pattern: glob.optional(),
    isRegex: flag,
    caseSensitive: flag,
    wholeWord: flag,
    multiline: flag,
    encoding: optionalText,
    context: z.int().min(0).max(1000).optional(),
    output: z.enum(["lines", "files", "count"]).optional(),
    maxResults: z.int().min(1).optional(),
    maxDepth: depth,
    ...walking,
    cursor: optionalText,
  }),
  unlisted: ["respectGitIgnore"],
  output: z.object({
    files: z.array(fileSchema),
    total: z.object({ lines: z.int(), files: z.int(), partial: z.boolean().optional() }).optional(),
  }),

  async run(
    { path = ".", output = "lines", context = 0, maxResults = DEFAULT_RESULTS, cursor, ...options },
    { workspace },
  ) {
    const search = workspace.search(await workspace.existing(path), { ...options, indexed: true, looksInside: true });
    const request = { query: toQuery(options), maxResults, from: cursor ? SEARCH_CURSOR.parse(cursor) : undefined };
    const page =
      output === "lines"
        ? await linePage(workspace, search, { ...request, context })
        : await filePage(workspace, search, request, output === "count");
    const hasLoneCr = page.files.some(({ lines }) => lines?.[0]?.line === 1 && lines[0].text.includes("\r"));
    const { stoppedAt } = search.walker;
    const next = page.next ?? (stoppedAt === undefined ? undefined : { path: stoppedAt, line: 1 });
    return {
      data: { files: page.files, total: page.total },
      notes: [...(hasLoneCr ? [LONE_CR] : []), ...(await search.notes(page.files.length === 0, options))],
      more: next && { cursor: SEARCH_CURSOR.format(next) },
    };
  },

  render({ files, total }) {
    const rows = files.flatMap((file) => [fileText(file), ...(file.lines ?? []).map(lineText)]);
    if (total)
      rows.push(
        `total: ${total.partial ? "at least " : ""}${counted(total.lines, "line")} in ${counted(total.files, "file")}`,
      );
    return rows.join("\n") || "No matches.";
  },
});
