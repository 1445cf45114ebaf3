/** Runs plans as transactions: lock, recheck, record, apply, commit; or roll back. */
import { isHostFailure, messageOf, ToolError } from "../base/errors.ts";
import { folded } from "../base/lineage.ts";
import type { Log } from "../base/log.ts";
import { isRemoval, type Plan, pathsOf } from "../base/plan.ts";
import type { Work } from "../base/work.ts";
import type { Host } from "../hosts/host.ts";
import type { Lock } from "../store/locks.ts";
import type { Store } from "../store/store.ts";
import { Application } from "./apply.ts";
import { type Author, History } from "./history.ts";
import { Images } from "./images.ts";
import { Intent } from "./intent.ts";
import { Recovery } from "./recovery.ts";

export interface JournalLimits {
  maxAgeMs: number;
  maxSize: number;
}

const PRUNE_INTERVAL_MS = 60_000;
/** Pruning reads the whole history, so it waits until the journal has grown by this share of its limit. */
const PRUNE_GROWTH = 0.05;

/** Spellings that a disk may treat as one file get one key, and so do hard links. */
export function lockKeys(plan: Plan): string[] {
  return plan.steps.flatMap((step) => [
    ...pathsOf(step).map((path) => folded(path).replaceAll("\\", "/")),
    ...(step.before?.kind === "file" && step.before.inode ? [step.before.inode] : []),
  ]);
}

export class Journal {
  readonly store: Store;
  readonly history: History;
  readonly images: Images;
  readonly recovery: Recovery;
  readonly #host: Host;
  readonly #limits: JournalLimits;
  readonly #log: Log;
  /** Locks that this process has taken and not yet released. */
  readonly #held = new Set<string>();
  #lastPruned = -Infinity;
  #growth = 0;

  constructor(store: Store, host: Host, limits: JournalLimits, log: Log) {
    this.store = store;
    this.history = new History(store.database);
    this.images = new Images(store);
    this.recovery = new Recovery(store, this.history, this.images, host, log);
    this.#host = host;
    this.#limits = limits;
    this.#log = log;
  }

  async lock(keys: readonly string[], work: Work): Promise<Lock> {
    for (;;) {
      await this.store.database.whenFree();
      const outcome = this.store.locks.tryTake(keys);
      if ("taken" in outcome) {
        this.#held.add(outcome.taken.token);
        return outcome.taken;
      }
      await this.recovery.clear(outcome.blockedBy);
      await this.store.locks.sleep();
      await work.pause(() => "waiting for another change to these files");
    }
  }

  unlock({ token }: Lock): void {
    if (!this.#held.delete(token) || this.recovery.hasAbandoned(token)) return;
    try {
      this.store.locks.release(token);
    } catch (error) {
      this.recovery.abandon(token, error);
    }
  }

  /** Returns the change's number. Throws `OutOfDate`, with the lock still held, if the plan must be made again. */
  async commit(plan: Plan, author: Author, lock: Lock, work: Work): Promise<number> {
    const { store, history, images, recovery } = this;
    const context = { store, history, images, host: this.#host, token: lock.token, work };
    const intent = new Intent(plan, author, context);
    const application = new Application(plan.steps, {
      ...context,
      recordHash: (position) => intent.recordHash(position),
      coverInPlace: (position, bytes) => intent.coverInPlace(position, bytes),
    });
    const purges = plan.steps.some(isRemoval);
    let id: number;
    try {
      id = await intent.record();
      await application.run();
      const finish = (): void => {
        history.setState(id, purges ? "purging" : "done");
        if (plan.undoes !== undefined) history.markUndone(plan.undoes, id);
        if (plan.permanent) images.release(id);
        if (!purges) store.locks.release(lock.token);
      };
      await store.database.whenFree();
      store.database.transaction(finish, { durable: true });
    } catch (error) {
      throw await this.#takeBack(intent, lock, application.begun, error);
    }
    if (purges)
      await recovery.purge(id, lock.token, plan.steps).catch((error: unknown) => recovery.abandon(lock.token, error));
    else this.#held.delete(lock.token);
    this.#pruneIfDue(plan.permanent ? Infinity : intent.size);
    return id;
  }

  /** Returns the error to report. */
  async #takeBack(intent: Intent, { token }: Lock, begun: number, cause: unknown): Promise<unknown> {
    if (intent.id === undefined) return cause;
    try {
      await this.recovery.rollBack(intent.id, token, begun);
      this.#pruneIfDue(intent.size);
      return cause;
    } catch (error) {
      const { problem, next } = this.recovery.abandon(token, error);
      if (isHostFailure(cause))
        return new ToolError(
          cause.code,
          `${cause.problem} The change was cut off.`,
          "It is rolled back at the next contact; then retry.",
        );
      return new ToolError("IO_ERROR", `The change failed (${messageOf(cause)})\n${problem}`, next);
    }
  }

  #pruneIfDue(growth: number): void {
    const { maxAgeMs, maxSize } = this.#limits;
    this.#growth += growth;
    if (this.#growth < maxSize * PRUNE_GROWTH && Date.now() - this.#lastPruned < Math.min(PRUNE_INTERVAL_MS, maxAgeMs))
      return;
    [this.#growth, this.#lastPruned] = [0, Date.now()];
    try {
      this.store.database.transaction(() => {
        this.history.forgetOld(Date.now() - maxAgeMs, maxSize);
        this.images.removeUnused();
      });
      this.store.database.shrink();
    } catch (error) {
      this.#log("warning", `the journal was not pruned: ${messageOf(error)}`);
    }
  }
}
