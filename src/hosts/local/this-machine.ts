/** This machine's files. Those on a network mount go through another process, as a call on a dead one never returns. */
import type { Host, LocalHost } from "../host.ts";
import { hashByReading } from "../read-helpers.ts";
import { localHost } from "./local-host.ts";
import { networkMountBehind, networkMountOf, parentsOfNetworkMounts } from "./network/mount-table.ts";
import type { NetworkMount } from "./network/network-mount.ts";

const FORWARDED = [
  "stat",
  "readLink",
  "isWritable",
  "list",
  "extendedAttributes",
  "overwrite",
  "createFolder",
  "createLink",
  "createHardLink",
  "setFolderMode",
  "rename",
  "remove",
  "syncFolder",
] as const;

const mounts = new Map<string, NetworkMount>();

async function mountAt(path: string): Promise<NetworkMount> {
  const { NetworkMount } = await import("./network/network-mount.ts");
  mounts.set(path, mounts.get(path) ?? new NetworkMount(path));
  return mounts.get(path) as NetworkMount;
}

function either<T>(
  mount: string | undefined,
  there: (mount: NetworkMount) => Promise<T>,
  here: () => Promise<T>,
): Promise<T> {
  return mount === undefined ? here() : mountAt(mount).then(there);
}

const forwarded = FORWARDED.map((name) => [
  name,
  (path: string, ...args: unknown[]) =>
    either(
      networkMountOf(path) ?? (name === "rename" ? networkMountOf(args[0] as string) : undefined),
      (mount) => mount.call(name, path, ...args),
      () => (localHost[name] as (...all: unknown[]) => Promise<unknown>)(path, ...args),
    ),
]);

/** Given a folder, ripgrep looks at the folders in it too. So one that holds a mount is given as its files. */
async function besideMounts(folder: string, names: readonly string[]): Promise<readonly string[]> {
  const { paths } = localHost;
  const parents = parentsOfNetworkMounts().map((parent) => paths.relative(folder, parent));
  const replaced = new Set(names.filter((name) => parents.includes(name)));
  if (replaced.size === 0) return names;
  const all = names.filter((name) => !replaced.has(name));
  for (const parent of replaced)
    for (const { name, kind } of await thisMachine.list(paths.join(folder, parent)))
      if (kind === "file") all.push(paths.join(parent, name));
  return all;
}

export const thisMachine: LocalHost = {
  ...localHost,
  ...(Object.fromEntries(forwarded) as Partial<Host>),
  realPath: (path) =>
    either(
      networkMountBehind(path),
      (mount) => mount.call("realPath", path),
      () => localHost.realPath(path),
    ),
  hashOf: (path, task) => hashByReading(thisMachine, path, task),
  open: (path) =>
    either(
      networkMountOf(path),
      (mount) => mount.open(path),
      () => localHost.open(path),
    ),
  createFile: (...args) =>
    either(
      networkMountOf(args[0]),
      (mount) => mount.createFile(...args),
      () => localHost.createFile(...args),
    ),
  searcher: {
    ...localHost.searcher,
    // Starting a program waits until it has entered its folder.
    count: (query, tally, folder, names, task) =>
      either(
        networkMountOf(folder),
        (mount) => mount.call("count", query, tally, folder, names),
        async () => localHost.searcher.count(query, tally, folder, await besideMounts(folder, names), task),
      ),
  },
};
