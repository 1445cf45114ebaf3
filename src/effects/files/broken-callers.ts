/** Names what a change to files' surfaces breaks: their callers, and imports that now lead nowhere. */

import { attempt, ToolError } from "../../base/errors.ts";
import { abridged, clipped } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import { LIMITS } from "../../base/limits.ts";
import { isRemoval, pathsOf, type Step } from "../../base/plan.ts";
import type { Caller, LostImport } from "../../index/queries/changes.ts";
import type { MentionQuery } from "../../index/queries/mentions.ts";
import type { IndexClient } from "../../index/worker/client.ts";
import type { Delta } from "../../languages/shared/delta.ts";
import { DEFAULT_NAME, EVERYTHING, lastName, MODULE_VALUE } from "../../languages/shared/facts.ts";
import { CodeIndex } from "../../workspace/code/code-index.ts";
import { sitesText } from "../../workspace/code/sites.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Versions } from "./source-versions.ts";

export const MENDING_HINT = "To mend imports: undo, then move with updateImports.";
const SHOWN_NAMES = 5;
const IMPORTED_PATH = /["'][^"'\s]*\/[^"'\s]*["']/g;

export type Loss = Pick<Delta, "broken" | "removed"> & Partial<Pick<Delta, "added" | "passedOn">>;

interface Change {
  /** By path, where a surface has lost something. */
  deltas: ReadonlyMap<string, Loss>;
  steps: readonly Step[];
  files: readonly Versions[];
  isMade: boolean;
}

const isRemoved = ({ source, broken }: Caller, { deltas }: Change): boolean =>
  deltas.get(source)?.removed.includes(broken) === true;

/** The paths that files have left. One that is also edited is written anew, and its origin removed. */
function movedFrom(steps: readonly Step[]): Set<string> {
  const removed = new Set(steps.filter(isRemoval).map(({ path }) => path));
  const originOf = ({ content }: Step): string | undefined => (content?.from === "bytes" ? content.origin : undefined);
  return new Set(
    steps.flatMap((step) => step.source ?? (removed.has(originOf(step) ?? "") ? (originOf(step) as string) : [])),
  );
}

/** A move has given a re-export or a component's import another path. */
function isRespelled({ source, broken }: Caller, { deltas, files }: Change): boolean {
  const { before, after } = files.find(({ step }) => step.path === source)?.texts ?? {};
  if (before && after && before.replace(IMPORTED_PATH, "") === after.replace(IMPORTED_PATH, "")) return true;
  const isStar = (name: string): boolean => name.startsWith(EVERYTHING);
  const { added = [], passedOn = [] } = deltas.get(source) ?? {};
  return isStar(broken) ? added.some(isStar) : passedOn.includes(broken);
}

function callerLines(callers: readonly Caller[], change: Change): string[] {
  const moved = movedFrom(change.steps);
  const stranded = callers.filter(({ source }) => moved.has(source));
  const byFate = groupBy(
    callers.filter(({ source }) => !moved.has(source)),
    (caller) =>
      `${caller.broken === MODULE_VALUE ? "module.exports" : caller.broken} ${isRemoved(caller, change) ? "is gone" : "has changed"}`,
  );
  return [
    // A file's first mention is its import, which is all that must change.
    ...(stranded.length > 0
      ? [`The old path is still used at ${sitesText(stranded, { maxFiles: Infinity, maxLines: 1 })}`]
      : []),
    ...[...byFate].map(([what, uses]) => `${what}; used at ${sitesText(uses)}`),
  ];
}

export function lostImportLines(lost: readonly LostImport[], index: CodeIndex): string[] {
  const shown = index.visible(lost);
  const sources = [...new Set(shown.map(({ source }) => clipped(source, 80)))];
  return shown.length > 0 ? [`Imports that lead nowhere (${abridged(sources, 3)}): ${sitesText(shown)}`] : [];
}

/** Those that the change wrote, or that lost their way when their file moved. */
function newlyLost(lost: readonly LostImport[], { files }: Change): LostImport[] {
  const byPath = new Map(files.map((file) => [file.step.path, file]));
  return lost.filter(({ path, source }) => {
    const file = byPath.get(path);
    return file?.step.source || file?.texts?.before.includes(source) === false;
  });
}

/** What another file would have to spell out to be affected. */
function lostTerms(changed: readonly [string, Loss][], steps: readonly Step[]): MentionQuery {
  const moved = movedFrom(steps);
  const deleted = new Set(steps.filter(isRemoval).map(({ path }) => path));
  return {
    names: changed
      .flatMap(([path, { broken }]) => (moved.has(path) ? [] : broken.map(lastName)))
      .filter((name) => /^[\p{L}_$][\p{L}\p{N}_$]*$/u.test(name) && name !== "default"),
    imported: changed
      .filter(([path, { broken }]) => moved.has(path) || deleted.has(path) || broken.includes(DEFAULT_NAME))
      .map(([path]) => path),
  };
}

export async function brokenCallerNotes(change: Change, workspace: Workspace, client: IndexClient): Promise<string[]> {
  const { deltas, steps, isMade } = change;
  const index = new CodeIndex(workspace, client, LIMITS.callersWaitMs);
  const [written, moved] = [new Set(steps.map(({ path }) => path)), movedFrom(steps)];
  const scopeOf = (path: string): ReturnType<CodeIndex["scopeOf"]> => index.scopeOf({ path, stat: { kind: "file" } });
  const readable = [...deltas].filter(([path]) => !workspace.guard.refusal(path, "read") && !scopeOf(path).isGranted);
  const [callers, lost, unparsed]: [Caller[], LostImport[], string[]] = [[], [], []];
  for (const [root, changed] of groupBy(readable, ([path]) => scopeOf(path).root)) {
    const question = {
      changes: changed.map(([path, { broken }]) => ({ path, broken, hasMoved: isMade && moved.has(path) })),
      written: isMade ? [...written] : [],
    };
    const answer = await attempt(() =>
      index.ask({ ...scopeOf(root), isFolder: true }, "brokenCallers", question, { entersSkipped: false }),
    );
    if (answer instanceof ToolError) return [`Its callers were not checked. ${answer.problem}`];
    // A file that the same change rewrote has presumably been adapted; a name that has gone is still a fault there,
    // which only its new content can show.
    const isBroken = (caller: Caller): boolean =>
      !(moved.size > 0 && isRespelled(caller, change)) &&
      ((isMade && isRemoved(caller, change)) || !written.has(caller.path));
    callers.push(...index.visible(answer.callers.filter(isBroken)));
    lost.push(...answer.lostImports);
    const scope = { ...scopeOf(root), isFolder: true };
    unparsed.push(...(await index.mentionNotes([scope], { ...lostTerms(changed, steps), except: [...written] })));
  }
  await workspace.showedSites([...callers, ...index.visible(lost)]);
  const lines = [...lostImportLines(newlyLost(lost, change), index), ...callerLines(callers, change)];
  const movedPaths = new Set(steps.flatMap((step) => (step.source ? pathsOf(step) : [])));
  const isStranded =
    callers.some(({ source }) => movedPaths.has(source)) ||
    (lines.length > 0 && lost.some(({ path }) => movedPaths.has(path)));
  const hint = isStranded && isMade ? [MENDING_HINT] : [];
  return [
    ...(lines.length > 0 ? [abridged(lines, SHOWN_NAMES, "\n")] : []),
    ...hint,
    ...unparsed,
    ...index.notes("progress"),
  ];
}
