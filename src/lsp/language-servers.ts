/** Says which server reads a file. All that starts and speaks to one is loaded at the first question. */
import { ToolError } from "../base/errors.ts";
import type { LocalHost } from "../hosts/host.ts";
import type { Language } from "../languages/language.ts";
import { keyOfLanguage, LANGUAGES, languageOf } from "../languages/languages.ts";
import type { Guard, Rules } from "../policy/guard.ts";
import type { ServerPool } from "./server-pool.ts";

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

export class LanguageServers {
  readonly #options: ServerOptions;
  #pool?: Promise<ServerPool>;

  constructor(options: ServerOptions) {
    this.#options = options;
  }

  /** A setting for one language holds for the others that its server reads. */
  choiceFor(fileName: string): ServerChoice | undefined {
    const language = languageOf(fileName);
    if (!language) return undefined;
    const { settings } = this.#options;
    const relatives = LANGUAGES.filter(({ server }) => server && server === language.server);
    const keys = [language, ...relatives].map(keyOfLanguage);
    const key = keys.find((each) => settings[each] !== undefined);
    const setting = key === undefined ? undefined : settings[key];
    if (setting === false || (!setting && !language.server)) return undefined;
    return { ...setting, family: key ?? (keys[1] as string), language: language.name, load: language.server };
  }

  get hasStarted(): boolean {
    return this.#pool !== undefined;
  }

  pool(): Promise<ServerPool> {
    this.#pool ??= import("./server-pool.ts").then(({ ServerPool }) => new ServerPool(this.#options));
    return this.#pool;
  }

  async close(): Promise<void> {
    await (await this.#pool)?.close();
  }
}
