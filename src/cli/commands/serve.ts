import manifest from "../../../package.json" with { type: "json" };
import type { Connection } from "../../mcp/connection.ts";
import { serveOnStdio } from "../../mcp/stdio.ts";
import { offerOf } from "../offer.ts";
import { exitAfter, shutdownSignal } from "../shutdown.ts";
import type { Started } from "../start-up.ts";
import { limitMemoryGrowth } from "../start-up.ts";

const AFTER_HANDSHAKE_MS = 250;

const GREETING = `Haft ${manifest.version} is waiting for an MCP client to speak on stdin. Ctrl-C ends it.

A client starts Haft by itself.
To add it to one:        haft install CLIENT
To try a tool from here: haft call list
For everything else:     haft --help
`;

export async function serve(started: Started): Promise<never> {
  const { config, access } = started;
  if (config.port !== undefined) return (await import("./serve-http.ts")).serveHttp(started, config.port);
  const permit = access?.permitFor();
  // stdout carries only the protocol, whatever a dependency prints.
  globalThis.console = new console.Console(process.stderr);
  process.stderr.on("error", () => {});
  if (process.stdin.isTTY) process.stderr.write(GREETING);

  let connection: Promise<Connection & { warmUp(): Promise<void> }> | undefined;
  const connect = (): NonNullable<typeof connection> => {
    connection ??= import("../assemble.ts").then(async ({ assemble, connectionCaller, warmUp }) => {
      await limitMemoryGrowth();
      const [haft, caller] = [await assemble(started), connectionCaller()];
      const { takesClientRoots } = haft.options.roots;
      return { pipeline: haft.pipeline, caller, permit, takesClientRoots, warmUp: () => warmUp(haft, started, caller) };
    });
    return connection;
  };
  const clientGone = serveOnStdio(process.stdin, process.stdout, { ...(await offerOf(started)), permit, connect });
  // Even with no call, a bad root should be reported and a crashed change rolled back.
  setTimeout(async () => (await connect()).warmUp(), AFTER_HANDSHAKE_MS);

  await Promise.race([clientGone, shutdownSignal()]);
  return exitAfter(connect().then(({ pipeline }) => pipeline.close()));
}
