/** Haft's side of the indexer process, which starts with the first question and again after a crash. */
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { constants, setPriority } from "node:os";
import { join } from "node:path";
import { ToolError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Note } from "../store/note-store.ts";
import type { Answered, Asking, IndexOptions, NoteChange, Progress, Request, Response, Scope } from "./messages.ts";
import type { Questions } from "./questions.ts";

export type ArgumentsOf<Question extends keyof Questions> = Parameters<Questions[Question]>[2];
export type AnswerTo<Question extends keyof Questions> = Answered<Awaited<ReturnType<Questions[Question]>>>;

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
  readonly #waiting = new Map<number, (response: Response | Crashed) => void>();
  #child?: Promise<ChildProcess>;
  #lastId = 0;
  #isClosed = false;

  constructor(options: IndexOptions) {
    this.#options = options;
  }

  get hasLlm(): boolean {
    return this.#options.llm !== undefined;
  }

  ask<Question extends keyof Questions>(
    question: Question,
    args: ArgumentsOf<Question>,
    asking: Asking,
    listener: Listener = {},
  ): Promise<AnswerTo<Question>> {
    return this.#request({ type: "ask", question, args, ...asking }, listener) as Promise<AnswerTo<Question>>;
  }

  /** Returns the note as it now stands. */
  annotate(scope: Scope, change: NoteChange): Promise<Note> {
    return this.#request({ type: "annotate", scope, change }, {}) as Promise<Note>;
  }

  /** Haft's own changes reach the index ahead of any later question, whatever the watcher does. */
  touched(paths: string[]): void {
    const request: Request = { type: "touched", paths: paths.length > LIMITS.batch ? undefined : paths };
    void this.#child?.then((child) => child.send({ id: 0, request }, () => {}));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const child = await this.#child;
    if (!child?.connected) return;
    const timer = setTimeout(() => child.kill("SIGKILL"), EXIT_MS);
    child.disconnect();
    await once(child, "exit");
    clearTimeout(timer);
  }

  /** Asking twice does no harm, and what was parsed before a crash is kept. */
  #request(request: Request, listener: Listener): Promise<unknown> {
    return this.#send(request, listener).catch((error: unknown) =>
      error instanceof Crashed && !this.#isClosed ? this.#send(request, listener) : Promise.reject(error),
    );
  }

  async #send(request: Request, { signal, onProgress }: Listener): Promise<unknown> {
    signal?.throwIfAborted();
    this.#child ??= this.#start();
    const child = await this.#child;
    const id = ++this.#lastId;
    let abort = (): void => {};
    return new Promise((resolve, reject) => {
      abort = () => reject(signal?.reason);
      signal?.addEventListener("abort", abort);
      this.#waiting.set(id, (response) => {
        if (response instanceof Crashed) reject(response);
        else if ("progress" in response) onProgress?.(response.progress);
        else if ("error" in response) reject(new ToolError(...response.error));
        else if ("bug" in response) reject(Object.assign(new Error("in its indexer"), { stack: response.bug }));
        else resolve(response.result);
      });
      // If it cannot be sent, the process is ending, and its exit answers.
      child.send({ id, request }, () => {});
    }).finally(() => {
      this.#waiting.delete(id);
      signal?.removeEventListener("abort", abort);
    });
  }

  async #start(): Promise<ChildProcess> {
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
    // Not as an argument, where other users could read the LLM's key.
    child.send(this.#options, () => {});
    const end = (how: string): void => {
      this.#child = undefined;
      for (const respond of this.#waiting.values()) respond(new Crashed(how));
    };
    return child
      .on("message", ({ id, response }: { id: number; response: Response }) => this.#waiting.get(id)?.(response))
      .on("error", ({ message }) => end(message))
      .on("exit", (code, signal) => end(signal ?? `exit ${code}`));
  }
}
