/** One caller's processes. Only those that it may come back to get an id. */

import { ToolError } from "../base/errors.ts";
import { abridged, clipped } from "../base/format.ts";
import { LIMITS } from "../base/limits.ts";
import type { Action, Launch } from "../base/plan.ts";
import { inTime } from "../base/work.ts";
import { notStarted, type Shell } from "../hosts/shell.ts";
import type { Guard } from "../policy/guard.ts";
import { Output } from "./output.ts";
import { Process } from "./process.ts";

export class Processes {
  /** By id, the oldest first. */
  readonly kept = new Map<string, Process>();
  #lastId = 0;
  /** Started by calls that have not answered yet. */
  #inCalls = { all: 0, background: 0 };

  get(id: string): Process {
    const process = this.kept.get(id) ?? this.kept.get(`p${id}`);
    if (process) return process;
    const known = this.kept.size > 0 ? `Yours: ${abridged([...this.kept.keys()], 20)}.` : "You have none.";
    throw new ToolError("NOT_FOUND", `There is no process ${clipped(id, 40)}.`, known);
  }

  /** Gives a process its id, if it has none. */
  keep(process: Process): string {
    const id = [...this.kept].find(([, each]) => each === process)?.[0] ?? `p${++this.#lastId}`;
    this.kept.set(id, process);
    const ended = [...this.kept].filter(([, each]) => each !== process && !each.isAlive);
    for (const [old, { output }] of ended.slice(0, -LIMITS.endedProcesses)) {
      output.close();
      this.kept.delete(old);
    }
    return id;
  }

  /** Carries out an action, and lets `report` look at its process. One that is started and not kept ends with the call. On a host, its time limit counts from `since`. */
  async perform<T>(
    action: Action,
    shell: Shell,
    guard: Guard,
    report: (process: Process) => Promise<T>,
    since = performance.now(),
  ): Promise<T> {
    if (action.kind === "run") return this.#run(action, shell, guard, report, since);
    const process = this.get(action.id);
    if (action.kind === "type") process.child.type(action.text);
    else await (action.signal ? process.child.signal(action.signal) : process.kill());
    return report(process);
  }

  async #run<T>(
    launch: Launch,
    shell: Shell,
    guard: Guard,
    report: (process: Process) => Promise<T>,
    since: number,
  ): Promise<T> {
    const running = [...this.kept.values()].filter(({ isAlive }) => isAlive).length;
    const lasts = Number(launch.background === true || launch.tty === true);
    // A full list must not keep a short command from running.
    const most = lasts ? LIMITS.backgroundProcesses : LIMITS.processes;
    if (running + (lasts ? this.#inCalls.background : this.#inCalls.all) >= most)
      throw new ToolError("TOO_LARGE", `You already have ${most} processes running.`, "End some with process_kill.");
    this.#inCalls.all++;
    this.#inCalls.background += lasts;
    const output = new Output();
    let process: Process | undefined;
    try {
      const { timeoutMs, cwd } = launch;
      const left = (): number | undefined =>
        guard.hostOf(cwd) ? timeoutMs && since + timeoutMs - performance.now() : undefined;
      const starting = shell.start(launch, guard, (bytes) => output.add(bytes));
      const child = await inTime(starting, left(), () => {
        starting.then((late) => late.kill()).catch(() => {});
        return notStarted(timeoutMs, true);
      });
      process = new Process(launch, output, child, left() ?? timeoutMs);
      return await report(process);
    } finally {
      if (![...this.kept.values()].includes(process as Process)) {
        if (process?.isAlive) await process.kill();
        output.close();
      }
      this.#inCalls.all--;
      this.#inCalls.background -= lasts;
    }
  }
}
