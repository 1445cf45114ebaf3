/** All machines as one `Host`: a path's alias says which is meant. */

import type { PlatformPath } from "node:path";
import { aliasOf, onHost, withHosts } from "../base/host-paths.ts";
import type { TaskContext } from "../base/task-context.ts";
import type { HostAccess } from "../policy/host-rules.ts";
import { type Masks, secretsAmong } from "../policy/masks.ts";
import { noSuchHost } from "../policy/refusals.ts";
import type { Files, Host, LocalHost, ReadableFiles, ReadableHost, Repository, Searcher } from "./host.ts";
import type { RemoteHost } from "./remote-host.ts";
import type { Shell } from "./shell.ts";
import type { Login } from "./ssh/endpoint.ts";

const READING = ["realPath", "stat", "readLink", "isWritable", "list", "open", "hashOf"] as const;
export const WRITING = [
  "extendedAttributes",
  "createFile",
  "overwrite",
  "createFolder",
  "createLink",
  "createHardLink",
  "setFolderMode",
  "rename",
  "remove",
  "syncFolder",
] as const;

export class Hosts {
  readonly paths: PlatformPath;
  /** Always as the disk is now. */
  readonly fresh: Host;
  /** Knows the secrets in the environment of each machine that has been reached. */
  readonly masks: Masks;
  readonly local: LocalHost;
  readonly #localReader: ReadableHost;
  readonly #logins: ReadonlyMap<string, Login>;
  readonly #reaches: ReadonlyMap<string, HostAccess>;
  readonly #remotes = new Map<string, Promise<RemoteHost>>();
  readonly #openLocalShell: () => Promise<Shell>;
  #localShell?: Promise<Shell>;

  constructor(
    local: LocalHost,
    logins: ReadonlyMap<string, Login>,
    reaches: ReadonlyMap<string, HostAccess>,
    openLocalShell: () => Promise<Shell>,
    masks: Masks,
  ) {
    this.masks = masks;
    this.paths = withHosts(local.paths);
    this.local = local;
    this.#logins = logins;
    this.#reaches = reaches;
    this.#openLocalShell = openLocalShell;
    const filesOf = async (alias: string): Promise<Files> => (await this.#remote(alias)).files;
    this.fresh = this.#routed<Files>([...READING, ...WRITING], filesOf);
    this.#localReader = this.#routed<ReadableFiles>(READING, filesOf);
  }

  /** For planning: it cannot write, and what it has seen of a remote host may be a moment old. */
  forCall(): { host: ReadableHost; listAhead?(folders: readonly string[]): void; openAhead?(path: string): void } {
    if (this.#logins.size === 0) return { host: this.#localReader };
    const views = new Map<string, Promise<ReturnType<RemoteHost["forCall"]>>>();
    const viewOf = (alias: string): Promise<ReturnType<RemoteHost["forCall"]>> => {
      views.set(alias, views.get(alias) ?? this.#remote(alias).then((remote) => remote.forCall()));
      return views.get(alias) as ReturnType<typeof viewOf>;
    };
    const searcherFor = async (path = ""): Promise<Searcher> => {
      const alias = aliasOf(path, this.paths);
      return alias === undefined ? this.local.searcher : (await viewOf(alias)).searcher;
    };
    const host: ReadableHost = {
      ...this.#routed<ReadableFiles>(READING, async (alias) => (await viewOf(alias)).files),
      searcher: {
        count: async (...args) => (await searcherFor(args[2])).count(...args),
        matches: async (...args) => (await searcherFor(args[1][0]?.path)).matches(...args),
        async *lines(...args) {
          yield* (await searcherFor(args[1][0]?.path)).lines(...args);
        },
      },
    };
    const listAhead = (folders: readonly string[]): void => {
      const alias = aliasOf(folders[0] ?? "", this.paths);
      if (alias !== undefined) void viewOf(alias).then(({ files }) => files.listAhead(folders));
    };
    const openAhead = (path: string): void => {
      const alias = aliasOf(path, this.paths);
      if (alias !== undefined) void viewOf(alias).then(({ files }) => files.openAhead(path));
    };
    return { host, listAhead, openAhead };
  }

  /** Reaches a host, and the first time finds where its folders really are. They then stay where they were. */
  async contact(alias: string): Promise<HostAccess> {
    const [remote, reach] = [await this.#remote(alias), this.#reaches.get(alias) as HostAccess];
    if (reach.home !== undefined) return reach;
    const { home, mayIgnoreCase, environment } = await remote.facts();
    this.masks.learn(secretsAmong(environment));
    const real = (folders: readonly string[]): Promise<string[]> =>
      Promise.all(
        folders.map((folder) =>
          remote.files.realPath(onHost(alias, this.paths.posix.resolve(home, folder.replace(/^~/, ".")), this.paths)),
        ),
      );
    const { roots, deleteRoots } = reach.rules;
    const resolved = {
      roots: roots.length > 0 ? await real(roots) : reach.roots,
      deleteRoots: deleteRoots && (await real(deleteRoots)),
    };
    return Object.assign(reach, resolved, { home: onHost(alias, home, this.paths), mayIgnoreCase });
  }

  /** The files of the host that a path is on. */
  async remoteFiles(path: string): Promise<RemoteHost["files"]> {
    return (await this.#remote(aliasOf(path, this.paths) as string)).files;
  }

  async repository(folder: string, task: TaskContext): Promise<Repository> {
    const alias = aliasOf(folder, this.paths);
    return alias === undefined
      ? this.local.repository(folder, task.signal)
      : (await this.#remote(alias)).repository(folder, task);
  }

  /** With no alias, this machine's. */
  async shell(alias?: string): Promise<Shell> {
    if (alias !== undefined) return (await this.#remote(alias)).shell;
    this.#localShell ??= this.#openLocalShell();
    return this.#localShell;
  }

  async close(): Promise<void> {
    await Promise.all([this.#localShell, ...this.#remotes.values()].map(async (each) => (await each)?.close()));
  }

  async #remote(alias: string): Promise<RemoteHost> {
    const login = this.#logins.get(alias);
    if (!login) throw noSuchHost(alias, [...this.#logins.keys()]);
    const remote =
      this.#remotes.get(alias) ??
      import("./ssh/ssh-host.ts").then(({ sshHost }) =>
        sshHost(alias, login, this.paths, this.#reaches.get(alias)?.rules.sudoFiles ?? []),
      );
    this.#remotes.set(alias, remote);
    return remote;
  }

  #routed<Part extends object>(
    names: readonly (keyof Part & keyof Host)[],
    remote: (alias: string) => Promise<Part>,
  ): Part & ReadableHost {
    type Methods = Record<keyof Part, (...args: unknown[]) => unknown>;
    const methods = names.map((name) => [
      name,
      (path: string, ...args: unknown[]) => {
        const alias = aliasOf(path, this.paths);
        const call = (part: object): unknown => (part as Methods)[name](path, ...args);
        return alias === undefined ? call(this.local) : remote(alias).then(call);
      },
    ]);
    return { ...Object.fromEntries(methods), paths: this.paths, home: this.local.home, searcher: this.local.searcher };
  }
}
