/** Plans a rename: finds the symbol, gathers the edits and checks them. */

import { ToolError } from "../../base/errors.ts";
import { abridged, clipped } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import { LIMITS } from "../../base/limits.ts";
import type { DeclaredSymbol } from "../../index/queries/declarations.ts";
import type { Scope } from "../../index/worker/messages.ts";
import { CALLABLE, lastName, VALUES } from "../../languages/shared/facts.ts";
import { treeOf } from "../../languages/shared/parser-client.ts";
import type { Document, Spot } from "../../lsp/document.ts";
import { spotKey } from "../../lsp/document.ts";
import type { Splice } from "../../text/edits/editable-text.ts";
import { applySplices } from "../../text/edits/editable-text.ts";
import type { Existing } from "../place.ts";
import { heedObjections, inOrder, tryOut } from "./rename-checks.ts";
import type { FileEdits, Target } from "./rename-edits.ts";
import { RenameEdits, requireRenamable } from "./rename-edits.ts";
import { renameNotes } from "./rename-notes.ts";
import { inStub, overridesOf } from "./rename-overrides.ts";
import type { CodeServices, Turn } from "./server-access.ts";
import { definitionsAt, filesWith, openAll, spotOnLine, withServer } from "./server-access.ts";
import { sitesText } from "./sites.ts";
import { splitSymbol } from "./symbols.ts";

export interface RenameRequest {
  symbol: string;
  newName: string;
  place?: Existing;
  line?: number;
}

/** A file's new text, as splices of the text that they were worked out for. */
export interface TextChange {
  path: string;
  text: string;
  splices: Splice[];
}

export interface Renaming {
  changes: TextChange[];
  moves: { source: string; destination: string }[];
  count: number;
  notes: string[];
}

interface Found {
  scope: Scope;
  /** Set if it is a symbol of the index. */
  declared?: DeclaredSymbol;
  /** Set if it was named as a part of a function. */
  isInFunction?: boolean;
  /** Lines on which it may be declared. Of a symbol, all are declarations; otherwise the first that is one counts. */
  lines: { path: string; line: number; endLine?: number }[];
}

