/** Ends changes that did not end by themselves: one that failed just now, or one whose process died. */

import { setTimeout as delay } from "node:timers/promises";
import { isHostFailure, messageOf, ToolError } from "../base/errors.ts";
import { abridged } from "../base/format.ts";
import { aliasOf } from "../base/host-paths.ts";
import type { Log } from "../base/log.ts";
import { folded } from "../base/paths.ts";
import type { Step } from "../base/plan.ts";
import type { Host } from "../hosts/host.ts";
import type { HeldLock } from "../store/locks.ts";
import type { Store } from "../store/store.ts";
import { fenced } from "./fence.ts";
import { temporaryPath, topmostRemovals } from "./layout.ts";
import { Rollback } from "./rollback.ts";
import { purge } from "./trash.ts";
import { forSteps } from "./waves.ts";

const RETRY_MS = 2000;
const POLL_MS = 4;
/** How long a call waits for the store before it goes on without it. */
const PATIENCE_MS = 2000;

export class Recovery {
  readonly #store: Store;
  readonly #host: Host;
  readonly #log: Log;
  /** By lock token: when a recovery last failed here. */
  readonly #failedAt = new Map<string, number>();
  /** Locks of this process that the store could not be told to release. */
  readonly #unreleased = new Set<string>();
  /** Set while calls do not wait for the store. One of them at a time tries it again. */
  #slow?: { isTrying: boolean };
  #lastComplaint?: string;

  constructor(store: Store, host: Host, log: Log) {
    this.#store = store;
    this.#host = host;
    this.#log = log;
  }

  /**
   * Rolls back what dead processes left half done. It runs before every call, so it never fails, and gives up on a store
   * that is slow to answer. A change on an SSH host waits for the call that names that host.
   */
  beforeCall(alias?: string): Promise<void> {
    return new Promise((goOn) => {
      const slow = this.#slow;
      if (slow) goOn();
      if (slow?.isTrying) return;
      const giveUp = (): void => {
        this.#slow = { isTrying: true };
        goOn();
      };
      const watched = <T>(request: Promise<T>): Promise<T> => {
        const timer = setTimeout(giveUp, PATIENCE_MS);
        return request.finally(() => clearTimeout(timer));
      };
      if (slow) slow.isTrying = true;
      this.#settleAll(alias, watched)
        .then(() => (this.#slow = undefined))
        .catch((error: unknown) => {
          if (messageOf(error) !== this.#lastComplaint) this.#log("error", messageOf(error));
          this.#lastComplaint = messageOf(error);
          this.#slow &&= { isTrying: false };
        })
        .finally(goOn);
    });
  }

  /** Clears a lock out of the way if its owner is gone. Throws if its change cannot be taken back. */
  async clear(lock: HeldLock): Promise<void> {
    if (this.#unreleased.has(lock.token)) return this.#release(lock.token);
    const failure = lock.isOrphan && (await this.#store.locks.adopt(lock)) && (await this.#settle(lock));
    if (failure) throw failure;
  }

  /** Never fails: a lock that stays is released before a later call. */
  release(token: string): Promise<void> {
    return this.#release(token).catch((error: unknown) => this.#log("error", messageOf(error)));
  }

  /** Throws if the files could not be put back. */
  async rollBack(id: number, token: string, begun?: ReadonlySet<number>): Promise<void> {
    const rollback = new Rollback(
      await this.#store.changes.steps(id),
      fenced(this.#host, this.#store, token),
      this.#store,
      token,
    );
    await rollback.run(begun);
    const kept = abridged(rollback.leftAlone, 10);
    if (kept) this.#log("warning", `rolled back change ${id}, but kept what another program has done since to ${kept}`);
    await this.#store.changes.forget(id);
  }

  /** Clears away what a committed change set aside. */
  async purge(id: number, token: string, steps: readonly Step[]): Promise<void> {
    const { paths } = this.#host;
    await forSteps(steps, [...topmostRemovals(steps, paths).keys()], this.#host, (step, position) =>
      purge(fenced(this.#host, this.#store, token), temporaryPath(step, position, token, paths)),
    );
    await this.#store.changes.finish(id, "done");
  }

  /** Notes that a change could not be cleared up, and returns the error that says so. */
  failed(token: string, cause: unknown): ToolError {
    const problem = `An interrupted change to these files is not cleared up yet (${messageOf(cause)})`;
    const code = isHostFailure(cause) ? cause.code : "IO_ERROR";
    const error = new ToolError(code, problem, "Mend that; Haft then finishes by itself.", cause);
    this.#failedAt.set(token, Date.now());
    this.#log("error", error.message);
    return error;
  }

  async #release(token: string): Promise<void> {
    this.#unreleased.add(token);
    await this.#store.locks.release(token);
    this.#unreleased.delete(token);
  }

  async #settleAll(alias: string | undefined, watched: <T>(request: Promise<T>) => Promise<T>): Promise<void> {
    const { locks } = this.#store;
    const { paths } = this.#host;
    const isDue = ({ keys, token, isOrphan }: HeldLock): boolean => {
      const aliases = keys.flatMap((key) => aliasOf(key.replaceAll("/", paths.sep), paths) ?? []);
      if (alias !== undefined) return aliases.includes(folded(alias));
      return aliases.length === 0 && !(isOrphan && Date.now() - (this.#failedAt.get(token) ?? 0) < RETRY_MS);
    };
    for (const token of this.#unreleased) await watched(this.#release(token));
    for (let isWaiting = true; isWaiting; isWaiting && (await delay(POLL_MS))) {
      isWaiting = false;
      for (const lock of (await watched(locks.unsettled())).filter(isDue)) {
        if (lock.isOrphan && (await watched(locks.adopt(lock)))) await this.#settle(lock);
        else isWaiting = true;
      }
    }
  }

  /** For a lock that this process has adopted. Returns the failure, if it must stay. */
  async #settle({ token, change: id }: HeldLock): Promise<ToolError | undefined> {
    const { changes } = this.#store;
    this.#failedAt.delete(token);
    try {
      const change = id === null ? undefined : await changes.get(id);
      if (change?.state === "purging") await this.purge(change.id, token, await changes.steps(change.id));
      if (change?.state === "running") {
        await this.rollBack(change.id, token);
        this.#log("notice", `rolled back change ${change.id} (${change.tool}), which had been cut off`);
      }
      return undefined;
    } catch (error) {
      return this.failed(token, error);
    } finally {
      await this.release(token);
    }
  }
}
