/** Builds a plan step by step. Each step sees the files as the earlier ones will have left them. */

import { attempt, changedMeanwhile, ToolError } from "../base/errors.ts";
import { formatSize } from "../base/format.ts";
import { hashOf } from "../base/hash.ts";
import { aliasOf } from "../base/host-paths.ts";
import { LIMITS } from "../base/limits.ts";
import { ancestors, childOf, isWithin } from "../base/paths.ts";
import type { Attributes, Content, FileItem, Item, Plan, Risk, Step } from "../base/plan.ts";
import { tailOf } from "../base/plan.ts";
import { inParallel } from "../base/task-context.ts";
import type { ReadableHost } from "../hosts/host.ts";
import { everythingIn, type LeavesOut } from "../hosts/read-helpers.ts";
import { inspect, NO_HASH } from "../journal/items.ts";
import { destinationExists } from "../journal/layout.ts";
import type { AllowedPath } from "../policy/guard.ts";
import { refusedInside } from "../policy/refusals.ts";
import { type CopyOptions, draftCopy } from "./draft-copy.ts";
import type { Workspace } from "./workspace.ts";

const LOOKS_AT_ONCE = 2000;

/** An inode alone may have been another file's at another time. */
export function linkKey({ inode, hash }: FileItem): string {
  return `${inode} ${hash}`;
}

/** A file as it is, and its new content. */
export interface Rewritten {
  item: FileItem;
  bytes: Buffer;
}

export class Draft {
  readonly #workspace: Workspace;
  readonly #host: ReadableHost;
  readonly #steps: Step[] = [];
  readonly #risks: Risk[] = [];
  readonly #pending = new Map<string, Item | undefined>();
  /** By `linkKey`, the name under which a file with several names will be there. */
  readonly #linkTargets: Map<string, string>;
  /** By inode, what is written to a file with several names. */
  readonly #linkedWrites = new Map<string, { path: string; hash?: string }>();
  readonly #carried: Set<string>;
  /** What `lookAhead` has found, with its hash. */
  readonly #inspected = new Map<string, Item | undefined>();
  #askedPermanent = false;
  #bytesToKeep = 0;

  constructor(workspace: Workspace, { links = new Map<string, string>(), carried = new Set<string>() } = {}) {
    this.#carried = carried;
    this.#linkTargets = links;
    this.#workspace = workspace;
    this.#host = workspace.host;
  }

