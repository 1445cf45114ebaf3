/** Commands on this machine, in the user's shell. */

import fs from "node:fs";
import os from "node:os";
import { join } from "node:path";
import { messageOf, systemCode, ToolError } from "../../base/errors.ts";
import { randomId } from "../../base/hash.ts";
import type { Guard } from "../../policy/guard.ts";
import type { Launch } from "../shell.ts";
import { type Child, type Shell, type SystemInfo, unattended } from "../shell.ts";
import { account } from "./account.ts";
import { killTree, MARK, membersOf, signalTree, type Tree } from "./process-tree.ts";
import type { Sandbox } from "./sandbox/sandbox.ts";
import { shellLine } from "./shell-line.ts";
import { type Program, type Spawned, spawnWithPipes, spawnWithTerminal } from "./spawn.ts";
import { usersShell } from "./users-shell.ts";
import { Watchdog } from "./watchdog.ts";

export interface LocalShellOptions {
  /** The names of the variables that hold Haft's own secrets. */
  secretVariables: readonly string[];
  sandbox?: Sandbox;
}

const WINDOWS = process.platform === "win32";
const SURVIVOR_CHECK_MS = 2000;
const QUICK_COMMAND_MS = 200;

function startFailure(error: unknown): ToolError {
  if (error instanceof ToolError) return error;
  if (systemCode(error) === "E2BIG")
    return new ToolError("TOO_LARGE", "The command or its env is too long for the system.", "Pass long text as stdin.");
  const problem = `The command could not be started (${messageOf(error).split("\n")[0]}).`;
  return new ToolError("UNAVAILABLE", problem, "Check cwd, and that the temporary folder can be written.", error);
}

function hasGroup(leader: number): boolean {
  try {
    return !WINDOWS && process.kill(-leader, 0);
  } catch {
    return false;
  }
}

/** A daemon has left the group. This spares most commands a look at every process. */
function hasYoungerThan(pid: number, startedAt: number): boolean {
  if (process.platform !== "linux") return false;
  // Ids wrap round, and during a long command they may do so entirely.
  if (performance.now() - startedAt > QUICK_COMMAND_MS) return true;
  const last = Number(fs.readFileSync("/proc/loadavg", "latin1").split(" ").at(-1));
  const isYounger = (other: number): boolean =>
    last >= pid ? other > pid && other <= last : other > pid || other <= last;
  return fs.readdirSync("/proc").some((name) => isYounger(Number(name)));
}

export class LocalShell implements Shell {
  readonly #sandbox?: Sandbox;
  readonly #shell = usersShell();
  readonly #env: NodeJS.ProcessEnv;
  #watchdog?: Watchdog;
  #count = 0;

  constructor({ secretVariables, sandbox }: LocalShellOptions) {
    this.#sandbox = sandbox;
    this.#env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !secretVariables.includes(name)));
  }

  start(launch: Launch, guard: Guard, onOutput: (bytes: Buffer) => void): Promise<Child> {
    return this.#start(launch, guard, onOutput).catch((error: unknown) => Promise.reject(startFailure(error)));
  }

  async describe(): Promise<SystemInfo> {
    return {
      platform: `${os.type()} ${os.release()} ${os.machine()}`,
      hostname: os.hostname(),
      user: account().username,
      shell: this.#shell.path,
      path: process.env.PATH ?? "",
      sandbox: this.#sandbox?.description,
    };
  }

  async close(): Promise<void> {
    await this.#watchdog?.close();
  }

  async #start(launch: Launch, guard: Guard, onOutput: (bytes: Buffer) => void): Promise<Child> {
    const { command, cwd, stdin, tty } = launch;
    this.#watchdog ??= new Watchdog(this.#env);
    const { folder } = this.#watchdog;
    // A cleaner of temporary folders may have been round.
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const mark = `${this.#watchdog.mark}${++this.#count}.`;
    const { file, env, ...line } = launch.argv
      ? { argv: launch.argv }
      : shellLine(this.#shell, command, join(folder, randomId()));
    const bare: Program = {
      ...line,
      cwd,
      env: { ...this.#env, ...env, ...unattended(tty), PWD: cwd, [MARK]: `${this.#env[MARK] ?? ""} ${mark}`.trim() },
    };
    const confined = await this.#sandbox?.confine(bare, launch, guard, folder);
    const program = confined?.program ?? { ...bare, env: { ...bare.env, ...launch.env } };
    const pass = (bytes: Buffer): void => {
      confined?.see(bytes);
      onOutput(bytes);
    };
    const spawned = await (tty ? spawnWithTerminal(program, pass) : spawnWithPipes(program, stdin, folder, pass));
    if (file) void spawned.ended.then(() => fs.rm(file, () => {}));
    if (tty && stdin) spawned.type(stdin);
    const child = this.#supervised(spawned, { leaders: [spawned.pid], mark, spared: confined && spawned.pid });
    return confined
      ? { ...child, ended: child.ended.then(async (ending) => ({ ...ending, notes: await confined.afterwards() })) }
      : child;
  }

  #supervised({ pid, ended, isOpen, type }: Spawned, tree: Tree): Child {
    const startedAt = performance.now();
    const unwatch = this.#watchdog?.watch(pid);
    /** Once its session is empty, the leader's id may go to a stranger. */
    const hasSurvivors = (): boolean => {
      // What is in a sandbox ends with it.
      if (
        tree.leaders.length > 0 &&
        !tree.spared &&
        (isOpen() || hasGroup(pid) || hasYoungerThan(pid, startedAt)) &&
        membersOf(tree).length > 0
      )
        return true;
      tree.leaders = [];
      unwatch?.();
      return false;
    };
    const follow = (): void => void (hasSurvivors() && setTimeout(follow, SURVIVOR_CHECK_MS).unref());
    return {
      ended: ended.finally(follow),
      hasSurvivors,
      type,
      signal: async (name) => void (WINDOWS ? await killTree(tree) : signalTree(tree, name)),
      kill: () => killTree(tree),
    };
  }
}
