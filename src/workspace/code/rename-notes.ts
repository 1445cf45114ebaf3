/** What a rename's result says of the places that keep the old name. */

import { counted } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import { isNotebook } from "../../documents/notebooks.ts";
import type { LineQuery } from "../../index/queries/declarations.ts";
import { isUnparsedSource } from "../../languages/languages.ts";
import type { Spot } from "../../lsp/document.ts";
import { spotKey } from "../../lsp/document.ts";
import { toQuery } from "../../text/search-pattern.ts";
import { wordOffsets } from "../../text/words.ts";
import type { Trial } from "./rename-checks.ts";
import type { RenameEdits, Target } from "./rename-edits.ts";
import type { Turn } from "./server-access.ts";
import { isInLibrary, readableMatching } from "./server-access.ts";
import type { Site } from "./sites.ts";
import { sitesText } from "./sites.ts";

const SHOWN_FILES = 30;
/** What may be a use is never cut short. */
const UNABRIDGED = { maxFiles: Infinity, maxLines: Infinity };

/** Each list under its label. */
type Groups = [label: string, sites: readonly Site[]][];

/** Where the old word stays, other than as the name of something else. */
async function leftPlaces(
  turn: Turn,
  { name }: Target,
  edits: RenameEdits,
  unseen: readonly string[],
): Promise<Groups> {
  const { session, index, workspace, project } = turn;
  const sitesOf = async (spots: readonly Spot[]): Promise<LineQuery[]> => {
    const sites: LineQuery[] = [];
    for (const [path, inFile] of groupBy(spots, (spot) => spot.path)) {
      const document = edits.files.get(path)?.document ?? (await session.document(path));
      for (const spot of inFile) sites.push({ path, line: document?.lineOf(spot) ?? spot.line + 1, word: name });
    }
    return sites;
  };
  const unknown = await sitesOf(edits.unknown);
  const elsewhere: LineQuery[] = [];
  for (const path of unseen) elsewhere.push(...(await sitesOf((await session.document(path))?.spotsOf(name) ?? [])));
  const facts = await index.ask(project, "lineFacts", { lines: [...unknown, ...elsewhere] });
  const unknownOn = groupBy(unknown, ({ path, line }) => `${line} ${path}`);
  const isCode = async ({ path, line }: LineQuery, at: number): Promise<boolean> => {
    const { type = "", text } = (await edits.nodeAtSpot(edits.unknown[at] as Spot)) ?? {};
    if (type === "preproc_arg" || (type.endsWith("identifier") && text === name)) return true;
    const document = edits.files.get(path)?.document ?? (await session.document(path));
    const known =
      wordOffsets(document?.lineText({ line: line - 1, character: 0 }) ?? "", name).length -
      (unknownOn.get(`${line} ${path}`)?.length ?? 0);
    return (facts[at]?.mentions ?? 0) > known;
  };
  const inCode = await Promise.all(unknown.map(isCode));
  const isUse = ({ path }: LineQuery, at: number): boolean =>
    Boolean(facts[unknown.length + at]?.mentions) ||
    isNotebook(path) ||
    isUnparsedSource(workspace.paths.basename(path));
  return [
    [`Check these, which ${session.spec.name} does not read`, elsewhere.filter(isUse)],
    ["Check these, whose type is unknown", unknown.filter((_, at) => inCode[at])],
    [
      "Left in strings, comments and other files",
      [...unknown.filter((_, at) => !inCode[at]), ...elsewhere.filter((site, at) => !isUse(site, at))],
    ],
  ];
}

async function uncheckedMembers({ session: { spec } }: Turn, edits: RenameEdits): Promise<Site[]> {
  const sites: Site[] = [];
  for (const spot of spec.isUncheckedMember ? edits.others : []) {
    const node = await edits.nodeAtSpot(spot);
    if (node && spec.isUncheckedMember?.(node)) sites.push({ path: spot.path, line: node.line });
  }
  return sites;
}

