/** Confirmations that wait for the user. Each has a random ticket, so an answer can be neither forged nor used twice. */

export interface StoredConfirmation {
  ticket: string;
  principal: string;
  caller: string;
  /** A digest of the tool and its arguments. */
  call: string;
  /** What a yes would allow. */
  subject: string;
  text: string;
  /** `asked` means in the client. The other states belong to `haft approve`. */
  state: "asked" | "waiting" | "approved" | "declined";
}

/** Expired ones are never returned. */
export interface ConfirmationStore {
  /** Returns its ticket. It replaces one that waits for the same call. */
  add(confirmation: Omit<StoredConfirmation, "ticket">): Promise<string>;
  about(caller: string, call: string): Promise<StoredConfirmation[]>;
  /** The oldest first. */
  waiting(): Promise<StoredConfirmation[]>;
  /** False if it has expired or been replaced meanwhile. */
  answer(ticket: string, state: "approved" | "declined"): Promise<boolean>;
  /** Removes it. True for only one of any number of takers. */
  take(ticket: string): Promise<boolean>;
}
