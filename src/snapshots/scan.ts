/** One look at a tree: it brings the table up to date, and stores what has changed. This decides what is covered. */

import { attempt, isHostFailure, systemCode, ToolError } from "../base/errors.ts";
import { hashOf } from "../base/hash.ts";
import { LIMITS, MIB } from "../base/limits.ts";
import { childOf, composed, namesOf } from "../base/paths.ts";
import type { Item } from "../base/plan.ts";
import { hashIn, sameItem } from "../base/plan.ts";
import type { Entry, Stat } from "../hosts/host.ts";
import { readAll, withFile } from "../hosts/read-helpers.ts";
import { fileItem } from "../journal/items.ts";
import type { Gap, TreeEntry, TreeUpdate } from "../store/snapshots.ts";
import type { Ignores } from "../walk/ignore-rules.ts";
import { ignoresAbove, ignoresInside, ignoringRule, isToolOutput, NEVER_SOURCE } from "../walk/ignore-rules.ts";
import type { LocalView } from "../walk/view.ts";
import { STAGED } from "../walk/walker.ts";
import { differs } from "./transitions.ts";
import type { TreeTable } from "./tree-table.ts";

/** What to look at below a folder: all of it, or these names. */
type Suspects = "all" | Map<string, Suspects>;

interface Place {
  path: string;
  names: string[];
  ignores: Ignores;
  device?: number;
  /** It is ignored, and entered only for what git tracks in it, or what was covered before. */
  isIgnored?: boolean;
  /** False where nothing is known of what was there, so that what is found is no news. */
  isLogged: boolean;
}

/** A file is stored in the first scan, because it has changed, or because there was no room for it before. */
export type Purpose = "first" | "news" | "retry";

export interface ScanContext {
  view: LocalView;
  table: TreeTable;
  /** Called before a folder is listed in full. */
  watch(folder: string, isOtherDisk: boolean): void;
  unwatch(folder: string): void;
  hasRoom(purpose: Purpose): Promise<boolean>;
  save(update: Omit<TreeUpdate, "position">): Promise<void>;
}

const BATCH_BYTES = 4 * MIB;
const BATCH_ENTRIES = 1000;
/** Longer than a tick of the clock that stamps files, on a disk that keeps fractions of seconds and on one that does not. */
const RACY_MS = { fine: 50, coarse: 2500 };

function entryOf(item: Item, { inode, created, changed }: Stat, gap?: Gap): TreeEntry {
  const isRacy = changed > Date.now() - (changed % 1000 === 0 ? RACY_MS.coarse : RACY_MS.fine);
  return { item, identity: `${inode}:${created}`, changed, ...(isRacy && { isRacy }), ...(gap && { gap }) };
}

export class Scan {
  readonly #top: string;
  readonly #context: ScanContext;
  /** Files with other names, which change along without an event. */
  readonly #linked = new Set<string>();
  #batch: Omit<TreeUpdate, "position"> = { entries: [], log: [], contents: [], isLast: false };
  #batchBytes = 0;
  readonly #room = new Map<Purpose, boolean>();
  #isFirst = false;

  constructor(top: string, context: ScanContext) {
    this.#top = top;
    this.#context = context;
  }

  /** Looks at these paths and all below them. */
  async run(paths: readonly string[], isLogged: boolean): Promise<void> {
    const { view, table } = this.#context;
    const path = this.#top;
    this.#isFirst = !isLogged;
    if ((await view.host.stat(path))?.kind !== "folder") await this.#forgetInside(path, isLogged);
    else if (paths.length > 0) {
      const top = {
        path,
        names: namesOf(composed(path), view.paths),
        ignores: await ignoresAbove(view, path),
        isLogged,
      };
      await this.#list(top, this.#suspectsAmong(paths));
      const others = this.#linked.size > 0 ? table.pathsWhere(({ identity }) => this.#linked.has(identity)) : [];
      if (others.length > 0) await this.#list(top, this.#suspectsAmong(others));
    }
    await this.#context.save({ ...this.#batch, isLast: true });
  }

