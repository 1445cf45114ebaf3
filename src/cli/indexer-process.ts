/** The process that holds the indexes. `index/worker/client.ts` is its other end, and it ends when that does. */

import type { Port } from "../base/rpc.ts";
import { Rpc } from "../base/rpc.ts";
import { thisMachine } from "../hosts/local/this-machine.ts";
import { Indexer } from "../index/worker/indexer.ts";
import type { IndexOptions, IndexRequest, NoteChange, Scope } from "../index/worker/messages.ts";
import { optimizeGrammars } from "../languages/shared/parser-client.ts";
import { sqliteStore } from "../store/sqlite/sqlite-store.ts";
import { openStore } from "./open-store.ts";

const CLOSING_MS = 1000;

optimizeGrammars();
let indexer: Promise<Indexer> | undefined;
const rpc: Rpc = new Rpc(process as Port, {
  start(options: IndexOptions) {
    const store = options.store ? openStore(options) : Promise.resolve(sqliteStore(options.stateDir));
    indexer = store.then((opened) => new Indexer(thisMachine, opened, options));
  },
  ask: async (request: IndexRequest, id: number) =>
    (await indexer)?.answer(request, (progress) => void rpc.call("progress", id, progress)),
  annotate: async (scope: Scope, change: NoteChange) => (await indexer)?.annotate(scope, change),
  touch: async (paths?: string[]) => (await indexer)?.touch(paths),
});
process.on("disconnect", () => {
  setTimeout(() => process.exit(0), CLOSING_MS);
  void Promise.resolve(indexer?.then((each) => each.close())).finally(() => process.exit(0));
});
// Ctrl-C reaches the whole group, and is the parent's to handle.
process.on("SIGINT", () => {});
