/** All that is known about one file, beyond its own text. Paths in answers are absolute. */
import type { Delta } from "../../languages/shared/delta.ts";
import type { Snapshot } from "../build/snapshot.ts";
import type { Held, Summary } from "../summaries/file-summaries.ts";
import { type Dependency, dependencies, type Outside, outside } from "./dependencies.ts";

export interface FileContext extends Outside, Summary {
  imports: Dependency[];
  /** The most important first. */
  importers: string[];
  importance: number;
  concepts?: Held<"concepts">;
  impact?: Held<"impact">;
  lastChange?: Delta & { at: number };
  /** What it uses that has changed since it last did. */
  overtakenBy?: { path: string; names: string };
}

/** `hash` is that of the content which the caller is looking at. */
export function context(snapshot: Snapshot, path: string, { hash }: { hash?: string }): FileContext | undefined {
  const { graph, fileSummaries, store, tree } = snapshot;
  const node = graph.byPath.get(path);
  if (!node) return undefined;
  const { file } = node;
  const previous = store.versions.previousOf(path);
  const delta = previous?.hash ? snapshot.deltaSince(previous) : undefined;
  const [impact, mark] = [fileSummaries.held(file, "impact"), fileSummaries.markOf(file)];
  return {
    imports: dependencies(snapshot, path, { show: "imports", depth: 1 }),
    importers: snapshot.mostImportantFirst(node.neededBy).map((each) => snapshot.absolute(each)),
    importance: snapshot.importance(node).level,
    ...outside(snapshot, path, { depth: 1 }),
    ...fileSummaries.summaryOf(path, hash),
    concepts: fileSummaries.held(file, "concepts"),
    impact: impact && previous?.hash && impact.base !== previous.hash ? { ...impact, isStale: true } : impact,
    lastChange: delta && { ...delta, at: file.since },
    overtakenBy: mark && { path: tree.absolute(mark.cause), names: mark.names },
  };
}
