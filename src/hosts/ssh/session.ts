/** What file operations on a host go through: a kept shell, SFTP, or at best both. */

import { attempt, ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import { type Channels, connectionLost, type Opened } from "./channels.ts";
import { PRELUDE } from "./file-scripts.ts";
import type { RemoteFiles, Spelling } from "./remote-files.ts";
import { KeptShell } from "./scripts.ts";
import { Sftp } from "./sftp.ts";
import { SftpFiles } from "./sftp-files.ts";
import { ShellFiles } from "./shell-files.ts";

export interface HostFacts {
  home: string;
  hasShell: boolean;
  hasRipgrep: boolean;
  hasBash: boolean;
  mayIgnoreCase: boolean;
  /** As `env` prints it. */
  environment: string[];
}

const FACTS =
  "cd; pwd -P; command -v rg >/dev/null; echo $?; command -v bash >/dev/null; echo $?; uname; numbers / >/dev/null 2>&1; echo $?";
const GREETING_MS = 15_000;

async function factsFrom(shell: KeptShell): Promise<HostFacts & { hasStat: boolean }> {
  // The first answer also holds whatever the login's profile prints.
  const [, { output }, env] = await Promise.all([shell.run(PRELUDE), shell.run(FACTS), shell.run("env")]);
  const [home = "", ripgrep, bash, system, stat] = output.toString().trimEnd().split("\n").slice(-5);
  const environment = String(env.output)
    .trimEnd()
    .split(/\n(?=\w+=)/);
  return {
    home,
    hasShell: true,
    hasRipgrep: ripgrep === "0",
    hasBash: bash === "0",
    hasStat: stat === "0",
    mayIgnoreCase: system !== "Linux",
    environment,
  };
}

export class Session {
  readonly facts: HostFacts;
  readonly files: RemoteFiles;
  readonly closed: Promise<unknown>;
  readonly #channels: Channels;
  readonly #spelling: Spelling;
  readonly #opened: Opened[];
  #asRoot?: Promise<RemoteFiles>;

  private constructor(channels: Channels, spelling: Spelling, opened: Opened[], facts: HostFacts, files: RemoteFiles) {
    [this.#channels, this.#spelling, this.#opened, this.facts, this.files] = [channels, spelling, opened, facts, files];
    this.closed = Promise.race(opened.map(({ closed }) => closed)).then(() => this.close());
  }

  static async open(channels: Channels, spelling: Spelling): Promise<Session> {
    const { alias } = channels;
    const tries = await Promise.all(
      [{ command: "exec sh" }, { subsystem: "sftp" as const }].map((request) => attempt(() => channels.open(request))),
    );
    const [forShell, forSftp] = tries.map((each) => (each instanceof ToolError ? undefined : each));
    const first = forShell ?? forSftp;
    if (!first) throw tries[0];
    const timer = setTimeout(first.dropConnection, GREETING_MS);
    const shell = forShell && new KeptShell(alias, forShell);
    const sftp =
      forSftp &&
      new Sftp(
        forSftp.channel,
        forSftp.closed.then(() => connectionLost(alias)),
      );
    forSftp?.channel.stderr.resume();
    const [facts, hasSftp] = await Promise.all([
      shell && factsFrom(shell).catch(() => undefined),
      sftp?.isReady,
    ]).finally(() => clearTimeout(timer));
    const bySftp = sftp && hasSftp ? new SftpFiles(sftp, spelling) : undefined;
    const files = shell && facts?.hasStat ? new ShellFiles(shell, spelling, bySftp) : bySftp;
    const used = [files && facts && forShell, bySftp && forSftp].filter((each) => each !== undefined);
    for (const each of [forShell, forSftp]) if (each && !used.includes(each)) each.channel.close();
    if (!files)
      throw new ToolError(
        "HOST_UNREACHABLE",
        `${alias} let Haft in, but gave it no shell and no SFTP.`,
        "The login needs SFTP, or sh and stat.",
      );
    const bare = { hasShell: false, hasRipgrep: false, hasBash: false, mayIgnoreCase: true, environment: [] };
    return new Session(channels, spelling, used, facts ?? { ...bare, home: await (files as SftpFiles).home() }, files);
  }

  /** The same files through `sudo`, in a shell of their own. */
  asRoot(): Promise<RemoteFiles> {
    const start = async (): Promise<RemoteFiles> => {
      const { alias } = this.#channels;
      const opened = await this.#channels.open({ command: "exec sudo -n sh" });
      const shell = new KeptShell(alias, opened);
      this.#opened.push(opened);
      void opened.closed.then(() => (this.#asRoot = undefined));
      await shell.run(PRELUDE).catch((error: unknown) => {
        const words = shell.complaints.trim().split("\n").at(-1);
        throw words
          ? new ToolError(
              "ACCESS_DENIED",
              `sudo fails on ${alias}: ${clipped(words, 200)}`,
              "The user must let the login run sudo -n sh, or remove sudoFiles.",
            )
          : error;
      });
      return new ShellFiles(shell, this.#spelling);
    };
    this.#asRoot ??= start();
    return this.#asRoot;
  }

  close(): void {
    for (const { channel } of this.#opened) channel.end();
  }
}
