/** The servers that run: one for each project and family of languages. Calls take turns with each. */

import { execFile } from "node:child_process";
import fs from "node:fs";
import paths from "node:path";
import { promisify } from "node:util";
import { ToolError } from "../base/errors.ts";
import { randomId } from "../base/hash.ts";
import { LIMITS } from "../base/limits.ts";
import { Watchdog } from "../hosts/local/watchdog.ts";
import type { ServerSpec } from "../languages/shared/server.ts";
import { Programs } from "./programs.ts";
import { ProjectFiles } from "./project-files.ts";
import type { ServerChoice, ServerOptions, ServerRequest } from "./server-choice.ts";
import { NoServer } from "./server-choice.ts";
import { ServerProcess, ServerStopped } from "./server-process.ts";
import { Session } from "./session.ts";

interface Slot {
  top: string;
  session?: Session;
  /** Ends when the last call in line is done. */
  turn: Promise<unknown>;
  users: number;
  idleTimer?: NodeJS.Timeout;
  /** Why it is not started again yet. */
  failure?: { error: ToolError; until: number };
}

/** A server that has hung or outgrown its memory would most likely do so again. */
const RETRY_AFTER_MS = 60_000;
const HELPER_MS = 10_000;

export class ServerPool {
  readonly #options: ServerOptions;
  /** The least recently used first. */
  readonly #slots = new Map<string, Slot>();
  readonly #projects = new Map<string, { files: ProjectFiles; idleTimer?: NodeJS.Timeout }>();
  #watchdog?: Watchdog;
  #isClosed = false;

  constructor(options: ServerOptions) {
    this.#options = options;
  }

