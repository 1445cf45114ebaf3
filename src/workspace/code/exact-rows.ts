/** Makes the index's answer to `find_symbol` exact, as far as a language server can tell. */

import { ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import { LIMITS } from "../../base/limits.ts";
import type { DeclaredSymbol, LineFacts, LineQuery } from "../../index/queries/declarations.ts";
import type { SymbolPage, SymbolQuery, SymbolRow } from "../../index/queries/symbol-search.ts";
import type { Scope } from "../../index/worker/messages.ts";
import { lastName } from "../../languages/shared/facts.ts";
import type { Document, Spot } from "../../lsp/document.ts";
import { spotKey } from "../../lsp/document.ts";
import { PACKAGE_FOLDERS } from "../../policy/built-in-lists.ts";
import type { CodeServices, Turn } from "./server-access.ts";
import { definitionsAt, familyOf, filesWith, openAll, spotOnLine, withServer } from "./server-access.ts";

type Show = SymbolQuery["show"];

interface Placed extends LineQuery {
  spot: Spot;
  document: Document;
}

const NAME = /^[#~]?[\p{ID_Continue}$]+/u;
/** The index knows no call that it has not traced to the name, such as one under an alias. */
const CALL = /^\s*(\?\.|!)?(<[^()]*>)?[(`]/;
const MAX_OPENED = 500;

const lineKey = ({ path, line }: { path: string; line: number }): string => `${line} ${path}`;

/** Those that the caller may read, each with the name that stands there. */
async function placed({ session, workspace }: Turn, spots: readonly Spot[]): Promise<Placed[]> {
  const found: Placed[] = [];
  for (const [path, inFile] of groupBy(spots, (spot) => spot.path)) {
    const isShown =
      !workspace.guard.refusal(path, "read") && !PACKAGE_FOLDERS.test(path.slice(session.files.tree.top.length));
    const document = isShown ? await session.document(path) : undefined;
    if (!document) continue;
    for (const spot of inFile) {
      const word = NAME.exec(document.text.substr(document.offsetOf(spot), 200))?.[0] ?? "";
      found.push({ path, line: document.lineOf(spot), word, spot, document });
    }
  }
  return found;
}

function factsOf({ index, project }: Turn, lines: readonly LineQuery[]): Promise<LineFacts[]> {
  return index.ask(project, "lineFacts", { lines: lines.map(({ path, line, word }) => ({ path, line, word })) });
}

/** For each line, where the server says that its `word` is defined, once for each time that it stands there. */
async function meaningsOn(turn: Turn, lines: readonly LineQuery[]): Promise<Map<LineQuery, Spot[][]>> {
  const spots = new Map<LineQuery, Spot[]>();
  for (const inFile of groupBy(lines, ({ path, word }) => `${word} ${path}`).values()) {
    const { path, word } = inFile[0] as LineQuery;
    const document = await turn.session.open(path);
    const byLine = groupBy(document?.spotsOf(word) ?? [], (spot) => document?.lineOf(spot));
    for (const line of inFile) spots.set(line, byLine.get(line.line) ?? []);
  }
  const definitions = await definitionsAt(turn, [...spots.values()].flat());
  return new Map([...spots].map(([line, all]) => [line, all.map((spot) => definitions.get(spot) ?? [])]));
}

async function definitionRows(turn: Turn, spots: readonly Spot[]): Promise<SymbolRow[]> {
  const sites = await placed(turn, spots);
  const facts = await factsOf(turn, sites);
  return sites.map(({ path, line, spot, document }, at) => {
    const { declares, within } = facts[at] as LineFacts;
    if (!declares) return { path, line, name: within, signature: clipped(document.lineText(spot), 100) };
    const { fullName, kind, visibility, signature, endLine } = declares;
    return { path, line, name: fullName, kind, visibility, signature, endLine };
  });
}

async function exactUses(
  turn: Turn,
  origins: Map<DeclaredSymbol, Spot[]>,
  { rows }: SymbolPage,
  show: Show,
): Promise<SymbolRow[]> {
  const exact = new Map<string, SymbolRow>();
  const referring = new Set<string>();
  for (const [
    {
      name,
      sites: [site],
    },
    spots,
  ] of origins) {
    const found: Spot[] = [];
    for (const spot of spots) found.push(...(await turn.session.locations("references", spot, false)));
    const sites = await placed(turn, found);
    const facts = await factsOf(turn, sites);
    for (const [at, { path, line, word, spot, document }] of sites.entries()) {
      const { within, declares, mentions, isCall } = facts[at] as LineFacts;
      referring.add(lineKey({ path, line }));
      const isCalled =
        isCall || (!declares && CALL.test(document.text.substr(document.offsetOf(spot) + word.length, 200)));
      if (show === "callers" ? !isCalled : declares && mentions === 0) continue;
      const targets = [...(exact.get(lineKey({ path, line }))?.targets ?? []), { name, path: site?.path as string }];
      exact.set(lineKey({ path, line }), { path, line, name: within, targets: origins.size > 1 ? targets : undefined });
    }
  }
  const word = lastName([...origins.keys()][0]?.name ?? "");
  const others = rows.filter((row) => !referring.has(lineKey(row)));
  const doubted = others.filter(({ path, isGuess }) => isGuess && turn.reads(path)).map((row) => ({ ...row, word }));
  const [meanings, facts] = [await meaningsOn(turn, doubted), await factsOf(turn, doubted)];
  // A guess stands only where the server, too, cannot tell what the name means.
  const isRuledOut = (line: LineQuery, at: number): boolean =>
    (meanings.get(line)?.filter(({ length }) => length > 0).length ?? 0) >= Math.max(facts[at]?.mentions ?? 0, 1);
  const ruledOut = new Set(doubted.filter(isRuledOut).map(lineKey));
  const kept = [
    ...rows.filter((row) => !row.isGuess && referring.has(lineKey(row))),
    ...others.filter((row) => !ruledOut.has(lineKey(row))),
  ];
  const all = [...exact.values(), ...kept.filter((row) => !exact.has(lineKey(row)))];
  return all.sort((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1));
}

async function exactCallees(turn: Turn, page: SymbolPage): Promise<SymbolPage> {
  const calls = page.unsureCalls?.filter(({ path }) => turn.reads(path)) ?? [];
  const meanings = await meaningsOn(turn, calls);
  const unknown = new Set(calls.filter((call) => !meanings.get(call)?.flat().length).map(({ word }) => word));
  const found = (await definitionRows(turn, [...meanings.values()].flat(2))).filter(({ kind }) => kind);
  const isOpen = ({ name = "", isGuess }: SymbolRow): boolean => !isGuess || unknown.has(lastName(name));
  const rows = [
    ...groupBy(
      [...page.rows.filter(({ isGuess }) => !isGuess), ...found, ...page.rows.filter(isOpen)],
      ({ path, name }) => `${name} ${path}`,
    ).values(),
  ].map(([first]) => first as SymbolRow);
  const named = new Set(rows.map(({ name = "" }) => lastName(name)));
  const others = [...new Set([...(page.others ?? []), ...calls.map(({ word }) => word)])].filter(
    (name) => !named.has(name),
  );
  return { ...page, rows, others };
}

async function exactPage(turn: Turn, page: SymbolPage, show: Show): Promise<SymbolPage> {
  if (show === "callees") return exactCallees(turn, page);
  const origins = new Map<DeclaredSymbol, Spot[]>();
  const word = lastName(page.origins?.[0]?.name ?? "");
  const holders = page.origins?.map(({ name }) => lastName(name.slice(0, -word.length - 1))) ?? [];
  // Opening a file loads its project, and those that only mention the name may belong to others.
  const mentioning = await filesWith(turn, /^(constructor|__init__)$/.test(word) ? holders[0] || word : word);
  await openAll(turn, mentioning.readable.filter(turn.reads).slice(0, MAX_OPENED));
  for (const origin of page.origins ?? []) {
    const inEachFile = [...groupBy(origin.sites, ({ path }) => path).values()].flatMap(([first]) => first ?? []);
    const spots: Spot[] = [];
    for (const { path, line } of inEachFile) spots.push(...[(await spotOnLine(turn, path, line, word)) ?? []].flat());
    if (spots.length === 0) return page;
    origins.set(origin, spots);
  }
  if (show !== "implementations") return { ...page, rows: await exactUses(turn, origins, page, show) };
  const own = [...origins.values()].flat();
  const found: Spot[] = [];
  for (const spot of own) found.push(...(await turn.session.locations("implementation", spot)));
  const rows = await definitionRows(
    turn,
    found.filter((spot) => !own.map(spotKey).includes(spotKey(spot))),
  );
  const kept = page.rows.filter(({ path, isGuess }) => !isGuess || !turn.reads(path));
  return { ...page, rows: [...groupBy([...kept, ...rows], lineKey).values()].map(([first]) => first as SymbolRow) };
}

/** The page as it is where no server can answer, with a note if one should have. */
export async function exactRows(
  services: CodeServices,
  scope: Scope,
  page: SymbolPage,
  show: Show,
): Promise<SymbolPage & { note?: string }> {
  const { workspace, index } = services;
  const paths = page.origins?.flatMap(({ sites }) => sites.map(({ path }) => path)) ?? [];
  const families = new Set(paths.map((path) => familyOf(services, path)));
  const isNeeded = show !== "callees" || page.unsureCalls?.length;
  if (families.size !== 1 || families.has(undefined) || page.next || !isNeeded) return page;
  const signal = AbortSignal.any([workspace.task.signal, AbortSignal.timeout(LIMITS.checkMs)]);
  try {
    return await withServer(
      services,
      await index.projectOf(scope),
      paths[0] as string,
      (turn) => exactPage(turn, page, show),
      signal,
    );
  } catch (error) {
    if (!(error instanceof ToolError) && (workspace.task.signal.aborted || !signal.aborted)) throw error;
    const isTold = !(error instanceof ToolError) || page.rows.some(({ isGuess }) => isGuess);
    const why = error instanceof ToolError ? error.problem : "The language server took too long.";
    return { ...page, note: isTold ? `By the index alone. ${why}` : undefined };
  }
}
