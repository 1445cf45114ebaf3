/** Commands on a host. Each has a channel of its own, and is sent once, whatever happens. */

import { constants } from "node:os";
import type { PlatformPath } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ToolError } from "../../base/errors.ts";
import { randomId } from "../../base/hash.ts";
import { withoutAlias } from "../../base/host-paths.ts";
import { TaskContext } from "../../base/task-context.ts";
import type { Launch } from "../shell.ts";
import { type Child, DRAIN_MS, type Exit, GRACE_MS, type Shell, type SystemInfo } from "../shell.ts";
import { connectionLost, type Opened } from "./channels.ts";
import { CHOOSE_SHELL, HEARTBEAT_MS, pipedScript, RELEASE, terminalCommand, watcherScript } from "./command-scripts.ts";
import type { Link } from "./link.ts";
import { Marker, outputOf } from "./scripts.ts";

const KILL_MS = 2.5 * GRACE_MS;
const MAY_HAVE_RUN = "The command may have run in part; the host ends it. Check before you run it again.";

/** Drops what a profile prints. Resolves with the marker's value. */
function afterMarker({ channel }: Opened, marker: Marker, onOutput: (bytes: Buffer) => void): Promise<string> {
  let hasCome = false;
  channel.stderr.resume();
  return new Promise((resolve) =>
    channel.on("data", (chunk: Buffer) => {
      const { value, after } = hasCome ? { value: "", after: chunk } : marker.split(chunk);
      if (value === undefined || !after) return;
      hasCome = true;
      resolve(value);
      onOutput(after);
    }),
  );
}

export class SshShell implements Shell {
  readonly #link: Link;
  readonly #paths: PlatformPath;
  readonly #children = new Set<Child>();

  constructor(link: Link, paths: PlatformPath) {
    this.#link = link;
    this.#paths = paths;
  }

  async start(given: Launch, _guard: unknown, onOutput: (bytes: Buffer) => void): Promise<Child> {
    const launch = { ...given, cwd: withoutAlias(given.cwd, this.#paths) };
    const { hasBash, hasShell } = (await this.#link.session()).facts;
    if (!hasShell)
      throw new ToolError(
        "UNAVAILABLE",
        `${this.#link.alias} offers SFTP, but no shell.`,
        "Only the file tools work there.",
      );
    return launch.tty ? this.#withTerminal(launch, hasBash, onOutput) : this.#withPipes(launch, hasBash, onOutput);
  }

  async describe(): Promise<SystemInfo> {
    const script = `uname -srm; uname -n; id -un; ${CHOOSE_SHELL}; printf '%s\\n' "$haft_shell" "$PATH"`;
    const lines = (await outputOf(this.#link.channels, script, new TaskContext())).toString().split("\n");
    const [platform = "", hostname = "", user = "", shell = "", path = ""] = lines;
    return { platform, hostname, user, shell, path };
  }

  async close(): Promise<void> {
    await Promise.all([...this.#children].map((child) => child.kill()));
  }

  #scriptChannel(hasBash: boolean): Promise<Opened> {
    return this.#link.channels.open({ command: hasBash ? "exec bash --norc -ps" : "exec sh" });
  }

  async #withPipes(launch: Launch, hasBash: boolean, onOutput: (bytes: Buffer) => void): Promise<Child> {
    const opened = await this.#scriptChannel(hasBash);
    const [start, end] = [new Marker(), new Marker()];
    const awaited: ((value: string) => void)[] = [];
    const nextEnd = (): Promise<string | undefined> =>
      new Promise((resolve) => {
        awaited.push(resolve);
        void opened.closed.then(() => resolve(undefined));
      });
    const [exited, drained] = [nextEnd(), nextEnd()];
    void afterMarker(opened, start, (chunk) => {
      for (let rest: Buffer | undefined = chunk; rest && awaited.length > 0; ) {
        const { before, value, after } = end.split(rest);
        if (before.length > 0) onOutput(before);
        if (value !== undefined) awaited.shift()?.(value);
        rest = after;
      }
    });
    opened.channel.write(pipedScript(launch, randomId(), hasBash, [start, end]));
    const ended = exited.then(async (code): Promise<Exit> => {
      await Promise.race([drained, delay(DRAIN_MS)]);
      return code === undefined ? this.#endOf(opened) : { code: Number(code) };
    });
    return this.#watched(opened, ended, Promise.all([ended, drained]), () => {});
  }

  async #withTerminal(launch: Launch, hasBash: boolean, onOutput: (bytes: Buffer) => void): Promise<Child> {
    const [mark, start, watcher] = [randomId(), new Marker(), await this.#scriptChannel(hasBash)];
    watcher.channel.resume().stderr.resume();
    const opened = await this.#link.channels
      .open({ command: terminalCommand(launch, mark, start), hasTerminal: true })
      .catch((error: unknown) => {
        watcher.channel.end();
        throw error;
      });
    const ended = this.#endOf(opened).then(async (exit): Promise<Exit> => {
      // OpenSSH tells a kill from a lost connection by no sign, but a loss takes the watcher too.
      const isLost = exit.failure && (await Promise.race([watcher.closed.then(() => !watcher.exit), delay(DRAIN_MS)]));
      return exit.failure && !isLost ? { code: exit.code } : exit;
    });
    const leader = await Promise.race([afterMarker(opened, start, onOutput), ended]);
    watcher.channel.write(
      `{ exec 3<&0 2>/dev/null\n${typeof leader === "string" ? watcherScript(String(Number(leader)), mark, hasBash) : ""}\nexit; }\n`,
    );
    if (launch.stdin) opened.channel.write(launch.stdin);
    void watcher.closed.then(() => opened.channel.close());
    return this.#watched(watcher, ended, ended, (text) => void opened.channel.write(text));
  }

  async #endOf(opened: Opened): Promise<Exit> {
    await opened.closed;
    if (!opened.exit) return { code: 255, failure: connectionLost(this.#link.alias, MAY_HAVE_RUN) };
    const { code, signal } = opened.exit;
    return { code: code ?? 128 + (constants.signals[signal as NodeJS.Signals] ?? 0), signal };
  }

  /** `over` is when nothing holds the command's output any more. What has let go of it stays, as it would after `ssh`. */
  #watched({ channel, closed }: Opened, ended: Promise<Exit>, over: Promise<unknown>, type: Child["type"]): Child {
    let isOver = false;
    const tell = (word: string): void => void (channel.writable && channel.write(`${word}\n`));
    const heartbeat = setInterval(() => tell(""), HEARTBEAT_MS).unref();
    let giveUp: (ending: Exit) => void;
    const givenUp = new Promise<Exit>((resolve) => (giveUp = resolve));
    const child: Child = {
      // The survivors are known a moment after the end.
      ended: Promise.race([ended, givenUp]).finally(() => delay(0)),
      hasSurvivors: () => !isOver,
      type,
      signal: async (name) => tell(name.slice("SIG".length)),
      kill: async () => {
        channel.end();
        if (await Promise.race([closed.then(() => true), delay(KILL_MS, false, { ref: false })])) return;
        isOver = true;
        giveUp({ code: 255, failure: connectionLost(this.#link.alias, MAY_HAVE_RUN) });
      },
    };
    this.#children.add(child);
    void over.then(() => {
      isOver = true;
      tell(RELEASE);
    });
    void closed.then(() => {
      clearInterval(heartbeat);
      this.#children.delete(child);
    });
    return child;
  }
}
