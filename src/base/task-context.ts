import { setImmediate as nextTurn } from "node:timers/promises";

const TURN_MS = 2;
const PROGRESS_INTERVAL_MS = 500;

interface TaskOptions {
  signal?: AbortSignal;
  /** After this long, work that can be continued should return what it has. */
  timeMs?: number;
  onProgress?: (message: string) => void;
}

/** One call's share of the process: its cancellation, its time and its progress reports. */
export class TaskContext {
  readonly signal: AbortSignal;
  readonly startedAt = performance.now();
  readonly #deadline: number;
  readonly #onProgress?: (message: string) => void;
  #turnStart = performance.now();
  #lastReport = this.#turnStart;

  constructor({ signal = new AbortController().signal, timeMs = Infinity, onProgress }: TaskOptions = {}) {
    this.signal = signal;
    this.#deadline = this.#turnStart + timeMs;
    this.#onProgress = onProgress;
  }

  get outOfTime(): boolean {
    return performance.now() > this.#deadline;
  }

  /** Work that can be stopped on its own, as well as with this. */
  branch(): { task: TaskContext; stop(): void } {
    const controller = new AbortController();
    const signal = AbortSignal.any([this.signal, controller.signal]);
    return { task: new TaskContext({ signal }), stop: () => controller.abort() };
  }

  report(progress: string): void {
    const now = performance.now();
    if (now - this.#lastReport <= PROGRESS_INTERVAL_MS) return;
    this.#lastReport = now;
    this.#onProgress?.(progress);
  }

  /** Awaited in every long loop: lets other calls run, reports progress and stops if cancelled. */
  async pause(progress?: () => string): Promise<void> {
    if (performance.now() - this.#turnStart > TURN_MS) {
      if (progress) this.report(progress());
      await nextTurn();
      this.#turnStart = performance.now();
    }
    this.signal.throwIfAborted();
  }
}

/** Runs a few actions at a time. On a failure it starts no more, and waits for those under way. */
export async function inParallel<T>(
  items: readonly T[],
  width: number,
  action: (item: T) => Promise<void>,
): Promise<void> {
  let next = 0;
  const failures: unknown[] = [];
  const worker = async (): Promise<void> => {
    while (next < items.length && failures.length === 0) {
      await action(items[next++] as T).catch((error: unknown) => failures.push(error));
    }
  };
  await Promise.all(Array.from({ length: Math.min(width, items.length) }, worker));
  if (failures.length > 0) throw failures[0];
}

/** Stops waiting after `ms`, if that is given. The work itself goes on. */
export function inTime<T>(task: Promise<T>, ms: number | undefined, late: () => Error): Promise<T> {
  if (ms === undefined) return task;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(late()), ms);
    void task.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
