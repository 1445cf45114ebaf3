/** Runs commands under bubblewrap, in a view of the machine that holds them to the guard. */
import { execFile } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import paths, { basename, join } from "node:path";
import { promisify } from "node:util";
import { BoundedCache } from "../../../base/bounded-cache.ts";
import { messageOf, ToolError } from "../../../base/errors.ts";
import { hashOf } from "../../../base/hash.ts";
import { isWithin } from "../../../base/paths.ts";
import { SECRET_NAME } from "../../../policy/built-in-lists.ts";
import type { Guard } from "../../../policy/guard.ts";
import type { Launch } from "../../shell.ts";
import type { Program } from "../spawn.ts";
import { ignoreRulesFor, type RunGit, trackedAmong, userGitSettings } from "./git-view.ts";
import { Hints } from "./hints.ts";
import { guardMounts, hiddenElsewhere, systemMounts } from "./mounts.ts";
import { permittedParts } from "./permitted.ts";
import { quarantineNewFiles } from "./quarantine.ts";
import { type Finding, Survey } from "./survey.ts";
import { privilegedIn, realPath, SYSTEM, toolchainPaths } from "./toolchains.ts";

export interface SandboxOptions {
  network: boolean;
  readable: readonly string[];
  writable: readonly string[];
}

export interface Confined {
  program: Program;
  see(output: Buffer): void;
  /** To be called when the command has ended. Returns notes for its result. */
  afterwards(): Promise<string[]>;
}

const run = promisify(execFile);
/** The command has a session of its own already, and `--new-session` would take its terminal away. */
const ISOLATION = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"];
/** Bubblewrap passes on what Haft has inherited, and other commands' terminals. Only some shells can close those. */
const CLOSE_DESCRIPTORS = 'for f in /proc/$$/fd/*; do f=${f##*/}; [ "$f" -le 2 ] || eval "exec $f>&-"; done';
const URL_WITH_PASSWORD = /:\/\/[^/:@]*:[^/@]+@/;
/** With no network, these would retry for over a minute before they say why. */
const NO_RETRIES = { npm_config_fetch_retries: "0", PIP_RETRIES: "0", CARGO_NET_RETRY: "0" };
const GIT_MS = 10_000;
const REMEMBERED_REACHES = 16;
const IN_TEMPORARY = { TMPDIR: "/tmp", XDG_CACHE_HOME: "/tmp/.cache", npm_config_cache: "/tmp/.npm" };

/** Only from the system's folders: the search path may lead through a root, where a command could put its own. */
function installed(name: string): string {
  const folders = (process.env.PATH ?? "")
    .split(":")
    .filter((folder) => SYSTEM.some((top) => isWithin(folder, top, paths)));
  return folders.map((folder) => join(folder, name)).find(fs.existsSync) ?? "";
}

/** As on Ubuntu from 23.10 on. */
function isHeldByAppArmor(): boolean {
  const setting = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
  return fs.existsSync(setting) && fs.readFileSync(setting, "latin1").trim() === "1";
}

export class Sandbox {
  readonly description: string;
  readonly #options: SandboxOptions;
  readonly #bwrap = installed("bwrap");
  readonly #reaches = new BoundedCache<{ survey: Survey; toolchains: string[] }>(REMEMBERED_REACHES);
  #privileged?: string[];
  #gitSettings?: ReturnType<typeof userGitSettings>;

  private constructor(options: SandboxOptions) {
    this.#options = options;
    this.description = `writes only in the roots; /tmp is new for each command; ${options.network ? "with" : "no"} network`;
  }

  /** Fails unless a sandbox really starts here. */
  static async open(options: SandboxOptions): Promise<Sandbox> {
    const sandbox = new Sandbox(options);
    const refusal = (cause: string, next: string): ToolError =>
      new ToolError("UNAVAILABLE", `--sandbox cannot be had: ${cause}.`, next);
    if (process.platform !== "linux")
      throw refusal("it needs Linux", "Run Haft in a container or WSL2, or without the flag.");
    if (!sandbox.#bwrap)
      throw refusal("bwrap is not on the PATH, in a system folder", "Install the package bubblewrap.");
    await run(sandbox.#bwrap, [...sandbox.#base(), "/bin/sh", "-c", ":"]).catch((error: { stderr?: string }) => {
      throw refusal(
        (error.stderr || messageOf(error)).trim().split("\n")[0] as string,
        isHeldByAppArmor()
          ? "AppArmor keeps user namespaces from bwrap; give it a profile, as Haft's docs/shell.md shows."
          : "It needs unprivileged user namespaces.",
      );
    });
    return sandbox;
  }

