/** The SQLite store in a process of its own. A call on a dead network mount never returns, and must not hold up Haft. */

import { join } from "node:path";
import { attempt, ToolError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { forkHelper, Rpc } from "../../base/rpc.ts";
import { inTime } from "../../base/task-context.ts";
import type { Store, StorePart } from "../store.ts";
import { JOURNAL_FILE } from "./journal-format.ts";

const PARTS = [
  "changes",
  "images",
  "commands",
  "snapshots",
  "locks",
  "confirmations",
  "memory",
  "notes",
  "summaries",
  "queue",
] as const;

export function isolatedStore(stateDir: string): Store {
  let rpc: Rpc | undefined;
  /** Requests that are past their time. While there is one, new requests fail at once. */
  let overdue = 0;

  function start(): Rpc {
    const child = forkHelper("store-process.js", stateDir);
    const own = new Rpc(child, {});
    const ended = (): void => {
      if (rpc === own) rpc = undefined;
      own.fail(new ToolError("IO_ERROR", `The process that serves ${stateDir} has ended.`, "Retry."));
    };
    child.on("error", ended).on("exit", ended);
    return own;
  }

  /** A request that fails by time is still carried out, in order, if the disk comes back. */
  function send(method: string, ...args: unknown[]): Promise<unknown> {
    rpc ??= start();
    const answer = rpc.call(method, ...args);
    return inTime(answer, overdue > 0 ? 0 : LIMITS.storeMs, () => {
      overdue++;
      void answer.catch(() => {}).then(() => overdue--);
      const problem = `The disk that holds ${stateDir} has given no answer for ${LIMITS.storeMs / 1000} s.`;
      return new ToolError("TIMEOUT", problem, "The user must reconnect it, or set --state-dir.");
    });
  }

  const remote = (part: StorePart): object =>
    new Proxy(
      {},
      {
        get:
          (_, method) =>
          (...args: unknown[]) =>
            send("call", part, method, args),
      },
    );
  return {
    ...(Object.fromEntries(PARTS.map((part) => [part, remote(part)])) as Pick<Store, StorePart>),
    location: join(stateDir, JOURNAL_FILE),
    close: async () => void (rpc && (await attempt(() => send("close")))),
  };
}
