/** `find_symbol`, one page at a time. */

import { ToolError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { lastName } from "../../languages/shared/facts.ts";
import type { Snapshot } from "../build/snapshot.ts";
import { calleesOf } from "../references/callees.ts";
import { type Definition, definitionsOf, namesLike, type Wanted } from "../references/definitions.ts";
import { Evaluator } from "../references/evaluator.ts";
import type { Thing } from "../references/resolved-symbol.ts";
import { Usages } from "../references/usages.ts";

/** A line of the file at `path`; or with no path, a count of definitions. */
interface Position {
  at: number;
  path?: string;
}

export interface SymbolQuestion extends Wanted {
  show: "definitions" | "callers" | "callees" | "references";
  /** A row's `cursor`, to start at that row. */
  from?: Position;
  maxRows: number;
  timeMs: number;
}

export interface SymbolRow {
  path: string;
  line: number;
  position: Position;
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
  /** Called names that have no row. */
  others?: string[];
  /** Where nothing has the name. */
  alike?: { name: string; path: string }[];
}

function placed(snapshot: Snapshot, { name, node }: Thing): { name: string; path: string } {
  return { name, path: snapshot.absolute(node) };
}

function definitionPage(
  snapshot: Snapshot,
  definitions: Iterable<Definition & { isGuess?: boolean }>,
  { from, maxRows }: SymbolQuestion,
): Omit<SymbolPage, "definedIn"> {
  const rows: SymbolRow[] = [];
  let count = 0;
  for (const { thing, symbol, isGuess } of definitions) {
    const { kind, visibility, signature, nameLine: line, endLine } = symbol;
    if (rows.length === maxRows) return { rows, next: { at: count } };
    if (count >= (from?.at ?? 0))
      rows.push({
        ...placed(snapshot, thing),
        line,
        position: { at: count },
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
  { name, show, from, maxRows, timeMs }: SymbolQuestion,
): Omit<SymbolPage, "definedIn"> {
  const { snapshot } = evaluator;
  const deadline = performance.now() + timeMs;
  const { at: firstLine = 0, path: firstPath = "" } = from ?? {};
  const things = definitions.map(({ thing }) => thing);
  const usages = new Usages(evaluator, things, name, show === "callers");
  // A class and its constructors, or a function and its prototype, are one thing to a caller.
  const isPlain = (thing: Thing): boolean => !thing.name.endsWith(`${lastName(thing.name)}.${lastName(thing.name)}`);
  const [first, ...rest] = things.filter(isPlain);
  const areSeveral = first !== undefined && rest.some((thing) => !evaluator.isSame(first, thing));
  const rows: SymbolRow[] = [];
  for (const node of usages.nodes.filter(({ file }) => file.path >= firstPath)) {
    const { path } = node.file;
    if (path > firstPath && (rows.length >= maxRows || performance.now() > deadline))
      return { rows, next: { at: 0, path } };
    for (const { line, within, targets, isGuess } of usages.in(node)) {
      if (path === firstPath && line < firstLine) continue;
      const named = areSeveral && !isGuess ? targets.map((thing) => placed(snapshot, thing)) : undefined;
      rows.push({
        path: snapshot.absolute(node),
        line,
        position: { at: line, path },
        name: within,
        isGuess,
        targets: named,
      });
    }
  }
  return { rows };
}

export function findSymbol(snapshot: Snapshot, scope: string, question: SymbolQuestion): SymbolPage {
  const { name, kind, show } = question;
  const definitions: Definition[] = [];
  for (const definition of definitionsOf(snapshot, scope, question)) {
    if (definitions.push(definition) > LIMITS.definitions)
      throw new ToolError("TOO_LARGE", `Over ${LIMITS.definitions} symbols fit ${name}.`, "Narrow name, kind or path.");
    if (show === "definitions") break;
  }
  const evaluator = new Evaluator(snapshot);
  if (definitions.length === 0) {
    const isOutside = scope === "" && !kind && /^(callers|references)$/.test(show) && !name.endsWith("*");
    const alike = namesLike(snapshot, scope, name).map(({ thing }) => placed(snapshot, thing));
    return { ...(isOutside ? usagePage(evaluator, [], question) : { rows: [] }), definedIn: [], alike };
  }
  const definedIn = definitions.slice(0, 100).map(({ thing }) => snapshot.absolute(thing.node));
  if (show === "definitions")
    return { ...definitionPage(snapshot, definitionsOf(snapshot, scope, question), question), definedIn };
  if (show !== "callees") return { ...usagePage(evaluator, definitions, question), definedIn };
  const { found, others } = calleesOf(evaluator, definitions);
  return { ...definitionPage(snapshot, found, question), others, definedIn };
}
