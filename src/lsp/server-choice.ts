/** What is asked of the pool of language servers. */
import { ToolError } from "../base/errors.ts";
import type { LocalHost } from "../hosts/host.ts";
import type { Language } from "../languages/language.ts";
import type { Guard, Rules } from "../policy/guard.ts";

export interface ServerSetting {
  command: string[];
  needsShell?: boolean;
}

export interface ServerOptions {
  host: LocalHost;
  rules: Rules;
  /** By `keyOfLanguage`. */
  settings: Record<string, ServerSetting | false>;
  /** Whether this Haft lets a project's code run unconfined. */
  runsCode: boolean;
  maxMemory: number;
  idleMs: number;
}

export interface ServerChoice extends Partial<ServerSetting> {
  /** The same for the languages that one server reads. */
  family: string;
  language: string;
  load: Language["server"];
}

export interface ServerRequest {
  choice: ServerChoice;
  top: string;
  guard: Guard;
  signal: AbortSignal;
}

export class NoServer extends ToolError {
  constructor(language: string, next: string) {
    super("UNAVAILABLE", `There is no language server for ${language}.`, next);
  }
}
