/** Takes steps back on a model of the files, to find what many changes come to as one. */

import { childOf, namesOf } from "../../base/paths.ts";
import type { FileItem, Item, Step } from "../../base/plan.ts";
import { modeOf, sameItem } from "../../base/plan.ts";
import { inspect } from "../../journal/items.ts";
import type { Workspace } from "../workspace.ts";

/** An entry as it was. The model reads the disk only where a step leads it. */
export interface PastEntry {
  item: Item;
  /** Where this very entry is on the disk now. */
  origin?: string;
  /** Those that have been looked at. */
  children: Map<string, PastEntry | undefined>;
  /** Whether a step has changed it or something below it. */
  isAltered?: boolean;
}

function rewrite(entry: PastEntry, [before, after]: [FileItem, Item]): void {
  if (sameItem(entry.item, after)) Object.assign(entry, { item: before, origin: undefined });
}

export class Rewind {
  /** The paths that are not as a step left them. */
  readonly conflicts = new Set<string>();
  /** The folders that stay because of what else is in them. */
  readonly keptFolders = new Set<string>();
  /** By path. */
  readonly roots = new Map<string, PastEntry>();
  readonly #workspace: Workspace;
  readonly #onDisk = new Map<string, Item | undefined>();
  /** By inode, the known names of files that have several, and the writes in place that have been taken back. */
  readonly #linked = new Map<string, { entries: PastEntry[]; writes: [before: FileItem, after: Item][] }>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** With `isForced`, a conflict does not keep a step from being taken back. */
  async takeBack(steps: readonly Step[], isForced: boolean): Promise<void> {
    for (const step of steps.toReversed()) {
      await this.#workspace.task.pause(() => "checking the files");
      await (step.source === undefined ? this.#restore(step, isForced) : this.#moveBack(step, step.source, isForced));
    }
  }

  async onDisk(path: string): Promise<Item | undefined> {
    const { host, task, settings } = this.#workspace;
    if (!this.#onDisk.has(path)) this.#onDisk.set(path, await inspect(host, path, task, settings.maxKeptSize));
    return this.#onDisk.get(path);
  }

  async namesOnDisk(folder: string | undefined): Promise<string[]> {
    return folder === undefined ? [] : (await this.#workspace.host.list(folder)).map(({ name }) => name);
  }

  async childOf(parent: PastEntry | undefined, name: string): Promise<PastEntry | undefined> {
    if (parent?.item.kind !== "folder") return undefined;
    if (!parent.children.has(name)) {
      const origin = parent.origin && childOf(parent.origin, name, this.#workspace.paths);
      const item = origin && (await this.onDisk(origin));
      const entry = item ? this.#entry(item, origin) : undefined;
      parent.children.set(name, entry);
      for (const write of (entry && this.#namesOf(entry.item)?.writes) ?? []) rewrite(entry as PastEntry, write);
    }
    return parent.children.get(name);
  }

  #entry(item: Item, origin?: string): PastEntry {
    const entry = { item, origin, children: new Map() };
    this.#namesOf(item)?.entries.push(entry);
    return entry;
  }

  #namesOf(item: Item): { entries: PastEntry[]; writes: [before: FileItem, after: Item][] } | undefined {
    if (item.kind !== "file" || !item.inode) return undefined;
    this.#linked.set(item.inode, this.#linked.get(item.inode) ?? { entries: [], writes: [] });
    return this.#linked.get(item.inode);
  }

  async #moveBack({ path, after }: Step, source: string, isForced: boolean): Promise<void> {
    const [moved, inTheWay] = [await this.#at(path), await this.#at(source)];
    if (!moved && sameItem(inTheWay?.item, after)) return;
    const isAsLeft = sameItem(moved?.item, after);
    if (!isAsLeft || inTheWay) this.conflicts.add(isAsLeft ? source : path);
    if (!moved || (!isForced && (!isAsLeft || inTheWay))) return;
    await this.#put(path, undefined);
    await this.#put(source, moved);
  }

  async #restore({ path, before, after }: Step, isForced: boolean): Promise<void> {
    const now = await this.#at(path);
    // A mode that the step did not change may have been changed by someone else.
    const mode =
      now?.item.kind === before?.kind && modeOf(before) === modeOf(after) ? modeOf(now?.item) : modeOf(before);
    if (sameItem(now?.item, before) && mode === modeOf(now?.item))
      return void this.keptFolders.delete(now?.origin ?? path);
    // A folder that is there again only has to be filled.
    const isFolderAgain = now?.item.kind === "folder" && before?.kind === "folder" && !after;
    if (isFolderAgain && !this.keptFolders.delete(now.origin ?? path)) return;
    if (!isFolderAgain && !sameItem(now?.item, after)) {
      this.conflicts.add(path);
      if (!isForced) return;
    }
    const item = before?.kind === "file" || before?.kind === "folder" ? { ...before, mode } : before;
    // A tool's step names one path, though it changes a file under all its names.
    if (before?.kind === "file" && after?.kind === "file" && after.modified === undefined) {
      const names = this.#namesOf(before);
      names?.writes.push([before, after]);
      for (const entry of names?.entries ?? []) rewrite(entry, [before, after]);
    }
    if (now?.item.kind !== "folder") return this.#put(path, item && this.#entry(item));
    if (item?.kind === "folder") return this.#put(path, { ...now, item, isAltered: true });
    const isGone = (name: string): boolean => now.children.has(name) && !now.children.get(name);
    if ([...now.children.keys(), ...(await this.namesOnDisk(now.origin))].every(isGone))
      return this.#put(path, item && this.#entry(item));
    this.keptFolders.add(now.origin ?? path);
  }

  #locate(path: string): [root: PastEntry, names: string[]] {
    const { guard, paths } = this.#workspace;
    const top = guard.rootOf(path, "read") as string;
    const root = this.roots.get(top) ?? { item: { kind: "folder" }, origin: top, children: new Map() };
    this.roots.set(top, root);
    return [root, namesOf(path.slice(top.length), paths)];
  }

  async #at(path: string): Promise<PastEntry | undefined> {
    const [root, names] = this.#locate(path);
    let entry: PastEntry | undefined = root;
    for (const name of names) entry = await this.childOf(entry, name);
    return entry;
  }

  async #put(path: string, entry: PastEntry | undefined): Promise<void> {
    let [folder, names] = this.#locate(path);
    for (const [at, name] of names.entries()) {
      folder.isAltered = true;
      if (at === names.length - 1) return void folder.children.set(name, entry);
      const next = (await this.childOf(folder, name)) ?? { item: { kind: "folder" }, children: new Map() };
      if (next.item.kind !== "folder") return void this.conflicts.add(path);
      folder.children.set(name, next);
      folder = next;
    }
  }
}
