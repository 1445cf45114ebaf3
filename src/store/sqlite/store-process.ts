/** The process that holds a store on a network mount. `isolated-store.ts` is its other end. */

import type { Port } from "../../base/rpc.ts";
import { followParent, Rpc } from "../../base/rpc.ts";
import type { StorePart } from "../store.ts";
import { sqliteStore } from "./sqlite-store.ts";

const store = sqliteStore(process.argv[2] as string);
new Rpc(process as Port, {
  close: store.close,
  call: (part: StorePart, method: never, args: unknown[]) =>
    (store[part][method] as (...all: unknown[]) => unknown)(...args),
});
followParent();
