/** Runs plans as transactions: lock, recheck, record, apply, commit; or roll back. */

import { isHostFailure, messageOf, ToolError } from "../base/errors.ts";
import { randomId } from "../base/hash.ts";
import type { Log } from "../base/log.ts";
import { folded } from "../base/paths.ts";
import { isRemoval, type Plan, pathsOf } from "../base/plan.ts";
import type { TaskContext } from "../base/task-context.ts";
import type { Host } from "../hosts/host.ts";
import type { Author, NewChange } from "../store/changes.ts";
import type { Lock } from "../store/locks.ts";
import { covered } from "../store/locks.ts";
import type { Store } from "../store/store.ts";
import { PlanApplier } from "./apply.ts";
import { fenced } from "./fence.ts";
import { Intent } from "./intent.ts";
import { Recovery } from "./recovery.ts";

export interface JournalLimits {
  maxAgeMs: number;
  maxSize: number;
}

const POLL_MS = 4;
/** Where the store wakes those who wait. */
const RARER_POLLS = 15;
const PRUNE_INTERVAL_MS = 60_000;
/** Pruning reads the whole history, so it waits until the journal has grown by this share of its limit. */
const PRUNE_GROWTH = 0.05;

/** Spellings that a disk may treat as one file get one key, and so do hard links. */
function lockKeys(plan: Plan): string[] {
  return plan.steps.flatMap((step) => [
    ...pathsOf(step).map((path) => folded(path).replaceAll("\\", "/")),
    ...(step.before?.kind === "file" && step.before.inode ? [step.before.inode] : []),
  ]);
}

/** A call's lock. It is kept while the call plans again, which is what lets two rival edits both succeed. */
export interface LockHolder {
  lock?: Lock;
}

export class Journal {
  readonly recovery: Recovery;
  readonly #store: Store;
  readonly #host: Host;
  readonly #limits: JournalLimits;
  readonly #log: Log;
  /** Wakes the calls that wait for a lock, the longest waiter first. */
  readonly #sleepers = new Set<() => void>();
  #lastPruned = -Infinity;
  #growth = 0;

  constructor(store: Store, host: Host, limits: JournalLimits, log: Log) {
    this.recovery = new Recovery(store, host, log);
    this.#store = store;
    this.#host = host;
    this.#limits = limits;
    this.#log = log;
    store.replicas?.onUnlock(() => this.#wakeOne());
  }

  /** Returns the change's number. Throws `OutOfDate`, with the lock still held, if the plan must be made again. */
  async commit(
    plan: Plan,
    author: Author & Pick<NewChange, "details">,
    holder: LockHolder,
    task: TaskContext,
  ): Promise<number> {
    const token = await this.#lock(lockKeys(plan), holder, task);
    const context = { store: this.#store, host: fenced(this.#host, this.#store, token), token, task };
    const intent = new Intent(plan, author, context);
    const application = new PlanApplier(plan.steps, {
      ...context,
      recordHash: (position) => intent.recordHash(position),
      recordInPlaceWrite: (position, bytes) => intent.recordInPlaceWrite(position, bytes),
    });
    const purges = plan.steps.some(isRemoval);
    let id: number;
    try {
      id = await intent.record();
      await application.run();
      await this.#store.changes.finish(id, purges ? "purging" : "done");
    } catch (error) {
      throw await this.#takeBack(intent, token, application.begun, error);
    }
    const isUnpurged =
      purges &&
      (await this.recovery.purge(id, token, plan.steps).catch((error: unknown) => this.recovery.failed(token, error)));
    // A change that is done has released its lock.
    if (!isUnpurged) holder.lock = undefined;
    await this.unlock(holder);
    await this.pruneIfDue(plan.permanent ? Infinity : intent.size);
    return id;
  }

  /** Runs an action while no other process runs one under this key. */
  async exclusively<T>(key: string, task: TaskContext, action: () => Promise<T>): Promise<T> {
    const holder: LockHolder = {};
    await this.#lock([key], holder, task);
    return action().finally(() => this.unlock(holder));
  }

  async unlock(holder: LockHolder): Promise<void> {
    const { lock } = holder;
    holder.lock = undefined;
    if (lock) await this.recovery.release(lock.token);
    this.#wakeOne();
  }

  #wakeOne(): void {
    const [wake] = this.#sleepers;
    wake?.();
  }

  async #lock(keys: string[], holder: LockHolder, task: TaskContext): Promise<string> {
    if (holder.lock && !covered(keys, holder.lock.keys).includes(false)) return holder.lock.token;
    if (holder.lock) await this.unlock(holder);
    for (const lock = { token: randomId(6), keys }; ; ) {
      const rival = await this.#store.locks.take(lock).catch((error: unknown) => {
        // A store that has fallen silent may yet take it.
        void this.recovery.release(lock.token);
        throw error;
      });
      if (!rival) {
        holder.lock = lock;
        return lock.token;
      }
      await this.recovery.clear(rival);
      await this.#sleep();
      await task.pause(() => `waiting for another change to these files, on ${rival.owner.replace(/.*@/, "")}`);
    }
  }

  /** Returns when a lock is known to be released; or soon, since other processes may send no word. */
  #sleep(): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(
        wake,
        (POLL_MS * (1 + Math.random()) + this.#sleepers.size) * (this.#store.replicas ? RARER_POLLS : 1),
      );
      this.#sleepers.add(wake);
    });
  }

  /** Returns the error to report. */
  async #takeBack({ id, size }: Intent, token: string, begun: ReadonlySet<number>, cause: unknown): Promise<unknown> {
    if (id === undefined) return cause;
    try {
      if (((await this.#store.changes.get(id))?.state ?? "running") !== "running")
        return new ToolError("TIMEOUT", `Change ${id} was made, but its record came late.`, "Do not repeat it.");
      await this.recovery.rollBack(id, token, begun);
      await this.pruneIfDue(size);
      return cause;
    } catch (error) {
      const { problem, next } = this.recovery.failed(token, error);
      if (cause instanceof ToolError && cause.code === "UNAVAILABLE" && this.#store.replicas)
        return new ToolError(
          cause.code,
          `${cause.problem} Change ${id} will be whole, or rolled back.`,
          "Look at undo with list: true before you repeat it.",
        );
      if (!isHostFailure(cause))
        return new ToolError("IO_ERROR", `The change failed (${messageOf(cause)})\n${problem}`, next);
      const cutOff = `${cause.problem} The change was cut off.`;
      return new ToolError(cause.code, cutOff, "It is rolled back at the next contact; then retry.");
    }
  }

  async pruneIfDue(growth: number): Promise<void> {
    const { maxAgeMs, maxSize } = this.#limits;
    this.#growth += growth;
    if (this.#growth < maxSize * PRUNE_GROWTH && Date.now() - this.#lastPruned < Math.min(PRUNE_INTERVAL_MS, maxAgeMs))
      return;
    [this.#growth, this.#lastPruned] = [0, Date.now()];
    await this.#store.changes
      .prune(Date.now() - maxAgeMs, maxSize)
      .catch((error: unknown) => this.#log("warning", `the journal was not pruned: ${messageOf(error)}`));
  }
}
