/** Ends changes that did not end by themselves: one that failed just now, or one whose process died. */
import { isHostFailure, messageOf, ToolError } from "../base/errors.ts";
import { abridged } from "../base/format.ts";
import { aliasOf } from "../base/host-paths.ts";
import { folded } from "../base/lineage.ts";
import type { Log } from "../base/log.ts";
import type { Step } from "../base/plan.ts";
import type { Host } from "../hosts/host.ts";
import type { HeldLock } from "../store/locks.ts";
import type { Store } from "../store/store.ts";
import type { History } from "./history.ts";
import type { Images } from "./images.ts";
import { temporaryPath, topmostRemovals } from "./layout.ts";
import { Rollback } from "./rollback.ts";
import { purge } from "./trash.ts";

const RETRY_MS = 2000;

export class Recovery {
  readonly #store: Store;
  readonly #history: History;
  readonly #images: Images;
  readonly #host: Host;
  readonly #log: Log;
  /** By lock token: recoveries that failed here, and why. */
  readonly #failures = new Map<string, { at: number; error: ToolError }>();

  constructor(store: Store, history: History, images: Images, host: Host, log: Log) {
    this.#store = store;
    this.#history = history;
    this.#images = images;
    this.#host = host;
    this.#log = log;
  }

  /**
   * Returns once no dead process's change is left half done, apart from those that cannot be mended now.
   * A change that touches a remote host waits for the call that names that host, so a dead one holds up no other.
   */
  async settleAll(alias?: string): Promise<void> {
    const { locks } = this.#store;
    const isDue = ({ keys }: HeldLock): boolean => {
      const aliases = (JSON.parse(keys) as string[]).flatMap(
        (key) => aliasOf(key.replaceAll("/", this.#host.paths.sep), this.#host.paths) ?? [],
      );
      return alias === undefined ? aliases.length === 0 : aliases.includes(folded(alias));
    };
    for (let waiting = true; waiting; ) {
      waiting = false;
      for (const lock of locks.all()) {
        if (!(lock.recovering || this.#isOrphan(lock)) || !isDue(lock)) continue;
        if (!this.#isOrphan(lock)) waiting ||= lock.recovering === 1;
        else if (
          (alias !== undefined || Date.now() - (this.#failures.get(lock.token)?.at ?? 0) > RETRY_MS) &&
          (await this.#settle(lock)) === "taken"
        )
          waiting = true;
      }
      if (waiting) await locks.sleep();
    }
  }

  /** Clears a lock out of the way if its owner is dead. Throws if its change cannot be taken back. */
  async clear(lock: HeldLock): Promise<void> {
    if (this.#isOrphan(lock) && (await this.#settle(lock)) === "failed") throw this.#failures.get(lock.token)?.error;
  }

  /** Throws if the files could not be put back; the lock then stays, for a later try. */
  async rollBack(id: number, token: string, begun?: number): Promise<void> {
    const rollback = new Rollback(this.#history.steps(id), this.#host, this.#images, token);
    await rollback.run(begun);
    if (rollback.leftAlone.length > 0) {
      this.#log(
        "warning",
        `rolled back change ${id}, but kept what another program has done since to ${abridged(rollback.leftAlone, 10)}`,
      );
    }
    this.#history.forget(id);
  }

  /** Clears away what a committed change set aside. */
  async purge(id: number, token: string, steps: readonly Step[]): Promise<void> {
    const { paths } = this.#host;
    for (const position of topmostRemovals(steps, paths).keys()) {
      await purge(this.#host, temporaryPath(steps[position] as Step, position, token, paths));
    }
    this.#history.setState(id, "done");
  }

  /** Leaves a lock of this process for a later call, or another process, to settle. */
  abandon(token: string, cause: unknown): ToolError {
    const problem = `An interrupted change to these files is not cleared up yet (${messageOf(cause)})`;
    const error = new ToolError(
      isHostFailure(cause) ? cause.code : "IO_ERROR",
      problem,
      "Mend that; Haft then finishes by itself.",
      cause,
    );
    this.#failures.set(token, { at: Date.now(), error });
    this.#log("error", error.message);
    try {
      this.#store.locks.abandon(token);
    } catch {
      // The lock then stays in this process's name, and `#failures` has it tried again here.
    }
    return error;
  }

  hasAbandoned(token: string): boolean {
    return this.#failures.has(token);
  }

  #isOrphan({ token, owner }: HeldLock): boolean {
    const { owners } = this.#store;
    return owner === owners.self ? this.#failures.has(token) : !owners.isAlive(owner);
  }

  async #settle(lock: HeldLock): Promise<"settled" | "taken" | "failed"> {
    const { locks, database } = this.#store;
    // This runs before every call, which must not all wait for a locked database.
    await database.whenFree(RETRY_MS / 4);
    if (!locks.adopt(lock)) return "taken";
    this.#failures.delete(lock.token);
    try {
      const change = lock.change === null ? undefined : this.#history.get(lock.change);
      if (change?.state === "purging") await this.purge(change.id, lock.token, this.#history.steps(change.id));
      if (change?.state === "running") {
        await this.rollBack(change.id, lock.token);
        this.#log("notice", `rolled back change ${change.id} (${change.tool}), which had been cut off`);
      }
      locks.release(lock.token);
      return "settled";
    } catch (error) {
      this.abandon(lock.token, error);
      return "failed";
    }
  }
}
