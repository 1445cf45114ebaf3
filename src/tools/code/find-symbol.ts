import * as z from "zod";
import { cursorFormat } from "../../base/cursor.ts";
import { ToolError } from "../../base/errors.ts";
import { abridged, clipped } from "../../base/format.ts";
import type { SymbolPage, SymbolRow } from "../../index/queries/symbol-search.ts";
import type { Scope } from "../../index/worker/messages.ts";
import { dottedName, lastName, SYMBOL_KINDS } from "../../languages/shared/facts.ts";
import { nearestName } from "../../text/nearest.ts";
import { Budget } from "../../text/tokens.ts";
import { splitSymbol } from "../../workspace/code/symbols.ts";
import { flag, invalid, optionalText } from "../arguments.ts";
import type { CodeIndexReader } from "../capabilities.ts";
import { readingTool } from "../tool.ts";
import { arranged, type Row, rowSchema, rowText, shownRow } from "./symbol-rows.ts";

/** Of one answer from the index. Certain rows come first among these. */
const MAX_ROWS = 20_000;
/** Of looking through files, for one page. */
const SEARCH_MS = 5000;
const OTHER_NAMES = 30;
const FILES_READ = 3;
const SYMBOL_CURSOR = cursorFormat({ root: "number", row: "number", at: "number", path: "text?" });

function notFound(index: CodeIndexReader, name: string, pages: readonly SymbolPage[], isNarrowed: boolean): string {
  const names = index.visible(pages.flatMap(({ alike = [] }) => alike)).map((each) => each.name);
  const last = (dotted: string): string => dotted.replace(/.*\./, "");
  const nearest = nearestName(last(name), names.map(last), Math.max(name.length / 3, 2));
  const meant = [...new Set(names.filter((each) => last(each) === nearest && each !== name))];
  const hint = meant.length > 0 ? ` Did you mean ${abridged(meant, 3)}?` : "";
  return `No definition of ${clipped(name, 80)}${isNarrowed ? " with that path and kind" : ""}.${hint}`;
}

export const findSymbol = readingTool({
  name: "find_symbol",
  description:
    "Where a symbol is defined, called, referenced or implemented, or what it calls. name may be Class.method or prefix*. path narrows where it is defined. (guess) marks a match by name alone.",
  uses: ["workspace", "codeIndex", "exactRows"],
  input: z.strictObject({
    name: z.string().trim().min(1).max(500),
    kind: z.enum(SYMBOL_KINDS).optional(),
    path: optionalText,
    show: z.enum(["definitions", "callers", "callees", "references", "implementations"]).optional(),
    exportedOnly: flag,
    maxResults: z.int().min(1).optional(),
    cursor: optionalText,
  }),
  unlisted: ["exportedOnly", "maxResults"],
  output: z.object({ rows: z.array(rowSchema), instead: optionalText }),

  async run(
    { name: typed, kind, path, show = "definitions", exportedOnly, maxResults = Infinity, cursor },
    { workspace, codeIndex: index, exactRows },
  ) {
    const name = dottedName(typed);
    if (/\*./.test(name) && !name.includes("operator"))
      throw invalid("A * can only end a name.", "Use prefix*, or search_text.");
    const { root: first, row: skipped, ...from } = SYMBOL_CURSOR.parse(cursor || "0:0:0");
    const { resultTokens } = workspace.settings;
    const question = {
      name,
      kind,
      show,
      exportedOnly,
      maxRows: MAX_ROWS,
      timeMs: SEARCH_MS,
    };
    const scopes = (await index.scopes(path)).slice(first);
    const budget = new Budget(resultTokens);
    const [pages, rows]: [(SymbolPage & { note?: string })[], Row[]] = [[], []];
    let more: { cursor: string } | undefined;
    const answers = index.askEach(scopes, "findSymbol", (at) => ({
      ...question,
      from: at === 0 ? from : undefined,
    }));
    for await (const [at, answer] of answers) {
      const isWhole = at > 0 || from.path === undefined;
      const page = answer.origins && isWhole ? await exactRows(scopes[at] as Scope, answer, show) : answer;
      pages.push(page);
      const found = arranged(page.rows.filter((row) => index.shown(row.path)));
      let next = at === 0 ? skipped : 0;
      for (; next < found.length && rows.length < maxResults; next++) {
        const row = await shownRow(index, found[next] as SymbolRow, name);
        if (!budget.takeRow(rowText(row))) break;
        rows.push(row);
      }
      const position =
        next < found.length ? { ...(at === 0 ? from : { at: 0 }), row: next } : page.next && { ...page.next, row: 0 };
      more = position && { cursor: SYMBOL_CURSOR.format({ root: first + at, ...position }) };
      if (more) break;
    }

    await workspace.showedSites(rows.flatMap((row) => row.lines?.map((line) => ({ ...row, line })) ?? row));
    const isDefined =
      Boolean(cursor) ||
      rows.some(({ isGuess }) => !isGuess) ||
      pages.some(({ definedIn }) => definedIn.some((file) => index.shown(file)));
    const verdict = isDefined ? undefined : notFound(index, name, pages, Boolean(path || kind));
    const others = more ? [] : pages.flatMap((page) => page.others ?? []);
    const isSought = show === "callers" || show === "references" || !isDefined;
    const unparsed = isSought && !more ? await index.mentionNotes(scopes, { names: [lastName(name)] }) : [];
    const where = unparsed.length > 0 ? "the parsed files" : "the project";
    return {
      data: {
        rows: rows.sort((a, b) => Number(a.isGuess ?? false) - Number(b.isGuess ?? false)),
        instead: rows.length > 0 ? undefined : (verdict ?? `No ${show} in ${where}${more ? " so far" : ""}.`),
      },
      notes: [
        ...(verdict && rows.length > 0 ? [verdict] : []),
        ...(verdict && exportedOnly ? ["Only exported symbols were looked at (exportedOnly)."] : []),
        ...(others.length > 0 ? [`outside or unplaced: ${abridged(others, OTHER_NAMES, " ")}`] : []),
        ...pages.flatMap(({ note }) => note ?? []),
        ...unparsed,
        ...index.notes(rows.length > 0 ? "gaps" : "all"),
      ],
      more,
    };
  },

  render: ({ rows, instead }) => instead ?? rows.map(rowText).join("\n"),
});

/** The few files that define it, for a call that names a symbol and no path. */
export async function filesDefining(name: string, index: CodeIndexReader): Promise<string[]> {
  const question = { name: splitSymbol(name).name, show: "definitions", maxRows: 100, timeMs: SEARCH_MS } as const;
  const pages: SymbolPage[] = [];
  const scopes = await index.scopes(undefined);
  for await (const [, page] of index.askEach(scopes, "findSymbol", () => question)) pages.push(page);
  const paths = [...new Set(index.visible(pages.flatMap(({ rows }) => rows)).map(({ path }) => path))];
  if (paths.length === 0)
    throw new ToolError(
      "NOT_FOUND",
      [
        notFound(index, question.name, pages, false),
        ...(await index.mentionNotes(scopes, { names: [lastName(question.name)] })),
        ...index.notes("all"),
      ].join("\n"),
      "Pass path, or use search_text.",
    );
  if (paths.length > FILES_READ)
    throw new ToolError("AMBIGUOUS", `${clipped(name, 80)} is defined in ${abridged(paths, 10)}.`, "Pass path.");
  return paths;
}
