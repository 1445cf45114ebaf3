/** One look at a tree: it brings the table up to date, and stores what has changed. This decides what is covered. */

import { attempt, isHostFailure, systemCode, ToolError } from "../base/errors.ts";
import { hashOf } from "../base/hash.ts";
import { LIMITS } from "../base/limits.ts";
import { childOf, composed, namesOf, STAGED } from "../base/paths.ts";
import type { Item } from "../base/plan.ts";
import { hashIn, sameItem } from "../base/plan.ts";
import type { Entry, Stat } from "../hosts/host.ts";
import { identityOf, withFile } from "../hosts/read-helpers.ts";
import { fileItem } from "../journal/items.ts";
import type { Gap, SnapshotStore, Transition, TreeEntry, TreeUpdate } from "../store/snapshots.ts";
import type { Ignores } from "../walk/ignore-rules.ts";
import { ignoresAbove, ignoresInside, ignoringRule, isToolOutput, NEVER_SOURCE } from "../walk/ignore-rules.ts";
import type { LocalView } from "../walk/view.ts";
import { ScanOutput } from "./scan-output.ts";
import { differs } from "./transitions.ts";

/** What to look at below a folder: all of it, or these names. */
type Suspects = "all" | Map<string, Suspects>;

interface Place {
  path: string;
  names: string[];
  ignores: Ignores;
  device: number;
  /** It is ignored, and entered only for what git tracks in it, or what was covered before. */
  isIgnored?: boolean;
  /** Not all of it was covered, so an entry that is found in it need not be new. */
  wasHidden?: boolean;
}

/** A file is stored in the first scan, because it has changed, or because there was no room for it before. */
export type Purpose = "first" | "news" | "retry";

interface Subject {
  name: string;
  path: string;
  old?: TreeEntry;
  isDenied: boolean;
}

export interface ScanContext {
  view: LocalView;
  store: SnapshotStore;
  /** Called before a folder is listed in full. */
  watch(folder: string, isOtherDisk: boolean): void;
  unwatch(folder: string): void;
  hasRoom(purpose: Purpose): Promise<boolean>;
  save(update: Omit<TreeUpdate, "position">): Promise<void>;
}

/** Longer than a tick of the clock that stamps files, on a disk that keeps fractions of seconds and on one that does not. */
const RACY_MS = { fine: 50, coarse: 2500 };

function entryOf(item: Item, stat: Stat, gap?: Gap): TreeEntry {
  const { changed } = stat;
  const isRacy = changed > Date.now() - (changed % 1000 === 0 ? RACY_MS.coarse : RACY_MS.fine);
  return { item, identity: identityOf(stat), changed, ...(isRacy && { isRacy }), ...(gap && { gap }) };
}

export class Scan {
  readonly #top: string;
  readonly #context: ScanContext;
  /** Files with other names, which change along without an event. */
  readonly #linked = new Set<string>();
  readonly #output: ScanOutput;
  #visited = 0;
  readonly #room = new Map<Purpose, boolean>();
  #isFirst = false;

  constructor(top: string, context: ScanContext) {
    this.#top = top;
    this.#context = context;
    this.#output = new ScanOutput(context.save);
  }

  /** Looks at these paths and all below them. What a first scan finds is not logged. */
  async run(paths: readonly string[], isFirst: boolean): Promise<void> {
    const { view, store } = this.#context;
    const path = this.#top;
    this.#isFirst = isFirst;
    try {
      const stat = await view.host.stat(path);
      if (stat?.kind !== "folder") await this.#forgetInside(path);
      else if (paths.length > 0) {
        const names = namesOf(composed(path), view.paths);
        const top = { path, names, ignores: await ignoresAbove(view, path), device: stat.device };
        await this.#list(top, this.#suspectsAmong(paths));
        if (this.#linked.size > 0 && !paths.includes(path)) {
          await this.#output.flush(false);
          const others = await store.pathsOf(path, [...this.#linked]);
          if (others.length > 0) await this.#list(top, this.#suspectsAmong(others));
        }
      }
      await this.#output.flush(true);
    } finally {
      await this.#output.settle();
    }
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
    const { view, store, watch } = this.#context;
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
    const refusalOf = view.guard.refusalsIn(folder.path, "read");
    const named = suspects === "all" ? undefined : [...suspects.keys()];
    const known = await store.entriesIn(this.#top, folder.path, named);
    for (const name of named ?? new Set([...entries.map((entry) => entry.name), ...known.keys()])) {
      const refusal = refusalOf(name);
      if (refusal === "private" || STAGED.test(name)) continue;
      const below = suspects === "all" ? suspects : (suspects.get(name) as Suspects);
      const [path, before] = [childOf(folder.path, name, view.paths), known.get(name)];
      const after = await this.#look(
        inside,
        { name, path, old: before, isDenied: refusal === "denied" },
        entries,
        below,
      );
      await this.#note({
        path,
        before: before ?? (after && folder.wasHidden ? { ...after, isRevealed: true } : undefined),
        after,
      });
      await view.task.pause();
    }
    return true;
  }

