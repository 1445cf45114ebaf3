/** A file's symbols, parsed from the text that the call has in hand, so that they are never out of date. */

import { ToolError } from "../../base/errors.ts";
import { abridged, clipped, formatSize } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import { LIMITS } from "../../base/limits.ts";
import { LANGUAGES, languageOf } from "../../languages/languages.ts";
import type { CodeSymbol } from "../../languages/shared/facts.ts";
import { dottedName } from "../../languages/shared/facts.ts";
import { parse } from "../../languages/shared/parser-client.ts";
import type { Outline } from "../../languages/shared/parser-thread.ts";
import { nearestName } from "../../text/nearest.ts";
import type { Place } from "../place.ts";
import type { WorkspaceReader } from "../workspace.ts";

export function hasOutline(workspace: WorkspaceReader, { path }: Place, size: number): boolean {
  return size <= LIMITS.parseBytes && languageOf(workspace.paths.basename(path)) !== undefined;
}

export function requireOutline(workspace: WorkspaceReader, place: Place, size: number): void {
  if (hasOutline(workspace, place, size)) return;
  const next = "Use search_text and line numbers.";
  if (hasOutline(workspace, place, 0))
    throw new ToolError(
      "TOO_LARGE",
      `${place.shown} is over ${formatSize(LIMITS.parseBytes)}, too large to parse.`,
      next,
    );
  throw new ToolError(
    "INVALID_INPUT",
    `${place.shown} is not in ${[...new Set(LANGUAGES.map(({ name }) => name))].join(", ")}.`,
    next,
  );
}

export function outlineOf(workspace: WorkspaceReader, place: Place, text: string): Promise<Outline> {
  requireOutline(workspace, place, text.length);
  return parse("outline", workspace.paths.basename(place.path), text);
}

/** `name@LINE` means the one declaration of that name on that line. */
export function splitSymbol(typed: string): { name: string; line?: number } {
  const [, name = typed, line] = /^(.+)@(\d+)\s*$/s.exec(typed) ?? [];
  return { name: dottedName(name), line: line === undefined ? undefined : Number(line) };
}

interface Symbols<Symbol> {
  symbols: Symbol[];
  errorLine?: number;
}

const lastPart = (dotted: string): string => dotted.slice(dotted.lastIndexOf(".") + 1);
const byLastPart = new WeakMap<CodeSymbol[], Map<string, CodeSymbol[]>>();

function choicesText(symbols: readonly CodeSymbol[]): string {
  return abridged(
    symbols.map(({ fullName, startLine }) => `${fullName}@${startLine}`),
    10,
  );
}

/** `wanted` is a name, with as many of its holders' names as it takes. A full name beats a partial one. */
export function symbolsNamed<Symbol extends CodeSymbol>(
  { shown }: Place,
  { symbols, errorLine }: Symbols<Symbol>,
  wanted: string,
): Symbol[] {
  const { name: dotted, line } = splitSymbol(wanted);
  const groups = byLastPart.get(symbols) ?? groupBy(symbols, ({ fullName }) => lastPart(fullName));
  byLastPart.set(symbols, groups);
  const named = ((groups.get(lastPart(dotted)) ?? []) as Symbol[]).filter(({ fullName }) =>
    `.${fullName}`.endsWith(`.${dotted}`),
  );
  if (line !== undefined && named.length > 0) {
    const there = named.findLast(({ leadLine, endLine }) => leadLine <= line && line <= endLine);
    if (there) return [there];
    throw new ToolError("NOT_FOUND", `${shown} has no ${dotted} at line ${line}.`, `It has ${choicesText(named)}.`);
  }
  const exact = named.filter(({ fullName }) => fullName === dotted);
  const found = exact.length > 0 ? exact : named;
  if (found.length > 0) return found;
  const nearest = nearestName(
    dotted,
    symbols.map(({ name, fullName }) => (dotted.includes(".") ? fullName : name)),
    dotted.length / 2,
  );
  throw new ToolError(
    "NOT_FOUND",
    `${shown} has no symbol ${clipped(wanted, 80)}${errorLine ? ` in what parses (it breaks at line ${errorLine})` : ""}.`,
    nearest ? `Did you mean ${nearest}?` : "See its outline.",
  );
}

/** The one declaration that an edit means. A definition beats its prototypes, and a type its `impl` blocks. */
export function symbolToEdit<Symbol extends CodeSymbol>(
  place: Place,
  outline: Symbols<Symbol>,
  wanted: string,
): Symbol {
  const all = symbolsNamed(place, outline, wanted);
  const isMain = ({ hasBody, kind }: CodeSymbol): boolean => hasBody && kind !== "impl";
  const mainNames = new Set(all.filter(isMain).map(({ fullName }) => fullName));
  const choices = all.filter((each) => isMain(each) || !mainNames.has(each.fullName));
  if (choices.length > 1)
    throw new ToolError("AMBIGUOUS", `In ${place.shown} that may be ${choicesText(choices)}.`, "Pass one of these.");
  const symbol = choices[0] as Symbol;
  if (symbol.sharesLines)
    throw new ToolError(
      "INVALID_INPUT",
      `${symbol.fullName} shares a line with other code in ${place.shown}.`,
      "Use oldText.",
    );
  if (symbol.hasError)
    throw new ToolError(
      "INVALID_INPUT",
      `${symbol.fullName} in ${place.shown} does not parse cleanly, so its end is uncertain.`,
      "Use oldText or lines.",
    );
  return symbol;
}
