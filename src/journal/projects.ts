/** Which project a change belongs to, and keeping its history with a project whose folder is renamed. */

import { attempt, ToolError } from "../base/errors.ts";
import { ancestors, childOf } from "../base/paths.ts";
import type { ReadableHost, Stat } from "../hosts/host.ts";
import { identityOf } from "../hosts/read-helpers.ts";
import type { ChangeStore, Project } from "../store/changes.ts";

async function statOf(host: ReadableHost, path: string): Promise<Stat | undefined> {
  const stat = await attempt(() => host.stat(path));
  return stat instanceof ToolError ? undefined : stat;
}

async function folderIdentity(host: ReadableHost, folder: string): Promise<string | undefined> {
  const stat = await statOf(host, folder);
  return stat?.kind === "folder" && stat.created > 0 ? identityOf(stat) : undefined;
}

/** A home folder that is kept in git does not make one project of all that is in it. */
export async function workTreeAround(host: ReadableHost, folder: string): Promise<string | undefined> {
  for (const above of ancestors(folder, host.paths))
    if (above !== host.home && (await statOf(host, childOf(above, ".git", host.paths)))) return above;
  return undefined;
}

/** The git work tree around a folder on this machine, or else the root that it is in. */
export async function projectOf(host: ReadableHost, folder: string, root: string): Promise<Project> {
  const path = (await workTreeAround(host, folder)) ?? root;
  return { path, identity: await folderIdentity(host, path) };
}

/** Moves the history of a renamed project to its new place, if that is `folder` or above it. */
export async function followRenames(host: ReadableHost, changes: ChangeStore, folder: string): Promise<void> {
  for (const path of ancestors(folder, host.paths)) {
    const identity = await folderIdentity(host, path);
    if (!identity) continue;
    for (const old of await changes.otherPlacesOf({ path, identity })) {
      // A second mount shows one folder in two places; and a move that Haft made is undone from where it began.
      if (
        (await folderIdentity(host, old)) === identity ||
        (await changes.hasMoved([...ancestors(old, host.paths)], path))
      )
        continue;
      await changes.relocate(old, { path, identity });
    }
  }
}
