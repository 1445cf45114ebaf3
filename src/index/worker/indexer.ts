/** The indexer process's side: carries out requests. */

import { ToolError } from "../../base/errors.ts";
import type { LocalHost } from "../../hosts/host.ts";
import { isIn } from "../../languages/shared/resolver.ts";
import type { Note } from "../../store/notes.ts";
import type { Store } from "../../store/store.ts";
import { Damaged } from "../../store/store.ts";
import { Closed } from "../build/project.ts";
import { type Opened, Projects } from "../build/projects.ts";
import type { Snapshot } from "../build/snapshot.ts";
import type { ChangeRow } from "../queries/changes.ts";
import type { Overview } from "../queries/overview.ts";
import { QUERIES } from "../queries/queries.ts";
import { keyIn } from "../summaries/annotations.ts";
import type { Summarizer } from "../summaries/summarizer.ts";
import type { Answered, IndexOptions, IndexRequest, IndexState, NoteChange, Progress, Scope } from "./messages.ts";

const PROGRESS_MS = 200;
const MAX_PROBLEMS = 1000;
const MAX_CONCERNED = 10;

function stateOf({ project, stored }: Opened, { graph, tree }: Snapshot, scope: string): IndexState {
  const { catalog, annotations } = project;
  const flawed = graph.code.filter(({ file }) => file.problem || (file.errorLine && isIn(file.path, scope)));
  const problems = flawed
    .sort(
      (a, b) => Number(a.file.isParsed) - Number(b.file.isParsed) || Number(!a.file.problem) - Number(!b.file.problem),
    )
    .map(({ file: { path, problem, errorLine, isParsed } }, rank) => ({
      // Past the few that can be named, only the count matters.
      path: rank < MAX_PROBLEMS ? tree.absolute(path) : tree.top,
      problem: problem ?? `syntax, line ${errorLine}`,
      isSkipped: !isParsed,
    }));
  return {
    folder: tree.top,
    files: graph.code.length,
    waiting: catalog.waitingCount,
    parsed: catalog.parsedCount,
    isWatched: tree.isWatched,
    unresolved: graph.nodes.reduce((sum, { unresolved }) => sum + unresolved.length, 0),
    leftOut: tree.leftOut,
    problems,
    warnings: [
      ...(stored instanceof ToolError ? [`The index is only in memory. ${stored.problem}`] : []),
      ...(project.fileSummaries.failure ? [`Summaries are missing. ${project.fileSummaries.failure}`] : []),
      ...(annotations.failure ? [`Annotations are missing. ${annotations.failure}`] : []),
    ],
  };
}

/** The files that an agent shows an interest in by this question. */
function concerned({ tree }: Snapshot, { query, scope }: IndexRequest, answer: unknown): string[] {
  const rows = query === "assess" ? (answer as ChangeRow[]) : query === "overview" ? (answer as Overview).rows : [];
  return [...(scope.isFolder && query !== "outdate" ? [] : [scope]), ...rows.slice(0, MAX_CONCERNED)].map(({ path }) =>
    tree.relative(path),
  );
}

export class Indexer {
  readonly #host: LocalHost;
  readonly #store: Store;
  readonly #projects: Projects;
  readonly #summarizer?: Promise<Summarizer>;

  constructor(host: LocalHost, store: Store, options: IndexOptions) {
    const { llm } = options;
    this.#host = host;
    this.#store = store;
    this.#projects = new Projects(host, store, options);
    this.#summarizer =
      llm && import("../summaries/summarizer.ts").then(({ Summarizer }) => new Summarizer(store.queue, llm));
  }

  touch(paths: string[] | undefined): void {
    this.#projects.touch(paths);
  }

  async close(): Promise<void> {
    (await this.#summarizer)?.close();
    await this.#store.close();
    await this.#projects.close();
  }

  async annotate(scope: Scope, { summary, importance, isExcluded, hash }: NoteChange): Promise<Note> {
    const book = this.#projects.notes(scope);
    const note = await this.#store.notes.update(book.folder, keyIn(book, scope.path, this.#host.paths), {
      lastHash: hash,
      ...(summary !== undefined && { summary: summary || undefined, summaryHash: hash, summaryAt: Date.now() }),
      ...(importance !== undefined && { importance: importance === "auto" ? undefined : importance }),
      ...(isExcluded !== undefined && { isExcluded }),
    });
    this.#projects.forgetSizes();
    return note;
  }

  async answer(request: IndexRequest, report: (progress: Progress) => void): Promise<Answered<unknown>> {
    for (let isRetry = false; ; isRetry = true) {
      try {
        return await this.#answerOnce(request, report);
      } catch (error) {
        if (isRetry || !(error instanceof Damaged || error instanceof Closed)) throw error;
      }
    }
  }

  async #answerOnce(request: IndexRequest, report: (progress: Progress) => void): Promise<Answered<unknown>> {
    const opened = await this.#projects.choose(request);
    const { catalog, tree } = opened.project;
    const total = catalog.waitingCount;
    const timer = setInterval(() => report({ done: Math.max(total - catalog.waitingCount, 0), total }), PROGRESS_MS);
    let snapshot: Snapshot | undefined;
    try {
      snapshot = await opened.project.snapshot(request.waitMs);
      const scope = tree.relative(request.scope.path);
      const data = await QUERIES[request.query](snapshot, scope, request.args as never);
      const summarizer =
        request.scope.isGranted || request.isUnclaimed || tree.top !== request.scope.root
          ? undefined
          : await this.#summarizer;
      summarizer?.attend(opened, concerned(snapshot, request, data));
      const summaries = /^(overview|nothing)$/.test(request.query)
        ? await summarizer?.stateOf(opened, snapshot)
        : undefined;
      return { data, state: { ...stateOf(opened, snapshot, scope), summaries } };
    } catch (error) {
      if (!snapshot || error instanceof Damaged) await this.#projects.drop(opened, error);
      throw error;
    } finally {
      clearInterval(timer);
    }
  }
}
