/** What every command does first: settle the config, and make sure of the sandbox. */
import fs from "node:fs";
import { join } from "node:path";
import { systemCode } from "../base/errors.ts";
import { createLog, type Log } from "../base/log.ts";
import { type Config, loadConfig } from "../config/config.ts";
import type { Sandbox } from "../hosts/local/sandbox/sandbox.ts";

export type Flags = Record<string, unknown> & { config?: string[]; printConfig?: boolean };

export interface Started {
  config: Config;
  log: Log;
  sandbox?: Sandbox;
}

function copyToFolder(folder: string, line: string): void {
  try {
    fs.mkdirSync(folder, { recursive: true });
    for (const name of ["mcp-ssh.log", ...(line.startsWith("haft: error") ? ["error.log"] : [])])
      fs.appendFileSync(join(folder, name), `${new Date().toISOString()} ${line}`, { mode: 0o600 });
  } catch (error) {
    process.stderr.write(`haft: warning: the log cannot be written to ${folder} (${systemCode(error)})\n`);
  }
}

/** Undefined if the config was only to be printed. */
export async function startUp(flags: Flags, roots: string[] = []): Promise<Started | undefined> {
  const { config, warnings, print } = await loadConfig({ ...flags, roots }, process.env, process.cwd());
  const log = createLog(config.logLevel, (line) => {
    process.stderr.write(line);
    if (config.logDir) copyToFolder(config.logDir, line);
  });
  for (const warning of warnings) log("warning", warning);
  if (flags.printConfig) return void process.stdout.write(`${print()}\n`);
  if (!config.sandbox) return { config, log };
  const { Sandbox } = await import("../hosts/local/sandbox/sandbox.ts");
  const { sandboxNetwork: network, sandboxRead: readable, sandboxWrite: writable } = config;
  return { config, log, sandbox: await Sandbox.open({ network, readable, writable }) };
}
