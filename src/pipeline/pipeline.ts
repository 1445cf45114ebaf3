/** The one entrance for every call, whatever carries it: finds the tool, bounds the time, and never throws. */
import { messageOf, ToolError } from "../base/errors.ts";
import { abridged, clipped } from "../base/format.ts";
import { randomId } from "../base/hash.ts";
import type { Log } from "../base/log.ts";
import { Work } from "../base/work.ts";
import type { Hosts } from "../hosts/hosts.ts";
import type { IndexClient } from "../index/client.ts";
import type { LazyJournal } from "../journal/lazy-journal.ts";
import type { LocalPolicy } from "../policy/command-rules.ts";
import type { Rules } from "../policy/guard.ts";
import type { ConfirmMode } from "../policy/host-rules.ts";
import { nearestName } from "../text/nearest.ts";
import type { Tool } from "../tools/tool.ts";
import { usable } from "../workspace/roots.ts";
import type { Settings } from "../workspace/workspace.ts";
import { Call } from "./call.ts";
import type { Caller } from "./caller.ts";
import type { UserAnswer } from "./consent.ts";
import { digestOf, expired, Fitter, heldCursor, withMore } from "./fitting.ts";
import { type Arguments, parseArguments } from "./parse-arguments.ts";
import type { Reach } from "./reach.ts";
import type { Job, Question, Reply, Result } from "./reply.ts";

export interface PipelineOptions extends Omit<Settings, "resultTokens"> {
  tools: readonly Tool[];
  hosts: Hosts;
  transferRoots: readonly string[];
  rules: Rules;
  reach: Reach;
  journal: LazyJournal;
  index: IndexClient;
  local: LocalPolicy;
  confirm: ConfirmMode;
  maxResultTokens: number;
  maxCallMs: number;
  log: Log;
}

export interface Request {
  tool: string;
  args: unknown;
  caller: Caller;
  /** Whether the user can be asked a question. */
  canAsk: boolean;
  answer?: UserAnswer;
  signal?: AbortSignal;
  onProgress?: (message: string) => void;
}

/** A walk hands back a cursor after this share of a call's time, which leaves the rest for what is under way. */
const WALKING_SHARE = 0.7;
/** Likewise for a wait on a process. */
const WAITING_SHARE = 0.93;
const HEARTBEAT_MS = 2000;

export class Pipeline {
  readonly #options: PipelineOptions;
  readonly #running = new Set<Job>();

  constructor(options: PipelineOptions) {
    this.#options = options;
  }

