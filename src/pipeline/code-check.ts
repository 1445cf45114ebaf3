/** Warns of what a plan does to code, whatever tool made it: new syntax errors, and broken callers. It never stops a change. */
import { attempt, ToolError } from "../base/errors.ts";
import { abridged, clipped, counted } from "../base/format.ts";
import { grouped } from "../base/grouped.ts";
import { LIMITS } from "../base/limits.ts";
import { isComposed, type Step } from "../base/plan.ts";
import type { Caller } from "../index/changes.ts";
import type { Delta } from "../languages/delta.ts";
import { parse } from "../languages/parsing.ts";
import { CodeIndex } from "../workspace/code-index.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { sourceVersions, type Versions } from "./source-versions.ts";

const SHOWN_WARNINGS = 5;
const SHOWN_FILES = 10;
const SHOWN_LINES = 5;

interface Findings {
  notes: string[];
  /** By path, where a surface has lost something. */
  deltas: Map<string, Delta>;
}

export interface CodeCheck {
  notes(isMade: boolean): Promise<string[]>;
}

async function examine(files: readonly Versions[], workspace: Workspace, wantsDeltas: boolean): Promise<Findings> {
  const deadline = performance.now() + LIMITS.checkingMs;
  const warnings: string[] = [];
  const deltas = new Map<string, Delta>();
  let unchecked = 0;
  for (const { step, texts } of files) {
    const path = step.source ?? step.path;
    const hasTime = performance.now() < deadline && !workspace.work.signal.aborted;
    const wantsDelta = wantsDeltas && !workspace.context.guard.hostOf(path);
    const found =
      texts &&
      hasTime &&
      (await attempt(() => parse("compared", workspace.paths.basename(path), texts.before, texts.after, wantsDelta)));
    if (!found || found instanceof ToolError) {
      if (isComposed(step)) unchecked++;
      continue;
    }
    const { flaw, delta } = found;
    if (flaw && isComposed(step)) {
      const line = clipped(texts.after.split("\n", flaw.line).at(-1)?.trim() ?? "", 80);
      warnings.push(
        `Warning: new syntax error at ${workspace.show(path)}:${flaw.line}${flaw.what ? ` (${flaw.what})` : ""}: ${line}`,
      );
    } else if (delta?.broken.length) deltas.set(path, delta);
  }
  const notes = [
    warnings.length > 0 && abridged(warnings, SHOWN_WARNINGS, "\n"),
    unchecked > 0 && `Syntax not checked in ${counted(unchecked, "file")}: too large or slow to parse.`,
  ];
  return { notes: notes.filter((note) => note !== false), deltas };
}

function placesText(callers: readonly Caller[]): string {
  const places = [...grouped(callers, ({ path }) => path)].map(([path, uses]) => {
    const lines = [...new Set(uses.map(({ line }) => line))].sort((a, b) => a - b);
    return `${path}:${abridged(lines, SHOWN_LINES, ",")}${uses.every(({ isGuess }) => isGuess) ? " (guess)" : ""}`;
  });
  return abridged(places, SHOWN_FILES, " ");
}

async function callerNotes(
  deltas: Findings["deltas"],
  steps: readonly Step[],
  workspace: Workspace,
  isMade: boolean,
): Promise<string[]> {
  const index = new CodeIndex(workspace, LIMITS.callersWaitMs);
  const written = new Set(steps.map(({ path }) => path));
  const isRemoved = ({ source, broken }: Caller): boolean => deltas.get(source)?.removed.includes(broken) === true;
  const moved = new Set(steps.map(({ source }) => source));
  const fate = (caller: Caller): string =>
    moved.has(caller.source) ? "has moved" : isRemoved(caller) ? "is gone" : "has changed";
  const callers: Caller[] = [];
  const scopeOf = (path: string): ReturnType<CodeIndex["scopeOf"]> => index.scopeOf({ path, stat: { kind: "file" } });
  const readable = [...deltas].filter(
    ([path]) => !workspace.context.guard.refusal(path, "read") && !scopeOf(path).isGranted,
  );
  for (const [root, changed] of grouped(readable, ([path]) => scopeOf(path).root)) {
    const question = changed.map(([path, { broken }]) => ({ path, broken }));
    const answer = await attempt(() =>
      index.ask({ ...scopeOf(root), isFolder: true }, "callersOf", question, { entersSkipped: false }),
    );
    if (answer instanceof ToolError) return [`Its callers were not checked. ${answer.problem}`];
    // A file that the same change rewrote has presumably been adapted; a name that has gone is still a fault there,
    // which only its new content can show.
    const isBroken = (caller: Caller): boolean => (isMade && isRemoved(caller)) || !written.has(caller.path);
    callers.push(...index.visible(answer.filter(isBroken)));
  }
  const lines = [...grouped(callers, (caller) => `${caller.broken} ${fate(caller)}`)].map(
    ([what, uses]) => `${what}; used at ${placesText(uses)}`,
  );
  return [...(lines.length > 0 ? [abridged(lines, SHOWN_WARNINGS, "\n")] : []), ...index.notes("progress")];
}

/** Resolves once it has read the old content, so that parsing can run beside the change's disk writes. */
export async function startCodeCheck(steps: readonly Step[], workspace: Workspace): Promise<CodeCheck> {
  const isTraced = workspace.settings.toolNames.has("find_symbol") && steps.length <= LIMITS.tracedFiles;
  const findings = examine(await sourceVersions(steps, workspace, isTraced), workspace, isTraced);
  return {
    async notes(isMade) {
      const { notes, deltas } = await findings;
      if (deltas.size === 0) return notes;
      // The change stands, so not even a cancellation may turn its result into an error.
      const callers = await callerNotes(deltas, steps, workspace, isMade).catch((error: unknown) =>
        workspace.work.signal.aborted ? [] : Promise.reject(error),
      );
      return [...notes, ...callers];
    },
  };
}
