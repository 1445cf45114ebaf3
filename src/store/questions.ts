/** Questions that wait for the user. Each is a row under a random ticket, so an answer can be neither forged nor used twice. */
import { randomId } from "../base/hash.ts";
import { LIMITS } from "../base/limits.ts";
import type { Database } from "./database.ts";

/** `asked`: in the client. The others are `haft approve`'s. */
export type QuestionState = "asked" | "waiting" | "approved" | "declined";

export interface StoredQuestion {
  ticket: string;
  principal: string;
  caller: string;
  /** A digest of the tool and its arguments. */
  call: string;
  /** What a yes would allow. */
  subject: string;
  text: string;
  state: QuestionState;
}

export class Questions {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  add({ principal, caller, call, subject, text, state }: Omit<StoredQuestion, "ticket">): string {
    const ticket = randomId(16);
    this.#database.transaction(() => {
      this.#database.run(
        `DELETE FROM questions WHERE expires < ?1 OR (caller = ?2 AND call = ?3 AND state = 'waiting')
           OR ticket IN (SELECT ticket FROM questions WHERE caller = ?2 ORDER BY expires DESC LIMIT -1 OFFSET ?4)`,
        Date.now(),
        caller,
        call,
        LIMITS.waitingConfirmations - 1,
      );
      this.#database.run(
        "INSERT INTO questions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        ticket,
        principal,
        caller,
        call,
        subject,
        text,
        state,
        Date.now() + LIMITS.confirmationMs,
      );
    });
    return ticket;
  }

  about(caller: string, call: string): StoredQuestion[] {
    return this.#database.all(
      "SELECT * FROM questions WHERE caller = ? AND call = ? AND expires >= ?",
      caller,
      call,
      Date.now(),
    );
  }

  waiting(): StoredQuestion[] {
    const sql = "SELECT * FROM questions WHERE state = 'waiting' AND expires >= ? ORDER BY expires";
    return this.#database.all(sql, Date.now());
  }

  /** False if the question has expired or been replaced meanwhile. */
  answer(ticket: string, state: "approved" | "declined"): boolean {
    const sql = "UPDATE questions SET state = ?, expires = ? WHERE ticket = ? AND state = 'waiting' AND expires >= ?";
    return this.#database.run(sql, state, Date.now() + LIMITS.confirmationMs, ticket, Date.now()).changes > 0;
  }

  /** True for only one of any number of takers. */
  take(ticket: string): boolean {
    return this.#database.run("DELETE FROM questions WHERE ticket = ?", ticket).changes > 0;
  }
}
