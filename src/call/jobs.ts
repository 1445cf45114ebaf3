/** A call that outlasts its time answers with a cursor, and goes on as a job. A call with that cursor waits for it again. */

import { ToolError } from "../base/errors.ts";
import { randomId } from "../base/hash.ts";
import type { Log } from "../base/log.ts";
import { TaskContext } from "../base/task-context.ts";
import type { Tool } from "../tools/tool.ts";
import type { Call, CallStep, Outcome } from "./call.ts";
import { asToolError } from "./call.ts";
import { expired, Held, heldCursor, heldCursorIn } from "./held.ts";

/** A walk hands back a cursor after this share of a call's time, which leaves the rest for what is under way. */
const WALKING_SHARE = 0.7;
const HEARTBEAT_MS = 2000;

interface Job {
  outcome: Promise<Outcome>;
  controller: AbortController;
  progress?: string;
  onProgress?: (message: string) => void;
}

function cancelled({ mode }: Tool): ToolError {
  const problem = `The call was cancelled${mode === "acts" ? "" : ", and nothing was changed"}.`;
  return new ToolError("DECLINED", problem, "Call again if it is still wanted.");
}

export class Jobs {
  readonly #maxCallMs: number;
  readonly #log: Log;
  readonly #running = new Set<Job>();
  readonly #held = new Held<{ args: unknown; job?: Job }>();

  constructor(maxCallMs: number, log: Log) {
    this.#maxCallMs = maxCallMs;
    this.#log = log;
  }

  wrap(run: (call: Call, task: TaskContext) => Promise<Outcome>): CallStep {
    return async (call) => {
      const cursor = heldCursorIn(call.args);
      const held = cursor ? this.#held.get(call, cursor.id) : { args: call.args };
      if (!held) throw expired();
      held.job ??= this.#start({ ...call, args: held.args }, run);
      const outcome = await this.#awaitInTime(held.job, call);
      // What is no result has done nothing yet, so the cursor must start the call afresh.
      if (outcome && !("text" in outcome)) held.job = undefined;
      if (outcome) return outcome;
      const id = cursor?.id ?? randomId(5);
      this.#held.set(call, id, held, JSON.stringify(held.args ?? {}).length);
      const text = `Still running${held.job?.progress ? ` (${held.job.progress})` : ""}. The next call waits for it.`;
      return { text, data: { text }, notes: [], args: {}, repeatable: false, more: { cursor: heldCursor(id) } };
    };
  }

  /** Resolves when no call is under way. */
  async settled(): Promise<void> {
    while (this.#running.size > 0) await Promise.allSettled([...this.#running].map(({ outcome }) => outcome));
  }

  cancelAll(): Promise<void> {
    for (const { controller } of this.#running) controller.abort();
    return this.settled();
  }

  #start(call: Call, run: (call: Call, task: TaskContext) => Promise<Outcome>): Job {
    const controller = new AbortController();
    const { signal } = controller;
    const onProgress = (message: string): void => {
      job.progress = message;
      job.onProgress?.(message);
    };
    const outcome = run(call, new TaskContext({ signal, timeMs: this.#maxCallMs * WALKING_SHARE, onProgress }))
      .catch((error: unknown) => {
        throw signal.aborted && !(error instanceof ToolError) ? cancelled(call.tool) : asToolError(error, this.#log);
      })
      .finally(() => this.#running.delete(job));
    const job: Job = { outcome, controller };
    this.#running.add(job);
    call.auditWhenDone(outcome);
    return job;
  }

  /** Undefined if the call must answer before the job is done. Cancelling the call that waits cancels the job. */
  async #awaitInTime(job: Job, { signal, onProgress, caller }: Call): Promise<Outcome | undefined> {
    const cancel = (): void => job.controller.abort();
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    job.onProgress = onProgress;
    const heartbeat = onProgress && setInterval(() => onProgress(job.progress ?? "working"), HEARTBEAT_MS);
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise((resolve, reject) => {
        if (caller.canCallAgain) timer = setTimeout(() => resolve(undefined), this.#maxCallMs);
        job.outcome.then(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      clearInterval(heartbeat);
      signal?.removeEventListener("abort", cancel);
      job.onProgress = undefined;
    }
  }
}