async function mangledPlaces(turn: Turn, edits: RenameEdits): Promise<Site[]> {
  const { mangledForms } = turn.session.spec;
  const forms = new Set<string>();
  for await (const [, node] of mangledForms ? edits.nodes() : []) forms.add(mangledForms?.(node) ?? "");
  const searchPattern = [...forms].filter(Boolean).join("|");
  if (searchPattern === "") return [];
  const sites: Site[] = [];
  for (const path of await readableMatching(turn, toQuery({ searchPattern, isRegex: true, caseSensitive: true }))) {
    const document = await turn.session.document(path);
    for (const { index } of document?.text.matchAll(new RegExp(searchPattern, "g")) ?? [])
      sites.push({ path, line: document?.lineOf(document.spotAt(index)) ?? 1 });
  }
  return sites;
}

/**
 * A declaration file restates a module, and the module's users see only that. So where one side is renamed, the server
 * takes the other side and its users for something else.
 */
async function restated(turn: Turn, { name, origins }: Target, edits: RenameEdits): Promise<Site[]> {
  const { session, index, project, workspace } = turn;
  const isDeclarations = (path: string): boolean => session.spec.declarationFiles?.test(path) === true;
  const origin = origins[0] as Spot;
  const isOtherSide = ({ path }: Spot): boolean =>
    isDeclarations(path) !== isDeclarations(origin.path) &&
    !isInLibrary(turn, path) &&
    !workspace.guard.refusal(path, "read");
  const pairs = edits.others.flatMap((spot) =>
    edits
      .definitionsOf(spot)
      .filter(isOtherSide)
      .map((meant) => ({ spot, meant })),
  );
  if (pairs.length === 0) return [];
  const lines = [origin, ...pairs.map(({ meant }) => meant)].map(({ path, line }) => ({
    path,
    line: line + 1,
    word: name,
  }));
  const [own, ...theirs] = (await index.ask(project, "lineFacts", { lines })).map(({ declares }) => declares?.fullName);
  // A namespace may hold one of the two. What a build has made is not in the index.
  const isTwin = (other: string | undefined, { path }: Spot): boolean =>
    other === undefined || own === undefined
      ? isDeclarations(path)
      : `.${own}`.endsWith(`.${other}`) || `.${other}`.endsWith(`.${own}`);
  return pairs
    .filter(({ meant }, at) => isTwin(theirs[at], meant))
    .map(({ spot }) => ({ path: spot.path, line: spot.line + 1 }));
}

/** `unseen` are the files with the word that the server does not read. */
export async function renameNotes(
  turn: Turn,
  target: Target,
  edits: RenameEdits,
  {
    parted = [],
    unchecked = [],
    unseen,
    isMember,
    isLocal,
  }: Partial<Trial> & { unseen: readonly string[]; isMember: boolean; isLocal: boolean },
): Promise<string[]> {
  const groups: Groups = [
    [`Check these, where another type's ${target.name} fitted it by shape`, parted],
    ["Check these, where an untyped object or class may stand in", isMember ? await uncheckedMembers(turn, edits) : []],
    [
      "Check these, which a declaration file parts from it, and rename them too",
      isLocal ? [] : await restated(turn, target, edits),
    ],
    ["Check these, which spell its mangled name", isLocal ? [] : await mangledPlaces(turn, edits)],
    ...(await leftPlaces(turn, target, edits, unseen)),
  ];
  const notes = groups.flatMap(([label, sites]) => {
    const limits = label.startsWith("Check") ? UNABRIDGED : { maxFiles: SHOWN_FILES };
    const shown = turn.index.visible(sites);
    return shown.length > 0 ? `${label}: ${sitesText(shown, limits)}` : [];
  });
  const count = [...edits.files.values()].reduce((sum, { splices }) => sum + splices.size, 0);
  const hasUses = count > new Set(target.origins.map(spotKey)).size || notes.some((note) => note.startsWith("Check"));
  if (!isLocal && !hasUses && edits.moves.size === 0)
    notes.push("No use of it was found. Check that no framework or other project calls it by name.");
  const { sideEffect } = turn.session.spec;
  for await (const [, node] of sideEffect ? edits.nodes() : []) notes.push(...[sideEffect?.(node) ?? []].flat());
  if (unchecked.length > 0)
    notes.push(`${counted(unchecked.length, "file")} could not be checked for errors; use diagnostics.`);
  return [...new Set(notes)];
}
