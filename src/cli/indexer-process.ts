/** The process that holds the indexes. `index/worker/client.ts` is its other end, and it ends when that does. */

import type { Port } from "../base/rpc.ts";
import { Rpc } from "../base/rpc.ts";
import { thisMachine } from "../hosts/local/this-machine.ts";
import { Indexer } from "../index/worker/indexer.ts";
import type { IndexOptions, IndexRequest, NoteChange, Scope } from "../index/worker/messages.ts";
import { optimizeGrammars } from "../languages/shared/parser-client.ts";
import { sqliteStore } from "../store/sqlite/sqlite-store.ts";

const CLOSING_MS = 1000;

optimizeGrammars();
let indexer: Indexer | undefined;
const rpc: Rpc = new Rpc(process as Port, {
  start(options: IndexOptions) {
    indexer = new Indexer(thisMachine, sqliteStore(options.stateDir), options);
  },
  ask: (request: IndexRequest, id: number) =>
    indexer?.answer(request, (progress) => void rpc.call("progress", id, progress)),
  annotate: (scope: Scope, change: NoteChange) => indexer?.annotate(scope, change),
  touch: (paths?: string[]) => indexer?.touch(paths),
});
process.on("disconnect", () => {
  setTimeout(() => process.exit(0), CLOSING_MS);
  void Promise.resolve(indexer?.close()).finally(() => process.exit(0));
});
// Ctrl-C reaches the whole group, and is the parent's to handle.
process.on("SIGINT", () => {});
