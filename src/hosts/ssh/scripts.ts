/** Runs scripts in a host's `sh`. They go in on stdin, so neither the login shell nor a length limit has a say in them. */

import { randomId } from "../../base/hash.ts";
import type { TaskContext } from "../../base/task-context.ts";
import { type Channels, connectionLost, type Opened } from "./channels.ts";
import type { Channel } from "./transport.ts";

/** Well within any host's limit for a command line. */
export const OPERAND_CHARACTERS = 60_000;

export interface Outcome {
  status: number;
  /** Both streams. */
  output: Buffer;
}

/** Splits a stream at a line that only Haft's own script can print: a random word, and a value. */
export class Marker {
  readonly #word = randomId(12);
  #held: Buffer = Buffer.alloc(0);

  /** The command that prints it. */
  print(value = ""): string {
    return `printf '\\001${this.#word}%s\\001' "${value}"`;
  }

  /** `value` and `after` are there once it has come. */
  split(chunk: Buffer): { before: Buffer; value?: string; after?: Buffer } {
    const bytes = this.#held.length > 0 ? Buffer.concat([this.#held, chunk]) : chunk;
    const opening = `\x01${this.#word}`;
    const start = bytes.indexOf(opening);
    const end = start < 0 ? -1 : bytes.indexOf(1, start + 1);
    if (end >= 0) {
      this.#held = Buffer.alloc(0);
      return {
        before: bytes.subarray(0, start),
        value: bytes.toString("latin1", start + opening.length, end),
        after: bytes.subarray(end + 1),
      };
    }
    const last = start < 0 ? bytes.lastIndexOf(1) : start;
    const mayOpen =
      start >= 0 || (last >= 0 && opening.startsWith(bytes.toString("latin1", last, last + opening.length)));
    this.#held = bytes.subarray(mayOpen ? last : bytes.length);
    return { before: bytes.subarray(0, mayOpen ? last : bytes.length) };
  }
}

/** A request that takes this long has hung, and holds up all behind it. */
const HUNG_MS = 120_000;

/** One shell that stays, for quick scripts. Many can be under way, so each costs one round trip. */
export class KeptShell {
  readonly #channel: Channel;
  readonly #waiting: {
    marker: Marker;
    parts: Buffer[];
    resolve(outcome: Outcome): void;
    reject(error: unknown): void;
  }[] = [];
  readonly #watchdog: NodeJS.Timeout;
  #loss?: Error;
  /** What it has said outside of any script, as `sudo` does when it refuses. */
  complaints = "";

  constructor(alias: string, { channel, closed, dropConnection }: Opened) {
    this.#channel = channel;
    this.#watchdog = setTimeout(() => this.#waiting.length > 0 && dropConnection(), HUNG_MS).unref();
    channel.stderr.on("data", (chunk: Buffer) => (this.complaints = (this.complaints + chunk).slice(-300)));
    channel.on("data", (chunk: Buffer) => this.#receive(chunk));
    void closed.then(() => {
      clearTimeout(this.#watchdog);
      this.#loss = connectionLost(alias);
      for (const { reject } of this.#waiting.splice(0)) reject(this.#loss);
    });
  }

  /** It leaves the folder afterwards, so as to keep no disk from being unmounted. */
  run(script: string): Promise<Outcome> {
    if (this.#loss) return Promise.reject(this.#loss);
    const marker = new Marker();
    this.#channel.write(`{ ${script}\n} </dev/null 2>&1; ${marker.print("$?")}; cd /\n`);
    if (this.#waiting.length === 0) this.#watchdog.refresh();
    return new Promise((resolve, reject) => this.#waiting.push({ marker, parts: [], resolve, reject }));
  }

  #receive(chunk: Buffer): void {
    this.#watchdog.refresh();
    for (let rest: Buffer | undefined = chunk; rest?.length && this.#waiting[0]; ) {
      const { marker, parts, resolve } = this.#waiting[0];
      const { before, value, after } = marker.split(rest);
      parts.push(before);
      rest = after;
      if (value === undefined) continue;
      this.#waiting.shift();
      resolve({ status: Number(value), output: Buffer.concat(parts) });
    }
  }
}

/** The output of a slow script, on a channel of its own. It is stopped when the call is, or the reader has had enough. */
export async function* streamed(
  channels: Channels,
  script: string,
  task: TaskContext,
): AsyncGenerator<Buffer, { status: number; complaints: string }> {
  const { channel, closed } = await channels.open({ command: "exec sh" });
  const [start, end] = [new Marker(), new Marker()];
  // A closed channel does not stop a program that prints nothing.
  const watcher = "exec 3<&0; { read -r x <&3; kill 0; } >/dev/null 2>&1 & w=$!";
  // Complaints follow the output, so that a profile's own cannot mix with them.
  const run = `${start.print()}; { c=$({ ${script}\n} </dev/null 2>&1 >&4); s=$?; } 4>&1; ${end.print("$s")}; printf %s "$c"`;
  const stop = (): void => void channel.end().destroy();
  task.signal.addEventListener("abort", stop);
  channel.stderr.resume();
  channel.write(`{ LC_ALL=C; export LC_ALL; ${watcher}; ${run}; kill $w; exit; }\n`);
  void closed.then(() => channel.push(null));
  let [hasStarted, status, complaints] = [false, undefined as string | undefined, ""];
  try {
    task.signal.throwIfAborted();
    for await (const chunk of channel as AsyncIterable<Buffer>) {
      const rest: Buffer | undefined = hasStarted ? chunk : start.split(chunk).after;
      hasStarted = rest !== undefined;
      if (!rest) continue;
      const { before, value, after } =
        status === undefined ? end.split(rest) : { before: undefined, value: status, after: rest };
      if (before?.length) yield before;
      [status, complaints] = [value, complaints + (after?.toString() ?? "")];
    }
    task.signal.throwIfAborted();
    if (status === undefined) throw connectionLost(channels.alias);
    return { status: Number(status), complaints };
  } finally {
    task.signal.removeEventListener("abort", stop);
    stop();
  }
}

export async function outputOf(channels: Channels, script: string, task: TaskContext): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of streamed(channels, script, task)) chunks.push(chunk);
  return Buffer.concat(chunks);
}
