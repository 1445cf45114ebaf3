/** Keeps the queue in line with what this process's projects lack, and works it off. No question waits for it. */

import { messageOf, ToolError } from "../../base/errors.ts";
import { hashOf } from "../../base/hash.ts";
import { LIMITS } from "../../base/limits.ts";
import { Endpoint, LlmFailure, type LlmOptions } from "../../llm/endpoint.ts";
import { promptFor, valueIn } from "../../llm/prompts.ts";
import type { LeasedJob, QueueStore, SummaryRequest } from "../../store/queue.ts";
import { estimateTokens } from "../../text/tokens.ts";
import type { Opened } from "../build/projects.ts";
import type { Snapshot } from "../build/snapshot.ts";
import type { SummaryState } from "../worker/messages.ts";
import { isWorthSummary, missingKinds, subjectOf } from "./summary-requests.ts";

const POLL_MS = 250;
/** Also gives failed jobs their next chance, and notices what other processes have done. */
const REPLAN_MS = 60_000;
/** A file that has just changed may well change again. */
const QUIET_MS = 2000;
const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 300_000;
const LONGEST_RETRY_AFTER_MS = 24 * 3_600_000;
const NEXT_CHANCE_MS = 3_600_000;
const MIN_INPUT_TOKENS = 250;
/** Added to importance, which is at most 10. */
const URGENCY = { summary: 0.2, concepts: 0.1, impact: 5 };

interface Attended {
  opened: Opened;
  /** By path: when an agent last asked about it. */
  asked: Map<string, number>;
  /** What the last plan was made from. */
  planned?: Pick<Snapshot, "graph" | "notes"> & { at: number };
  isPlanning?: boolean;
  /** Jobs that the queue has had no room for. */
  overflow: number;
}

export class Summarizer {
  readonly #options: LlmOptions;
  readonly #endpoint: Endpoint;
  readonly #queue: QueueStore;
  /** By their names in the queue. */
  readonly #projects = new Map<string, Attended>();
  readonly #stop = new AbortController();
  #timer?: NodeJS.Timeout;
  #inputTokens: number;
  /** Of Haft's own stores. */
  #failure?: string;

  constructor(queue: QueueStore, options: LlmOptions) {
    this.#options = options;
    this.#endpoint = new Endpoint(options);
    this.#queue = queue;
    this.#inputTokens = options.inputTokens;
  }

  /** `asked` go first. */
  attend(opened: Opened, asked: readonly string[]): void {
    const name = this.#nameOf(opened);
    const known = this.#projects.get(name);
    const project = known?.opened === opened ? known : { opened, asked: new Map(), overflow: 0 };
    this.#projects.set(name, project);
    opened.project.onSettled = () => this.#wake(0);
    for (const [rank, path] of asked.entries()) project.asked.set(path, Date.now() - rank);
    this.#wake(0);
  }

