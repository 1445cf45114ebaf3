/** Chooses the files to check: those under a path, or those that a change or a whole task may have broken. */

import { attempt, ToolError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { LIMITS } from "../../base/limits.ts";
import { isWithin } from "../../base/paths.ts";
import type { Step } from "../../base/plan.ts";
import { isRemoval } from "../../base/plan.ts";
import { inTime } from "../../base/task-context.ts";
import type { Scope } from "../../index/worker/messages.ts";
import { codeLanguageOf, isSource } from "../../languages/languages.ts";
import { toLf } from "../../text/lines.ts";
import type { EarlierFiles } from "../history/earlier-files.ts";
import type { Period } from "../history/period.ts";
import type { Existing } from "../place.ts";
import type { Workspace } from "../workspace.ts";
import type { Check, Checked } from "./problems.ts";
import { checkFiles } from "./problems.ts";
import type { CodeServices, Turn } from "./server-access.ts";
import { familyOf, withServer } from "./server-access.ts";

export interface Diagnosis extends Checked {
  checked: number;
  /** Why some files had no server. */
  reasons: string[];
}

interface Request extends Pick<Check, "withWarnings" | "before" | "signal"> {
  /** Whether their importers are checked too, and how far. */
  importers?: "direct" | "all";
  isWanted?(path: string): unknown;
}

/** All files of a language in which one of `paths` declares globals, or did. */
async function usersOfGlobals(
  services: CodeServices,
  project: Scope,
  paths: readonly string[],
  { before }: Request,
): Promise<string[]> {
  const files = await (await services.servers.pool()).files(project.path);
  const families = new Set<string | undefined>();
  for (const path of paths) {
    const test = codeLanguageOf(services.workspace.paths.basename(path))?.declaresGlobals;
    if (test && (test(before?.texts.get(path) ?? "") || test((await files.text(path)) ?? "")))
      families.add(familyOf(services, path));
  }
  if (families.size === 0) return [];
  return [...files.tree.paths]
    .map((path) => files.tree.absolute(path))
    .filter((path) => families.has(familyOf(services, path) ?? ""));
}

/** `paths` may name files that are gone, for their importers' sake. */
async function diagnose(
  services: CodeServices,
  project: Scope,
  paths: readonly string[],
  request: Request,
): Promise<Diagnosis> {
  const { workspace, index } = services;
  const around = await index.ask(project, "importers", {
    paths: request.importers ? [...paths] : [],
    isDirect: request.importers === "direct",
  });
  const users = request.importers ? await usersOfGlobals(services, project, paths, request) : [];
  const all: string[] = [];
  for (const path of [...new Set([...paths, ...around.paths, ...users])].filter(request.isWanted ?? Boolean))
    if ((await workspace.statIfReadable(path))?.kind === "file") all.push(path);
  const diagnosis: Diagnosis = { problems: [], unchecked: [], checked: 0, reasons: [] };
  for (const [family, files] of groupBy(all, (path) => familyOf(services, path))) {
    const check = (turn: Turn): Promise<Checked> =>
      checkFiles(turn, { ...request, paths: files, outside: around.outside });
    const outcome =
      family === undefined ? undefined : await attempt(() => withServer(services, project, files[0] as string, check));
    const { problems = [], unchecked = files } = outcome instanceof ToolError ? {} : (outcome ?? {});
    if (outcome instanceof ToolError) diagnosis.reasons.push(outcome.sentences);
    diagnosis.problems.push(...problems);
    diagnosis.unchecked.push(...unchecked);
    diagnosis.checked += files.length - unchecked.length;
  }
  return diagnosis;
}

function merged(all: readonly Diagnosis[]): Diagnosis {
  return {
    problems: all
      .flatMap(({ problems }) => problems)
      .sort((a, b) => (a.path === b.path ? 0 : a.path < b.path ? -1 : 1)),
    unchecked: all.flatMap(({ unchecked }) => unchecked),
    checked: all.reduce((sum, { checked }) => sum + checked, 0),
    reasons: [...new Set(all.flatMap(({ reasons }) => reasons))],
  };
}

function deadline({ workspace }: CodeServices, ms: number): AbortSignal {
  return AbortSignal.any([workspace.task.signal, AbortSignal.timeout(ms)]);
}

const isCode = ({ workspace }: CodeServices, path: string): boolean => isSource(workspace.paths.basename(path));

/** All errors in a file or folder. */
export async function errorsUnder(services: CodeServices, place: Existing, withWarnings?: boolean): Promise<Diagnosis> {
  const { workspace, index } = services;
  const project = await index.projectOf(index.scopeOf(place));
  const paths: string[] = place.stat.kind === "folder" ? [] : [place.path];
  if (place.stat.kind === "folder")
    for await (const batch of workspace.walk(place.path, {}).entries())
      for (const { path, kind } of batch) if (kind === "file" && isCode(services, path)) paths.push(path);
  const diagnosis = await diagnose(services, project, paths, {
    withWarnings,
    signal: deadline(services, LIMITS.checkMs),
  });
  if (place.stat.kind === "file" && diagnosis.checked === 0)
    await withServer(services, project, place.path, async () => {});
  return merged([diagnosis]);
}

/** Where each file was before these steps. */
function earlierPaths(steps: readonly Step[], { paths }: Workspace): (path: string) => string {
  const moves = steps.toReversed().flatMap(({ path, source, content }) => {
    const origin = source ?? (content?.from === "bytes" ? content.origin : undefined);
    return origin === undefined ? [] : { origin, path };
  });
  return (now) =>
    moves.reduce(
      (each, { origin, path }) => (isWithin(each, path, paths) ? origin + each.slice(path.length) : each),
      now,
    );
}

/** The errors that are new since the caller's first change, in what it has changed and all that imports that. */
export async function errorsSince(
  services: CodeServices,
  period: Period | undefined,
  earlierFiles: (scope: Scope) => EarlierFiles,
  withWarnings?: boolean,
): Promise<Diagnosis> {
  const { workspace, index } = services;
  if (!period) return merged([]);
  const [own, whole] = [await period.own(), await period.whole()];
  const signal = deadline(services, LIMITS.checkMs);
  const all: Diagnosis[] = [];
  for (const root of await index.scopes(undefined)) {
    const mine = await earlierFiles(root).before({ ...whole, steps: own.steps, unknown: own.conflicts });
    if (mine.length === 0) continue;
    const files = new Map(
      [...(await earlierFiles(root).before(whole)), ...mine.filter(({ path }) => !own.conflicts.includes(path))].map(
        (file) => [file.path, file],
      ),
    );
    const texts = new Map(
      [...files.values()].flatMap(({ path, text, isAbsent }) =>
        text === undefined && !isAbsent ? [] : [[path, toLf(text ?? "")] as const],
      ),
    );
    const gone: string[] = [];
    for (const path of texts.keys()) if (!(await workspace.statOf({ path }))) gone.push(path);
    const before = {
      texts,
      gone,
      pathOf: earlierPaths(
        period.changes.flatMap(({ steps }) => steps),
        workspace,
      ),
    };
    const changed = mine
      .map(({ path }) => path)
      .filter((path) => isCode(services, path) || /\.(jsonc?|toml|mod)$/.test(path));
    const projects = new Map<string, { project: Scope; paths: string[] }>();
    for (const [folder, paths] of groupBy(changed, (path) => workspace.paths.dirname(path))) {
      const found = await attempt(() => index.projectOf({ ...root, path: folder }));
      const project = found instanceof ToolError ? root : found;
      projects.set(project.path, { project, paths: [...(projects.get(project.path)?.paths ?? []), ...paths] });
    }
    for (const { project, paths } of projects.values())
      all.push(await diagnose(services, project, paths, { withWarnings, before, signal, importers: "all" }));
  }
  const diagnosis = merged(all);
  const remote = own.steps.filter(
    ({ path, after }) => after?.kind === "file" && workspace.guard.hostOf(path) && isCode(services, path),
  );
  return { ...diagnosis, unchecked: [...diagnosis.unchecked, ...remote.map(({ path }) => path)] };
}

/** What a change has just broken, from the servers that already run, as far as they tell in time. */
export async function errorsOfChange(
  services: CodeServices,
  steps: readonly Step[],
  texts: ReadonlyMap<string, string>,
): Promise<Diagnosis | undefined> {
  const { workspace, index, servers } = services;
  const pool = await servers.pool();
  const topOf = (path: string): string | undefined =>
    pool.running(familyOf(services, path) ?? "").find((top) => isWithin(path, top, workspace.paths));
  const changed = [...new Set([...texts.keys(), ...steps.map(({ path }) => path)])].filter(topOf);
  if (changed.length === 0) return undefined;
  const gone = steps.flatMap((step) => step.source ?? (isRemoval(step) ? step.path : []));
  // Checks stop a little sooner, so that what they have found is in time.
  const request = {
    before: { texts, gone, pathOf: earlierPaths(steps, workspace) },
    signal: deadline(services, 0.9 * LIMITS.newErrorsMs),
    importers: "direct" as const,
    isWanted: topOf,
  };
  const checks = [...groupBy(changed, topOf)].map(([top, paths]) =>
    diagnose(services, index.scopeOf({ path: top as string, stat: { kind: "folder" } }), paths, request),
  );
  const late = (): ToolError => new ToolError("TIMEOUT", "", "");
  const all = await attempt(() => inTime(Promise.all(checks), LIMITS.newErrorsMs, late));
  return all instanceof ToolError ? { problems: [], unchecked: changed, checked: 0, reasons: [] } : merged(all);
}
