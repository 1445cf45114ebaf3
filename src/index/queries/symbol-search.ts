/** `find_symbol`, one page at a time. */

import { ToolError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { lastName } from "../../languages/shared/facts.ts";
import type { Snapshot } from "../build/snapshot.ts";
import { calleesOf } from "../references/callees.ts";
import { type Definition, definitionsOf, fieldsOf, namesLike, type Wanted } from "../references/definitions.ts";
import { Evaluator } from "../references/evaluator.ts";
import { implementationsOf } from "../references/implementations.ts";
import type { ResolvedSymbol } from "../references/resolved-symbol.ts";
import { Usages } from "../references/usages.ts";
import type { DeclaredSymbol, LineQuery } from "./declarations.ts";
import { declarationsOf } from "./declarations.ts";

/** The file at `path`; or with no path, a count of definitions. */
interface Position {
  at: number;
  path?: string;
}

export interface SymbolQuery extends Wanted {
  show: "definitions" | "callers" | "callees" | "references" | "implementations";
  /** An earlier page's `next`. */
  from?: Position;
  maxRows: number;
  timeMs: number;
}

export interface SymbolRow {
  path: string;
  line: number;
  /** The symbol that is defined here, or that this line is in. */
  name?: string;
  kind?: string;
  visibility?: string;
  signature?: string;
  endLine?: number;
  isGuess?: boolean;
  /** What is used here, where the name fits several symbols. */
  targets?: { name: string; path: string }[];
}

export interface SymbolPage {
  rows: SymbolRow[];
  next?: Position;
  /** The files of some of its definitions. */
  definedIn: string[];
  /** The symbols that the name means, if they are few enough to ask a language server about. */
  origins?: DeclaredSymbol[];
  unsureCalls?: LineQuery[];
  /** Called names that have no row. */
  others?: string[];
  /** Where nothing has the name. */
  alike?: { name: string; path: string }[];
}

const MAX_ORIGINS = 30;

function placed(snapshot: Snapshot, { name, node }: ResolvedSymbol): { name: string; path: string } {
  return { name, path: snapshot.absolute(node) };
}

function definitionPage(
  snapshot: Snapshot,
  definitions: Iterable<Definition & { isGuess?: boolean }>,
  { from, maxRows }: SymbolQuery,
): Omit<SymbolPage, "definedIn"> {
  const rows: SymbolRow[] = [];
  let count = 0;
  for (const { resolved, symbol, isGuess } of definitions) {
    const { kind, visibility, signature, nameLine: line, endLine } = symbol;
    if (rows.length === maxRows) return { rows, next: { at: count } };
    if (count >= (from?.at ?? 0))
      rows.push({
        ...placed(snapshot, resolved),
        line,
        kind,
        visibility,
        signature,
        endLine,
        isGuess,
      });
    count++;
  }
  return { rows };
}

function usagePage(
  evaluator: Evaluator,
  definitions: readonly Definition[],
  { name, show, from, maxRows, timeMs }: SymbolQuery,
): Omit<SymbolPage, "definedIn"> {
  const { snapshot } = evaluator;
  const deadline = performance.now() + timeMs;
  const { path: firstPath = "" } = from ?? {};
  const resolvedSymbols = definitions.map(({ resolved }) => resolved);
  const usages = new Usages(evaluator, resolvedSymbols, name, show === "callers");
  // A class and its constructors, or a function and its prototype, are one thing to a caller.
  const isPlain = (resolved: ResolvedSymbol): boolean =>
    !resolved.name.endsWith(`${lastName(resolved.name)}.${lastName(resolved.name)}`);
  const [first, ...rest] = resolvedSymbols.filter(isPlain);
  const areSeveral = first !== undefined && rest.some((resolved) => !evaluator.isSame(first, resolved));
  const rows: SymbolRow[] = [];
  for (const node of usages.nodes.filter(({ file }) => file.path >= firstPath)) {
    const { path } = node.file;
    if (path > firstPath && (rows.length >= maxRows || performance.now() > deadline))
      return { rows, next: { at: 0, path } };
    for (const { line, within, targets, isGuess } of usages.in(node)) {
      const named = areSeveral && !isGuess ? targets.map((resolved) => placed(snapshot, resolved)) : undefined;
      rows.push({
        path: snapshot.absolute(node),
        line,
        name: within,
        isGuess,
        targets: named,
      });
    }
  }
  return { rows };
}

export function findSymbol(snapshot: Snapshot, scope: string, query: SymbolQuery): SymbolPage {
  const { name, kind, show } = query;
  const definitions: Definition[] = [];
  for (const definition of definitionsOf(snapshot, scope, query)) {
    if (definitions.push(definition) > LIMITS.definitions)
      throw new ToolError("TOO_LARGE", `Over ${LIMITS.definitions} symbols fit ${name}.`, "Narrow name, kind or path.");
    if (show === "definitions") break;
  }
  const fields = definitions.length === 0 ? [...fieldsOf(snapshot, scope, query)] : [];
  definitions.push(...fields.slice(0, LIMITS.definitions));
  const evaluator = new Evaluator(snapshot);
  if (definitions.length === 0) {
    const isOutside = scope === "" && !kind && /^(callers|references)$/.test(show) && !name.endsWith("*");
    const alike = namesLike(snapshot, scope, name).map(({ resolved }) => placed(snapshot, resolved));
    return { ...(isOutside ? usagePage(evaluator, [], query) : { rows: [] }), definedIn: [], alike };
  }
  const definedIn = definitions.slice(0, 100).map(({ resolved }) => snapshot.absolute(resolved.node));
  const all = fields.length > 0 ? fields : definitionsOf(snapshot, scope, query);
  if (show === "definitions") return { ...definitionPage(snapshot, all, query), definedIn };
  const origins = definitions.length <= MAX_ORIGINS ? declarationsOf(evaluator, definitions) : undefined;
  if (show === "implementations")
    return { ...definitionPage(snapshot, implementationsOf(evaluator, definitions), query), origins, definedIn };
  if (show !== "callees") return { ...usagePage(evaluator, definitions, query), origins, definedIn };
  const { found, others, unsure } = calleesOf(evaluator, definitions);
  const unsureCalls = unsure.map(({ node, ...call }) => ({ ...call, path: snapshot.absolute(node) }));
  return { ...definitionPage(snapshot, found, query), others, origins, unsureCalls, definedIn };
}
