import { realpathSync } from "node:fs";
import manifest from "../../package.json" with { type: "json" };
import type { Connection } from "../mcp/server.ts";
import { serveOnStdio } from "../mcp/stdio.ts";
import { LISTING } from "../tools/listing.ts";
import type { Started } from "./start-up.ts";

const ENDING_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;
/** A rollback that takes longer is finished by the next Haft to start. */
const SHUTDOWN_MS = 3000;
const AFTER_HANDSHAKE_MS = 250;

function greeting(roots: readonly string[]): string {
  const entry = {
    command: process.execPath,
    args: [realpathSync(process.argv[1] as string), ...(roots.length > 0 ? roots : ["/path/to/project"])],
  };
  return `Haft ${manifest.version} is waiting for an MCP client to speak on stdin. Ctrl-C ends it.

A client starts Haft by itself. Add this to the client's configuration:
  ${JSON.stringify({ mcpServers: { haft: entry } })}

To try a tool from here: haft call list
For everything else:     haft --help
`;
}

export async function serve(started: Started): Promise<never> {
  const { config, log } = started;
  // stdout carries only the protocol, whatever a dependency prints.
  globalThis.console = new console.Console(process.stderr);
  process.stderr.on("error", () => {});
  if (process.stdin.isTTY) process.stderr.write(greeting(config.roots));

  let connection: Promise<Connection> | undefined;
  const connect = (): Promise<Connection> => {
    connection ??= import("./assemble.ts").then(async ({ assemble, connectionCaller }) => {
      const { pipeline, options } = await assemble(started);
      return { pipeline, caller: connectionCaller(), takesClientRoots: options.reach.takesClientRoots };
    });
    return connection;
  };
  const byName = new Map(config.toolsets.flatMap((name) => LISTING[name]).map((tool) => [tool.name, tool]));
  const tools = [...byName.values()]
    .filter(({ annotations }) => !config.readOnly || annotations.readOnlyHint)
    .map(({ outputSchema, ...tool }) => (config.structured ? { ...tool, outputSchema } : tool));
  const clientGone = serveOnStdio(process.stdin, process.stdout, {
    version: manifest.version,
    tools,
    structured: config.structured,
    connect,
    log,
  });
  // Even with no call, a bad root should be reported and a crashed change rolled back.
  setTimeout(async () => {
    const { pipeline, caller } = await connect();
    await pipeline.recover();
    if (config.index) await pipeline.startIndex(caller);
  }, AFTER_HANDSHAKE_MS);

  await Promise.race([
    clientGone,
    ...ENDING_SIGNALS.map((signal) => new Promise((resolve) => process.once(signal, resolve))),
  ]);
  setTimeout(() => process.exit(0), SHUTDOWN_MS);
  await (await connect()).pipeline.close();
  process.exit(0);
}
