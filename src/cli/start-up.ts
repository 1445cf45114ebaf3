/** What every command does first: settle the config. */
import { createLog, type Log } from "../base/log.ts";
import { type Config, loadConfig } from "../config/config.ts";

export type Flags = Record<string, unknown> & { config?: string[]; printConfig?: boolean };

export interface Started {
  config: Config;
  log: Log;
}

/** Undefined if the config was only to be printed. */
export async function startUp(flags: Flags, roots: string[] = []): Promise<Started | undefined> {
  const { config, warnings, print } = await loadConfig({ ...flags, roots }, process.env, process.cwd());
  const log = createLog(config.logLevel, (line) => process.stderr.write(line));
  for (const warning of warnings) log("warning", warning);
  if (!flags.printConfig) return { config, log };
  process.stdout.write(`${print()}\n`);
  return undefined;
}
