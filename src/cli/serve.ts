import { Console } from "node:console";
import { realpathSync } from "node:fs";
import manifest from "../../package.json" with { type: "json" };
import { serveOnStdio } from "../mcp/stdio.ts";
import { listed } from "../tools/json-schema.ts";
import { assemble, connectionCaller } from "./assemble.ts";
import type { Started } from "./start-up.ts";

const ENDING_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;
/** A rollback that takes longer is finished by the next Haft to start. */
const SHUTDOWN_MS = 3000;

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
  globalThis.console = new Console(process.stderr);
  process.stderr.on("error", () => {});
  if (process.stdin.isTTY) process.stderr.write(greeting(config.roots));

  const { pipeline, options } = await assemble(started);
  const connection = { pipeline, caller: connectionCaller() };
  const clientGone = serveOnStdio(process.stdin, process.stdout, {
    version: manifest.version,
    tools: options.tools
      .filter(({ effect }) => !config.readOnly || effect === "reads")
      .map((tool) => listed(tool, config.structured)),
    structured: config.structured,
    takesClientRoots: options.reach.takesClientRoots,
    connect: async () => connection,
    log,
  });
  await Promise.race([
    clientGone,
    ...ENDING_SIGNALS.map((signal) => new Promise((resolve) => process.once(signal, resolve))),
  ]);
  setTimeout(() => process.exit(0), SHUTDOWN_MS);
  await pipeline.close();
  process.exit(0);
}
