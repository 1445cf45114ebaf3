/** Parses in a thread of its own, so that other calls stay quick and a grammar that hangs or crashes costs one file. */
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import { messageOf, ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import { LIMITS } from "../base/limits.ts";
import type { Tasks } from "./parser-thread.ts";

/** Wasm memory never shrinks, so an idle thread is ended. */
const IDLE_MS = 60_000;
/** Trees are walked by recursion, and a long chain of `+` is a deep tree. */
const STACK_MB = 64;

let thread: Worker | undefined;
let idleTimer: NodeJS.Timeout | undefined;
let queue: Promise<unknown> = Promise.resolve();

function stop(): void {
  void thread?.terminate();
  thread = undefined;
}

function start(): Worker {
  // Optimizing a grammar's huge functions takes more time and memory than it ever wins back.
  setFlagsFromString("--liftoff-only");
  const worker = new Worker(join(__dirname, "parser-thread.js"), {
    stdout: true,
    resourceLimits: { stackSizeMb: STACK_MB },
  });
  worker.on("error", () => {}).unref();
  return worker;
}

function runNow(task: string, args: string[]): Promise<unknown> {
  clearTimeout(idleTimer);
  thread ??= start();
  const worker = thread;
  return new Promise((resolve, reject) => {
    const settle = (): void => {
      clearTimeout(timer);
      worker.off("message", succeed).off("error", fail);
      idleTimer = setTimeout(stop, IDLE_MS).unref();
    };
    const succeed = (result: unknown): void => {
      settle();
      resolve(result);
    };
    const fail = (error: unknown): void => {
      settle();
      stop();
      reject(
        new ToolError(
          "UNAVAILABLE",
          `${args[0]} could not be parsed (${clipped(messageOf(error), 100)}).`,
          "Use search_text and line numbers.",
        ),
      );
    };
    const timer = setTimeout(() => fail("it takes too long"), LIMITS.parseMs);
    worker.on("message", succeed).on("error", fail).postMessage({ task, args });
  });
}

/** Every task's first argument is a file's name, which decides its language. */
export function parse<Task extends keyof Tasks>(task: Task, ...args: Parameters<Tasks[Task]>): ReturnType<Tasks[Task]> {
  const result = queue.then(() => runNow(task, args));
  queue = result.catch(() => {});
  return result as ReturnType<Tasks[Task]>;
}
