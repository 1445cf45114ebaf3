/** What file operations on a host go through: SFTP for bytes and listings, and a kept shell for what SFTP cannot do. */

import { ToolError } from "../../base/errors.ts";
import { quoted } from "../../text/shell-words.ts";
import { explainSystemError } from "../system-errors.ts";
import { type Channels, connectionLost } from "./channels.ts";
import type { Sftp } from "./connection.ts";
import { KeptShell } from "./scripts.ts";

export interface HostFacts {
  home: string;
  hasRipgrep: boolean;
  hasBash: boolean;
  mayIgnoreCase: boolean;
  /** As `env` prints it. */
  environment: string[];
}

/**
 * `at` enters a folder, and fails if a link leads there. What follows then acts on that very folder, whatever is swapped
 * meanwhile. `about` prints what SFTP does not tell: whether an entry can be written, its device, inode, links and blocks.
 */
const PRELUDE = `LC_ALL=C; export LC_ALL; unset CDPATH
at() {
  cd -P "$1" 2>/dev/null || { if [ -d "$1" ]; then echo ": Permission denied"; else echo ": No such file"; fi; return 1; }
  [ "$PWD" = "$1" ] || { echo ": Redirected"; return 1; }
}
if stat -c %d / >/dev/null 2>&1; then numbers() { stat -c '%d %i %h %b' "$1"; }
elif stat -f %d / >/dev/null 2>&1; then numbers() { stat -f '%d %i %l %b' "$1"; }
else numbers() { ls -ldi "$1" | { read -r i m h r; echo "0 $i $h"; }; }; fi
about() { if [ -w "$1" ]; then printf 'w '; else printf 'r '; fi; numbers "$1"; }`;
const FACTS = "cd; pwd -P; command -v rg >/dev/null; echo $?; command -v bash >/dev/null; echo $?; uname";

const SYSTEM_WORDS: Record<string, RegExp> = {
  ENOENT: /No such file|nonexistent/,
  EACCES: /Permission denied/,
  EPERM: /not permitted/,
  EROFS: /Read-only file/,
  EEXIST: /exists|cannot overwrite existing/,
  ENOSPC: /No space|quota/,
  ENOTDIR: /Not a directory/,
  ENAMETOOLONG: /too long/,
  EBUSY: /busy/,
  ELOOP: /Too many levels|Symbolic link loop/,
};
const SFTP_CODES: Record<number, string> = { 2: "ENOENT", 3: "EACCES", 5: "ENAMETOOLONG" };
const GREETING_MS = 15_000;

export function systemError(code: string | undefined, path: string, words = code): ToolError {
  return explainSystemError(Object.assign(new Error(words), { code, syscall: "ssh" }), path) as ToolError;
}

export class Session {
  readonly facts: HostFacts;
  readonly closed: Promise<unknown>;
  readonly close: () => void;
  readonly #alias: string;
  readonly #shell: KeptShell;
  readonly #sftp: Sftp;
  readonly #pending = new Set<(error: unknown) => void>();
  readonly #onUse: () => void;
  #isClosed = false;

  private constructor(
    alias: string,
    parts: { shell: KeptShell; sftp: Sftp; onUse(): void } & Pick<Session, "facts" | "closed" | "close">,
  ) {
    ({ facts: this.facts, closed: this.closed, close: this.close, shell: this.#shell, sftp: this.#sftp } = parts);
    this.#alias = alias;
    this.#onUse = parts.onUse;
    void this.closed.then(() => {
      this.#isClosed = true;
      this.close();
      for (const reject of this.#pending) reject(connectionLost(alias));
    });
  }

  static async open(channels: Channels, onUse: () => void): Promise<Session> {
    const { alias } = channels;
    const opened = await channels.exec("exec sh");
    const timer = setTimeout(opened.dropConnection, GREETING_MS);
    const shell = new KeptShell(alias, opened);
    try {
      // The first answer also holds whatever the login's profile prints.
      const greeting = Promise.all([shell.run(PRELUDE), shell.run(FACTS), shell.run("env")]).catch(() => {
        throw new ToolError(
          "HOST_UNREACHABLE",
          `${alias} let Haft in, but gave it no shell.`,
          "The login needs sh and SFTP.",
        );
      });
      const [[, { output }, env], files] = await Promise.all([
        greeting,
        channels.open<Sftp>((client, done) => client.sftp(done)),
      ]);
      const [home = "", ripgrep, bash, system] = output.toString().trimEnd().split("\n").slice(-4);
      return new Session(alias, {
        shell,
        onUse,
        sftp: files.channel,
        facts: {
          home,
          hasRipgrep: ripgrep === "0",
          hasBash: bash === "0",
          mayIgnoreCase: system !== "Linux",
          environment: String(env.output)
            .trimEnd()
            .split(/\n(?=\w+=)/),
        },
        closed: Promise.race([opened.closed, files.closed]),
        close: () => void [opened.channel.end(), files.channel.end()],
      });
    } catch (error) {
      opened.channel.end();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Runs a script in `folder`, as the host spells it. `path` is for messages. */
  async inFolder(folder: string, script: string, path: string): Promise<Buffer> {
    const { status, output } = await this.#shell.run(`at ${quoted(folder)} && { ${script}; }`);
    if (status === 0) return output;
    const words =
      output
        .subarray(-500)
        .toString()
        .trim()
        .split(/: (?=[^:]*$)/)
        .at(-1) ?? "";
    if (words === "Redirected")
      throw new ToolError("ACCESS_DENIED", `${path} was moved or replaced by a link while in use.`, "Retry.");
    throw systemError(
      Object.keys(SYSTEM_WORDS).find((code) => SYSTEM_WORDS[code]?.test(words)),
      path,
      words || "it failed",
    );
  }

  /** One SFTP request. The protocol has one code for most failures, which `otherwise` then stands for. */
  request<T = void>(
    path: string,
    send: (sftp: Sftp, done: (error: Error | null | undefined, value?: T) => void) => void,
    otherwise?: string,
  ): Promise<T> {
    this.#onUse();
    if (this.#isClosed) return Promise.reject(connectionLost(this.#alias));
    return new Promise<T>((resolve, reject) => {
      this.#pending.add(reject);
      send(this.#sftp, (error, value) => {
        this.#pending.delete(reject);
        const code = (error as { code?: unknown } | undefined)?.code;
        if (!error) resolve(value as T);
        else
          reject(
            typeof code === "number"
              ? systemError(SFTP_CODES[code] ?? otherwise, path, error.message)
              : connectionLost(this.#alias),
          );
      });
    });
  }
}
