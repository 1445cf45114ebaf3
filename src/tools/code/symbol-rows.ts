/** The rows of `find_symbol`: their order, and their words. */

import * as z from "zod";
import { abridged } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import type { SymbolRow } from "../../index/queries/symbol-search.ts";
import { lastName } from "../../languages/shared/facts.ts";
import { optionalText } from "../arguments.ts";
import type { CodeIndexReader } from "../capabilities.ts";

/** More guesses than this fold into a row for each file. */
const MAX_GUESSES = 10;
const LISTED_LINES = 5;

export const rowSchema = z.object({
  path: z.string(),
  line: z.int(),
  name: optionalText,
  kind: optionalText,
  visibility: optionalText,
  signature: optionalText,
  endLine: z.int().optional(),
  isGuess: z.boolean().optional(),
  uses: optionalText,
  source: optionalText,
  /** Of a row that stands for all of a file's guesses. */
  lines: z.array(z.int()).optional(),
});
export type Row = z.output<typeof rowSchema>;

export function rowText({ path, line, lines, name, signature, isGuess, uses, source }: Row): string {
  if (lines)
    return lines.length > LISTED_LINES
      ? `${path}:${line} (${lines.length} guesses)`
      : `${path}:${lines.join(",")} (guess)`;
  const what =
    signature === undefined
      ? name && `in ${name}`
      : signature.includes(name ?? "")
        ? signature
        : `${name}: ${signature}`;
  return (
    [`${path}:${line}`, what, uses && `-> ${uses}`, isGuess && "(guess)"].filter(Boolean).join(" ") +
    (source ? `: ${source}` : "")
  );
}

/** Certain rows first. */
export function arranged(rows: readonly SymbolRow[]): (SymbolRow & Pick<Row, "lines">)[] {
  const [certain, guesses] = [rows.filter(({ isGuess }) => !isGuess), rows.filter(({ isGuess }) => isGuess)];
  if (guesses.length <= MAX_GUESSES || guesses.some(({ signature }) => signature)) return [...certain, ...guesses];
  const folded = [...groupBy(guesses, ({ path }) => path)].map(([path, inFile]) => {
    const lines = inFile.map(({ line }) => line);
    return { path, line: lines[0] as number, lines, isGuess: true };
  });
  return [...certain, ...folded];
}

/** A target goes by its file where its name does not tell it from the others. */
export async function shownRow(
  index: CodeIndexReader,
  { targets, ...row }: SymbolRow & Pick<Row, "lines">,
  asked: string,
): Promise<Row> {
  const uses = index.visible(targets ?? []).map(({ name, path }) => (name === asked ? path : name));
  const source =
    row.signature === undefined && !row.lines ? await index.sourceLine(row.path, row.line, lastName(asked)) : undefined;
  return rowSchema.parse({
    ...row,
    path: index.shown(row.path),
    source,
    uses: abridged([...new Set(uses)], 3) || undefined,
  });
}
