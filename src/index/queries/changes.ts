/** What has changed in the files, of which kind, and whom that affects. Paths in answers are absolute. */

import { attempt, ToolError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { codeLanguageOf } from "../../languages/languages.ts";
import { type ChangeKind, type Delta, deltaOf, NO_FILE, type Shape } from "../../languages/shared/delta.ts";
import { parse } from "../../languages/shared/parser-client.ts";
import { baseName, isIn } from "../../languages/shared/resolver.ts";
import type { InsightValues } from "../../store/notes.ts";
import type { Version } from "../../store/sqlite/versions.ts";
import type { Snapshot } from "../build/snapshot.ts";
import { mayHaveLost, suspectsOf, type Use, usesBy } from "../graph/affected.ts";
import type { Node } from "../graph/graph.ts";
import { Evaluator } from "../references/evaluator.ts";
import type { Summary } from "../summaries/file-summaries.ts";

/** A path as it was. With none of these, that is not known. */
export interface EarlierFile {
  path: string;
  isAbsent?: boolean;
  hash?: string;
  text?: string;
  /** The index's own memory of it. */
  version?: Version;
}

export interface ChangeRow extends Partial<Pick<Delta, "removed" | "changed" | "added" | "bodies">> {
  path: string;
  /** `changed` is for a file that is not source, or whose earlier content is not known. */
  kind: ChangeKind | "added" | "deleted" | "moved" | "changed";
  from?: string;
  /** It is source, and its earlier content is not known. */
  isUnknown?: boolean;
  importance: number;
  importers: string[];
  /** The most important first. Absent if there was no time to find them. */
  affected?: string[];
  impact?: InsightValues["impact"];
  about?: Summary & { concepts?: string[] };
}

export interface Caller extends Use {
  path: string;
  /** The file that has changed, and the name in it. */
  source: string;
  broken: string;
}

export interface LostImport {
  path: string;
  line: number;
  source: string;
}

/** The files that may have changed since then. `isSure` where the index was there to see what they were. */
export async function touchedSince(
  snapshot: Snapshot,
  scope: string,
  { time }: { time: number },
): Promise<(EarlierFile & { isSure: boolean })[]> {
  const { graph, tree, store, view } = snapshot;
  const versions = new Map(store.versions.at(time).map((version) => [version.path, version]));
  const found = [];
  for (const path of new Set([...versions.keys(), ...tree.paths])) {
    if (!isIn(path, scope)) continue;
    const [version, place] = [versions.get(path), { path: tree.absolute(path) }];
    if (version) found.push({ ...place, version, isSure: version.since <= time });
    else if ((graph.byPath.get(path)?.file.since ?? (await view.statOf(place))?.modified ?? 0) > time)
      found.push({ ...place, isSure: false });
    await view.task.pause();
  }
  return found;
}

function callersIn(
  evaluator: Evaluator,
  path: string,
  broken: readonly string[],
  hasMoved = false,
): (Use & { node: Node; broken: string })[] {
  const { snapshot } = evaluator;
  const isLost = hasMoved ? mayHaveLost(snapshot, path) : () => true;
  return suspectsOf(snapshot, path, broken)
    .filter(({ node }) => isLost(node))
    .flatMap((suspect) =>
      usesBy(evaluator, path, suspect).map((use) => ({ ...use, node: suspect.node, broken: suspect.broken })),
    );
}

export function brokenCallers(
  snapshot: Snapshot,
  _scope: string,
  query: { changes: { path: string; broken: string[]; hasMoved: boolean }[]; written: string[] },
): { callers: Caller[]; lostImports: LostImport[] } {
  const evaluator = new Evaluator(snapshot);
  const callers = query.changes.flatMap(({ path, broken, hasMoved }) =>
    callersIn(evaluator, snapshot.tree.relative(path), broken, hasMoved).map(({ node, ...use }) => ({
      ...use,
      path: snapshot.absolute(node),
      source: path,
    })),
  );
  const written = new Set(query.written);
  const lostImports = snapshot.graph.nodes
    .filter((node) => node.unresolved.length > 0 && written.has(snapshot.absolute(node)))
    .flatMap((node) => node.unresolved.map(({ source, line }) => ({ path: snapshot.absolute(node), source, line })));
  return { callers, lostImports };
}

async function shapeOf(snapshot: Snapshot, { path, text, version }: EarlierFile): Promise<Shape | undefined> {
  if (text === undefined) return version && snapshot.store.versions.shape<Shape>(version);
  const shape = await attempt(() => parse("shape", snapshot.view.paths.basename(path), text));
  return shape instanceof ToolError ? undefined : shape;
}

/** Past `timeMs`, the remaining files get only what is known at once. */
export async function assess(
  snapshot: Snapshot,
  _scope: string,
  query: { files: EarlierFile[]; timeMs: number },
): Promise<ChangeRow[]> {
  const { graph, tree, view } = snapshot;
  const deadline = performance.now() + query.timeMs;
  const evaluator = new Evaluator(snapshot);
  const files = query.files.map((earlier) => {
    const path = tree.relative(earlier.path);
    const { version, hash = version?.hash ?? undefined, isAbsent = !hash && version !== undefined } = earlier;
    return { earlier, path, hash, isAbsent, node: graph.byPath.get(path), isThere: tree.paths.has(path) };
  });
  const gone = groupBy(
    files.filter(({ isThere, hash }) => !isThere && hash),
    ({ hash }) => hash,
  );
  const origins = new Map(
    files.flatMap((file) =>
      file.isAbsent && file.node?.file.lines ? [[file, gone.get(file.node.file.hash)?.pop()]] : [],
    ),
  );
  const moved = new Set(origins.values());
  const rows: ChangeRow[] = [];
  for (const file of files) {
    const { earlier, path, hash, isAbsent, node, isThere } = file;
    // One that the index leaves out is there all the same.
    if (
      moved.has(file) ||
      (node && hash === node.file.hash) ||
      (!isThere && (isAbsent || (await view.statOf(earlier))))
    )
      continue;
    const origin = origins.get(file);
    const hasTime = performance.now() < deadline;
    const isSource = codeLanguageOf(baseName(path)) && hasTime;
    const now = node && snapshot.shape(node);
    const before = isSource ? (origin ? now : isAbsent ? NO_FILE : await shapeOf(snapshot, earlier)) : undefined;
    const after = isThere && !origin ? now : NO_FILE;
    const { broken, kind, ...names } = (before && after && deltaOf(before, after)) ?? {};
    const affected = broken && new Set(callersIn(evaluator, origin?.path ?? path, broken).map((use) => use.node));
    const impact = node && snapshot.fileSummaries.insightsOn(node.file)?.impact;
    rows.push({
      path: earlier.path,
      kind: origin ? "moved" : isAbsent ? "added" : isThere ? (kind ?? "changed") : "deleted",
      from: origin?.earlier.path,
      isUnknown: Boolean(node && isSource && !before),
      ...(origin ? {} : names),
      importance: node ? snapshot.importance(node).level : 0,
      importers: node?.neededBy.map((each) => snapshot.absolute(each)) ?? [],
      affected: affected && snapshot.mostImportantFirst([...affected]).map((each) => snapshot.absolute(each)),
      impact: isAbsent ? undefined : impact?.value,
      about: node && {
        ...snapshot.fileSummaries.summaryOf(path),
        concepts: snapshot.fileSummaries.held(node.file, "concepts")?.value.concepts,
      },
    });
    await view.task.pause();
  }
  return rows;
}
