/** Tries a rename on the server before anything is written. Every name must go on meaning what it meant. */

import { ToolError } from "../../base/errors.ts";
import { abridged } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import { LIMITS } from "../../base/limits.ts";
import type { SyntaxNode } from "../../languages/shared/syntax-tree.ts";
import type { Spot } from "../../lsp/document.ts";
import { Document, spotKey } from "../../lsp/document.ts";
import { ServerRefusal } from "../../lsp/server-process.ts";
import type { Splice } from "../../text/edits/editable-text.ts";
import { applySplices } from "../../text/edits/editable-text.ts";
import { wordOffsets } from "../../text/words.ts";
import type { Check, Checked } from "./problems.ts";
import { checkFiles } from "./problems.ts";
import type { FileEdits, RenameEdits, Target } from "./rename-edits.ts";
import type { Turn } from "./server-access.ts";
import type { Problem } from "./sites.ts";
import { problemText, sitesText } from "./sites.ts";

const SHOWN_ERRORS = 5;
const MAX_EXTENSIONS = 6;

export function inOrder({ splices }: FileEdits): Splice[] {
  return [...splices.values()].sort((a, b) => a.start - b.start);
}

/** What an offset in the new text was before. Inside a replacement, that is where it starts. */
function offsetBefore(splices: readonly Splice[], offset: number): number {
  let growth = 0;
  for (const { start, end, text } of splices) {
    if (offset < start + growth) break;
    if (offset < start + growth + text.length) return start;
    growth += text.length - (end - start);
  }
  return offset - growth;
}

function offsetAfter(splices: readonly Splice[], offset: number): number {
  return splices.reduce(
    (moved, { start, end, text }) => moved + (end <= offset ? text.length - (end - start) : 0),
    offset,
  );
}

/** Where a place is in the new texts, and where one of those was. */
type Shifts = Record<"forth" | "back", (spot: Spot) => Spot>;

function shiftsOf(edits: RenameEdits, texts: ReadonlyMap<string, string>): Shifts {
  const files = new Map(
    [...edits.files].map(([path, file]) => [
      path,
      { before: file.document, after: new Document(path, texts.get(path) as string), splices: inOrder(file) },
    ]),
  );
  const forth = (spot: Spot): Spot => {
    const file = files.get(spot.path);
    return file ? file.after.spotAt(offsetAfter(file.splices, file.before.offsetOf(spot))) : spot;
  };
  const back = (spot: Spot): Spot => {
    const file = files.get(spot.path);
    return file ? file.before.spotAt(offsetBefore(file.splices, file.after.offsetOf(spot))) : spot;
  };
  return { forth, back };
}

/** A refusal if the new name would hide another, be hidden by one, or become one with it. No compiler reports all of these. */
async function clashOf(
  turn: Turn,
  { origins, name, newName }: Target,
  edits: RenameEdits,
  texts: ReadonlyMap<string, string>,
  { forth, back }: Shifts,
): Promise<ToolError | undefined> {
  const { session } = turn;
  const asked = [...groupBy(origins, ({ path }) => path).values()].map(([first]) => first as Spot);
  const usesAt = async (spots: readonly Spot[]): Promise<Spot[]> =>
    (await Promise.all(spots.map((spot) => session.locations("references", spot)))).flat();
  const original = (path: string): Document | undefined => edits.files.get(path)?.document;
  const before = new Map((await usesAt(asked)).map((spot) => [spotKey(spot), spot]));
  await session.overlay(texts);
  const after = new Map((await usesAt(asked.map(forth))).map(back).map((spot) => [spotKey(spot), spot]));
  const isEdited = (spot: Spot): boolean =>
    edits.files.get(spot.path)?.splices.has(original(spot.path)?.offsetOf(spot) ?? -1) === true;
  const lost = [...before].filter(([key, spot]) => !after.has(key) && edits.isPlain(spot));
  const clashes: Spot[] = [];
  for (const [key, spot] of after) {
    if (before.has(key) || isEdited(spot)) continue;
    const document = original(spot.path) ?? (await session.document(spot.path));
    if (document?.text.startsWith(newName, document.offsetOf(spot)) ?? true) clashes.push(spot);
  }
  // A use is also lost where the server has only stopped following an alias, which is no clash.
  const losers = lost
    .map(([, spot]) => spot)
    .filter(({ path }) => wordOffsets(original(path)?.text ?? "", newName).length > 0);
  if (clashes.length + losers.length === 0) return undefined;
  const sites = turn.index.visible([...clashes, ...losers].map(({ path, line }) => ({ path, line: line + 1 })));
  const where = sites.length > 0 ? `at ${sitesText(sites)}` : `in a library or a file that you may not read`;
  return new ToolError(
    "ALREADY_EXISTS",
    `${newName} is taken: renaming ${name} would change what a name means ${where}.`,
    "Choose another name.",
  );
}

