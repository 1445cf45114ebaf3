/** One command, from its start until its caller has no more use for it. */

import { sep } from "node:path";
import { clipped } from "../base/format.ts";
import { aliasOf } from "../base/host-paths.ts";
import { KIB } from "../base/limits.ts";
import type { TaskContext } from "../base/task-context.ts";
import type { Child, Exit, Launch } from "../hosts/shell.ts";
import type { Output } from "./output.ts";

export interface WaitOptions {
  ms: number;
  until?: (text: string) => boolean;
  /** Whether to stop once the program seems to wait for input. */
  forPrompt?: boolean;
}

/** What a tool sees of a process: it can wait and read, but neither type nor signal. */
export type ProcessView = Omit<Process, "child" | "kill">;

/** Runs before anyone learns of the end, and never fails. */
export type AfterExit = () => Promise<string[]>;

const CHECK_MS = 20;
/** Silence for this long is taken as a wait for input: after an unfinished line, and after anything else. */
const QUIET_MS = { prompt: 300, other: 3000 };
const SEARCH_STEP = 32 * KIB;
/** Searched again with the next step, so that a match may span both. */
const SEARCH_OVERLAP = 2 * KIB;

export class Process {
  readonly launch: Launch;
  readonly output: Output;
  readonly child: Child;
  readonly startedAt = Date.now();
  ending?: Exit;
  hasTimedOut = false;
  /** What there is to say of the files that it has changed. Set with `ending`. */
  changeLines: string[] = [];
  #hasExited = false;
  /** The span that the last look left out. */
  skipped?: { from: number; to: number };
  readonly #waiters = new Set<() => void>();
  #killing?: Promise<void>;

  /** `leftMs` is what connecting has left of its time limit. */
  constructor(launch: Launch, output: Output, child: Child, leftMs: number | undefined, afterExit?: AfterExit) {
    this.launch = launch;
    this.output = output;
    this.child = child;
    const timeOut = (): void => {
      this.hasTimedOut = !this.#hasExited;
      void this.kill();
    };
    const timer = leftMs === undefined ? undefined : setTimeout(timeOut, leftMs).unref();
    void child.ended.then(async (ending) => {
      await this.#killing;
      this.#hasExited = true;
      output.add();
      if (afterExit) this.changeLines = await afterExit();
      this.ending = ending;
      if (!child.hasSurvivors()) clearTimeout(timer);
      for (const wake of this.#waiters) wake();
    });
  }

  /** Its command, with its host if that is another machine. */
  get label(): string {
    const alias = aliasOf(this.launch.cwd, { sep });
    return `${clipped(this.launch.command, 100)}${alias === undefined ? "" : ` (on ${alias})`}`;
  }

  get isAlive(): boolean {
    return !this.ending || this.child.hasSurvivors();
  }

  async kill(): Promise<void> {
    this.#killing = this.child.kill();
    await this.#killing;
  }

  /** Until it ends, or as `waiting` says. Returns whether `until` has matched output that the caller has not seen. */
  async wait({ ms, until, forPrompt }: WaitOptions, task: TaskContext): Promise<boolean> {
    const { output } = this;
    const start = performance.now();
    for (let searched = output.seen, checked = -1; ; ) {
      task.signal.throwIfAborted();
      const [now, isOver] = [performance.now(), this.ending && !(until && this.isAlive)];
      if (until && (checked < output.changedAt || searched < output.length)) {
        checked = now;
        const from = Math.max(Math.min(searched, output.length) - SEARCH_OVERLAP, output.seen);
        const { text, to } = output.read(
          searched >= output.lost[0] && searched < output.lost[1] ? searched : from,
          searched + SEARCH_STEP,
        );
        if (until(from > output.seen ? text.slice(text.slice(0, SEARCH_OVERLAP / 4).indexOf("\n") + 1) : text))
          return true;
        searched = to;
      }
      const isBehind = until !== undefined && searched < output.length;
      const quiet = now - Math.max(output.changedAt, start);
      const isPrompt = output.endsMidLine && output.length > output.seen;
      if (now - start >= ms || (isOver && !isBehind)) return false;
      if (forPrompt && quiet > (isPrompt ? QUIET_MS.prompt : QUIET_MS.other)) return false;
      task.report(clipped(output.lastLine, 100) || "running");
      await (isBehind ? task.pause() : this.#sleep(Math.min(CHECK_MS, start + ms - now)));
    }
  }

  #sleep(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, ms);
      this.#waiters.add(wake);
    });
  }
}
