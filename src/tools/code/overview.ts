import * as z from "zod";
import { abridged, counted, firstSentence } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import type { Overview } from "../../index/queries/overview.ts";
import { asFolder } from "../../policy/path-syntax.ts";
import { Budget, estimateTokens } from "../../text/tokens.ts";
import { optionalText } from "../arguments.ts";
import { readingTool } from "../tool.ts";

const DEFAULT_TOKENS = 800;
/** With a query, what is past the best few is mostly noise. */
const DEFAULT_QUERY_TOKENS = 600;
const MIN_ROW_TOKENS = 5;
const MAX_FOLDERS = 10;
const SUMMARY_LENGTH = 140;
const MIN_FOR_FOLDERS = 500;

export const summarySchema = z.object({
  summary: optionalText,
  source: z.enum(["agent", "llm", "doc"]).optional(),
  isStale: z.boolean().optional(),
});
const fileSchema = z.object({
  path: z.string(),
  importance: z.number(),
  symbols: z.array(z.string()),
  ...summarySchema.shape,
});
const countSchema = z.array(z.object({ name: z.string(), files: z.int() }));
const output = z.object({ languages: countSchema, folders: countSchema, files: z.array(fileSchema) });

export function summaryText({ summary, source, isStale }: z.output<typeof summarySchema>): string | undefined {
  return summary && `${isStale ? "(stale) " : source === "doc" ? "(doc) " : ""}${summary}`;
}

function fileText({ path, importance, symbols, ...note }: z.output<typeof fileSchema>): string {
  // An agent has chosen its own words; others may be many.
  const summary = summaryText(
    note.source === "agent" ? note : { ...note, summary: note.summary && firstSentence(note.summary, SUMMARY_LENGTH) },
  );
  return `${importance} ${path}${symbols.length > 0 ? `: ${symbols.join(" ")}` : ""}${summary ? ` // ${summary}` : ""}`;
}

function heading({ languages, folders }: Omit<z.output<typeof output>, "files">): string[] {
  return [languages, folders]
    .filter(({ length }) => length > 0)
    .map((counts) =>
      abridged(
        counts.map(({ name, files }) => `${name} ${files}`),
        MAX_FOLDERS,
      ),
    );
}

function merged(counts: [string, number][]): z.output<typeof countSchema> {
  return [...groupBy(counts, ([name]) => name)]
    .map(([name, each]) => ({ name, files: each.reduce((sum, [, count]) => sum + count, 0) }))
    .sort((a, b) => b.files - a.files);
}

export const overview = readingTool({
  name: "overview",
  description:
    "Start here in a project: source files by importance (0-10) with their main symbols. query ranks by words in names, comments and summaries.",
  uses: ["workspace", "codeIndex"],
  input: z.strictObject({
    path: optionalText,
    query: z.string().max(1000).optional(),
    maxTokens: z.int().min(1).max(1_000_000).optional(),
    maxResults: z.int().min(1).optional(),
    minImportance: z.number().optional(),
    cursor: optionalText,
  }),
  unlisted: ["maxResults", "minImportance"],
  output,

  async run({ path, query, maxTokens, maxResults = Infinity, minImportance }, { workspace, codeIndex: index }) {
    const tokens =
      maxTokens ?? Math.min(query ? DEFAULT_QUERY_TOKENS : DEFAULT_TOKENS, workspace.settings.resultTokens);
    const question = { query, minImportance, maxRows: Math.min(Math.ceil(tokens / MIN_ROW_TOKENS), maxResults) };
    const answers: Overview[] = [];
    for await (const [, answer] of index.askEach(await index.scopes(path), "overview", () => question))
      answers.push(answer);

    const folders = answers.flatMap((answer) =>
      answer.folders.flatMap(([folder, count]): [string, number][] => {
        const shown = index.shown(folder);
        return shown === undefined ? [] : [[asFolder(shown), count]];
      }),
    );
    const counts = {
      languages: query ? [] : merged(answers.flatMap(({ languages }) => languages)),
      folders: query || folders.length < 2 || tokens < MIN_FOR_FOLDERS ? [] : merged(folders),
    };
    const rows = index.visible(answers.flatMap((answer) => answer.rows)).sort((a, b) => b.rank - a.rank);
    const state = index.notes("state");
    const rest = (count: number): string =>
      counted(count, "more file") + (maxResults < Infinity ? "" : "; narrow path, or raise maxTokens");
    const budget = new Budget(tokens - estimateTokens([...heading(counts), rest(rows.length), ...state].join("\n")));
    const cut = rows.findIndex((row, at) => at >= maxResults || !budget.takeRow(fileText(row)));
    const files = rows.slice(0, cut < 0 ? undefined : cut).map((row) => fileSchema.parse(row));
    const left = answers.reduce((sum, answer) => sum + answer.total - answer.rows.length, rows.length - files.length);
    return { data: { ...counts, files }, notes: [...(left > 0 ? [rest(left)] : []), ...state] };
  },

  render: (data) => [...heading(data), data.files.map(fileText).join("\n") || "No source files match."].join("\n"),
});