function newErrors(turn: Turn, { name, newName }: Target, check: Omit<Check, "before">): Promise<Checked> {
  const translate = (text: string): string =>
    applySplices(
      text,
      wordOffsets(text, name).map((start) => ({ start, end: start + name.length, text: newName })),
    );
  return checkFiles(turn, { ...check, before: { texts: new Map(), translate } });
}

function errorsRefusal({ index }: Turn, { name, newName }: Target, problems: readonly Problem[]): ToolError {
  const isClash = problems.some(({ message }) =>
    /duplicate|redecl|redefin|conflict|already|obscured|multiple/i.test(message),
  );
  const rows = abridged(index.visible(problems).map(problemText), SHOWN_ERRORS, "\n");
  return new ToolError(
    isClash ? "ALREADY_EXISTS" : "INVALID_INPUT",
    `Renaming ${name} to ${newName} would cause errors:\n${rows}`,
    isClash ? "Choose another name." : "Nothing was changed. Use edit, and then diagnostics.",
  );
}

/** Classes of one shape are one type to the server, so it cannot name the others. */
function lostRefusal({ index }: Turn, { name }: Target, lost: readonly Spot[]): ToolError {
  const sites = index.visible(lost.map(({ path, line }) => ({ path, line: line + 1 })));
  return new ToolError(
    "INVALID_INPUT",
    `At ${sitesText(sites)}, the value may also be of a type that would keep the name ${name}.`,
    "Nothing was changed. Use find_symbol and edit.",
  );
}

/** Refuses what would break only at run time. */
export async function heedObjections({ session }: Turn, { name, newName }: Target, edits: RenameEdits): Promise<void> {
  const { objection, mangled } = session.spec;
  const spellings = new Set<string>();
  for await (const [, node] of objection || mangled ? edits.nodes() : []) {
    spellings.add(mangled?.(node, newName) ?? newName);
    const why =
      spellings.size > 1
        ? `its places would be mangled to ${[...spellings].join(" and ")}`
        : objection?.(node, newName);
    if (why)
      throw new ToolError(
        "INVALID_INPUT",
        `${name} cannot become ${newName}: ${why}.`,
        "Nothing was changed. Use edit.",
      );
  }
}

/**
 * Where a value has the member only by its shape, and one side has it as optional, a rename parts them with no error.
 * A decoy under the old name makes one.
 */
