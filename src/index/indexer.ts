/** The indexer process's side: carries out requests. */
import { messageOf, ToolError } from "../base/errors.ts";
import type { Host } from "../hosts/host.ts";
import { isIn } from "../languages/resolver.ts";
import { Damaged, loadSqlite } from "../store/database.ts";
import type { Note } from "../store/note-store.ts";
import { keyIn } from "./annotations.ts";
import type { ChangeRow } from "./changes.ts";
import type { Answered, IndexOptions, IndexState, Progress, Request, Response } from "./messages.ts";
import type { Overview } from "./overview.ts";
import { Closed } from "./project.ts";
import { type Opened, Projects } from "./projects.ts";
import { QUESTIONS } from "./questions.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Summarizer } from "./summarizer.ts";

type Of<Type> = Extract<Request, { type: Type }>;

const PROGRESS_MS = 200;
const MOST_PROBLEMS = 1000;
const MOST_CONCERNED = 10;

function stateOf({ project, stored }: Opened, { graph, tree }: Snapshot, scope: string): IndexState {
  const { catalog, annotations } = project;
  const flawed = graph.nodes.filter(({ file }) => file.problem || (file.errorLine && isIn(file.path, scope)));
  const problems = flawed
    .sort(
      (a, b) => Number(a.file.isParsed) - Number(b.file.isParsed) || Number(!a.file.problem) - Number(!b.file.problem),
    )
    .map(({ file: { path, problem, errorLine, isParsed } }, rank) => ({
      // Past the few that can be named, only the count matters.
      path: rank < MOST_PROBLEMS ? tree.absolute(path) : tree.top,
      problem: problem ?? `syntax, line ${errorLine}`,
      isSkipped: !isParsed,
    }));
  return {
    folder: tree.top,
    files: graph.nodes.length,
    waiting: catalog.waitingCount,
    parsed: catalog.parsedCount,
    isWatched: tree.isWatched,
    unresolved: graph.nodes.reduce((sum, { unresolved }) => sum + unresolved.length, 0),
    leftOut: tree.leftOut,
    problems,
    warnings: [
      ...(stored instanceof ToolError ? [`The index is only in memory. ${stored.problem}`] : []),
      ...(project.knowledge.failure ? [`Summaries are missing. ${project.knowledge.failure}`] : []),
      ...(annotations.failure ? [`Annotations are missing. ${annotations.failure}`] : []),
    ],
  };
}

/** The files that an agent shows an interest in by this question. */
function concerned({ tree }: Snapshot, { question, scope }: Of<"ask">, answer: unknown): string[] {
  const rows =
    question === "assess" ? (answer as ChangeRow[]) : question === "overview" ? (answer as Overview).rows : [];
  return [...(scope.isFolder && question !== "outdate" ? [] : [scope]), ...rows.slice(0, MOST_CONCERNED)].map(
    ({ path }) => tree.relative(path),
  );
}

export class Indexer {
  readonly #host: Host;
  readonly #projects: Promise<Projects>;
  readonly #summarizer?: Promise<Summarizer>;

  constructor(host: Host, options: IndexOptions) {
    this.#host = host;
    this.#projects = loadSqlite().then((connect) => new Projects(host, connect, options));
    const { llm, stateDir } = options;
    this.#summarizer =
      llm &&
      this.#projects.then(
        async () => new (await import("./summarizer.ts")).Summarizer(await loadSqlite(), stateDir, llm),
      );
    this.#summarizer?.catch(() => {});
    // Each request reports it.
    this.#projects.catch(() => {});
  }

  async handle(request: Request, respond: (response: Response) => void): Promise<void> {
    try {
      const projects = await this.#projects;
      if (request.type === "touched") respond({ result: projects.touch(request.paths) });
      else if (request.type === "annotate") respond({ result: this.#annotate(projects, request) });
      else respond({ result: await this.#answer(projects, request, (progress) => respond({ progress })) });
    } catch (error) {
      if (error instanceof ToolError) respond({ error: [error.code, error.problem, error.next] });
      else respond({ bug: (error as Error).stack ?? messageOf(error) });
    }
  }

  async close(): Promise<void> {
    (await this.#summarizer)?.close();
    await (await this.#projects).close();
  }

  #annotate(projects: Projects, { scope, change }: Of<"annotate">): Note {
    const { summary, importance, isExcluded, hash } = change;
    const book = projects.notes(scope);
    const key = keyIn(book, scope.path, this.#host.paths);
    book.store.update((notes) => {
      const note = { ...notes.get(key), lastHash: hash };
      if (summary !== undefined)
        Object.assign(note, { summary: summary || undefined, summaryHash: hash, summaryAt: Date.now() });
      if (importance !== undefined) note.importance = importance === "auto" ? undefined : importance;
      return [[key, { ...note, isExcluded: isExcluded ?? note.isExcluded }]];
    });
    projects.forgetSizes();
    return book.store.all().get(key) ?? {};
  }

  async #answer(
    projects: Projects,
    request: Of<"ask">,
    report: (progress: Progress) => void,
  ): Promise<Answered<unknown>> {
    for (let isRetry = false; ; isRetry = true) {
      try {
        return await this.#answerOnce(projects, request, report);
      } catch (error) {
        if (isRetry || !(error instanceof Damaged || error instanceof Closed)) throw error;
      }
    }
  }

  async #answerOnce(
    projects: Projects,
    request: Of<"ask">,
    report: (progress: Progress) => void,
  ): Promise<Answered<unknown>> {
    const opened = await projects.choose(request);
    const { catalog, tree } = opened.project;
    const total = catalog.waitingCount;
    const timer = setInterval(() => report({ done: Math.max(total - catalog.waitingCount, 0), total }), PROGRESS_MS);
    let snapshot: Snapshot | undefined;
    try {
      snapshot = await opened.project.snapshot(request.waitMs);
      const scope = tree.relative(request.scope.path);
      const data = await QUESTIONS[request.question](snapshot, scope, request.args as never);
      const summarizer =
        request.scope.isGranted || request.isUnclaimed || tree.top !== request.scope.root
          ? undefined
          : await this.#summarizer;
      summarizer?.attend(opened, concerned(snapshot, request, data));
      const summaries = /^(overview|nothing)$/.test(request.question)
        ? summarizer?.stateOf(opened, snapshot)
        : undefined;
      return { data, state: { ...stateOf(opened, snapshot, scope), summaries } };
    } catch (error) {
      if (!snapshot || error instanceof Damaged) await projects.drop(opened, error);
      throw error;
    } finally {
      clearInterval(timer);
    }
  }
}
