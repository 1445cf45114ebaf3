/** Carries out steps whose intent is already in the journal. It may stop anywhere: `rollBack` copes. */

import { attempt, changedMeanwhile, isHostFailure, systemCode, ToolError } from "../base/errors.ts";
import { aliasOf } from "../base/host-paths.ts";
import { type FileItem, hashIn, isRemoval, modeOf, type Step, setsFolderMode, tailOf } from "../base/plan.ts";
import type { TaskContext } from "../base/task-context.ts";
import type { Host } from "../hosts/host.ts";
import { everythingIn } from "../hosts/read-helpers.ts";
import type { Store } from "../store/store.ts";
import { newContent } from "./content.ts";
import { collected, inspect, isUnchanged } from "./items.ts";
import {
  destinationExists,
  PARALLEL_WRITES,
  syncFolders,
  temporaryPath,
  topmostRemovals,
  writesFile,
} from "./layout.ts";
import { applyTail } from "./tails.ts";
import { setAside } from "./trash.ts";
import { forSteps, wavesOf } from "./waves.ts";

export interface ApplyContext {
  host: Host;
  store: Store;
  token: string;
  task: TaskContext;
  /** Records, durably, the hash that copying has found. */
  recordHash(position: number): Promise<void>;
  /** Records, durably, that a file is about to be written in place with these bytes. */
  recordInPlaceWrite(position: number, bytes: Buffer): Promise<void>;
}

const FEW_STEPS = 8;
/** A file that can be written is then written in place. */
const FOLDER_IS_CLOSED = ["EROFS", "EACCES", "EPERM"];
const OWNER_ACCESS = 0o700;
/** What a file that is itself a mount point answers, or on Windows one that another program holds open. */
const CANNOT_RENAME_OVER = ["EBUSY", "EXDEV", "EROFS", ...(process.platform === "win32" ? ["EPERM", "EACCES"] : [])];

export class PlanApplier {
  /** The positions of the steps that have begun to touch their paths. */
  readonly begun = new Set<number>();
  readonly #steps: readonly Step[];
  readonly #context: ApplyContext;
  readonly #staged = new Set<number>();
  readonly #removed: Set<string>;
  #isSynced = false;

  constructor(steps: readonly Step[], context: ApplyContext) {
    this.#steps = steps;
    this.#context = context;
    this.#removed = new Set(steps.filter(isRemoval).map(({ path }) => path));
  }

