/** The one entrance for every call, whatever carries it: finds the tool, bounds the time, and never throws. */

import { messageOf, ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import { randomId } from "../base/hash.ts";
import type { Log } from "../base/log.ts";
import { Work } from "../base/work.ts";
import type { Hosts } from "../hosts/hosts.ts";
import type { IndexClient } from "../index/client.ts";
import type { LazyJournal } from "../journal/lazy-journal.ts";
import type { LocalPolicy } from "../policy/command-rules.ts";
import type { Rules } from "../policy/guard.ts";
import type { ConfirmMode } from "../policy/host-rules.ts";
import type { Permit } from "../policy/permit.ts";
import { type Arguments, parseArguments } from "../tools/parse-arguments.ts";
import type { Reply, Tool } from "../tools/tool.ts";
import { usable } from "../workspace/roots.ts";
import type { Settings, Workspace } from "../workspace/workspace.ts";
import { Call, type CallContext, workspaceOf } from "./call.ts";
import type { Caller } from "./caller.ts";
import type { UserAnswer } from "./consent.ts";
import { digestOf, expired, Fitter, heldCursor, withMore } from "./fitting.ts";
import { masked } from "./masking.ts";
import { offeredTool } from "./offered.ts";
import type { Reach } from "./reach.ts";
import type { Job, Question } from "./reply.ts";
import { type CallRecord, CallTrail, type Ending } from "./trail.ts";
import { Watches } from "./watches.ts";

export interface PipelineOptions extends Omit<Settings, "resultTokens"> {
  tools: readonly Tool[];
  /** Set by a profile that keeps another server's result shapes. */
  reshape?: (reply: Reply) => Reply;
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
  maxWatchers: number;
  log: Log;
  /** Each is told of every call. */
  observers: ((record: CallRecord) => void)[];
}

export interface Request {
  tool: string;
  args: unknown;
  caller: Caller;
  /** The client program's own name for itself. */
  client: string;
  permit?: Permit;
  /** Over HTTP. */
  address?: string;
  /** Whether the user can be asked a question. */
  canAsk: boolean;
  answer?: UserAnswer;
  signal?: AbortSignal;
  onProgress?: (message: string) => void;
  onRecord?: (record: CallRecord) => void;
}

/** Who asks for a look that is no tool call. */
export type Asker = Pick<Request, "caller" | "client" | "permit" | "address">;

/** A walk hands back a cursor after this share of a call's time, which leaves the rest for what is under way. */
const WALKING_SHARE = 0.7;
/** Likewise for a wait on a process. */
const WAITING_SHARE = 0.93;
const HEARTBEAT_MS = 2000;

export class Pipeline {
  readonly #options: PipelineOptions;
  readonly #running = new Set<Job>();

  readonly watches: Watches;

  constructor(options: PipelineOptions) {
    this.#options = options;
    this.watches = new Watches(options.maxWatchers);
  }

  async call(request: Request): Promise<Reply | Question> {
    const fitter = new Fitter(this.#options.maxResultTokens, request);
    const trail = new CallTrail();
    const ending = await this.#answer(request, fitter, trail).catch((error: unknown) => this.#explained(error));
    if (!trail.hasJob) this.#record(request, trail, ending);
    const reply = ending instanceof ToolError ? fitter.error(ending) : ending;
    return "question" in reply ? reply : (this.#options.reshape?.(reply) ?? reply);
  }

  /** Lends a caller's guarded view to what only reads and is no tool, such as a resource. Throws a `ToolError`. */
  async look<T>(purpose: string, asker: Asker, use: (workspace: Workspace) => Promise<T>): Promise<T> {
    const trail = new CallTrail();
    let failure: ToolError | undefined;
    try {
      const request = { ...asker, canAsk: false };
      return await use(workspaceOf(await this.#contextFor(request, trail, new Work(), this.#options.maxResultTokens)));
    } catch (error) {
      failure = this.#explained(error);
      throw failure;
    } finally {
      this.#record({ ...asker, tool: purpose }, trail, failure);
    }
  }

  /** Resolves when no call is under way, not even as a job. */
  async settled(): Promise<void> {
    while (this.#running.size > 0) await Promise.all([...this.#running].map(({ outcome }) => outcome));
  }

  recover(): Promise<void> {
    return this.#options.journal.recover();
  }

  /** Starts building the index of the caller's roots, and does not wait for it. */
  async startIndex(caller: Caller, isUnclaimed: boolean): Promise<void> {
    const { reach, index, log } = this.#options;
    for (const root of usable(await reach.rootsFor(caller))) {
      const asking = { scope: { root, path: root, isFolder: true }, waitMs: 0, entersSkipped: false, isUnclaimed };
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

  async #answer(request: Request, fitter: Fitter, trail: CallTrail): Promise<Reply | Question> {
    const tool = offeredTool(request, this.#options);
    const cursor = heldCursor(request.args);
    const known = cursor && request.caller.held?.get(cursor.id);
    const held = known?.tool === tool.name && known.permit === request.permit?.key ? known : undefined;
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
    const job = held?.job ?? this.#start(tool, parsed, request, trail, fitter.rowTokens(parsed.given));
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

  #start(
    tool: Tool,
    parsed: ReturnType<typeof parseArguments>,
    request: Request,
    trail: CallTrail,
    resultTokens: number,
  ): Job {
    const controller = new AbortController();
    const { masks } = this.#options.hosts;
    const mask = (text: string): string =>
      tool.effect === "acts" || "order" in tool ? masks.inOutput(text) : masks.inText(text);
    const onProgress = (message: string): void => {
      job.progress = mask(message);
      job.onProgress?.(job.progress);
    };
    const work = new Work({ signal: controller.signal, timeMs: this.#options.maxCallMs * WALKING_SHARE, onProgress });
    trail.hasJob = true;
    const outcome = this.#contextFor(request, trail, work, resultTokens)
      .then((context) => new Call(tool, parsed, context).run(request.answer))
      .catch((error: unknown) =>
        controller.signal.aborted && !(error instanceof ToolError) ? cancelled(tool) : this.#explained(error),
      )
      .then((unmasked) => {
        const ending = masked(unmasked, mask);
        this.#running.delete(job);
        this.#record(request, trail, ending);
        return ending;
      });
    const job: Job = { outcome, controller };
    this.#running.add(job);
    return job;
  }

  async #contextFor(
    { caller, client, permit, canAsk }: Asker & Pick<Request, "canAsk">,
    trail: CallTrail,
    work: Work,
    resultTokens: number,
  ): Promise<CallContext> {
    const { reach, journal, maxCallMs, readOnly, maxFileSize, maxMediaSize, maxKeptSize, toolNames, catalog } =
      this.#options;
    const answerBy = performance.now() + maxCallMs * WAITING_SHARE;
    const isAsSeen = caller.seen.atArrival();
    await journal.recover();
    const settings = { readOnly, maxFileSize, maxMediaSize, maxKeptSize, toolNames, catalog, resultTokens };
    const roots = await reach.rootsFor(caller, permit);
    return { ...this.#options, settings, roots, caller, client, permit, canAsk, isAsSeen, trail, work, answerBy };
  }

  #record(request: Asker & Pick<Request, "tool" | "onRecord">, trail: CallTrail, ending: Ending): void {
    const { caller, client, address, tool, onRecord } = request;
    const { observers } = this.#options;
    if (!onRecord && observers.length === 0) return;
    const record = trail.record(
      { principal: caller.principal, client: client || undefined, address, tool: clipped(tool, 60) },
      ending,
    );
    for (const observe of [...observers, onRecord]) observe?.(record);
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
