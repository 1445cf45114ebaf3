/** Over HTTP the principal is the caller, whichever connection or session its requests come by. */
import { LIMITS } from "../base/limits.ts";
import type { MemoryStore } from "../store/store.ts";
import { Caller } from "../workspace/caller.ts";

export class Callers {
  /** The least recently seen first. */
  readonly #byPrincipal = new Map<string, Caller>();
  readonly #shared?: MemoryStore;
  readonly #replica?: string;

  constructor(shared?: MemoryStore, replica?: string) {
    [this.#shared, this.#replica] = [shared, replica];
  }

  of(principal: string): Caller {
    const caller =
      this.#byPrincipal.get(principal) ??
      new Caller({ principal, id: principal, canCallAgain: true, shared: this.#shared, replica: this.#replica });
    this.#byPrincipal.delete(principal);
    if (this.#byPrincipal.size >= LIMITS.httpCallers) this.#forgetOne();
    this.#byPrincipal.set(principal, caller);
    return caller;
  }

  #forgetOne(): void {
    for (const [principal, { processes }] of this.#byPrincipal) {
      const kept = [...processes.kept.values()];
      if (kept.some(({ isAlive }) => isAlive)) continue;
      for (const { output } of kept) output.close();
      this.#byPrincipal.delete(principal);
      return;
    }
  }
}
