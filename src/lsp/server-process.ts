import { setMaxListeners } from "node:events";
/** A language server's process and the connection to it. It ends over its memory limit, and when Haft does. */

import { type ChildProcess, execFile, spawn } from "node:child_process";
import fs from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import {
  CancellationTokenSource,
  createMessageConnection,
  type MessageConnection,
  ResponseError,
  StreamMessageReader,
  StreamMessageWriter,
} from "vscode-jsonrpc/node";
import { ToolError } from "../base/errors.ts";
import { formatSize } from "../base/format.ts";
import { randomId } from "../base/hash.ts";
import { KIB, LIMITS } from "../base/limits.ts";
import { killTree, MARK } from "../hosts/local/process-tree.ts";
import type { Watchdog } from "../hosts/local/watchdog.ts";

export class ServerStopped extends ToolError {
  /** Whether starting it again may help. */
  readonly isCrash: boolean;

  constructor(problem: string, next: string, isCrash = false) {
    super("UNAVAILABLE", problem, next);
    this.isCrash = isCrash;
  }
}

/** The server has answered with an error. Its words have not passed the guard. */
export class ServerRefusal extends Error {}

export interface ProcessOptions {
  name: string;
  argv: readonly string[];
  env: NodeJS.ProcessEnv;
  scratch: string;
  maxMemory: number;
  watchdog: Watchdog;
}

const MEMORY_CHECK_MS = 1000;
/** The protocol's codes for "content modified" and "server cancelled". */
const ASK_AGAIN = [-32801, -32802];
const ASK_AGAIN_MS = 50;
const WINDOWS = process.platform === "win32";

/** Resident bytes, with those of its children where the system tells them cheaply. */
async function memoryOf(pid: number): Promise<number> {
  if (process.platform === "linux") {
    const kilobytes = /^VmRSS:\s*(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/status`, "latin1"))?.[1];
    const children = await fs.promises.readFile(`/proc/${pid}/task/${pid}/children`, "latin1").catch(() => "");
    const others = await Promise.all((children.match(/\d+/g) ?? []).map((child) => memoryOf(Number(child))));
    return others.reduce((sum, each) => sum + each, Number(kilobytes ?? 0) * KIB);
  }
  const { stdout } = await (WINDOWS
    ? promisify(execFile)("tasklist", ["/fi", `PID eq ${pid}`, "/fo", "csv", "/nh"], { windowsHide: true })
    : promisify(execFile)("/bin/ps", ["-o", "rss=", "-p", String(pid)]));
  return Number(stdout.split('","').at(-1)?.replace(/\D/g, "")) * KIB;
}

export class ServerProcess {
  readonly connection: MessageConnection;
  stopped?: ServerStopped;
  /** Resolves once nothing of it is left. */
  ended: Promise<unknown> = Promise.resolve();
  readonly #options: ProcessOptions;
  readonly #child: ChildProcess;
  readonly #mark: string;
  readonly #release: () => void;
  readonly #waiting = new Set<(error: unknown) => void>();

  constructor(options: ProcessOptions) {
    const { name, argv, env, scratch, maxMemory, watchdog } = options;
    const [program = "", ...args] = argv;
    this.#options = options;
    this.#mark = `${watchdog.mark}${randomId(4)}.`;
    const child = spawn(program, args, {
      cwd: scratch,
      env: { ...env, TMPDIR: scratch, TEMP: scratch, TMP: scratch, [MARK]: this.#mark },
      detached: !WINDOWS,
      windowsHide: true,
    });
    this.#child = child;
    const unwatch = child.pid === undefined ? undefined : watchdog.watch(child.pid);
    const crashed = (how: string): void =>
      this.stop(
        new ServerStopped(
          `The language server ${name} stopped (${how}).`,
          "The user can check that it runs, or set languageServers.",
          true,
        ),
      );
    child
      .on("error", ({ message }) => crashed(message))
      .on("exit", (code, signal) => crashed(signal ?? `exit ${code}`));
    // What it logs may quote any file.
    child.stderr.resume();
    child.stdin.on("error", () => {});
    this.connection = createMessageConnection(
      new StreamMessageReader(child.stdout),
      new StreamMessageWriter(child.stdin),
    );
    const timer = setInterval(async () => {
      if ((await memoryOf(child.pid as number).catch(() => 0)) <= maxMemory) return;
      const problem = `The language server ${name} was stopped, as it took over ${formatSize(maxMemory)}.`;
      this.stop(new ServerStopped(problem, "The user can raise --language-server-max-memory."));
    }, MEMORY_CHECK_MS).unref();
    this.#release = () => {
      clearInterval(timer);
      unwatch?.();
    };
  }

  notify(method: string, params: object): void {
    // A broken pipe is followed by the process's exit, which fails what waits.
    if (!this.stopped)
      Promise.resolve()
        .then(() => this.connection.sendNotification(method, params))
        .catch(() => {});
  }

  async request<T>(method: string, params: object, signal?: AbortSignal): Promise<T> {
    const cancellation = new CancellationTokenSource();
    const send = async (): Promise<T> => {
      // Behind the notifications that are on their way.
      await null;
      try {
        return await this.connection.sendRequest(method, params, cancellation.token);
      } catch (error) {
        // The connection has failed, and `wait` will tell why.
        if (!(error instanceof ResponseError) || (error.code <= -32096 && error.code >= -32099))
          return new Promise(() => {});
        if (!ASK_AGAIN.includes(error.code) || cancellation.token.isCancellationRequested)
          throw new ServerRefusal(error.message);
        return delay(ASK_AGAIN_MS).then(send);
      }
    };
    return this.wait(send, signal).catch((error: unknown) => {
      if (!this.stopped) cancellation.cancel();
      throw error;
    });
  }

  /** Gives up when the server stops or the caller cancels. A server that takes too long is stopped. */
  wait<T>(start: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.stopped) throw this.stopped;
      signal?.throwIfAborted();
      const problem = `The language server ${this.#options.name} did not answer in ${LIMITS.serverMs / 1000} s.`;
      const timer = setTimeout(
        () => this.stop(new ServerStopped(problem, "Retry, or use search_text.")),
        LIMITS.serverMs,
      );
      const settled =
        <Value>(settle: (value: Value) => void) =>
        (value: Value): void => {
          clearTimeout(timer);
          this.#waiting.delete(fail);
          signal?.removeEventListener("abort", abort);
          settle(value);
        };
      const fail = settled(reject);
      const abort = (): void => fail(signal?.reason);
      this.#waiting.add(fail);
      if (signal) setMaxListeners(0, signal);
      signal?.addEventListener("abort", abort);
      start().then(settled(resolve), fail);
    });
  }

  stop(why = new ServerStopped(`The language server ${this.#options.name} has ended.`, "Retry.", true)): void {
    if (this.stopped) return;
    this.stopped = why;
    for (const fail of this.#waiting) fail(why);
    this.connection.dispose();
    const { pid, exitCode, signalCode } = this.#child;
    const leaders = pid !== undefined && exitCode === null && signalCode === null ? [pid] : [];
    this.ended = killTree({ leaders, mark: this.#mark })
      .then(this.#release)
      .then(() => fs.promises.rm(this.#options.scratch, { recursive: true, force: true }))
      .catch(() => {});
  }
}