  #suspectsAmong(paths: readonly string[]): Suspects {
    const { view } = this.#context;
    const depth = namesOf(this.#top, view.paths).length;
    const holder = new Map<string, Suspects>();
    for (const path of paths) {
      const names = ["", ...namesOf(path, view.paths).slice(depth)];
      // These change the rules for their whole folder.
      if (/^\.git(ignore)?$/.test(names.at(-1) as string)) names.pop();
      let level: Suspects = holder;
      for (const [at, name] of names.entries()) {
        if (level === "all") break;
        level.set(name, at === names.length - 1 ? "all" : (level.get(name) ?? new Map()));
        level = level.get(name) as Suspects;
      }
    }
    return holder.get("") as Suspects;
  }

  /** False if the folder cannot be listed. What is known of its content then stays. */
  async #list(folder: Place, suspects: Suspects, isOtherDisk = folder.path === this.#top): Promise<boolean> {
    const { view, table, watch } = this.#context;
    if (suspects === "all") watch(folder.path, isOtherDisk);
    const entries = await attempt(async () => {
      // A folder may allow listing, and not a look at its entries.
      await view.host.stat(childOf(folder.path, "-", view.paths));
      return view.host.list(folder.path);
    });
    if (entries instanceof ToolError) {
      if (folder.path === this.#top || isHostFailure(entries)) throw entries;
      return false;
    }
    const inside = { ...folder, ignores: await ignoresInside(view, folder.ignores, folder.path, entries) };
    inside.device ??= (await view.host.stat(folder.path))?.device;
    const refusalOf = view.guard.refusalsIn(folder.path, "read");
    const names =
      suspects === "all"
        ? new Set([...entries.map(({ name }) => name), ...table.namesIn(folder.path)])
        : suspects.keys();
    for (const name of names) {
      const refusal = refusalOf(name);
      if (refusal === "private" || STAGED.test(name)) continue;
      const below = suspects === "all" ? suspects : (suspects.get(name) as Suspects);
      await this.#look(inside, name, entries, refusal === "denied", below);
      await view.task.pause();
    }
    return true;
  }

  async #look(folder: Place, name: string, siblings: Entry[], isDenied: boolean, suspects: Suspects): Promise<void> {
    const { view, table } = this.#context;
    const path = childOf(folder.path, name, view.paths);
    const old = table.get(path);
    const wasCovered = old !== undefined && !old.gap;
    // A process with other rules covers it.
    if (isDenied && wasCovered) return;
    const { workTree } = folder.ignores;
    if (folder.isIgnored && !old && !workTree?.tracking(path)) return;
    const stat = await attempt(() => view.host.stat(path));
    if (stat instanceof ToolError) return;
    if (old?.item.kind === "folder" && stat?.kind !== "folder") await this.#forgetInside(path, folder.isLogged);
    if (!stat) {
      // A name that is not UTF-8 is listed, but cannot be spelled.
      const isThere = name.includes("\uFFFD") && siblings.some((each) => each.name === name);
      const entry: TreeEntry = { item: { kind: "special" }, identity: "", changed: 0, gap: "unreadable" };
      return this.#set(path, isThere ? entry : undefined, folder.isLogged);
    }

    const isFolder = stat.kind === "folder";
    const isRuledOut =
      folder.isIgnored ||
      ignoringRule(folder.ignores, folder.names, composed(name), isFolder) !== undefined ||
      (isFolder && (NEVER_SOURCE.has(name) || isToolOutput(name, siblings, folder.ignores)));
    const tracking = isRuledOut ? workTree?.tracking(path) : undefined;
    const barred = isDenied ? "denied" : name === ".git" ? "ignored" : undefined;
    const isIgnored = isRuledOut && !tracking;
    if (!isFolder) return this.#set(path, await this.#leaf(path, stat, old, barred, isIgnored), folder.isLogged);

    const found = entryOf({ kind: "folder", mode: stat.mode, uid: stat.uid, gid: stat.gid }, stat);
    // What was covered stays so, or a command could hide its work by ignoring it.
    const wasEntered = wasCovered && old.item.kind === "folder";
    let gap: Gap | undefined = barred ?? (isIgnored && !wasEntered ? "ignored" : undefined);
    const isSame = old?.identity === found.identity;
    const inside = {
      path,
      names: [...folder.names, composed(name)],
      ignores: folder.ignores,
      device: stat.device,
      isIgnored: isRuledOut && tracking !== "submodule",
      isLogged: folder.isLogged && !(isSame && old.gap),
    };
    const isListed =
      !gap && (await this.#list(inside, isSame && wasEntered ? suspects : "all", stat.device !== folder.device));
    if (!isListed && !wasEntered) gap ??= "unreadable";
    // Its times change with every entry, and say nothing.
    await this.#set(path, { item: found.item, identity: found.identity, changed: stat.created, gap }, folder.isLogged);
  }

