/** Plans a copy. Onto an existing folder, it has steps only for what differs. */

import { changedMeanwhile, ToolError } from "../base/errors.ts";
import { aliasOf } from "../base/host-paths.ts";
import { ancestors, composed, namesOf } from "../base/paths.ts";
import type { Content, FileItem, Item, Risk } from "../base/plan.ts";
import { modeOf, sameItem } from "../base/plan.ts";
import type { LeavesOut } from "../hosts/read-helpers.ts";
import { NO_HASH } from "../journal/items.ts";
import { callerGlobs } from "../walk/walker.ts";
import type { Workspace } from "./workspace.ts";

export interface CopyOptions {
  /** Whether it keeps times, owners, attributes and hard links, as well as modes. */
  exact?: boolean;
  /** The file at the destination. */
  over?: FileItem;
  /** What becomes of the entries that only the folder at the destination has. With neither this nor `over`, that must be free. */
  others?: "kept" | "removed";
  /** Globs. What they match is neither copied nor removed. */
  exclude?: string[];
}

/** What a copy needs of a `Draft`. */
interface Steps {
  itemAt(path: string, hashUpTo?: number): Promise<Item | undefined>;
  lookAhead(paths: readonly string[]): Promise<void>;
  contentOf(folder: string, destination?: string, isLeftOut?: LeavesOut): Promise<string[]>;
  put(path: string, before: FileItem | undefined, item: Item, content?: Content, metadataFrom?: string): Promise<void>;
  setFolderMode(path: string, before: Item, mode: number | undefined): void;
  remove(path: string): Promise<void>;
  warn(risk: Risk): void;
  leaveBehind(path: string): void;
}

/** As the copy is to be. On another machine, an owner's number would mean someone else. */
function copied(item: Item, exact: boolean | undefined, isSameHost: boolean): Item {
  if ((exact && isSameHost) || item.kind === "special") return item;
  if (item.kind === "link") return { kind: item.kind, target: item.target };
  return {
    ...item,
    uid: undefined,
    gid: undefined,
    ...(!exact && { modified: undefined, inode: undefined }),
    mode: (item.mode ?? 0) & 0o1777,
  };
}

/** Whether writing over a file leaves it as the copy is to be. */
function fitsAttributes(now: Item, wanted: FileItem, others: CopyOptions["others"]): now is FileItem {
  if (now.kind !== "file") return false;
  const isAsOld =
    wanted.modified === undefined || (Math.abs(wanted.modified - (now.modified ?? 0)) < 1000 && sameItem(now, wanted));
  // A merge leaves the destination its permissions, but for making a file a program or not.
  const mask = others === "kept" ? 0o100 : 0o7777;
  return isAsOld && ((now.mode ?? 0) & mask) === ((wanted.mode ?? 0) & mask) && (wanted.uid ?? now.uid) === now.uid;
}

/** Returns how many sensitive or protected entries it left as they are. */
export async function draftCopy(
  draft: Steps,
  workspace: Workspace,
  source: string,
  destination: string,
  options: CopyOptions,
): Promise<number> {
  const { paths, task, settings, guard } = workspace;
  const { exact, over, others } = options;
  const isSameHost = aliasOf(source, paths) === aliasOf(destination, paths);
  const globs = callerGlobs(options.exclude, paths.sep);
  const leavingOut =
    (top: string): LeavesOut =>
    (path, kind) => {
      const names = namesOf(composed(path), paths);
      return (
        globs?.match(names.slice(0, -1), names.at(-1) as string, kind === "folder", namesOf(top, paths).length) !==
        undefined
      );
    };
  const isFolder = (await draft.itemAt(source, NO_HASH))?.kind === "folder";
  const all = [source, ...(isFolder ? await draft.contentOf(source, destination, leavingOut(source)) : [])];
  const targetOf = (path: string): string => destination + path.slice(source.length);
  const [targets, existing, holdsExcluded] = [new Set(all.map(targetOf)), new Set<string>(), new Set<string>()];
  const isExcluded = leavingOut(destination);
  const isPassedOver: LeavesOut = (path, kind) => {
    if (isExcluded(path, kind)) for (const above of ancestors(paths.dirname(path), paths)) holdsExcluded.add(above);
    return isExcluded(path, kind) || (others === "kept" && !targets.has(path));
  };
  for (const path of others ? [destination, ...(await draft.contentOf(destination, undefined, isPassedOver))] : [])
    existing.add(path);
  // A listed file travels only with its folder. By itself, the caller could neither see its change nor undo it.
  const stays = (folder: string): boolean => existing.has(folder) && (targets.has(folder) || holdsExcluded.has(folder));
  const listed = new Set(
    [...targets, ...existing].filter(
      (path) => stays(paths.dirname(path)) && (guard.refusalByName(path, "write") || guard.refusesAsGitPointer(path)),
    ),
  );
  const isLeft = (path: string): boolean =>
    listed.size > 0 && [...ancestors(path, paths)].some((above) => listed.has(above));
  for (const path of [...targets, ...existing].filter(isLeft))
    for (const end of [path, source + path.slice(destination.length)]) draft.leaveBehind(end);
  const copies = all.filter((path) => !isLeft(targetOf(path)));
  await draft.lookAhead([...copies, ...[...existing].filter((path) => !isLeft(path))]);

  for (const path of copies) {
    await task.pause(() => `compared ${workspace.show(path)}`);
    const target = targetOf(path);
    const now = existing.has(target) ? await draft.itemAt(target) : undefined;
    const item = await draft.itemAt(path, exact || now ? Infinity : settings.maxFileSize);
    if (!item) throw changedMeanwhile(workspace.show(path));
    if (item.kind === "special")
      throw new ToolError(
        "INVALID_INPUT",
        `${workspace.show(path)} is a pipe, socket or device, which cannot be copied.`,
        "Leave it out with exclude, or delete it with permanent.",
      );
    const wanted = copied(item, exact, isSameHost);
    const replaced = now && wanted.kind === "file" && fitsAttributes(now, wanted, others) ? now : undefined;
    if (now && wanted.kind !== "file" && sameItem(now, wanted)) {
      if (others === "removed" && modeOf(now) !== modeOf(wanted)) draft.setFolderMode(target, now, modeOf(wanted));
      continue;
    }
    if (now?.kind === "folder" && (others === "kept" || holdsExcluded.has(target)))
      throw new ToolError(
        "ALREADY_EXISTS",
        `${workspace.show(target)} is a folder, and its source is not.`,
        "Delete it first, or leave it out with exclude.",
      );
    if (now && !replaced) await draft.remove(target);
    const content = item.kind === "file" ? { from: "file" as const, path, modified: item.modified } : undefined;
    await draft.put(target, replaced ?? over, wanted, content, exact && isSameHost ? path : undefined);
  }
  const extra = [...existing].filter((path) => !targets.has(path) && !holdsExcluded.has(path) && !isLeft(path));
  if (extra.length > 0) draft.warn({ reason: `What only ${workspace.show(destination)} has is deleted.`, mild: true });
  for (const path of extra) await draft.remove(path);
  return listed.size;
}
