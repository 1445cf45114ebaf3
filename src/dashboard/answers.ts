/** The calls that have been answered here, and what has become of them. The store forgets one once it is used. */

import { ToolError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { ConfirmationStore, StoredConfirmation } from "../store/confirmations.ts";

export interface Answered extends Pick<StoredConfirmation, "ticket" | "principal" | "text"> {
  isApproved: boolean;
  /** Whether the agent has repeated the call. */
  isUsed: boolean;
  /** Until when it can. */
  until: number;
}

const KEPT = 10;

export class Answers {
  readonly #store: ConfirmationStore;
  /** The newest first. */
  #answered: (Answered & StoredConfirmation)[] = [];

  constructor(store: ConfirmationStore) {
    this.#store = store;
  }

  async give(ticket: string, isApproved: boolean): Promise<void> {
    if (this.#answered.some((each) => each.ticket === ticket && each.isApproved === isApproved)) return;
    const until = Date.now() + LIMITS.confirmationMs;
    const asked = (await this.#store.waiting()).find((each) => each.ticket === ticket);
    if (!asked || !(await this.#store.answer(ticket, isApproved ? "approved" : "declined")))
      throw new ToolError(
        "STALE",
        "That call no longer waits, so this answer did not count.",
        "Look at the list once more.",
      );
    this.#answered = [{ ...asked, isApproved, isUsed: false, until }, ...this.#answered].slice(0, KEPT);
  }

  async all(): Promise<Answered[]> {
    for (const each of this.#answered.filter(({ isUsed, until }) => !isUsed && until > Date.now()))
      each.isUsed = !(await this.#store.about(each.caller, each.call)).some(({ ticket }) => ticket === each.ticket);
    return this.#answered.map(({ ticket, principal, text, isApproved, isUsed, until }) => ({
      ticket,
      principal,
      text,
      isApproved,
      isUsed,
      until,
    }));
  }
}
