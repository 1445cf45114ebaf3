import { messageOf } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import type { Host } from "../hosts/host.ts";
import { Store } from "../store/store.ts";
import { Journal, type JournalLimits } from "./journal.ts";

export interface JournalOptions extends JournalLimits {
  stateDir: string;
}

/** Opens the journal on first use, so that reading needs neither SQLite nor a state folder that works. */
export class LazyJournal {
  readonly #options: JournalOptions;
  readonly #host: Host;
  readonly #log: Log;
  #opening?: Promise<Journal>;
  #opened?: Journal;
  #lastComplaint?: string;

  constructor(options: JournalOptions, host: Host, log: Log) {
    this.#options = options;
    this.#host = host;
    this.#log = log;
  }

  get exists(): boolean {
    return Store.existsIn(this.#options.stateDir);
  }

  open(): Promise<Journal> {
    this.#opening ??= Store.open(this.#options.stateDir).then(
      (store) => {
        this.#opened = new Journal(store, this.#host, this.#options, this.#log);
        return this.#opened;
      },
      (error: unknown) => {
        this.#opening = undefined;
        throw error;
      },
    );
    return this.#opening;
  }

  /** Rolls back what dead processes left half done. Runs before every call, and for each host that it names. */
  async recover(alias?: string): Promise<void> {
    if (!this.exists) {
      // If the state folder was removed, changes must not go on into a file that nobody can open.
      if (this.#opened) [this.#opening, this.#opened] = [undefined, undefined];
      return;
    }
    try {
      await (await this.open()).recovery.settleAll(alias);
    } catch (error) {
      if (messageOf(error) !== this.#lastComplaint) this.#log("error", messageOf(error));
      this.#lastComplaint = messageOf(error);
    }
  }

  close(): void {
    this.#opened?.store.close();
  }
}
