import manifest from "../../package.json" with { type: "json" };
import type { Connection } from "../mcp/connection.ts";
import { serveOnStdio } from "../mcp/stdio.ts";
import { endingSignal, exitAfter } from "./ending.ts";
import { offerOf } from "./offer.ts";
import type { Started } from "./start-up.ts";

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

  let connection: Promise<Connection> | undefined;
  const connect = (): Promise<Connection> => {
    connection ??= import("./assemble.ts").then(async ({ assemble, connectionCaller }) => {
      const { pipeline, options } = await assemble(started);
      return { pipeline, caller: connectionCaller(), permit, takesClientRoots: options.reach.takesClientRoots };
    });
    return connection;
  };
  const clientGone = serveOnStdio(process.stdin, process.stdout, { ...(await offerOf(started)), permit, connect });
  // Even with no call, a bad root should be reported and a crashed change rolled back.
  setTimeout(async () => {
    const { pipeline, caller } = await connect();
    await pipeline.recover();
    if (config.index || config.llmUrl) await pipeline.startIndex(caller, access !== undefined);
  }, AFTER_HANDSHAKE_MS);

  await Promise.race([clientGone, endingSignal()]);
  return exitAfter(connect().then(({ pipeline }) => pipeline.close()));
}
