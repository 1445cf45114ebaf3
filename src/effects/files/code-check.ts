/** Warns of what a plan does to code, whatever tool made it: new syntax errors, broken callers, and what a running language server finds. It never stops a change. */

import { attempt, messageOf, ToolError } from "../../base/errors.ts";
import { abridged, clipped, counted } from "../../base/format.ts";
import { LIMITS } from "../../base/limits.ts";
import { hasToolMadeContent, isRemoval, type Step } from "../../base/plan.ts";
import { isUnparsedSource } from "../../languages/languages.ts";
import { parse } from "../../languages/shared/parser-client.ts";
import type { Backends } from "../../tools/capabilities.ts";
import { CodeIndex } from "../../workspace/code/code-index.ts";
import type { CodeServices } from "../../workspace/code/server-access.ts";
import { problemText } from "../../workspace/code/sites.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Loss } from "./broken-callers.ts";
import { brokenCallerNotes, MENDING_HINT } from "./broken-callers.ts";
import { movedFolderNotes } from "./moved-folders.ts";
import { sourceVersions, type Versions } from "./source-versions.ts";

const SHOWN_WARNINGS = 5;

interface Findings {
  notes: string[];
  /** By path, where a surface has lost something. */
  deltas: Map<string, Loss>;
}

export interface CodeCheck {
  notes(isMade: boolean): Promise<string[]>;
}

async function examine(files: readonly Versions[], workspace: Workspace, wantsDeltas: boolean): Promise<Findings> {
  const deadline = performance.now() + LIMITS.checkingMs;
  const warnings: string[] = [];
  const deltas = new Map<string, Loss>();
  let unchecked = 0;
  for (const { step, texts } of files) {
    const path = step.source ?? step.path;
    const hasTime = performance.now() < deadline && !workspace.task.signal.aborted;
    const wantsDelta = wantsDeltas && !workspace.guard.hostOf(path);
    const found =
      texts &&
      hasTime &&
      (await attempt(() => parse("compared", workspace.paths.basename(path), texts.before, texts.after, wantsDelta)));
    if (!found || found instanceof ToolError) {
      if (hasToolMadeContent(step)) unchecked++;
      continue;
    }
    const { flaw, delta } = found;
    if (flaw && hasToolMadeContent(step)) {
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

async function newErrorNotes(
  steps: readonly Step[],
  files: readonly Versions[],
  services: CodeServices,
): Promise<string[]> {
  const { errorsOfChange } = await import("../../workspace/code/diagnostics.ts");
  const texts = files.flatMap(({ step, texts: both }) =>
    both ? [[step.source ?? step.path, both.before] as const] : [],
  );
  const { problems = [], unchecked = [] } = (await errorsOfChange(services, steps, new Map(texts))) ?? {};
  const shown = services.index.visible(problems);
  await services.workspace.showedSites(shown.slice(0, SHOWN_WARNINGS));
  return [
    ...(shown.length > 0 ? [`New errors:\n${abridged(shown.map(problemText), SHOWN_WARNINGS, "\n")}`] : []),
    ...(unchecked.length > 0 ? ["Not all was checked in time; use diagnostics."] : []),
  ];
}

/** Resolves once it has read the old content, so that parsing can run beside the change's disk writes. */
export async function startCodeCheck(
  steps: readonly Step[],
  workspace: Workspace,
  { store, index, servers }: Backends,
): Promise<CodeCheck> {
  const isTraced = workspace.settings.toolNames.has("find_symbol") && steps.length <= LIMITS.tracedFiles;
  // The change stands, so nothing may turn its result into an error.
  const excuse = (error: unknown): string[] =>
    workspace.task.signal.aborted ? [] : [`The code was not checked: ${messageOf(error)}`];
  const stranded = isTraced ? await movedFolderNotes(steps, workspace, index).catch(excuse) : [];
  const files = await sourceVersions(steps, workspace, store, isTraced);
  const findings = examine(files, workspace, isTraced);
  // It is awaited after the commit, or not at all if that fails.
  findings.catch(() => {});
  async function notesOn(isMade: boolean): Promise<string[]> {
    const { notes, deltas } = await findings;
    for (const { path, source = path } of isTraced ? steps.filter((step) => step.source ?? isRemoval(step)) : [])
      if (isUnparsedSource(source) && !workspace.guard.hostOf(source)) deltas.set(source, { broken: [], removed: [] });
    const [callers, errors] = await Promise.all([
      deltas.size > 0 ? brokenCallerNotes({ deltas, steps, files, isMade }, workspace, index) : [],
      isMade && isTraced && servers.hasStarted
        ? newErrorNotes(steps, files, { workspace, servers, index: new CodeIndex(workspace, index) })
        : [],
    ]);
    return [
      ...new Set([...notes, ...stranded.filter((note) => isMade || note !== MENDING_HINT), ...callers, ...errors]),
    ];
  }
  return { notes: (isMade) => notesOn(isMade).catch(excuse) };
}