  async call(request: Request): Promise<Reply | Question> {
    const fitter = new Fitter(this.#options.maxResultTokens, request.caller, request.tool);
    try {
      return await this.#answer(request, fitter);
    } catch (error) {
      return fitter.error(this.#explained(error));
    }
  }

  recover(): Promise<void> {
    return this.#options.journal.recover();
  }

  /** Starts building the index of the caller's roots, and does not wait for it. */
  async startIndex(caller: Caller): Promise<void> {
    const { reach, index, log } = this.#options;
    for (const root of usable(await reach.rootsFor(caller))) {
      const asking = { scope: { root, path: root, isFolder: true }, waitMs: 0, entersSkipped: false };
      await index.ask("nothing", undefined, asking).catch((error: unknown) => log("warning", messageOf(error)));
    }
  }

  /** Cancels all work, and waits for the changes among it to be rolled back. */
  async close(): Promise<void> {
    for (const { controller } of this.#running) controller.abort();
    const finished = Promise.all([...this.#running].map(({ outcome }) => outcome));
    await Promise.all([
      finished.then(() => this.#options.journal.close()),
      finished.then(() => this.#options.hosts.close()),
      this.#options.index.close(),
    ]);
  }

  async #answer(request: Request, fitter: Fitter): Promise<Reply | Question> {
    const tool = this.#find(request.tool);
    const cursor = heldCursor(request.args);
    const known = cursor && request.caller.held?.get(cursor.id);
    const held = known?.tool === tool.name ? known : undefined;
    if (held?.result) return fitter.page(held.result, held.args, cursor?.offset);

    // A page that is no longer held is made again, but only by a call that changes nothing.
    const remakes = cursor && !held;
    const { cursor: _, ...repeated } = remakes ? (request.args as Arguments) : {};
    if (
      remakes &&
      (cursor.offset === 0 ||
        Object.keys(repeated).length === 0 ||
        tool.effect === "acts" ||
        (tool.effect === "changes" && repeated.dryRun !== true && repeated.list !== true))
    )
      throw expired();
    const parsed = parseArguments(tool, held?.args ?? (remakes ? repeated : request.args));
    const job = held?.job ?? this.#start(tool, parsed, request, fitter.rowTokens(parsed.given));
    const outcome = await this.#awaitInTime(job, request);

    if (outcome === undefined) {
      const text = `Still running${job.progress ? ` (${job.progress})` : ""}. The next call waits for it.`;
      return withMore(
        { text, structured: { text } },
        fitter.hold(held && cursor ? cursor.id : randomId(5), { args: parsed.given, job }),
      );
    }
    if (outcome instanceof ToolError) throw outcome;
    if ("question" in outcome) {
      // The answer will come back with this cursor, and must then start the call afresh.
      if (held && cursor) fitter.hold(cursor.id, { args: parsed.given });
      return outcome;
    }
    if (remakes && digestOf(outcome) !== cursor.id)
      throw new ToolError("STALE", "The result has changed since its previous page.", "Call again without cursor.");
    return fitter.page(outcome, parsed.given, remakes ? cursor.offset : 0);
  }

  #find(name: string): Tool {
    const { tools, readOnly } = this.#options;
    const tool = tools.find((each) => each.name === name);
    if (!tool) {
      const offered = tools.filter(({ effect }) => !readOnly || effect === "reads").map((each) => each.name);
      const nearest = nearestName(name, offered, 3);
      throw new ToolError(
        "INVALID_INPUT",
        `There is no tool ${clipped(name, 60)}.`,
        nearest ? `Did you mean ${nearest}?` : `Tools: ${abridged(offered, 40)}.`,
      );
    }
    if (readOnly && tool.effect !== "reads")
      throw new ToolError(
        "READ_ONLY",
        `Haft runs with --read-only, so ${name} is off.`,
        "Only the user can change that.",
      );
    return tool;
  }

  #start(
    tool: Tool,
    parsed: ReturnType<typeof parseArguments>,
    { caller, canAsk, answer }: Request,
    resultTokens: number,
  ): Job {
    const { reach, journal, maxCallMs, readOnly, maxFileSize, maxMediaSize, maxKeptSize, toolNames, catalog } =
      this.#options;
    const answerBy = performance.now() + maxCallMs * WAITING_SHARE;
    const controller = new AbortController();
    const onProgress = (message: string): void => {
      job.progress = message;
      job.onProgress?.(message);
    };
    const work = new Work({ signal: controller.signal, timeMs: maxCallMs * WALKING_SHARE, onProgress });
    const isAsSeen = caller.seen.atArrival();
    const run = async (): Promise<Result | Question> => {
      await journal.recover();
      const settings = { readOnly, maxFileSize, maxMediaSize, maxKeptSize, toolNames, catalog, resultTokens };
      const roots = await reach.rootsFor(caller);
      const own = { settings, roots, caller, canAsk, isAsSeen, work, answerBy };
      return new Call(tool, parsed, { ...this.#options, ...own }).run(answer);
    };
    const outcome = run()
      .catch((error: unknown) =>
        controller.signal.aborted && !(error instanceof ToolError) ? cancelled(tool) : this.#explained(error),
      )
      .finally(() => this.#running.delete(job));
    const job: Job = { outcome, controller };
    this.#running.add(job);
    return job;
  }

  /** Undefined if the call must answer before the job is done. Cancelling the call that waits cancels the job. */
  async #awaitInTime(job: Job, { signal, onProgress, caller }: Request): Promise<Awaited<Job["outcome"]> | undefined> {
    const cancel = (): void => job.controller.abort();
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    job.onProgress = onProgress;
    const heartbeat = onProgress && setInterval(() => onProgress(job.progress ?? "working"), HEARTBEAT_MS);
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise((resolve) => {
        if (caller.held) timer = setTimeout(() => resolve(undefined), this.#options.maxCallMs);
        void job.outcome.then(resolve);
      });
    } finally {
      clearTimeout(timer);
      clearInterval(heartbeat);
      signal?.removeEventListener("abort", cancel);
      job.onProgress = undefined;
    }
  }

  #explained(error: unknown): ToolError {
    if (error instanceof ToolError) return error;
    this.#options.log("error", (error as Error).stack ?? messageOf(error));
    return new ToolError(
      "IO_ERROR",
      `Haft failed unexpectedly (${clipped(messageOf(error), 200)}).`,
      "This is a bug; its log has the details.",
    );
  }
}

function cancelled({ effect }: Tool): ToolError {
  return new ToolError(
    "DECLINED",
    `The call was cancelled${effect === "acts" ? "" : ", and nothing was changed"}.`,
    "Call again if it is still wanted.",
  );
}
