/** Says which server reads a file. All that starts and speaks to one is loaded at the first question. */
import { keyOfLanguage, LANGUAGES, languageOf } from "../languages/languages.ts";
import type { ServerChoice, ServerOptions } from "./server-choice.ts";
import type { ServerPool } from "./server-pool.ts";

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