async function partedByShape(
  turn: Turn,
  target: Target,
  edits: RenameEdits,
  check: Omit<Check, "before">,
): Promise<Problem[]> {
  const { decoy } = turn.session.spec;
  if (!decoy || edits.others.length === 0) return [];
  const isOptional = (node: SyntaxNode | undefined): boolean =>
    /^\?[^.]/.test(node?.source.text.substr(node.end, 2) ?? "");
  const decoys = new Map<FileEdits, Splice[]>();
  let mayPart = false;
  for await (const [file, node] of edits.nodes()) {
    const [text, start = 0] = [decoy(node, target.name), node.parent?.start];
    if (!text || node.field !== "name") continue;
    mayPart ||= isOptional(node);
    // Overloads share one.
    const isOverload = node.parent?.previous?.child("name")?.text === node.text;
    if (!isOverload) decoys.set(file, [...(decoys.get(file) ?? []), { start, end: start, text }]);
  }
  for (const spot of decoys.size > 0 ? edits.others : []) mayPart ||= isOptional(await edits.nodeAtSpot(spot));
  if (!mayPart) return [];
  const texts = new Map(check.texts);
  for (const [file, more] of decoys)
    texts.set(
      file.document.path,
      applySplices(
        file.document.text,
        [...more, ...inOrder(file)].sort((a, b) => a.start - b.start),
      ),
    );
  const { problems } = await checkFiles(turn, { ...check, texts, before: { texts: check.texts ?? new Map() } });
  return problems.filter(({ message }) => /incompatible|not assignable/.test(message));
}

export interface Trial {
  /** The files that there was no time to check. */
  unchecked: string[];
  /** Where a value fitted the member by its shape alone. */
  parted: Problem[];
}

/** Throws unless the edits are sound, perhaps once they have been extended. */
export async function tryOut(
  turn: Turn,
  target: Target,
  edits: RenameEdits,
  { isMember, isLocal }: { isMember: boolean; isLocal: boolean },
): Promise<Trial> {
  const { workspace, index, project, session } = turn;
  let refusal: ToolError | undefined;
  for (let round = 0; ; round++) {
    const files = [...edits.files.values()].map((file) => ({
      path: file.document.path,
      text: file.document.text,
      splices: inOrder(file),
    }));
    if (files.some(({ splices }) => splices.some(({ start }, at) => start < (splices[at - 1]?.end ?? 0))))
      throw new ServerRefusal("Its edits overlap");
    const texts = new Map(files.map(({ path, text, splices }) => [path, applySplices(text, splices)]));
    const shifts = shiftsOf(edits, texts);
    const clash = await clashOf(turn, target, edits, texts, shifts);
    const cutOff = clash || isMember || isLocal || !session.spec.isPassedOn ? [] : await edits.cutOff(shifts.forth);
    if (cutOff.length > 0) {
      if (round === MAX_EXTENSIONS) throw new ServerRefusal("Its edits leave some uses behind");
      await session.overlay(new Map());
      await edits.include(cutOff);
      continue;
    }
    const lost = isMember && !clash ? await edits.lostAccesses(shifts.forth) : [];
    if (lost.length > 0) {
      await session.overlay(new Map());
      if (round === MAX_EXTENSIONS || !(await edits.extendFrom(lost))) throw lostRefusal(turn, target, lost);
      continue;
    }
    // A member's name can matter to a file that does not have it, as where a value must fit an interface.
    const around = await index.ask(project, "importers", { paths: isMember ? [...texts.keys()] : [], isDirect: true });
    const left = isLocal ? [] : [...edits.others, ...edits.unknown].map(({ path }) => path);
    const paths = [...texts.keys(), ...left, ...around.paths].filter(turn.reads);
    const signal = AbortSignal.any([workspace.task.signal, AbortSignal.timeout(LIMITS.checkMs)]);
    const check = { paths, texts, signal, outside: around.outside };
    const { problems, unchecked } = await newErrors(turn, target, check);
    workspace.task.signal.throwIfAborted();
    if (problems.length === 0 && !clash)
      return { unchecked, parted: isMember ? await partedByShape(turn, target, edits, check) : [] };
    const errors = problems.length > 0 ? errorsRefusal(turn, target, problems) : undefined;
    refusal ??= clash ?? errors;
    await session.overlay(new Map());
    const mayExtend = isMember && errors?.code === "INVALID_INPUT" && round < MAX_EXTENSIONS;
    if (!mayExtend || !(await edits.extendTo(problems))) throw refusal;
  }
}
