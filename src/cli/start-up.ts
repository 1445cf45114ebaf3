/** What every command does first: settle the config, and make sure of the sandbox. */
import fs from "node:fs";
import { join } from "node:path";
import { systemCode } from "../base/errors.ts";
import { createLog, type Log } from "../base/log.ts";
import type { CallRecord } from "../call/audit.ts";
import { OTHER_SERVERS } from "../compat/config/other-servers.ts";
import { type Config, type Loaded, loadConfig } from "../config/config.ts";
import type { Sandbox } from "../hosts/local/sandbox/sandbox.ts";
import type { AccessRules } from "../policy/access-rules.ts";

export type Flags = Record<string, unknown> & { config?: string[]; printConfig?: boolean };

export interface Started {
  config: Config;
  log: Log;
  /** Takes whole lines, whatever the level. */
  writeLog(line: string): void;
  sandbox?: Sandbox;
  access?: AccessRules;
  audit?(record: CallRecord): void;
  /** Set for a look at another process's project. */
  isVisiting?: boolean;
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

/** V8 would let its young generation grow past 100 MB under load, and seldom give that back. */
export async function limitMemoryGrowth(): Promise<void> {
  (await import("node:v8")).setFlagsFromString("--semi-space-growth-factor=1");
}

export async function openSandbox(config: Config): Promise<Sandbox> {
  const { Sandbox } = await import("../hosts/local/sandbox/sandbox.ts");
  return Sandbox.open({ network: config.sandboxNetwork, readable: config.sandboxRead, writable: config.sandboxWrite });
}

/** Checks the config, and opens nothing. */
export async function configure(flags: Flags, roots: string[], ownLog?: Log): Promise<Started & Pick<Loaded, "print">> {
  const { config, warnings, print } = await loadConfig({ ...flags, roots }, process.env, process.cwd(), OTHER_SERVERS);
  const writeLog = (line: string): void => {
    process.stderr.write(line);
    if (config.logDir) copyToFolder(config.logDir, line);
  };
  const log = ownLog ?? createLog(config.logLevel, writeLog);
  for (const warning of warnings) log("warning", warning);
  const hasRules = config.accessRules.length > 0 || config.accessDefault;
  const access = hasRules ? await (await import("./access.ts")).accessRulesOf(config, log) : undefined;
  return { config, log, writeLog, access, print };
}

/** Undefined if the config was only to be printed. */
export async function startUp(flags: Flags, roots: string[] = []): Promise<Started | undefined> {
  const { print, ...started } = await configure(flags, roots);
  const { config, log } = started;
  if (flags.printConfig) return void process.stdout.write(`${print()}\n`);
  if (config.auditLog)
    started.audit = (await import("./audit-log.ts")).openAuditLog(config.auditLog, config.secretValues, log);
  if (config.sandbox) started.sandbox = await openSandbox(config);
  return started;
}
