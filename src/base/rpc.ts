/** Calls in both directions between two processes. A `ToolError` arrives as one. */
import { type ChildProcess, fork } from "node:child_process";
import { join } from "node:path";
import { type ErrorCode, messageOf, systemCode, ToolError } from "./errors.ts";

type Failure = { code?: ErrorCode; problem: string; next: string; system?: string; stack?: string };
type Message = { id: number; method: string; args: never[] } | { id: number; value?: unknown; failure?: Failure };

/** A child process, or its own `process`. */
export interface Port {
  on(event: "message", listener: (message: Message) => void): unknown;
  send(message: Message, done: () => void): unknown;
}

function failureOf(error: unknown): Failure {
  const { code, problem, next } =
    error instanceof ToolError ? error : { code: undefined, problem: messageOf(error), next: "" };
  return { code, problem, next, system: systemCode(error), stack: code ? undefined : (error as Error).stack };
}

export class Rpc {
  readonly #port: Port;
  readonly #pending = new Map<number, { resolve(value: unknown): void; reject(error: unknown): void }>();
  #lastId = 0;

  constructor(port: Port, methods: Record<string, (...args: never[]) => unknown>) {
    this.#port = port;
    port.on("message", async (message) => {
      const { id } = message;
      if ("method" in message) {
        try {
          this.#send({ id, value: await methods[message.method]?.(...message.args) });
        } catch (error) {
          this.#send({ id, failure: failureOf(error) });
        }
        return;
      }
      const [waiter, { value, failure }] = [this.#pending.get(id), message];
      this.#pending.delete(id);
      if (!failure) waiter?.resolve(value);
      else if (!failure.code) waiter?.reject(Object.assign(new Error(failure.problem), { stack: failure.stack }));
      else waiter?.reject(new ToolError(failure.code, failure.problem, failure.next, { code: failure.system }));
    });
  }

  call<T>(method: string, ...args: unknown[]): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#pending.set(++this.#lastId, { resolve: resolve as (value: unknown) => void, reject });
      this.#send({ id: this.#lastId, method, args: args as never[] });
    });
  }

  /** Ends the calls that wait for an answer. */
  fail(error: unknown): void {
    for (const { reject } of this.#pending.values()) reject(error);
    this.#pending.clear();
  }

  #send(message: Message): void {
    // A process that has gone is noticed by its exit.
    this.#port.send(message, () => {});
  }
}

/** Starts one of Haft's own scripts, for a disk that may stop answering. It does not keep Haft alive. */
export function forkHelper(script: string, argument: string): ChildProcess {
  const child = fork(join(__dirname, script), [argument], {
    cwd: "/",
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  child.unref();
  child.channel?.unref();
  return child;
}

/** For such a script. */
export function followParent(): void {
  // A plain exit would wait for a thread that hangs on the disk.
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
  // Ctrl-C reaches the whole group, and is the parent's to handle.
  process.on("SIGINT", () => {});
}
