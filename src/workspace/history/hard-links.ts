/** Finds the names that deleted files still have elsewhere, so that undo can link to them again. */

import { attempt } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { ancestors, childOf, isWithin } from "../../base/paths.ts";
import { type FileItem, isRemoval, type Step, sameItem } from "../../base/plan.ts";
import type { ReadableHost } from "../../hosts/host.ts";
import { fileItem, inspect } from "../../journal/items.ts";
import { linkKey } from "../draft.ts";
import type { Workspace } from "../workspace.ts";

/** By inode, the removed files that had more names than the change removed. */
function partlyRemoved(steps: readonly Step[]): Map<string, { path: string; item: FileItem }> {
  const files = new Map<string, { path: string; item: FileItem; names: number }>();
  for (const { path, before: item } of steps.filter(isRemoval))
    if (item?.kind === "file" && item.inode)
      files.set(item.inode, { path, item, names: (files.get(item.inode)?.names ?? 0) + 1 });
  return new Map([...files].filter(([, { item, names }]) => names < (item.links ?? 0)));
}

/** A file has no list of its names, so this looks through the root, nearest folders first. */
export async function survivingLinks(
  { guard, task }: Workspace,
  host: ReadableHost,
  steps: readonly Step[],
): Promise<{ found: Map<string, string>; missing: string[] }> {
  const wanted = partlyRemoved(steps);
  const found = new Map<string, string>();
  // What the change itself has written is about to go.
  const touched = new Set(wanted.size > 0 ? steps.map(({ path }) => path) : []);
  const [first] = wanted.values();
  const root = first && guard.rootOf(first.path, "write");
  const waiting = root
    ? [...ancestors(first.path, host.paths)].slice(1).filter((each) => isWithin(each, root, host.paths))
    : [];
  const entered = new Set(waiting.reverse());
  const deadline = performance.now() + LIMITS.linkSearchMs;
  for (let folder = waiting.pop(); folder && wanted.size > 0 && performance.now() < deadline; folder = waiting.pop()) {
    const entries = await attempt(() => host.list(folder));
    for (const { name, kind } of Array.isArray(entries) ? entries : []) {
      await task.pause(() => "looking for hard links");
      const path = childOf(folder, name, host.paths);
      if (touched.has(path) || guard.refusal(path, "read") || guard.refusal(path, "write")) continue;
      if (kind === "folder" && !entered.has(path)) waiting.push(path);
      const stat = kind === "file" ? await host.stat(path).catch(() => undefined) : undefined;
      const inode = (stat && fileItem({ ...stat, links: 2 }).inode) ?? "";
      const { item } = wanted.get(inode) ?? {};
      if (!item || item.modified !== stat?.modified || !sameItem(await inspect(host, path, task), item)) continue;
      found.set(linkKey(item), path);
      wanted.delete(inode);
    }
  }
  return { found, missing: [...wanted.values()].map(({ path }) => path) };
}
