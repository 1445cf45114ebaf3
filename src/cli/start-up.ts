/** What every command does first: settle the config, and make sure of the sandbox. */
import { createLog, type Log } from "../base/log.ts";
import { type Config, loadConfig } from "../config/config.ts";
import type { Sandbox } from "../hosts/local/sandbox/sandbox.ts";

export type Flags = Record<string, unknown> & { config?: string[]; printConfig?: boolean };

export interface Started {
  config: Config;
  log: Log;
  sandbox?: Sandbox;
}

/** Undefined if the config was only to be printed. */
export async function startUp(flags: Flags, roots: string[] = []): Promise<Started | undefined> {
  const { config, warnings, print } = await loadConfig({ ...flags, roots }, process.env, process.cwd());
  const log = createLog(config.logLevel, (line) => process.stderr.write(line));
  for (const warning of warnings) log("warning", warning);
  if (flags.printConfig) return void process.stdout.write(`${print()}\n`);
  if (!config.sandbox) return { config, log };
  const { Sandbox } = await import("../hosts/local/sandbox/sandbox.ts");
  const { sandboxNetwork: network, sandboxRead: readable, sandboxWrite: writable } = config;
  return { config, log, sandbox: await Sandbox.open({ network, readable, writable }) };
}
