/** Hashes files where they lie. Those that are asked for together take one program, and one wait. */

import { setImmediate as nextTurn } from "node:timers/promises";
import type { TaskContext } from "../../base/task-context.ts";
import { quoted } from "../../text/shell-words.ts";
import { commandLines } from "../local/ripgrep.ts";
import type { Channels } from "./channels.ts";
import { OPERAND_CHARACTERS, outputOf } from "./scripts.ts";

export class RemoteHashes {
  readonly #channels: Channels;
  readonly #waiting = new Map<TaskContext, { paths: string[]; hashes: Promise<Map<string, string>> }>();
  readonly #last = new WeakMap<TaskContext, Promise<unknown>>();

  constructor(channels: Channels) {
    this.#channels = channels;
  }

  /** Undefined if the host cannot tell. It cannot for a name that `sha256sum` escapes. */
  async of(path: string, task: TaskContext): Promise<string | undefined> {
    const batch = this.#waiting.get(task) ?? { paths: [] as string[], hashes: this.#next(task) };
    this.#waiting.set(task, batch);
    if (!path.includes("\n")) batch.paths.push(path.slice(1));
    return (await batch.hashes).get(path);
  }

  /** One program at a time, or paths that trickle in would take a channel each, which Dropbear does not bear. */
  #next(task: TaskContext): Promise<Map<string, string>> {
    const hashes = Promise.allSettled([this.#last.get(task), nextTurn()]).then(() => this.#hash(task));
    this.#last.set(task, hashes);
    return hashes;
  }

  async #hash(task: TaskContext): Promise<Map<string, string>> {
    const { paths = [] } = this.#waiting.get(task) ?? {};
    this.#waiting.delete(task);
    const scripts = [...commandLines(paths, OPERAND_CHARACTERS)].map((names) => `$sum ${names.map(quoted).join(" ")}`);
    const choose = 'cd /; sum=sha256sum; command -v $sum >/dev/null || sum="shasum -a 256"';
    const output = await outputOf(this.#channels, [choose, ...scripts].join("\n"), task);
    return new Map(
      [...output.toString().matchAll(/^([\da-f]{64}) [ *]\.(.*)$/gm)].map(([, hash, path]) => [
        path as string,
        hash as string,
      ]),
    );
  }
}
