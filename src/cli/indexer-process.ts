/** The process that holds the indexes. `index/client.ts` is its other end, and it ends when that does. */
import { thisMachine } from "../hosts/local/this-machine.ts";
import { Indexer } from "../index/indexer.ts";
import type { IndexOptions, Request } from "../index/messages.ts";
import { optimizeGrammars } from "../languages/parsing.ts";

const CLOSING_MS = 1000;

optimizeGrammars();
let indexer: Indexer | undefined;
process.on("message", (message: IndexOptions | { id: number; request: Request }) => {
  if (!("request" in message)) indexer = new Indexer(thisMachine, message);
  else
    void indexer?.handle(message.request, (response) =>
      process.send?.({ id: message.id, response }, undefined, undefined, () => {}),
    );
});
process.on("disconnect", () => {
  setTimeout(() => process.exit(0), CLOSING_MS);
  void Promise.resolve(indexer?.close()).finally(() => process.exit(0));
});
// Ctrl-C reaches the whole group, and is the parent's to handle.
process.on("SIGINT", () => {});