  async #leaf(
    path: string,
    stat: Stat,
    old: TreeEntry | undefined,
    barred: Gap | undefined,
    isIgnored: boolean,
  ): Promise<TreeEntry | undefined> {
    const { view, hasRoom } = this.#context;
    const { host } = view;
    const most = isIgnored ? LIMITS.snapshotIgnoredBytes : LIMITS.snapshotFileBytes;
    const gap =
      barred ??
      (stat.kind === "special" ? "unreadable" : stat.size <= most ? undefined : isIgnored ? "ignored" : "large");
    const item = stat.kind === "file" ? fileItem(stat) : ({ kind: "special" } as const);
    const unread = entryOf(item, stat, gap ?? "unreadable");
    const isAsBefore = old && !old.isRacy && old.identity === unread.identity && old.changed === stat.changed;
    if (isAsBefore && (!old.gap || old.gap === gap) && (stat.kind !== "file" || sameItem(item, old.item))) return old;
    if (gap) return unread;

    const entry = await attempt(async () => {
      if (stat.kind === "link")
        return entryOf({ kind: "link", target: await host.readLink(path), uid: stat.uid, gid: stat.gid }, stat);
      const purpose = this.#isFirst ? "first" : old?.gap === "full" && sameItem(item, old.item) ? "retry" : "news";
      const fits = this.#room.get(purpose) ?? (await hasRoom(purpose));
      this.#room.set(purpose, fits);
      if (!fits && !hashIn(old?.item)) return entryOf(item, stat, "full");
      return withFile(host, path, async (file) => {
        // Judged before the read, as a write during it may leave the times as they are.
        const read = entryOf(fileItem(file.stat), file.stat);
        const bytes = await readAll(file, most);
        if (!bytes) return { ...read, gap: "large" as const };
        const hash = hashOf(bytes);
        if (hash !== hashIn(old?.item)) {
          if (!fits) return { ...read, gap: "full" as const };
          this.#batch.contents.push({ hash, bytes });
          this.#batchBytes += bytes.length;
        }
        return { ...read, item: { ...fileItem(file.stat, hash), size: bytes.length } };
      });
    });
    if (isHostFailure(entry)) throw entry;
    return entry instanceof ToolError ? (systemCode(entry) === "ENOENT" ? undefined : unread) : entry;
  }

  async #forgetInside(folder: string, isLogged: boolean): Promise<void> {
    const { view, table, unwatch } = this.#context;
    unwatch(folder);
    for (const name of table.namesIn(folder)) {
      const path = childOf(folder, name, view.paths);
      await this.#forgetInside(path, isLogged);
      await this.#set(path, undefined, isLogged);
      await view.task.pause();
    }
  }

  async #set(path: string, after: TreeEntry | undefined, isLogged: boolean): Promise<void> {
    const { table, save } = this.#context;
    const before = table.get(path);
    if (before === after || JSON.stringify(before) === JSON.stringify(after)) return;
    for (const each of [before, after])
      if (each?.item.kind === "file" && each.item.inode) this.#linked.add(each.identity);
    table.set(path, after);
    if (table.size > LIMITS.snapshotEntries)
      throw new ToolError(
        "TOO_LARGE",
        `${this.#top} has over ${LIMITS.snapshotEntries} files and folders.`,
        "The user can name narrower roots.",
      );
    const batch = this.#batch;
    batch.entries.push({ path, after });
    if (isLogged && differs({ path, before, after })) batch.log.push({ path, before, after });
    if (this.#batchBytes < BATCH_BYTES && batch.entries.length < BATCH_ENTRIES) return;
    [this.#batch, this.#batchBytes] = [{ entries: [], log: [], contents: [], isLast: false }, 0];
    // Once it is full, it stays so for this scan.
    for (const [purpose, fits] of this.#room) if (fits) this.#room.delete(purpose);
    await save(batch);
  }
}
