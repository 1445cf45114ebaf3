/** Which files lack something from the LLM, and what it is shown for that. */

import { attempt, ToolError } from "../../base/errors.ts";
import { abridged } from "../../base/format.ts";
import { hashOf } from "../../base/hash.ts";
import { LIMITS } from "../../base/limits.ts";
import { readAll } from "../../hosts/read-helpers.ts";
import type { Shape } from "../../languages/shared/delta.ts";
import { baseName } from "../../languages/shared/resolver.ts";
import type { Subject } from "../../llm/prompts.ts";
import type { InsightKind } from "../../store/notes.ts";
import type { Version } from "../../store/sqlite/versions.ts";
import { difference } from "../../text/diff.ts";
import { decodeFile } from "../../text/encoding/codec.ts";
import { toLf } from "../../text/lines.ts";
import type { IndexedFile } from "../build/catalog.ts";
import type { Snapshot } from "../build/snapshot.ts";
import { suspectsOf } from "../graph/affected.ts";
import type { Node } from "../graph/graph.ts";

/** An older change is no news. */
const IMPACT_MS = 7 * 24 * 3_600_000;
const NAMED = 30;

export function isWorthSummary({ isParsed, isGenerated, lines, language }: IndexedFile): boolean {
  return isParsed && !isGenerated && !language.isProse && lines > 0;
}

/** `previous` is the file's last earlier version. */
export function missingKinds(snapshot: Snapshot, { file }: Node, previous: Version | undefined): InsightKind[] {
  if (!isWorthSummary(file)) return [];
  const { fileSummaries, notes } = snapshot;
  const isMissing = (kind: InsightKind): boolean =>
    fileSummaries.held(file, kind)?.isStale ?? !fileSummaries.insightsOn(file)?.[kind];
  const isNews =
    previous?.hash &&
    previous.until > Date.now() - IMPACT_MS &&
    fileSummaries.insightsOn(file)?.impact?.base !== previous.hash;
  const kinds: [InsightKind, unknown][] = [
    ["summary", notes.get(file.path)?.summary === undefined && isMissing("summary")],
    ["concepts", isMissing("concepts")],
    ["impact", isNews && (snapshot.deltaSince(previous)?.kind ?? "comments") !== "comments"],
  ];
  return kinds.filter(([, isWanted]) => isWanted).map(([kind]) => kind);
}

/** Has the summaries of important files written again. Returns how many files then lack one. */
export async function outdate(
  snapshot: Snapshot,
  scope: string,
  { minImportance }: { minImportance: number },
): Promise<number> {
  const nodes = snapshot.graph.under(scope);
  const chosen = nodes.filter((node) => snapshot.importance(node).level >= minImportance);
  const hashes = chosen.map(({ file }) => file.hash);
  await snapshot.fileSummaries.book.writeSummaries((store, folder) => store.outdate(folder, hashes));
  return nodes.filter((node) => missingKinds(snapshot, node, undefined).length > 0).length;
}

function changeText(snapshot: Snapshot, node: Node, previous: Version, text: string): string {
  const { versions } = snapshot.store;
  const {
    kind,
    removed = [],
    changed = [],
    added = [],
    bodies = [],
    broken = [],
  } = snapshot.deltaSince(previous) ?? {};
  const signatures = new Map(versions.shape<Shape>(previous)?.parts.map(({ name, signature }) => [name, signature]));
  const asBefore = (names: string[]): string[] => names.map((name) => signatures.get(name) ?? name);
  const lists = {
    Removed: asBefore(removed),
    "Changed from": asBefore(changed),
    Added: added,
    "Changed inside": bodies,
  };
  const users = new Set(suspectsOf(snapshot, previous.path, broken).map((suspect) => suspect.node));
  const old = versions.text(previous.hash as string);
  return [
    `The file has just changed (${kind}). ${node.neededBy.length} files import it; ${users.size} use what was removed or changed.`,
    ...Object.entries(lists).flatMap(([label, names]) =>
      names.length > 0 ? `${label}: ${abridged(names, NAMED, "; ")}` : [],
    ),
    ...(old === undefined ? [] : [difference(old, text).hunks(2)]),
  ].join("\n");
}

/** Undefined if the file is no longer what was indexed. */
export async function subjectOf(
  snapshot: Snapshot,
  node: Node,
  kind: InsightKind,
  previous: Version | undefined,
): Promise<Subject | undefined> {
  const { file } = node;
  const bytes = await attempt(() =>
    snapshot.view.open({ path: snapshot.absolute(node) }, (open) => readAll(open, LIMITS.parseBytes)),
  );
  if (!bytes || bytes instanceof ToolError || hashOf(bytes) !== file.hash) return undefined;
  const text = toLf(await decodeFile(bytes));
  snapshot.store.versions.keepText(file.hash, text);
  const mark = snapshot.fileSummaries.markOf(file);
  const symbols = snapshot.facts(node).symbols.filter(({ isLocal }) => !isLocal);
  return {
    name: baseName(file.path),
    text,
    outline: symbols.map(({ parent, signature }) => (parent === undefined ? signature : `  ${signature}`)).join("\n"),
    change:
      kind === "impact" && previous
        ? changeText(snapshot, node, previous, text)
        : mark && `Elsewhere, these names that it uses have changed or gone: ${mark.names}.`,
  };
}