  /** Returns what the table should hold for it. */
  async #look(
    folder: Place,
    { name, path, old, isDenied }: Subject,
    siblings: Entry[],
    suspects: Suspects,
  ): Promise<TreeEntry | undefined> {
    const { view } = this.#context;
    const wasCovered = old !== undefined && !old.gap;
    // A process with other rules covers it.
    if (isDenied && wasCovered) return old;
    const { workTree } = folder.ignores;
    if (folder.isIgnored && !old && !workTree?.tracking(path)) return undefined;
    const stat = await attempt(() => view.host.stat(path));
    if (stat instanceof ToolError) return old;
    if (old?.item.kind === "folder" && stat?.kind !== "folder") await this.#forgetInside(path);
    if (!stat) {
      // A name that is not UTF-8 is listed, but cannot be spelled.
      const isThere = name.includes("\uFFFD") && siblings.some((each) => each.name === name);
      const entry: TreeEntry = { item: { kind: "special" }, identity: "", changed: 0, gap: "unreadable" };
      return isThere ? entry : undefined;
    }

    const isFolder = stat.kind === "folder";
    const isRuledOut =
      folder.isIgnored ||
      ignoringRule(folder.ignores, folder.names, composed(name), isFolder) !== undefined ||
      (isFolder && (NEVER_SOURCE.has(name) || isToolOutput(name, siblings, folder.ignores)));
    const tracking = isRuledOut ? workTree?.tracking(path) : undefined;
    const barred = isDenied ? "denied" : name === ".git" ? "ignored" : undefined;
    const isIgnored = isRuledOut && !tracking;
    if (!isFolder) return this.#leaf(path, stat, old, barred, isIgnored);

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
      wasHidden: old ? isSame && (old.gap !== undefined || old.isPartial) : folder.wasHidden,
    };
    const isListed =
      !gap && (await this.#list(inside, isSame && wasEntered ? suspects : "all", stat.device !== folder.device));
    if (!isListed && !wasEntered) gap ??= "unreadable";
    // Its times change with every entry, and say nothing.
    return {
      item: found.item,
      identity: found.identity,
      changed: stat.created,
      gap,
      isPartial: (!gap && inside.isIgnored) || undefined,
    };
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
        if (file.size > most) return { ...read, gap: "large" as const };
        const bytes = await file.read(0, file.size, this.#output.space(file.size));
        const hash = hashOf(bytes);
        if (hash !== hashIn(old?.item)) {
          if (!fits) return { ...read, gap: "full" as const };
          this.#output.addContent(hash, bytes);
        }
        return { ...read, item: { ...fileItem(file.stat, hash), size: bytes.length } };
      });
    });
    if (isHostFailure(entry)) throw entry;
    return entry instanceof ToolError ? (systemCode(entry) === "ENOENT" ? undefined : unread) : entry;
  }

  async #forgetInside(folder: string): Promise<void> {
    const { view, store, unwatch } = this.#context;
    unwatch(folder);
    for (const [name, before] of await store.entriesIn(this.#top, folder)) {
      const path = childOf(folder, name, view.paths);
      if (before.item.kind === "folder") await this.#forgetInside(path);
      await this.#note({ path, before });
      await view.task.pause();
    }
  }

  async #note(transition: Transition): Promise<void> {
    const { before, after } = transition;
    if (after && ++this.#visited > LIMITS.snapshotEntries)
      throw new ToolError(
        "TOO_LARGE",
        `${this.#top} has over ${LIMITS.snapshotEntries} files and folders.`,
        "The user can name narrower roots.",
      );
    if (before === after || (before && JSON.stringify(before) === JSON.stringify(after))) return;
    for (const each of [before, after])
      if (each?.item.kind === "file" && each.item.inode) this.#linked.add(each.identity);
    // A new inode is no change, but tells where a renamed file has come from.
    const isLogged =
      !this.#isFirst && (before?.isRevealed || before?.identity !== after?.identity || differs(transition));
    // Once the store is full, it stays so for this scan.
    if (await this.#output.add(transition, isLogged))
      for (const [purpose, fits] of this.#room) if (fits) this.#room.delete(purpose);
  }
}
