/** Parses in a thread of its own, so that other calls stay quick and a grammar that hangs or crashes costs one file. */

import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import { messageOf, ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Tasks } from "./parser-thread.ts";
import { regrouped } from "./regroup.ts";
import type { SyntaxNode } from "./syntax-tree.ts";
import { Source } from "./syntax-tree.ts";

/** Wasm memory never shrinks, so an idle thread is ended. */
const IDLE_MS = 60_000;
/** Trees are walked by recursion, and a long chain of `+` is a deep tree. */
const STACK_MB = 64;

interface Job {
  message: { task: string; args: unknown[] };
  resolve(result: unknown): void;
  reject(error: ToolError): void;
}

let thread: Worker | undefined;
let timer: NodeJS.Timeout | undefined;
let isOptimizing = false;
/** All are with the thread, which takes them in order. */
const jobs: Job[] = [];

/** For a process that parses many files. For a few, optimizing a grammar's huge functions costs more than it wins. */
export function optimizeGrammars(): void {
  isOptimizing = true;
}

function stop(): void {
  void thread?.removeAllListeners("message").terminate();
  thread = undefined;
}

function watchFirstJob(): void {
  clearTimeout(timer);
  timer =
    jobs.length > 0 ? setTimeout(() => fail("it takes too long"), LIMITS.parseMs) : setTimeout(stop, IDLE_MS).unref();
}

function fail(error: unknown): void {
  const job = jobs.shift();
  const problem = `${job?.message.args[0]} could not be parsed (${clipped(messageOf(error), 100)}).`;
  job?.reject(new ToolError("UNAVAILABLE", problem, "Use search_text and line numbers."));
  stop();
  for (const { message } of jobs) post(message);
  watchFirstJob();
}

function start(): Worker {
  if (!isOptimizing) setFlagsFromString("--liftoff-only");
  const worker = new Worker(join(__dirname, "parser-thread.js"), {
    stdout: true,
    resourceLimits: { stackSizeMb: STACK_MB },
  });
  worker.on("message", (reply: { result: unknown } | { failure: string }) => {
    if ("failure" in reply) return fail(reply.failure);
    jobs.shift()?.resolve(reply.result);
    watchFirstJob();
  });
  worker.on("error", (error) => worker === thread && fail(error)).unref();
  return worker;
}

function post(message: Job["message"]): void {
  thread ??= start();
  thread.postMessage(message);
}

/** Every task's first argument is a file's name, which decides its language. */
export function parse<Task extends keyof Tasks>(task: Task, ...args: Parameters<Tasks[Task]>): ReturnType<Tasks[Task]> {
  return new Promise<unknown>((resolve, reject) => {
    const message = { task, args };
    if (jobs.push({ message, resolve, reject }) === 1) watchFirstJob();
    post(message);
  }) as ReturnType<Tasks[Task]>;
}

export async function treeOf(fileName: string, text: string): Promise<SyntaxNode> {
  return regrouped(await parse("tree", fileName, text), new Source(text, fileName));
}
