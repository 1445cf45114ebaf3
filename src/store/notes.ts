/** What agents and the LLM have written about files. `folder` is the state folder, or a project's own `.haft`. */

export interface Note {
  summary?: string;
  /** The content that the summary was written for. */
  summaryHash?: string;
  summaryAt?: number;
  importance?: number;
  isExcluded?: boolean;
  /** The content as last seen, by which a file that has moved is known again. */
  lastHash?: string;
}

export interface NoteStore {
  /** By path. Undefined if nothing has changed since it returned the version `known`. */
  all(folder: string, known?: string): Promise<{ version: string; notes: Map<string, Note> } | undefined>;
  /** Replaces the fields that `change` has, and returns the result. A note that is left empty is removed. */
  update(folder: string, path: string, change: Note): Promise<Note>;
  /** Gives each note its file's new hash and path, unless another note is there. */
  follow(folder: string, moves: [from: string, to: string, hash: string][]): Promise<void>;
}

export function hasContent({ summary, importance, isExcluded }: Note): boolean {
  return Boolean(summary || importance !== undefined || isExcluded);
}

/** What `follow` writes, in order. */
export function* followed(
  notes: Map<string, Note>,
  moves: Parameters<NoteStore["follow"]>[1],
): Generator<[string, Note]> {
  const taken = new Set(notes.keys());
  for (const [from, to, lastHash] of moves) {
    const note = notes.get(from);
    if (!note || (from !== to && taken.has(to))) continue;
    taken.add(to);
    yield [from, {}];
    yield [to, { ...note, lastHash }];
  }
}

export interface InsightValues {
  summary: string;
  concepts: { purpose: string; concepts: string[] };
  impact: { risk: "low" | "medium" | "high"; summary: string; breaking: string[] };
}
export type InsightKind = keyof InsightValues;

export interface Insight<Of extends InsightKind = InsightKind> {
  value: InsightValues[Of];
  at: number;
  /** For an impact: the content before the change. */
  base: string | null;
}
export type Insights = { [Of in InsightKind]?: Insight<Of> };

/** Rows after a position. Their ids only go up. */
export interface SummaryNews {
  insights: (Insight & { id: number; hash: string; kind: InsightKind })[];
  /** By path, the last content there that has a summary. */
  holders: { id: number; path: string; hash: string }[];
}

/** For content that no file was last seen with, such as another branch's. */
export const UNHELD_MS = 90 * 24 * 3_600_000;

export interface SummaryStore {
  after(folder: string, position: Record<keyof SummaryNews, number>): Promise<SummaryNews>;
  add(folder: string, hash: string, kind: InsightKind, insight: Insight, model: string): Promise<void>;
  /** Makes them stale, by a time before any change. */
  outdate(folder: string, hashes: readonly string[]): Promise<void>;
  hold(folder: string, pairs: readonly [path: string, hash: string][]): Promise<void>;
  /** Drops old ones that no path holds. */
  prune(folder: string): Promise<void>;
}
