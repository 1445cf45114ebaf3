/** One caller's processes. Only those that it may come back to get an id. */

import { ToolError } from "../base/errors.ts";
import { abridged, clipped } from "../base/format.ts";
import { LIMITS } from "../base/limits.ts";
import { inTime } from "../base/task-context.ts";
import type { Launch } from "../hosts/shell.ts";
import { notStarted, type Shell } from "../hosts/shell.ts";
import type { Guard } from "../policy/guard.ts";
import { Output } from "./output.ts";
import type { AfterExit } from "./process.ts";
import { Process } from "./process.ts";

export class Processes {
  /** By id, the oldest first. */
  readonly kept = new Map<string, Process>();
  #lastId = 0;
  /** Started by calls that have not answered yet. */
  readonly #inCalls = new Set<Launch>();
  readonly #idSuffix: string;

  constructor(idSuffix: string) {
    this.#idSuffix = idSuffix;
  }

  get(id: string): Process {
    const process = this.kept.get(id) ?? this.kept.get(`p${id}`);
    if (process) return process;
    const known = this.kept.size > 0 ? `Yours: ${abridged([...this.kept.keys()], 20)}.` : "You have none.";
    throw new ToolError("NOT_FOUND", `There is no process ${clipped(id, 40)}.`, known);
  }

  /** Gives a process its id, if it has none. */
  keep(process: Process): string {
    const id = [...this.kept].find(([, each]) => each === process)?.[0] ?? `p${++this.#lastId}${this.#idSuffix}`;
    this.kept.set(id, process);
    const ended = [...this.kept].filter(([, each]) => each !== process && !each.isAlive);
    for (const [old, { output }] of ended.slice(0, -LIMITS.endedProcesses)) {
      output.close();
      this.kept.delete(old);
    }
    return id;
  }

  /** On an SSH host, the time limit counts from `since`. Each start needs a `release`. */
  async start(launch: Launch, shell: Shell, guard: Guard, since: number, afterExit?: AfterExit): Promise<Process> {
    const lasts = ({ background, tty }: Launch): boolean | undefined => background || tty;
    const running = [...this.kept.values()].filter(({ isAlive }) => isAlive).length;
    // A full list must not keep a short command from running.
    const most = lasts(launch) ? LIMITS.backgroundProcesses : LIMITS.processes;
    if (running + [...this.#inCalls].filter((each) => lasts(each) || !lasts(launch)).length >= most)
      throw new ToolError("TOO_LARGE", `You already have ${most} processes running.`, "End some with process_kill.");
    this.#inCalls.add(launch);
    const output = new Output();
    const { timeoutMs, cwd } = launch;
    const left = (): number | undefined =>
      guard.hostOf(cwd) ? timeoutMs && since + timeoutMs - performance.now() : undefined;
    try {
      const starting = shell.start(launch, guard, (bytes) => output.add(bytes));
      const child = await inTime(starting, left(), () => {
        starting.then((late) => late.kill()).catch(() => {});
        return notStarted(timeoutMs, true);
      });
      return new Process(launch, output, child, left() ?? timeoutMs, afterExit);
    } catch (error) {
      output.close();
      this.#inCalls.delete(launch);
      throw error;
    }
  }

  /** Ends a process with the call that started it, unless it has been given an id. */
  async release(process: Process): Promise<void> {
    if (!this.#inCalls.delete(process.launch) || [...this.kept.values()].includes(process)) return;
    if (process.isAlive) await process.kill();
    process.output.close();
  }
}
