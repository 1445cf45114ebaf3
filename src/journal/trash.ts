/** A removal first renames its target aside, which is quick, atomic and needs no space to take back. */

import { systemCode } from "../base/errors.ts";
import { childOf } from "../base/paths.ts";
import { inParallel, TaskContext } from "../base/task-context.ts";
import type { Host } from "../hosts/host.ts";
import { widthAt } from "../hosts/read-helpers.ts";

export async function setAside(host: Host, path: string, aside: string): Promise<void> {
  try {
    await host.rename(path, aside);
  } catch (error) {
    // Container file systems refuse to rename a folder that came with the image.
    const stat = systemCode(error) === "EXDEV" ? await host.stat(path) : undefined;
    if (stat?.kind !== "folder") throw error;
    await host.createFolder(aside, stat);
    for (const { name } of await host.list(path))
      await setAside(host, childOf(path, name, host.paths), childOf(aside, name, host.paths));
    await host.remove(path, "folder");
  }
}

/** Whatever has been made at `path` since then stays, and the old one returns under the name that `onTaken` gives. */
export async function putBack(
  host: Host,
  aside: string,
  path: string,
  onTaken: (path: string) => string,
): Promise<void> {
  const taken = await host.stat(path);
  if (taken?.kind !== "folder" || (await host.stat(aside))?.kind !== "folder") {
    await host.rename(aside, taken ? onTaken(path) : path);
    return;
  }
  for (const { name } of await host.list(aside))
    await putBack(host, childOf(aside, name, host.paths), childOf(path, name, host.paths), onTaken);
  await host.remove(aside, "folder");
}

export async function purge(host: Host, path: string, task = new TaskContext()): Promise<void> {
  const stat = await host.stat(path);
  if (!stat) return;
  if (stat.kind === "folder") {
    if (!(await host.isWritable(path))) await host.setFolderMode(path, stat.mode | 0o700);
    await inParallel(await host.list(path), widthAt(path, host.paths), async ({ name, kind }) => {
      const entry = childOf(path, name, host.paths);
      await task.pause();
      await (kind === "folder" ? purge(host, entry, task) : host.remove(entry, kind));
    });
  }
  await host.remove(path, stat.kind);
}
