/** The server inside the test's own process, on a pair of streams. Starting Node would cost far more than most tests. */
import { PassThrough } from "node:stream";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { createLog } from "../../src/base/log.ts";
import { assemble, connectionCaller } from "../../src/cli/assemble.ts";
import { offerOf } from "../../src/cli/offer.ts";
import { createProgram } from "../../src/cli/program.ts";
import { configure } from "../../src/cli/start-up.ts";
import { serveOnStdio } from "../../src/mcp/stdio.ts";

export { isolatedStore } from "../../src/store/sqlite/isolated-store.ts";
export { sqliteStore } from "../../src/store/sqlite/sqlite-store.ts";

/** Returns the client's transport. */
export async function embed(args, onLog) {
  const program = createProgram();
  const { operands } = program.parseOptions(args);
  const started = await configure(program.opts(), operands, createLog("info", onLog));
  const { pipeline, options } = await assemble(started);
  const connection = { pipeline, caller: connectionCaller(), takesClientRoots: options.roots.takesClientRoots };
  const [toServer, toClient] = [new PassThrough(), new PassThrough()];
  void serveOnStdio(toServer, toClient, { ...(await offerOf(started)), connect: async () => connection });
  // Lines of JSON look the same in both directions.
  const transport = new StdioServerTransport(toClient, toServer, { maxBufferSize: 2 ** 28 });
  const close = transport.close.bind(transport);
  transport.close = () => close().then(() => pipeline.close());
  return transport;
}