  async run(): Promise<void> {
    const { host, store, task } = this.#context;
    const removals = topmostRemovals(this.#steps, host.paths);
    let done = 0;
    const apply = async (step: Step, position: number): Promise<void> => {
      done++;
      await task.pause(() => `changed ${done} of ${this.#steps.length}`);
      if (tailOf(step)) await applyTail(step, host, store, () => this.begun.add(position));
      else if (writesFile(step)) await this.#write(step, position);
      else if (isRemoval(step)) await this.#remove(step, position, removals.get(position) ?? []);
      else if (setsFolderMode(step)) {
        this.begun.add(position);
        await host.setFolderMode(step.path, (modeOf(step.after) as number) | OWNER_ACCESS);
      } else await this.#place(step, position);
    };
    // Content is staged as early as it can be: a full disk then changes nothing, and the tree is mixed only for a moment.
    for (const { staged, steps } of await wavesOf(this.#steps, host.paths, task)) {
      await forSteps(this.#steps, staged, { paths: host.paths, localWidth: PARALLEL_WRITES }, (step, position) =>
        this.#stage(step, position),
      );
      await forSteps(this.#steps, steps, host, apply);
    }
    await this.#narrowFolderModes();
    if (!this.#isSynced) await syncFolders(host, this.#steps);
  }

  #temporary(position: number): string {
    return temporaryPath(this.#steps[position] as Step, position, this.#context.token, this.#context.host.paths);
  }

  async *#content(position: number): AsyncGenerator<Buffer> {
    const { host, store, task, recordHash } = this.#context;
    const step = this.#steps[position] as Step;
    const hadHash = hashIn(step.after) !== undefined;
    yield* newContent(step, host, store, task);
    if (!hadHash) await recordHash(position);
  }

  /** Before a file that has moved to another machine goes, its copy is read back. */
  async #verifyTransfer({ path, after, content }: Step, copy: string): Promise<void> {
    const { host, task } = this.#context;
    if (
      content?.from !== "file" ||
      !this.#removed.has(content.path) ||
      aliasOf(content.path, host.paths) === aliasOf(path, host.paths)
    )
      return;
    if (hashIn(await inspect(host, copy, task)) !== hashIn(after))
      throw new ToolError(
        "IO_ERROR",
        `The copy at ${path} differs from its source, so nothing was changed.`,
        "Check that disk, then retry.",
      );
  }

  async #stage(step: Step, position: number): Promise<void> {
    const { host, task } = this.#context;
    const before = step.before as FileItem | undefined;
    // A rename would split hard links, and cut off a program that is appending to a log.
    if (before && (before.inode || (step.content?.from === "bytes" && step.content.append))) return;
    if (step.linkTo || tailOf(step)) return;
    await task.pause(() => `wrote ${this.#staged.size} of ${this.#steps.length}`);
    try {
      const options = {
        ...(step.after as FileItem),
        replaces: before && step.path,
        becomes: step.path,
        isOneOfMany: this.#steps.length > FEW_STEPS,
      };
      const isAsAsked = await host.createFile(this.#temporary(position), this.#content(position), options);
      if (isAsAsked || !before) {
        await this.#verifyTransfer(step, this.#temporary(position));
        this.#staged.add(position);
      } else await host.remove(this.#temporary(position), "file");
    } catch (error) {
      if (!before || !FOLDER_IS_CLOSED.includes(systemCode(error) ?? "") || !(await host.isWritable(step.path)))
        throw error;
    }
  }

  async #write(step: Step, position: number): Promise<void> {
    const { host, task } = this.#context;
    const before = step.before as FileItem | undefined;
    if (!(await isUnchanged(host, step.path, before, task))) {
      // The same change has just been made through another hard link.
      if (before?.inode && (await isUnchanged(host, step.path, step.after, task))) return;
      throw changedMeanwhile(step.path);
    }
    this.begun.add(position);
    if (step.linkTo) return this.#link(step, position);
    if (this.#staged.has(position)) {
      try {
        this.#isSynced = this.#steps.length === 1;
        return await host.rename(this.#temporary(position), step.path, this.#isSynced);
      } catch (error) {
        if (!before || !CANNOT_RENAME_OVER.includes(systemCode(error) ?? "")) throw error;
        await host.remove(this.#temporary(position), "file");
      }
    }
    const bytes = await collected(this.#content(position));
    await this.#context.recordInPlaceWrite(position, bytes);
    if (!(await isUnchanged(host, step.path, before, task))) throw changedMeanwhile(step.path);
    const unchanged = step.content?.from === "bytes" && step.content.append ? (before as FileItem).size : 0;
    await host.overwrite(step.path, unchanged, bytes.subarray(unchanged));
  }

  /** On a disk that has no hard links, it becomes a file of its own. */
  async #link(step: Step, position: number): Promise<void> {
    const { host, task, recordHash } = this.#context;
    const [after, existing] = [step.after as FileItem, step.linkTo as string];
    if (!after.hash) {
      after.hash = hashIn(await inspect(host, existing, task));
      await recordHash(position);
    }
    if (!(await isUnchanged(host, existing, after, task))) throw changedMeanwhile(existing);
    const failure = await attempt(() => host.createHardLink(step.path, existing));
    if (!failure) return;
    if (isHostFailure(failure) || (await host.stat(step.path))) throw failure;
    await host.createFile(this.#temporary(position), this.#content(position), { ...after, becomes: step.path });
    await host.rename(this.#temporary(position), step.path);
  }

  /** Checked once it is out of other programs' reach, so that nothing the journal lacks is lost. */
  async #remove(step: Step, position: number, inside: readonly Step[]): Promise<void> {
    const { host, task } = this.#context;
    const aside = this.#temporary(position);
    this.begun.add(position);
    await setAside(host, step.path, aside);
    if (!(await isUnchanged(host, aside, step.before, task))) throw changedMeanwhile(step.path);
    if (step.before?.kind !== "folder") return;
    const expected = new Map(inside.map(({ path, before }) => [aside + path.slice(step.path.length), before]));
    const found: Step[] = [];
    for await (const { path } of everythingIn(host, aside, task)) found.push({ path, before: expected.get(path) });
    if (found.length !== expected.size) throw changedMeanwhile(step.path);
    await forSteps(found, [...found.keys()], host, async ({ path, before }) => {
      if (!(await isUnchanged(host, path, before, task))) throw changedMeanwhile(step.path);
    });
  }

  async #place({ path, source, after }: Step, position: number): Promise<void> {
    const { host } = this.#context;
    if (source === undefined ? await host.stat(path) : await destinationExists(host, source, path))
      throw changedMeanwhile(path);
    this.begun.add(position);
    if (source !== undefined) await host.rename(source, path);
    else if (after?.kind === "link") await host.createLink(path, after.target, after);
    else if (after?.kind === "folder")
      await host.createFolder(path, {
        ...after,
        mode: after.mode === undefined ? undefined : after.mode | OWNER_ACCESS,
      });
  }

  /** A read-only folder gets its mode last, once it has been filled. */
  async #narrowFolderModes(): Promise<void> {
    for (const { path, source, after } of this.#steps.toReversed()) {
      if (source !== undefined || after?.kind !== "folder" || after.mode === undefined) continue;
      if ((after.mode & OWNER_ACCESS) !== OWNER_ACCESS) await this.#context.host.setFolderMode(path, after.mode);
    }
  }
}
