/** The SQLite store in a thread of its own, so that a slow or dead disk holds up only the calls that need the store. */

import { access } from "node:fs/promises";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { ToolError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { Rpc } from "../../base/rpc.ts";
import { inTime } from "../../base/task-context.ts";
import type { Store, StorePart } from "../store.ts";
import { JOURNAL_FILE } from "./journal-format.ts";

const PARTS = ["changes", "images", "locks", "confirmations", "memory", "notes", "summaries", "queue"] as const;

export function threadedStore(stateDir: string): Store {
  const location = join(stateDir, JOURNAL_FILE);
  let thread: { rpc: Rpc; worker: Worker } | undefined;
  /** Requests that are past their time. While there is one, new requests fail at once. */
  let overdue = 0;

  function start(): NonNullable<typeof thread> {
    const worker = new Worker(join(__dirname, "store-thread.js"), { workerData: stateDir });
    const rpc = new Rpc(worker, {});
    worker.unref();
    worker.on("error", (error) => {
      thread = undefined;
      rpc.fail(error);
    });
    return { rpc, worker };
  }

  function silence(): ToolError {
    const problem = `The disk that holds ${stateDir} has given no answer for ${LIMITS.storeMs / 1000} s.`;
    return new ToolError("TIMEOUT", problem, "The user must reconnect it, or set --state-dir.");
  }

  /** A request that fails by time is still carried out, in order, if the disk comes back. */
  function send(method: string, ...args: unknown[]): Promise<unknown> {
    thread ??= start();
    const answer = thread.rpc.call(method, ...args);
    return inTime(answer, overdue > 0 ? 0 : LIMITS.storeMs, () => {
      overdue++;
      void answer.catch(() => {}).then(() => overdue--);
      return silence();
    });
  }

  async function call(part: StorePart, method: string, args: unknown[]): Promise<unknown> {
    // This is asked before every call, and must not cost a thread to those who only read.
    if (method === "unsettled" && !thread && (await access(location).catch(() => "absent"))) return [];
    return send("call", part, method, args);
  }

  const parts = PARTS.map((part) => [
    part,
    new Proxy(
      {},
      {
        get:
          (_, method: string) =>
          (...args: unknown[]) =>
            call(part, method, args),
      },
    ),
  ]);
  return {
    ...(Object.fromEntries(parts) as Pick<Store, StorePart>),
    location,
    async close() {
      if (thread) await send("close").catch(() => {});
      void thread?.worker.terminate();
      thread = undefined;
    },
  };
}
