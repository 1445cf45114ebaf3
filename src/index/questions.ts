/** What can be asked of an index. Each takes a snapshot, a relative path that narrows it, and plain data. */
import { type Dependency, dependencies, type Outside, outside, wholeGraph } from "./dependencies.ts";
import { groups } from "./groups.ts";
import { type OverviewRow, overview, summaryOf } from "./overview.ts";
import type { Snapshot } from "./snapshot.ts";
import { findSymbol } from "./symbol-search.ts";

export interface FileContext extends Outside, Pick<OverviewRow, "summary" | "isStale"> {
  imports: Dependency[];
  /** The most important first. */
  importers: string[];
  importance: number;
}

/** `hash` is that of the content which the caller is looking at. */
function context(snapshot: Snapshot, path: string, { hash }: { hash: string }): FileContext | undefined {
  const node = snapshot.graph.byPath.get(path);
  return (
    node && {
      imports: dependencies(snapshot, path, { show: "imports", depth: 1 }),
      importers: snapshot.mostImportantFirst(node.neededBy).map((each) => snapshot.absolute(each)),
      importance: snapshot.importance(node).level,
      ...outside(snapshot, path, { depth: 1 }),
      ...summaryOf(snapshot.notes.get(path), hash),
    }
  );
}

/** For when only the index's state is wanted. */
function nothing(): void {}

export const QUESTIONS = { overview, findSymbol, dependencies, outside, groups, context, wholeGraph, nothing };

export type Questions = typeof QUESTIONS;