  async stateOf(opened: Opened, snapshot: Snapshot): Promise<SummaryState> {
    const worth = snapshot.graph.nodes.filter(({ file }) => isWorthSummary(file));
    const summaries = worth.map(({ file }) => snapshot.fileSummaries.summaryOf(file.path));
    const counts = {
      files: worth.length,
      current: summaries.filter(({ source = "doc", isStale }) => source !== "doc" && !isStale).length,
    };
    const wanted = this.#requests(snapshot, new Map()).length;
    try {
      const name = this.#nameOf(opened);
      const failed = Math.min((await this.#queue.counts(name)).failed, wanted);
      const hindrance = wanted > failed ? (this.#failure ?? (await this.#hindrance())) : undefined;
      const job =
        wanted > 0
          ? (await this.#queue.first(this.#options.concurrency + 1, name)).find(({ problem }) => problem)
          : undefined;
      return {
        ...counts,
        left: wanted - failed,
        failed,
        isPaused: hindrance !== undefined,
        problem: hindrance ?? (job && `${job.path}: ${job.problem}`),
      };
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      return { ...counts, left: wanted, failed: 0, isPaused: true, problem: error.problem };
    }
  }

  /** What is under way goes back to the queue, as its leases end with their owner. */
  close(): void {
    this.#stop.abort();
    clearTimeout(this.#timer);
  }

  /** A pause under another key or model says nothing about this one. */
  get #endpointName(): string {
    const { url, model, apiKey } = this.#options;
    return hashOf(JSON.stringify([url, model, apiKey])).slice(0, 12);
  }

  #nameOf({ key, stored }: Opened): string {
    return hashOf(JSON.stringify([key, typeof stored === "string" && stored, this.#endpointName])).slice(0, 16);
  }

  async #hindrance(): Promise<string | undefined> {
    if ((await this.#queue.spentToday()) >= this.#options.dailyTokens)
      return `today's ${this.#options.dailyTokens} tokens (llmDailyTokens) are spent`;
    const pause = await this.#queue.pauseOf(this.#endpointName);
    return pause && pause.until > Date.now()
      ? `${pause.problem}; next try in ${Math.ceil((pause.until - Date.now()) / 1000)} s`
      : undefined;
  }

  #wake(inMs: number): void {
    clearTimeout(this.#timer);
    if (!this.#stop.signal.aborted) this.#timer = setTimeout(() => this.#guarded(() => this.#step()), inMs);
  }

  #guarded(action: () => Promise<void>): void {
    action().catch((error: unknown) => {
      this.#failure = error instanceof ToolError ? error.sentences : messageOf(error);
      this.#wake(REPLAN_MS);
    });
  }

  async #step(): Promise<void> {
    const timer = this.#timer;
    for (const [name, project] of this.#projects)
      if (project.opened.project.isClosed) this.#projects.delete(name);
      else if (!project.isPlanning) this.#guarded(() => this.#plan(name, project));
    const { concurrency, timeoutMs } = this.#options;
    const names = [...this.#projects]
      .filter(([, { planned, asked }]) => planned && asked.size === 0)
      .map(([name]) => name);
    const job = (await this.#hindrance()) ? undefined : await this.#queue.take(names, concurrency, 5 * timeoutMs);
    if (job) this.#guarded(() => this.#run(job));
    const counts = await Promise.all(names.map((name) => this.#queue.counts(name)));
    const isBusy = counts.some(({ waiting, running }) => waiting + running > 0);
    // Something else may have set the next step meanwhile.
    if (this.#timer === timer) this.#wake(job ? 0 : isBusy ? POLL_MS : REPLAN_MS);
  }

  #requests(snapshot: Snapshot, asked: ReadonlyMap<string, number>): SummaryRequest[] {
    const previous = new Map(snapshot.store.versions.previous().map((version) => [version.path, version]));
    return snapshot.graph.nodes.flatMap((node) => {
      const { path, hash, since } = node.file;
      return missingKinds(snapshot, node, previous.get(path)).map((kind) => {
        const priority = URGENCY[kind] + (asked.get(path) ?? snapshot.importance(node).level);
        return { path, kind, hash, priority, due: previous.has(path) ? since + QUIET_MS : 0 };
      });
    });
  }

  async #plan(name: string, project: Attended): Promise<void> {
    project.isPlanning = true;
    const snapshot = await project.opened.project.snapshot(Infinity).finally(() => {
      project.isPlanning = false;
    });
    const { graph, notes, tree, fileSummaries } = snapshot;
    const { planned, asked, overflow } = project;
    const isCurrent = planned?.graph === graph && planned.notes === notes && planned.at > Date.now() - REPLAN_MS;
    if (isCurrent && asked.size === 0 && !(overflow > 0 && (await this.#queue.counts(name)).waiting === 0)) return;
    // It fails if nothing could be stored, so that no request is wasted.
    if (!planned || this.#failure) await fileSummaries.book.writeSummaries((store, folder) => store.prune(folder));
    const requests = this.#requests(snapshot, asked);
    asked.clear();
    project.planned = undefined;
    project.overflow = await this.#queue.plan(name, tree.top, requests, this.#options.queueSize);
    project.planned = { graph, notes, at: Date.now() };
    this.#failure = undefined;
    this.#wake(0);
  }

  async #run(job: LeasedJob): Promise<void> {
    const queue = this.#queue;
    const project = this.#projects.get(job.project) as Attended;
    try {
      await this.#write(job, await project.opened.project.snapshot(Infinity));
      await queue.release(job);
    } catch (error) {
      if (this.#stop.signal.aborted) return;
      if (error instanceof LlmFailure) await this.#postpone(job, error);
      else {
        await queue.release(job, { ...job, state: "waiting", due: Date.now() + REPLAN_MS });
        project.planned = undefined;
        throw error;
      }
    }
    // Another process gets its turn at the limit if it has something more urgent.
    this.#wake(this.#projects.has((await queue.mostUrgentProject()) ?? job.project) ? 0 : 1.2 * POLL_MS);
  }

  async #write({ path, kind, hash, folder }: LeasedJob, snapshot: Snapshot): Promise<void> {
    const { graph, store, fileSummaries } = snapshot;
    const [node, previous, at] = [graph.byPath.get(path), store.versions.previousOf(path), Date.now()];
    // Another process may have done it, or the file has moved on.
    const isWanted = node?.file.hash === hash && missingKinds(snapshot, node, previous).includes(kind);
    const subject = isWanted && (await subjectOf(snapshot, node, kind, previous));
    if (!subject) return;
    const prompt = promptFor(kind, subject, this.#inputTokens);
    const completion = await this.#endpoint.complete(prompt, this.#stop.signal);
    const {
      inputTokens = Math.ceil(estimateTokens(prompt.user)),
      outputTokens = Math.ceil(estimateTokens(completion.text)),
    } = completion;
    await this.#queue.spend(folder, inputTokens, outputTokens);
    await this.#queue.setPause(this.#endpointName);
    const base = kind === "impact" ? (previous?.hash ?? null) : null;
    const insight = { value: valueIn(kind, completion), at, base };
    await fileSummaries.book.writeSummaries((summaries, book) =>
      summaries.add(book, hash, kind, insight, this.#options.model),
    );
    await fileSummaries.hold([node.file]);
    await this.#queue.log(
      "info",
      `${kind} of ${path}: ${inputTokens + outputTokens} tokens in ${((Date.now() - at) / 1000).toFixed(1)} s`,
    );
  }

  async #postpone(job: LeasedJob, { blame, message: problem, retryAfterMs = 0 }: LlmFailure): Promise<void> {
    const queue = this.#queue;
    const canShrink = blame === "size" && this.#inputTokens >= 2 * MIN_INPUT_TOKENS;
    if (canShrink) this.#inputTokens /= 2;
    if (blame === "endpoint" || blame === "unclear") {
      const failures = ((await queue.pauseOf(this.#endpointName))?.failures ?? 0) + 1;
      const backOff = Math.min(FIRST_WAIT_MS * 2 ** (failures - 1), LONGEST_WAIT_MS);
      const until = Date.now() + Math.max(backOff, Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS));
      await queue.setPause(this.#endpointName, { until, failures, problem });
    }
    const attempts = job.attempts + (blame === "endpoint" || canShrink ? 0 : 1);
    const state = attempts < LIMITS.llmAttempts ? "waiting" : "failed";
    await queue.release(job, {
      state,
      attempts,
      problem,
      due: Date.now() + (state === "failed" ? NEXT_CHANCE_MS : FIRST_WAIT_MS * attempts),
    });
    await queue.log(
      "warning",
      `${job.kind} of ${job.path} ${state === "failed" ? "failed" : "will be retried"}: ${problem}`,
    );
  }
}
