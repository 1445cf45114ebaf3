/** The thread that holds the server's databases. `threaded-store.ts` is its other end. */

import { parentPort, workerData } from "node:worker_threads";
import type { Port } from "../../base/rpc.ts";
import { Rpc } from "../../base/rpc.ts";
import type { StorePart } from "../store.ts";
import { sqliteStore } from "./sqlite-store.ts";

const store = sqliteStore(workerData);
new Rpc(parentPort as Port, {
  close: store.close,
  call: (part: StorePart, method: never, args: unknown[]) =>
    (store[part][method] as (...all: unknown[]) => unknown)(...args),
});
