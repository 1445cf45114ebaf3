/**
 * The process that parses one document: bytes on stdin, JSON on stdout. The parser runs in a thread,
 * so that this one stays free to end everything if memory runs away or the server has gone.
 */
import { buffer } from "node:stream/consumers";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { messageOf } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Extraction, Request } from "./documents.ts";
import { extract } from "./extractors.ts";

const WATCH_INTERVAL_MS = 25;

function finish(extraction: Extraction): void {
  process.stdout.write(JSON.stringify(extraction), () => process.kill(process.pid, "SIGKILL"));
}

function supervise(bytes: Buffer): void {
  const parent = process.ppid;
  const request = JSON.parse(process.argv[2] as string) as Request;
  const worker = new Worker(__filename, { workerData: { request, bytes }, stdout: true });
  const watch = setInterval(() => {
    if (process.memoryUsage.rss() < LIMITS.documentMemoryBytes && process.ppid === parent) return;
    clearInterval(watch);
    finish({ failure: "it needs too much memory" });
  }, WATCH_INTERVAL_MS);
  worker.stdout.resume();
  worker.once("message", finish).once("error", (error) => finish({ failure: messageOf(error) }));
}

if (isMainThread) void buffer(process.stdin).then(supervise);
else {
  const { request, bytes } = workerData as { request: Request; bytes: Uint8Array };
  void extract(request, bytes).then((extraction) => parentPort?.postMessage(extraction));
}
