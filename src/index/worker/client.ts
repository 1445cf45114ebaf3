/** Haft's side of the indexer process, which starts with the first question and again after a crash. */

import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { constants, setPriority } from "node:os";
import { join } from "node:path";
import { ToolError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { Rpc } from "../../base/rpc.ts";
import type { Hosts } from "../../hosts/hosts.ts";
import type { Mirrors } from "../../hosts/mirrors.ts";
import type { Note } from "../../store/notes.ts";
import type { Queries } from "../queries/queries.ts";
import type { Answered, IndexOptions, NoteChange, Progress, QueryOptions, Scope } from "./messages.ts";

export type ArgumentsOf<Query extends keyof Queries> = Parameters<Queries[Query]>[2];
export type AnswerTo<Query extends keyof Queries> = Answered<Awaited<ReturnType<Queries[Query]>>>;

export interface Listener {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** Bounds the whole process to about 2 GB; V8 would otherwise let garbage pile up far beyond. */
const HEAP_MB = 1536;
const EXIT_MS = 1500;

class Crashed extends ToolError {
  constructor(how: string) {
    super("UNAVAILABLE", `The indexer stopped (${how}).`, "Retry with a narrower path, or use search_text.");
  }
}

export class IndexClient {
  readonly #options: IndexOptions;
  readonly #listeners = new Map<number, Listener>();
  #indexer?: Promise<{ child: ChildProcess; rpc: Rpc }>;
  readonly #hosts: Hosts;
  #mirrors?: Promise<Mirrors>;
  #lastId = 0;
  #isClosed = false;

  constructor(options: IndexOptions, hosts: Hosts) {
    this.#hosts = hosts;
    this.#options = options;
  }

  get hasLlm(): boolean {
    return this.#options.llm !== undefined;
  }

  /** Equal where the same files may be read. */
  get rulesKey(): string {
    const { deny, allow, allowSensitive } = this.#options.rules;
    return JSON.stringify([deny, allow, allowSensitive]);
  }

  mirrors(): Promise<Mirrors> {
    this.#mirrors ??= import("../../hosts/mirrors.ts").then(
      ({ Mirrors }) => new Mirrors(this.#hosts, this.#options.stateDir),
    );
    return this.#mirrors;
  }

  ask<Query extends keyof Queries>(
    query: Query,
    args: ArgumentsOf<Query>,
    asking: QueryOptions,
    listener: Listener = {},
  ): Promise<AnswerTo<Query>> {
    const { signal } = listener;
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = (): void => reject(signal?.reason);
      signal?.addEventListener("abort", abort);
      this.#listeners.set(id, listener);
      this.#call<AnswerTo<Query>>("ask", { query, args, ...asking }, id)
        .then(resolve, reject)
        .finally(() => this.#listeners.delete(id) && signal?.removeEventListener("abort", abort));
    });
  }

  /** Returns the note as it now stands. */
  annotate(scope: Scope, change: NoteChange): Promise<Note> {
    return this.#call("annotate", scope, change);
  }

  /** Haft's own changes reach the index ahead of any later question, whatever the watcher does. */
  touched(paths: string[]): void {
    this.#indexer
      ?.then(({ rpc }) => rpc.call("touch", paths.length > LIMITS.batch ? undefined : paths))
      .catch(() => {});
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const { child } = (await this.#indexer) ?? {};
    if (!child?.connected) return;
    const timer = setTimeout(() => child.kill("SIGKILL"), EXIT_MS);
    child.disconnect();
    await once(child, "exit");
    clearTimeout(timer);
  }

  /** Asking twice does no harm, and what was parsed before a crash is kept. */
  #call<T>(method: string, ...args: unknown[]): Promise<T> {
    const send = async (): Promise<T> => {
      this.#indexer ??= this.#start();
      return (await this.#indexer).rpc.call(method, ...args);
    };
    return send().catch((error: unknown) =>
      error instanceof Crashed && !this.#isClosed ? send() : Promise.reject(error),
    );
  }

  async #start(): Promise<{ child: ChildProcess; rpc: Rpc }> {
    const { fork } = await import("node:child_process");
    const child = fork(join(__dirname, "indexer.js"), [], {
      // Inlining costs the compiler more than it saves.
      execArgv: [`--max-old-space-size=${HEAP_MB}`, "--no-turbo-inlining"],
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      serialization: "advanced",
    });
    try {
      // On Linux a priority belongs to a thread, so it must be set before the child starts its others.
      if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
    } catch {
      // It is already lower.
    }
    const rpc = new Rpc(child, {
      progress: (id: number, progress: Progress) => this.#listeners.get(id)?.onProgress?.(progress),
    });
    // Not as an argument, where other users could read the LLM's key.
    rpc.call("start", this.#options).catch(() => {});
    const end = (how: string): void => {
      this.#indexer = undefined;
      rpc.fail(new Crashed(how));
    };
    child.on("error", ({ message }) => end(message)).on("exit", (code, signal) => end(signal ?? `exit ${code}`));
    return { child, rpc };
  }
}
