/**
 * The process that parses one document: bytes on stdin, JSON on stdout. The parser runs in a thread,
 * so that this one stays free to end everything if memory runs away or the server has gone.
 */

import { buffer } from "node:stream/consumers";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { LIMITS } from "../base/limits.ts";
import { extract, refusalFor } from "./extract.ts";
import { asTyped } from "./marks.ts";
import type { Extracted, Refusal, Request } from "./messages.ts";

const WATCH_INTERVAL_MS = 25;

function finish(extraction: Extracted | Refusal): void {
  process.stdout.write(JSON.stringify(extraction), () => process.kill(process.pid, "SIGKILL"));
}

function supervise(bytes: Buffer): void {
  const parent = process.ppid;
  const request = JSON.parse(process.argv[2] as string) as Request;
  const worker = new Worker(__filename, { workerData: { request, bytes }, stdout: true });
  const watch = setInterval(() => {
    if (process.memoryUsage.rss() < LIMITS.documentMemoryBytes && process.ppid === parent) return;
    clearInterval(watch);
    finish({ problem: "needs too much memory to read", next: "If it is huge, pass pages." });
  }, WATCH_INTERVAL_MS);
  worker.stdout.resume();
  worker.once("message", finish).once("error", (error) => finish(refusalFor(error)));
}

if (isMainThread) void buffer(process.stdin).then(supervise);
else {
  const { request, bytes } = workerData as { request: Request; bytes: Uint8Array };
  void extract(request, Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length))
    .then((extracted) => ({ ...extracted, text: asTyped(extracted.text) }))
    .catch(refusalFor)
    .then((extraction) => parentPort?.postMessage(extraction));
}