  plan(undoes?: number): Plan {
    const risks = [...this.#risks];
    if (this.#askedPermanent) risks.push({ reason: "It is permanent: it cannot be undone." });
    else if (this.#isPermanent) {
      const sizes = `${formatSize(this.#bytesToKeep)}, and the journal keeps ${formatSize(this.#workspace.settings.maxKeptSize)}`;
      risks.push({ reason: `It cannot be undone: it replaces or deletes ${sizes}.` });
    }
    return { steps: this.#steps, risks, permanent: this.#isPermanent, undoes, carried: this.#carried };
  }

  /** Before any step: the journal will keep nothing. */
  makePermanent(): void {
    this.#askedPermanent = true;
  }

  warn(risk: Risk): void {
    this.#risks.push(risk);
  }

  /** Whether an earlier step has changed this very path. */
  touches(path: string): boolean {
    return this.#pending.has(path);
  }

  async itemAt(path: string, hashUpTo?: number): Promise<Item | undefined> {
    if (this.#pending.size > 0) {
      for (const above of ancestors(path, this.#host.paths)) {
        if (this.#pending.has(above)) return above === path ? this.#pending.get(path) : undefined;
      }
    }
    return this.#inspected.has(path)
      ? this.#inspected.get(path)
      : inspect(this.#host, path, this.#workspace.task, hashUpTo);
  }

  /** Asks a distant host about all of these at once. It hashes the files where they lie. A failure comes up again in its turn. */
  async lookAhead(paths: readonly string[]): Promise<void> {
    const { task, settings } = this.#workspace;
    const remote = paths.filter((path) => aliasOf(path, this.#host.paths) !== undefined && !this.#inspected.has(path));
    const look = async (path: string): Promise<void> => {
      const item = await inspect(this.#host, path, task, NO_HASH);
      if (item?.kind !== "file") this.#inspected.set(path, item);
      else if (item.size <= settings.maxFileSize)
        this.#inspected.set(path, { ...item, hash: await this.#host.hashOf(path, task) });
    };
    if (remote.length > 1)
      await inParallel(remote, LOOKS_AT_ONCE, async (path) => void (await attempt(() => look(path))));
  }

  /** Whether something stands where `source` would move to. */
  async isTaken(destination: string, source: string): Promise<boolean> {
    if (!(await this.itemAt(destination, NO_HASH))) return false;
    return this.touches(destination) || destinationExists(this.#host, source, destination);
  }

  /** Makes its parents too. Does nothing if the folder is there. */
  async makeFolder(path: string, like?: Item): Promise<void> {
    const now = await this.itemAt(path, NO_HASH);
    if (now?.kind === "folder") return;
    if (now)
      throw new ToolError(
        "ALREADY_EXISTS",
        `${this.#workspace.show(path)} exists and is not a folder.`,
        "Choose another path.",
      );
    await this.#add({ path, after: like ?? { kind: "folder" } });
  }

  /** It leaves what is in the folder as it is. */
  setFolderMode(path: string, before: Item, mode: number | undefined): void {
    this.#steps.push({ path, before, after: { kind: "folder", mode } });
  }

  /** Gives a file new content. If it exists (`before`), it keeps its mode and owner. */
  async write(
    path: string,
    before: FileItem | undefined,
    bytes: Buffer,
    { content, metadataFrom, ...attributes }: Attributes & Pick<Step, "content" | "metadataFrom"> = {},
  ): Promise<void> {
    if (bytes.length > this.#workspace.settings.maxFileSize)
      throw this.#workspace.tooLarge(this.#workspace.show(path), bytes.length);
    await this.put(
      path,
      before,
      { kind: "file", size: bytes.length, hash: hashOf(bytes), ...attributes },
      content ?? { from: "bytes", bytes },
      metadataFrom,
    );
  }

  /** Adds to a file's end, or takes that off, with no look at the rest. One of the two items has the `tail`. */
  async changeTail(path: string, before: FileItem, after: FileItem, content?: Content): Promise<void> {
    await this.#requireWritable(path);
    await this.#add({ path, before, after, content });
  }

  /** Puts a file or link at a path where there is a file or nothing. */
  async put(
    path: string,
    before: FileItem | undefined,
    item: Item,
    content?: Content,
    metadataFrom?: string,
  ): Promise<void> {
    if (item.kind !== "file") return this.#add({ path, after: item, metadataFrom });
    if (!before) {
      const { inode, links: _, ...after } = item;
      const linkTo = inode && this.#linkTargets.get(linkKey(item));
      if (inode && !linkTo) this.#linkTargets.set(linkKey(item), path);
      return this.#add({ path, after, content, linkTo, metadataFrom });
    }
    if (before.hash === item.hash && item.hash) return;
    if (before.inode) this.#requireOneContent(before.inode, path, item.hash);
    await this.#requireWritable(path);
    const after: FileItem = {
      kind: "file",
      size: item.size,
      hash: item.hash,
      mode: before.mode,
      uid: before.uid,
      gid: before.gid,
      sparse: before.sparse || item.sparse,
    };
    return this.#add({ path, before, after, content });
  }

  /** Removes one entry that is known to be `before`; a folder's content must have been removed first. */
  removeEntry(path: string, before: Item): Promise<void> {
    if (before.kind === "special" && !this.#askedPermanent) {
      throw new ToolError(
        "INVALID_INPUT",
        `${this.#workspace.show(path)} is a pipe, socket or device, which undo cannot bring back.`,
        "Delete it with permanent.",
      );
    }
    return this.#add({ path, before });
  }

  refuseRoot(path: string): void {
    if (!this.#workspace.guard.rootsBeside(path).some((root) => isWithin(root, path, this.#host.paths))) return;
    throw new ToolError(
      "ACCESS_DENIED",
      `${this.#workspace.show(path)} is a root or holds one, so it stays.`,
      "Name the entries in it instead.",
    );
  }

  /** Whether anything is left in a folder. */
  async hasContent(folder: string): Promise<boolean> {
    const { paths } = this.#host;
    return (await this.#host.list(folder)).some(({ name }) => !this.touches(childOf(folder, name, paths)));
  }

  /** Removes whatever is at a path, with all that is in it. */
  async remove(path: string): Promise<void> {
    const { dirname } = this.#host.paths;
    this.refuseRoot(path);
    const top = await this.itemAt(path, NO_HASH);
    if (!top) return;
    const inside = top.kind === "folder" ? await this.contentOf(path) : [];
    await this.lookAhead(inside);
    const device = (await this.#host.stat(dirname(path)))?.device;
    for (const folder of new Set(inside.map((entry) => dirname(entry)))) {
      const shown = this.#workspace.show(folder);
      if (!(await this.#host.isWritable(folder)))
        throw new ToolError(
          "ACCESS_DENIED",
          `The folder ${shown} is read-only on disk.`,
          "The user must change its permissions.",
        );
      if ((await this.#host.stat(folder))?.device !== device)
        throw new ToolError("INVALID_INPUT", `${shown} is another disk, mounted here.`, "Delete its entries instead.");
    }
    for (const entry of [...inside.toReversed(), path]) {
      await this.#workspace.task.pause(() => `looked at ${this.#steps.length} entries`);
      // Once nothing will be kept, reading files for their hashes would be wasted.
      const before = await this.itemAt(entry, this.#isPermanent ? NO_HASH : this.#workspace.settings.maxKeptSize);
      if (!before) throw changedMeanwhile(this.#workspace.show(entry));
      await this.removeEntry(entry, before);
    }
  }

  /** The destination must be free. */
  async move(source: string, destination: string): Promise<void> {
    this.refuseRoot(source);
    if (!(await this.#canRename(source, destination))) {
      await this.copy(source, destination, { exact: true });
      return this.remove(source);
    }
    const after = await this.#movedItem(source);
    await this.#add({ path: destination, source, after });
  }

  /** As `move`, where some files get new content on the way. No step builds on another, so their folders go entry by entry. */
  async moveRewriting(source: string, destination: string, files: ReadonlyMap<string, Rewritten>): Promise<void> {
    const { paths } = this.#host;
    const file = files.get(source);
    if (file) {
      const { item, bytes } = file;
      const content = { from: "bytes" as const, bytes, origin: source };
      await this.write(destination, undefined, bytes, {
        mode: item.mode,
        uid: item.uid,
        gid: item.gid,
        content,
        metadataFrom: source,
      });
      return this.removeEntry(source, item);
    }
    if (![...files.keys()].some((path) => isWithin(path, source, paths))) return this.move(source, destination);
    this.refuseRoot(source);
    // This refuses what may not go along, and lets the rest.
    await this.contentOf(source, destination);
    const folder = await this.#movedItem(source);
    await this.#add({ path: destination, after: { ...folder }, metadataFrom: source });
    for (const { name } of await this.#host.list(source))
      await this.moveRewriting(childOf(source, name, paths), childOf(destination, name, paths), files);
    await this.removeEntry(source, folder);
  }

  copy(source: string, destination: string, options: CopyOptions): Promise<number> {
    return draftCopy(this, this.#workspace, source, destination, options);
  }

  leaveBehind(path: string): void {
    this.#carried.delete(path);
  }

  get #isPermanent(): boolean {
    return this.#askedPermanent || this.#bytesToKeep > this.#workspace.settings.maxKeptSize;
  }

  async #requireWritable(path: string): Promise<void> {
    if (await this.#host.isWritable(path)) return;
    const next = aliasOf(path, this.#host.paths) ? ", or name it in the host's sudoFiles" : "";
    throw new ToolError(
      "ACCESS_DENIED",
      `${this.#workspace.show(path)} is read-only on disk.`,
      `The user must change its permissions${next}.`,
    );
  }

  #requireOneContent(inode: string, path: string, hash?: string): void {
    const other = this.#linkedWrites.get(inode) ?? { path, hash };
    this.#linkedWrites.set(inode, other);
    if (other.path === path || other.hash === hash) return;
    const names = [other.path, path].map((each) => this.#workspace.show(each)).join(" and ");
    throw new ToolError("INVALID_INPUT", `${names} are hard links to one file.`, "Make all changes under one name.");
  }

  /** What is left in a folder, each folder before its content. With no `destination`, it is to be deleted. */
  async contentOf(folder: string, destination?: string, isLeftOut?: LeavesOut): Promise<string[]> {
    const { guard, task } = this.#workspace;
    const paths: string[] = [];
    for await (const { path, kind } of everythingIn(this.#host, folder, task, isLeftOut)) {
      const [below, toRead] = [path.slice(folder.length), guard.refusalByName(path, "read")];
      const toCarry = destination && guard.refusalToCarry(path, destination + below, below, kind === "folder");
      const refusal = toRead && toRead !== "sensitive" ? toRead : toCarry;
      if (refusal) throw refusedInside(this.#workspace.show(folder), path, refusal, guard);
      if (guard.listOf(path, kind === "folder")) this.#carried.add(path).add((destination ?? folder) + below);
      if (![...ancestors(path, this.#host.paths)].some((above) => this.touches(above))) paths.push(path);
      if (paths.length > LIMITS.changeEntries) throw tooManyEntries();
    }
    return paths;
  }

  /** A file that may be renamed but not read goes without a hash. */
  async #movedItem(source: string): Promise<Item> {
    const item = await this.itemAt(source, this.#workspace.settings.maxFileSize).catch(() =>
      this.itemAt(source, NO_HASH),
    );
    if (!item) throw changedMeanwhile(this.#workspace.show(source));
    return item;
  }

  async #canRename(source: string, destination: string): Promise<boolean> {
    const { paths } = this.#host;
    if (this.#workspace.renameFails) return false;
    for (const folder of ancestors(paths.dirname(destination), paths)) {
      const stat = await this.#host.stat(folder);
      if (stat) return stat.device === (await this.#host.stat(paths.dirname(source)))?.device;
    }
    return false;
  }

  async #add(step: Step): Promise<void> {
    if (this.#steps.length >= LIMITS.changeEntries) throw tooManyEntries();
    const parent = this.#host.paths.dirname(step.path);
    if (step.after && !step.before && parent !== step.path) await this.makeFolder(parent);
    if (step.before?.kind === "file") this.#bytesToKeep += tailOf(step)?.size ?? step.before.size;
    this.#steps.push(step);
    if (step.source !== undefined) this.#pending.set(step.source, undefined);
    this.#pending.set(step.path, step.after);
  }
}

function tooManyEntries(): ToolError {
  return new ToolError(
    "TOO_LARGE",
    `One change can touch at most ${LIMITS.changeEntries} files and folders.`,
    "Do it in parts.",
  );
}

/** What a tool sees of a draft. Steps are judged with the plan; what it looks at must have been judged before. */
export interface PlanDraft extends Omit<Draft, "contentOf" | "lookAhead" | "itemAt" | "isTaken" | "hasContent"> {
  itemAt(path: AllowedPath): Promise<Item | undefined>;
  isTaken(destination: AllowedPath, source: AllowedPath): Promise<boolean>;
  hasContent(folder: AllowedPath): Promise<boolean>;
}