const IDENTIFIER = /^[#\p{ID_Start}_$][\p{ID_Continue}$]*$/u;
const SHOWN_CHOICES = 10;

async function declaredAs(
  { index }: CodeServices,
  scopes: readonly Scope[],
  name: string,
): Promise<(Found & { declared: DeclaredSymbol })[]> {
  const found = [];
  for await (const [at, all] of index.askEach(scopes, "declarations", () => ({ name })))
    for (const declared of all) found.push({ scope: scopes[at] as Scope, declared, lines: declared.sites });
  return found;
}

function theOne<Each extends { declared: DeclaredSymbol }>(
  { workspace }: CodeServices,
  all: readonly Each[],
  name: string,
): Each | undefined {
  const inOneFile = new Set(all.map(({ declared }) => declared.sites[0]?.path)).size === 1;
  const exact = all.filter(({ declared }) => declared.name === name);
  if (all.length < 2 || (inOneFile && exact.length === 1)) return exact[0] ?? all[0];
  const choices = all.map(
    ({
      declared: {
        name: full,
        sites: [site],
      },
    }) => `${full} (${workspace.show(site?.path ?? "")}:${site?.line})`,
  );
  throw new ToolError(
    "AMBIGUOUS",
    `${name} may be ${abridged(choices, SHOWN_CHOICES)}.`,
    all.every(({ declared }) => declared.name === name)
      ? "Pass path and line."
      : "Pass its full name, or path and line.",
  );
}

async function locate(
  services: CodeServices,
  name: string,
  place: Existing | undefined,
  line: number | undefined,
): Promise<Found> {
  const { index } = services;
  const scopes = place ? [index.scopeOf(place)] : await index.scopes(undefined);
  const all = await declaredAs(services, scopes, name);
  if (line !== undefined) {
    const isHere = (site: DeclaredSymbol["sites"][number]): boolean =>
      site.line === line && (place?.stat.kind !== "file" || site.path === place.path);
    const found = theOne(
      services,
      all.filter(({ declared }) => declared.sites.some(isHere)),
      name,
    );
    const site = found?.declared.sites.find(isHere);
    if (found && site) return { ...found, lines: [site, ...found.lines.filter(({ path }) => path !== site.path)] };
    if (place?.stat.kind === "file") return { scope: scopes[0] as Scope, lines: [{ path: place.path, line }] };
    throw new ToolError(
      "INVALID_INPUT",
      `No ${name} is declared on a line ${line}.`,
      "With line, pass the file as path.",
    );
  }
  const found = theOne(services, all, name);
  if (found) return found;
  // A parameter, a local, or a field that only an assignment declares.
  const holderName = name.slice(0, Math.max(name.lastIndexOf("."), 0));
  const holders = holderName ? await declaredAs(services, scopes, holderName) : [];
  const withBodies = holders.filter(({ declared }) => !VALUES.has(declared.kind));
  const holder = theOne(services, withBodies.length > 0 ? withBodies : holders, holderName);
  if (holder)
    return {
      scope: holder.scope,
      isInFunction: CALLABLE.has(holder.declared.kind),
      lines: holder.declared.sites.map(({ path, startLine, endLine }) => ({ path, line: startLine, endLine })),
    };
  if (place?.stat.kind === "file")
    return { scope: scopes[0] as Scope, lines: [{ path: place.path, line: 1, endLine: Infinity }] };
  throw new ToolError(
    "NOT_FOUND",
    [`No definition of ${clipped(name, 80)}.`, ...index.notes("all")].join("\n"),
    "For a local, pass path and line.",
  );
}

/** Of a name that is no symbol of the index: its one declaration among the lines. */
async function declaredAmong(turn: Turn, { lines, isInFunction = false }: Found, name: string): Promise<Spot[]> {
  const { path, line, endLine = line } = lines[0] as Found["lines"][number];
  const document = await turn.session.open(path);
  const spots =
    document
      ?.spotsOf(lastName(name))
      .filter((spot) => document.lineOf(spot) >= line && document.lineOf(spot) <= endLine) ?? [];
  const definitions = await definitionsAt(turn, spots);
  const own = spots.filter((spot) => definitions.get(spot)?.some((each) => spotKey(each) === spotKey(spot)));
  // In `self.size = size`, a class means the field, and a function its parameter.
  const fits = (spot: Spot): boolean => (document?.text[document.offsetOf(spot) - 1] === ".") !== isInFunction;
  const choices = name.includes(".") && own.some(fits) ? own.filter(fits) : own;
  const distinct = [...groupBy(choices, (spot) => definitions.get(spot)?.map(spotKey).sort().join()).values()].map(
    ([first]) => first as Spot,
  );
  if (distinct.length > 1 && endLine > line)
    throw new ToolError(
      "AMBIGUOUS",
      `${name} is declared at ${sitesText(distinct.map((spot) => ({ path: turn.workspace.show(path), line: spot.line + 1 })))}.`,
      "Pass path and line.",
    );
  // A use stands for what it uses, unless that belongs to a library.
  const used = endLine > line ? undefined : spots.find((spot) => definitions.get(spot)?.length);
  const [meant] = (used && definitions.get(used)) ?? [];
  const isNamed =
    meant && (await turn.session.document(meant.path))?.spotsOf(lastName(name)).map(spotKey).includes(spotKey(meant));
  return [distinct[0] ?? (isNamed ? meant : used) ?? []].flat();
}

async function targetOf(turn: Turn, found: Found, name: string, newName: string): Promise<Target> {
  const word = lastName(name);
  const origins = found.declared ? [] : await declaredAmong(turn, found, name);
  for (const { path, line } of found.declared ? found.lines.filter((each) => turn.reads(each.path)) : [])
    origins.push(...[(await spotOnLine(turn, path, line, word)) ?? []].flat());
  const { path, line, endLine } = found.lines[0] as Found["lines"][number];
  if (origins.length === 0)
    throw new ToolError(
      "NOT_FOUND",
      `No ${word} is declared ${endLine && !found.declared ? "in" : "at"} ${turn.workspace.show(path)}${endLine && !found.declared ? "" : `:${line}`}.`,
      "Pass the path and line of its declaration.",
    );
  requireRenamable(turn, (origins[0] as Spot).path, word);
  const question = found.declared && {
    name: found.declared.name,
    show: "references" as const,
    maxRows: Infinity,
    timeMs: LIMITS.checkMs,
  };
  const { rows = [] } = question
    ? await turn.index.ask({ ...found.scope, path, isFolder: false }, "findSymbol", question)
    : {};
  // Where the file has namesakes, the index's rows may be theirs.
  const certain = new Set(
    rows.filter(({ isGuess, targets }) => !isGuess && !targets).map((row) => `${row.line} ${row.path}`),
  );
  return { name: word, newName, origins, certain };
}

/** `{ a: a }` and `a as a`, which a rename back to an old name leaves, become `a`. */
async function withoutPairs({ session, workspace }: Turn, file: FileEdits, newName: string): Promise<Splice[]> {
  const splices = inOrder(file);
  const text = applySplices(file.document.text, splices);
  const { pairs } = session.spec;
  if (
    !pairs ||
    text.length > LIMITS.parseBytes ||
    ![`${newName}: ${newName}`, `${newName} as ${newName}`].some((pair) => text.includes(pair))
  )
    return splices;
  const root = await treeOf(workspace.paths.basename(file.document.path), text);
  let growth = 0;
  return splices.map((splice) => {
    const start = splice.start + growth;
    growth += splice.text.length - (splice.end - splice.start);
    const { parent } = root.leafAt(start);
    const pair = parent?.type === "assignment_pattern" && parent.start === start ? parent.parent : parent;
    const [left, value, ...rest] = pair?.children ?? [];
    const right = value?.type === "assignment_pattern" ? value.first : value;
    if (!pair || !pairs.includes(pair.type) || left?.text !== newName || right?.text !== newName || rest.length > 0)
      return splice;
    // With both sides renamed, it was written out on purpose.
    const gap = right.start - left.start;
    const shift = splice.end - splice.start - newName.length;
    if (file.splices.has(start === left.start ? splice.start + gap + shift : splice.start - gap - shift)) return splice;
    return start === left.start ? { ...splice, end: splice.end + gap } : { ...splice, start: splice.start - gap };
  });
}

async function renameWith(turn: Turn, found: Found, name: string, newName: string): Promise<Renaming> {
  const { session } = turn;
  const mentioning = await filesWith(turn, lastName(name));
  const seen = [...mentioning.readable.filter(turn.reads), ...mentioning.hidden];
  const home = found.lines[0]?.path as string;
  // A local needs no other file, and its name may be in all of them.
  if (found.declared) await openFew(turn, seen, name);
  const target = await targetOf(turn, found, name, newName);
  const origin = target.origins[0] as Spot;
  const document = (await session.open(origin.path)) as Document;
  const isLocal = !found.declared && origin.path === home && (await isVariable(turn, document, origin));
  const callers =
    isLocal && session.spec.hasKeywordArguments ? (await filesWith(turn, `${target.name}=`)).readable : [];
  const documents = await openFew(turn, [origin.path, ...(isLocal ? callers.filter(turn.reads) : seen)], name);
  const isMember = found.declared?.isMember ?? !isLocal;
  if (!isMember && session.spec.keywords?.test(newName))
    throw new ToolError("INVALID_INPUT", `${newName} is a keyword.`, "Choose another name.");
  if (isMember) target.origins.push(...(await overridesOf(turn, origin, target.name, newName)));
  for (const each of [...target.origins]) target.origins.push(...(await inStub(turn, each, target.name, isMember)));
  const edits = new RenameEdits(turn, target);
  await edits.gather(documents);
  await heedObjections(turn, target, edits);
  // A module's file cannot be moved on trial.
  const trial = edits.moves.size > 0 ? undefined : await tryOut(turn, target, edits, { isMember, isLocal });
  const unseen = isLocal ? [] : mentioning.readable.filter((path) => !turn.reads(path));
  const notes = await renameNotes(turn, target, edits, { ...trial, unseen, isMember, isLocal });
  const changes: TextChange[] = [];
  for (const [path, file] of edits.files)
    changes.push({ path, text: file.document.text, splices: await withoutPairs(turn, file, newName) });
  const moves = [...edits.moves].map(([source, destination]) => ({ source, destination }));
  const count = changes.reduce((sum, { splices }) => sum + splices.length, 0);
  return { changes: changes.sort((a, b) => (a.path < b.path ? -1 : 1)), moves, count, notes };
}

function openFew(turn: Turn, paths: readonly string[], name: string): Promise<Document[]> {
  if (paths.length <= LIMITS.renameFiles) return openAll(turn, paths);
  throw new ToolError(
    "TOO_LARGE",
    `Over ${LIMITS.renameFiles} files have the word ${lastName(name)}.`,
    "Use find_symbol and edit.",
  );
}

/** As opposed to a field or a key, which other files can name. */
async function isVariable({ workspace }: Turn, document: Document, spot: Spot): Promise<boolean> {
  const offset = document.offsetOf(spot);
  if (document.text.length > LIMITS.parseBytes || document.text[offset - 1] === ".") return false;
  const node = (await treeOf(workspace.paths.basename(document.path), document.text)).leafAt(offset);
  let isInFunction = false;
  for (let above = node.parent; above; above = above.parent)
    isInFunction ||= /function|method|lambda|closure|func_/.test(above.type);
  return (
    node.type === "identifier" &&
    isInFunction &&
    !/\b(public|protected|private|readonly)\s+$/.test(node.parent?.textBefore(node) ?? "")
  );
}

export async function planRename(
  services: CodeServices,
  { symbol, newName, place, line }: RenameRequest,
): Promise<Renaming> {
  const { name, line: at = line } = splitSymbol(symbol);
  if (!IDENTIFIER.test(newName) || !IDENTIFIER.test(lastName(name)))
    throw new ToolError(
      "INVALID_INPUT",
      `${clipped(IDENTIFIER.test(newName) ? symbol : newName, 80)} is not a plain name.`,
      "symbol is a name or Class.member, and newName is one name.",
    );
  if (newName === lastName(name))
    throw new ToolError("INVALID_INPUT", `It is already named ${newName}.`, "Pass another newName.");
  const found = await locate(services, name, place, at);
  const project = await services.index.projectOf(found.scope);
  return withServer(services, project, found.lines[0]?.path as string, (turn) =>
    renameWith(turn, found, name, newName),
  );
}