  /** The folders whose server of this family is running. */
  running(family: string): string[] {
    const isUp = ({ session }: Slot): boolean => session !== undefined && !session.process.stopped;
    return [...this.#slots].flatMap(([key, slot]) => (key === `${family} ${slot.top}` && isUp(slot) ? slot.top : []));
  }

  /** As they are now. */
  async files(top: string): Promise<ProjectFiles> {
    const { host, rules, idleMs } = this.#options;
    const project = this.#projects.get(top) ?? { files: new ProjectFiles(host, rules, top) };
    this.#projects.set(top, project);
    clearTimeout(project.idleTimer);
    const closeIfUnused = (): void => {
      if ([...this.#slots.values()].some((slot) => slot.top === top)) return void project.idleTimer?.refresh();
      this.#projects.delete(top);
      project.files.tree.close();
    };
    project.idleTimer = setTimeout(closeIfUnused, idleMs).unref();
    await project.files.refresh();
    return project.files;
  }

  /** `action` runs again if the server crashes under it. */
  async use<T>(request: ServerRequest, action: (session: Session) => Promise<T>): Promise<T> {
    const { choice, top, guard, signal } = request;
    const spec = (await choice.load?.())?.SERVER ?? { name: paths.basename(choice.command?.[0] ?? ""), args: [] };
    const programs = new Programs(guard);
    this.#requirePermitted(request, spec, programs);
    const key = `${choice.family} ${top}`;
    const slot = this.#slots.get(key) ?? { top, turn: Promise.resolve(), users: 0 };
    this.#slots.delete(key);
    this.#slots.set(key, slot);
    slot.users++;
    clearTimeout(slot.idleTimer);
    const idle = [...this.#slots].filter(([, { users }]) => users === 0);
    for (const [other] of idle.slice(0, Math.max(this.#slots.size - LIMITS.languageServers, 0))) void this.#drop(other);
    const result = slot.turn.then(() => this.#inTurn(slot, request, spec, programs, action));
    slot.turn = result
      .catch(() => {})
      .then(() => {
        if (--slot.users === 0) slot.idleTimer = setTimeout(() => this.#drop(key), this.#options.idleMs).unref();
      });
    // A call that gives up must not wait for its turn to say so.
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(signal.reason);
      signal.addEventListener("abort", abort);
      result.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#slots.keys()].map((key) => this.#drop(key)));
    for (const { files, idleTimer } of this.#projects.values()) {
      clearTimeout(idleTimer);
      files.tree.close();
    }
    await this.#watchdog?.close();
  }

  async #drop(key: string): Promise<void> {
    const slot = this.#slots.get(key);
    this.#slots.delete(key);
    clearTimeout(slot?.idleTimer);
    await slot?.session?.close();
  }

  #requirePermitted({ choice, top, guard }: ServerRequest, spec: ServerSpec, programs: Programs): void {
    const isFromRoot = choice.command?.some(
      (word) =>
        paths.isAbsolute(word) && fs.statSync(word, { throwIfNoEntry: false })?.isFile() && programs.isInRoot(word),
    );
    const reason = isFromRoot
      ? "its command is in a root"
      : choice.needsShell
        ? "its setting says needsShell"
        : spec.runsCode;
    if (!reason || (this.#options.runsCode && guard.permit?.allows(top, "exec") !== false)) return;
    throw new ToolError(
      "UNAVAILABLE",
      `${spec.name} may not start, as ${reason}.`,
      "The user can start Haft with --shell, and without --sandbox.",
    );
  }

  async #inTurn<T>(
    slot: Slot,
    request: ServerRequest,
    spec: ServerSpec,
    programs: Programs,
    action: (session: Session) => Promise<T>,
  ): Promise<T> {
    for (let crashes = 0; ; crashes++) {
      request.signal.throwIfAborted();
      const files = await this.files(slot.top);
      if (slot.session?.process.stopped || slot.session?.isOutdated) {
        void slot.session.close();
        slot.session = undefined;
      }
      if (slot.failure && slot.failure.until > Date.now()) throw slot.failure.error;
      slot.session ??= await this.#start(request.choice, spec, programs, files, crashes);
      try {
        slot.session.signal = request.signal;
        await slot.session.catchUp();
        return await action(slot.session);
      } catch (error) {
        if (!(error instanceof ServerStopped)) throw error;
        if (!error.isCrash) slot.failure = { error, until: Date.now() + RETRY_AFTER_MS };
        if (!error.isCrash || crashes > 0 || this.#isClosed) throw error;
      }
    }
  }

  /** After a crash it takes the next program of that name, as the first may be only a version manager's stub. */
  #commandOf({ command, language }: ServerChoice, spec: ServerSpec, programs: Programs, crashes: number): string[] {
    if (!command && spec.bundled) {
      try {
        return [...spec.bundled(), ...spec.args];
      } catch {
        throw new ToolError(
          "UNAVAILABLE",
          `The ${spec.name} server is missing from this install.`,
          "The user can reinstall Haft with its optional dependencies.",
        );
      }
    }
    const [name, ...args] = command ?? [spec.name, ...spec.args];
    const found = paths.isAbsolute(name as string) ? [name as string] : programs.find(name as string);
    const program = found[crashes] ?? found[0];
    if (program) return [program, ...args];
    throw new NoServer(language, `The user can install ${name} on the PATH, outside the roots.`);
  }

  async #start(
    choice: ServerChoice,
    spec: ServerSpec,
    programs: Programs,
    files: ProjectFiles,
    crashes: number,
  ): Promise<Session> {
    const [argv, env] = [this.#commandOf(choice, spec, programs, crashes), programs.env];
    this.#watchdog ??= new Watchdog(env);
    const watchdog = this.#watchdog;
    const scratch = paths.join(watchdog.folder, randomId());
    fs.mkdirSync(scratch, { recursive: true, mode: 0o700 });
    const { tree, packageFolders } = files;
    const setup =
      (await spec.setUp?.({
        top: tree.top,
        paths: tree.paths,
        scratch,
        packageFolders,
        read: async (path) => files.text(await files.real(tree.absolute(path))),
        async run(name, args) {
          const [program] = programs.find(name);
          const options = { env, cwd: scratch, timeout: HELPER_MS, windowsHide: true };
          return (
            program &&
            promisify(execFile)(program, args, options).then(
              ({ stdout }) => stdout,
              () => undefined,
            )
          );
        },
      })) ?? {};
    if (this.#isClosed) throw new ToolError("UNAVAILABLE", "Haft is ending.", "Start it again.");
    const { maxMemory } = this.#options;
    const process = new ServerProcess({
      name: spec.name,
      argv,
      env: { ...env, ...setup.env },
      scratch,
      maxMemory,
      watchdog,
    });
    return new Session(spec, setup, files, process);
  }
}
