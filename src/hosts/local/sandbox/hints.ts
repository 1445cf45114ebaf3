/** A program blames the disk or the network for what the sandbox refuses, which invites a retry. These name the cause. */
import { MIB } from "../../../base/limits.ts";

const FILES = {
  sign: /Device or resource busy|Read-only file system|Permission denied|EACCES|EROFS|EBUSY/i,
  hint: "The sandbox hides or protects some paths. Only the user can open them, with --allow or --sandbox-write.",
};
const NETWORK = {
  sign: /Failed to connect|Connection refused|ECONNREFUSED|EAI_AGAIN|ENOTFOUND|ENETUNREACH|resolve host|name resolution|Network is unreachable|No matching distribution|Temporary failure resolving/i,
  hint: "The sandbox has no network, not even to another command, unless the user sets --sandbox-network.",
};
const LEFT_RUNNING = "In the sandbox, what & starts ends with its command; use background.";

export class Hints {
  readonly found = new Set<string>();
  readonly #kinds: (typeof FILES)[];
  #room = MIB;

  /** `hidden` has the names of the files that the sandbox covers. */
  constructor(command: string, hasNetwork: boolean, hidden: readonly string[]) {
    this.#kinds = hasNetwork ? [FILES] : [FILES, NETWORK];
    // A test such as `[ -f .env ]` fails without a word.
    const words = new Set(command.split(/[\s/'"=<>;|&()]+/));
    if (hidden.some((name) => words.has(name))) this.found.add(FILES.hint);
    if (/\s&(\s|$)/.test(command) && !/\b(wait|kill)\b/.test(command)) this.found.add(LEFT_RUNNING);
  }

  see(output: Buffer): void {
    if (this.#room < 0) return;
    this.#room -= output.length;
    for (const { sign, hint } of this.#kinds) if (sign.test(output.toString("latin1"))) this.found.add(hint);
  }
}
