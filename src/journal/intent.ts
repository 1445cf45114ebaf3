/** Rechecks a plan under its lock and writes down all that is needed to take it back, before any file changes. */

import { changedMeanwhile, systemCode, ToolError } from "../base/errors.ts";
import { MIB } from "../base/limits.ts";
import { ancestors } from "../base/paths.ts";
import {
  type FileItem,
  hasToolMadeContent,
  isRemoval,
  type Plan,
  pathsOf,
  type Step,
  setsFolderMode,
  tailOf,
} from "../base/plan.ts";
import type { TaskContext } from "../base/task-context.ts";
import type { Chunks, Host } from "../hosts/host.ts";
import type { Author, NewChange, RecordedStep } from "../store/changes.ts";
import { IMAGE_CHUNK } from "../store/changes.ts";
import type { Store } from "../store/store.ts";
import { fileContent, newContent } from "./content.ts";
import { writeImage } from "./images.ts";
import { collected, isUnchanged } from "./items.ts";
import { destinationExists, writesFile } from "./layout.ts";
import { forSteps } from "./waves.ts";

const BATCH_BYTES = 4 * MIB;
export const BYTES_PER_STEP = 300;
/** New content is kept only to show diffs later, so a bulk change goes without. */
const MAX_NEW_CONTENT = 16 * MIB;

/** The disk no longer is as the plan found it. Nothing has been changed, so planning again is safe. */
export class OutOfDate extends ToolError {
  constructor(path: string) {
    super("STALE", `${path} changed while this call was under way.`, "Look at it again, then retry.");
  }
}

/** The bytes that the journal must hold to undo these steps. */
function bytesToKeep(steps: readonly Step[]): number {
  return steps.reduce(
    (sum, step) => sum + (tailOf(step)?.size ?? (step.before?.kind === "file" ? step.before.size : 0)),
    0,
  );
}

export interface IntentContext {
  store: Store;
  host: Host;
  token: string;
  task: TaskContext;
}

export class Intent {
  /** Set once the journal has a row for the change. */
  id?: number;
  readonly size: number;
  readonly #plan: Plan;
  readonly #author: Author & Pick<NewChange, "details">;
  readonly #context: IntentContext;
  readonly #keepsNewContent: boolean;
  readonly #waiting: { hash: string; bytes?: Buffer }[] = [];
  #waitingBytes = 0;
  #flushed = Promise.resolve(0);

  constructor(plan: Plan, author: Author & Pick<NewChange, "details">, context: IntentContext) {
    this.#plan = plan;
    this.#author = author;
    this.#context = context;
    const newBytes = plan.steps
      .filter(hasToolMadeContent)
      .reduce((sum, { after }) => sum + (after as FileItem).size, 0);
    this.#keepsNewContent = !plan.permanent && newBytes <= MAX_NEW_CONTENT;
    this.size =
      plan.steps.length * BYTES_PER_STEP +
      (plan.permanent ? 0 : bytesToKeep(plan.steps)) +
      (this.#keepsNewContent ? newBytes : 0);
  }

  async record(): Promise<number> {
    const { store, host, task } = this.#context;
    const { steps, undoes } = this.#plan;
    if (undoes !== undefined && (await store.changes.get(undoes))?.undoneBy !== null)
      throw new OutOfDate(`Change ${undoes}`);
    const [touched, following] = [new Set<string>(), new Set<Step>()];
    for (const step of steps) {
      await task.pause();
      if (touched.size > 0 && [...ancestors(step.path, host.paths)].some((path) => touched.has(path)))
        following.add(step);
      if (!setsFolderMode(step)) for (const path of pathsOf(step)) touched.add(path);
    }
    await forSteps(steps, [...steps.keys()], host, async (step, position) => {
      await task.pause(() => `saved ${position} of ${steps.length} for undo`);
      try {
        await this.#recheckAndKeep(step, following.has(step));
      } catch (error) {
        const stale = (error instanceof ToolError && error.code === "STALE") || systemCode(error) === "ENOENT";
        throw stale ? new OutOfDate(step.source ?? step.path) : error;
      }
    });
    await forSteps(steps, [...steps.keys()], host, (step) => this.#readMetadata(step));
    return this.#flush([...steps.keys()]);
  }

  async recordHash(position: number): Promise<void> {
    await this.#flush([position]);
  }

  async recordInPlaceWrite(position: number, bytes: Buffer): Promise<void> {
    await this.#keep((this.#plan.steps[position] as Step).after as FileItem, () => [bytes]);
    await this.#flush([position], true);
  }

  async #recheckAndKeep(step: Step, followsAnother: boolean): Promise<void> {
    const { host, store, task } = this.#context;
    const { path, source, before, after, content } = step;
    const tail = tailOf(step);
    if (tail && content?.from === "tail") return this.#keep({ kind: "file", ...tail }, () => [content.bytes]);
    if (tail) return void this.#waiting.push({ hash: tail.hash });
    if (source !== undefined) {
      if (!(await isUnchanged(host, source, after, task))) throw changedMeanwhile(source);
      if (!followsAnother && (await destinationExists(host, source, path))) throw changedMeanwhile(path);
    } else if (before?.kind === "file" && !(this.#plan.permanent && isRemoval(step))) {
      await this.#keep(before, () => fileContent(host, path, before.hash as string, task));
    } else if (!followsAnother && !(await isUnchanged(host, path, before, task))) throw changedMeanwhile(path);

    if (content?.from === "journal") this.#waiting.push({ hash: (after as FileItem).hash as string });
    else if (writesFile(step) && hasToolMadeContent(step) && this.#keepsNewContent) {
      await this.#keep(after as FileItem, () => newContent(step, host, store, task));
    }
  }

  /** Under the lock, so that what is recorded is what goes. */
  async #readMetadata(step: Step): Promise<void> {
    const { host, task } = this.#context;
    const isKept = isRemoval(step) && !this.#plan.permanent;
    const [path, item] = isKept ? [step.path, step.before] : [step.metadataFrom, step.after];
    if (!path || (item?.kind !== "file" && item?.kind !== "folder")) return;
    await task.pause();
    item.xattrs = await host.extendedAttributes(path);
  }

  async #keep(item: FileItem, read: () => Chunks): Promise<void> {
    const hash = item.hash as string;
    const bytes = item.size <= IMAGE_CHUNK ? await collected(read()) : undefined;
    this.#waiting.push({ hash, bytes });
    this.#waitingBytes += item.size;
    if (!bytes || this.#waitingBytes > BATCH_BYTES) await this.#flush();
    if (!bytes) await writeImage(this.#context.store, hash, read());
  }

  /** With the steps at `positions`, this and all earlier batches become durable. */
  #flush(positions?: number[], inPlace?: boolean): Promise<number> {
    // One at a time, as the first makes the change's row.
    this.#flushed = this.#flushed.then(() => this.#write(positions, inPlace));
    return this.#flushed;
  }

  async #write(positions?: number[], inPlace?: boolean): Promise<number> {
    const { store, token } = this.#context;
    const { permanent, undoes, alsoUndoes, carriesListed } = this.#plan;
    const details = { ...this.#author.details, alsoUndoes, carriesListed };
    const steps = positions?.map((position): [number, RecordedStep] => {
      const { path, source, before, after } = this.#plan.steps[position] as Step;
      return [position, { path, source, before, after, inPlace }];
    });
    const change = this.id ?? { ...this.#author, permanent, undoes, details, size: this.size };
    this.#waitingBytes = 0;
    this.id = await store.changes.record(token, change, { images: this.#waiting.splice(0), steps });
    return this.id;
  }
}