  /** `folder` takes the files that the view needs. */
  async confine({ argv, cwd, env }: Program, launch: Launch, guard: Guard, folder: string): Promise<Confined> {
    const granted = (access: string): string[] =>
      guard.grants.filter((grant) => grant.access === access).map((grant) => grant.folder);
    const real = (given: readonly string[]): string[] => given.flatMap((path) => realPath(path) ?? []);
    const own = permittedParts(guard, { writable: [...guard.roots, ...granted("write")], readable: granted("read") });
    const shared = { writable: real(this.#options.writable), readable: real(this.#options.readable) };
    const writable = [...own.writable, ...shared.writable];
    const readable = [...own.readable, ...shared.readable];
    const { survey, toolchains } = this.#reachOf(guard, [...guard.roots, ...writable]);
    const visible = [...SYSTEM, ...toolchains, ...readable, ...writable];
    this.#privileged ??= privilegedIn("/etc");
    const searched = [...readable, ...writable];
    const surveyed = await survey.of([
      ...searched,
      ...guard.deniedFolders().filter((path) => visible.some((top) => isWithin(path, top, paths))),
    ]);
    const findings = [...surveyed, ...hiddenElsewhere([...guard.fixedRefusals(), ...this.#privileged], visible)];

    const stored = (content: Buffer | string): string => {
      const path = join(folder, hashOf(content));
      if (!fs.existsSync(path)) fs.writeFileSync(path, content);
      return path;
    };
    const isSensitiveFile = ({ refusal, isFolder, isLink }: Finding): boolean =>
      refusal === "sensitive" && !isFolder && !isLink;
    const tracked = await trackedAmong(
      findings.filter(isSensitiveFile).map(({ path }) => path),
      this.#git(),
    );
    const standIns = new Map([...tracked].map(([path, content]) => [path, content && stored(content)]));
    const hidden = surveyed.filter(({ path, refusal }) => refusal !== "protected" && !tracked.has(path));
    this.#gitSettings ??= userGitSettings(installed("git") || "/usr/bin/git", writable);
    const user = await this.#gitSettings;
    const gitFiles = {
      "/run/haft/ignore": [user.ignores, ...ignoreRulesFor(hidden.map(({ path }) => path))].join("\n"),
      "/run/haft/gitconfig": `${user.config}[core]\nexcludesFile = /run/haft/ignore\n`,
    };
    const inside = {
      ...IN_TEMPORARY,
      ...(!this.#options.network && NO_RETRIES),
      GIT_CONFIG_GLOBAL: "/run/haft/gitconfig",
      ...launch.env,
    };
    const args = [
      ...this.#base(),
      ...["--dir", homedir(), "--dir", cwd],
      ...guardMounts({ guard, readable: [...toolchains, ...readable], writable, findings, standIns }),
      ...Object.entries(gitFiles).flatMap(([path, content]) => ["--ro-bind", stored(content), path]),
      ...(writable.includes("/") ? [] : ["--remount-ro", "/"]),
      ...["--chdir", cwd],
      // The caller's variables, such as LD_PRELOAD, must not act on bubblewrap itself.
      ...Object.entries(inside).flatMap(([name, value]) => ["--setenv", name, value]),
    ];
    // Ctrl-C reaches bubblewrap too, which would end everything.
    const command = launch.tty
      ? this.#launcher(`trap "" INT QUIT; ${CLOSE_DESCRIPTORS}`, [...args, "/usr/bin/env", "--default-signal", ...argv])
      : this.#launcher(CLOSE_DESCRIPTORS, [...args, ...argv]);
    const kept = Object.entries(env).filter(
      ([name, value]) => !SECRET_NAME.test(name) && !URL_WITH_PASSWORD.test(value ?? ""),
    );
    const hints = new Hints(
      launch.command,
      this.#options.network,
      hidden.map(({ path }) => basename(path)),
    );
    return {
      program: { argv: command, cwd: "/", env: Object.fromEntries(kept) },
      see: (output) => hints.see(output),
      afterwards: () =>
        survey.of(searched).then(
          (after) => [...quarantineNewFiles(surveyed, after, writable), ...hints.found],
          (error: unknown) => [messageOf(error)],
        ),
    };
  }

  #launcher(preparation: string, args: readonly string[]): Program["argv"] {
    return [installed("bash") || "/bin/sh", "-pc", `${preparation}; exec "$@"`, "sh", this.#bwrap, ...args];
  }

  #base(): string[] {
    const { network } = this.#options;
    const resolver = (network && realPath("/etc/resolv.conf")) || "/etc/";
    return [
      ...ISOLATION,
      ...(network ? ["--share-net"] : []),
      ...systemMounts(),
      ...(resolver.startsWith("/etc/") ? [] : ["--ro-bind", resolver, resolver]),
    ];
  }

  #reachOf(guard: Guard, writable: readonly string[]): { survey: Survey; toolchains: string[] } {
    const key = JSON.stringify([guard.roots, guard.grants, guard.permit?.key]);
    const reach = this.#reaches.get(key) ?? {
      survey: new Survey(guard),
      toolchains: toolchainPaths(process.env.PATH ?? "", homedir(), writable),
    };
    this.#reaches.set(key, reach);
    return reach;
  }

  #git(): RunGit {
    return (repository, ...args) => {
      const view = [...ISOLATION, ...systemMounts(), "--ro-bind", repository, repository, "--chdir", repository];
      const options = { encoding: "buffer", timeout: GIT_MS, env: { PATH: process.env.PATH } } as const;
      return run(
        this.#bwrap,
        [...view, "git", "-c", "core.fsmonitor=false", "-c", "safe.directory=*", ...args],
        options,
      ).then(
        ({ stdout }) => stdout,
        () => undefined,
      );
    };
  }
}
