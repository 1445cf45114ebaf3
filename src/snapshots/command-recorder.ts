/** Makes a change of what a local command does: the difference between the trees before and after it. */

import { attempt, ToolError } from "../base/errors.ts";
import { randomId } from "../base/hash.ts";
import { LIMITS } from "../base/limits.ts";
import { overlap } from "../base/paths.ts";
import type { Step } from "../base/plan.ts";
import { inTime, TaskContext } from "../base/task-context.ts";
import { GRACE_MS } from "../hosts/shell.ts";
import { BYTES_PER_STEP } from "../journal/intent.ts";
import type { Journal } from "../journal/journal.ts";
import { Guard } from "../policy/guard.ts";
import type { Author, Change } from "../store/changes.ts";
import { findChanges } from "../store/changes.ts";
import type { CommandStart } from "../store/commands.ts";
import type { Mark, Transition } from "../store/snapshots.ts";
import type { MovedHead } from "../walk/git/head.ts";
import { movedHeads } from "../walk/git/head.ts";
import { leaveOutOthers } from "./attribution.ts";
import type { SnapshotOptions, Snapshots } from "./snapshots.ts";
import { isListed } from "./snapshots.ts";
import type { TreeSteps } from "./transitions.ts";
import { netOf, stepsBetween } from "./transitions.ts";

export interface CommandRecord extends TreeSteps {
  change?: number;
  doubt?: string;
  heads: MovedHead[];
}

export interface Recording {
  start?: CommandStart;
  /** Why some of what it may change is not covered. */
  failures: ToolError[];
  waitedMs: number;
}

interface Ending {
  guard: Guard;
  /** What has been written after this time is someone else's. */
  until?: number;
  doubt?: string;
}

const BEAT_MS = 1000;
/** A command outlives the last beat by up to one more, and by the time that the watchdog gives it to end. */
const AFTERLIFE_MS = BEAT_MS + GRACE_MS;
/** In a longer time, a person may well have saved a file too. */
const BRIEF_MS = 60_000;
/** For the store, once the wait for snapshots is over. */
const SPARE_MS = 200;
const GIVE_UP_MS = 24 * 60 * 60_000;
const KEPT_GAPS = 20;

export class CommandRecorder {
  readonly #snapshots: Snapshots;
  readonly #options: SnapshotOptions & { journal: Journal };
  readonly #running = new Set<string>();
  readonly #underWay = new Set<Promise<unknown>>();
  /** By id, those that have ended and could not be recorded yet, say on a full disk. */
  readonly #unrecorded = new Map<string, Ending>();
  #beating?: NodeJS.Timeout;
  #isClosed = false;

  constructor(snapshots: Snapshots, options: SnapshotOptions & { journal: Journal }) {
    this.#snapshots = snapshots;
    this.#options = options;
  }

  /** A command runs even on a full disk, which it may be there to clear. Only a database that is down stops it. */
  async begin(tops: readonly string[], author: Author, command: string): Promise<Recording> {
    const { store } = this.#options;
    const began = performance.now();
    const left = (): number => Math.max(LIMITS.snapshotWaitMs - (performance.now() - began), 0);
    const late = (): ToolError => new ToolError("TIMEOUT", "Haft's state folder is slow to answer.", "Retry.");
    const recording: Recording = { failures: [], waitedMs: 0 };
    const failure = await attempt(async () => {
      await attempt(() => inTime(this.catchUp(), left(), late));
      const afterChange = await inTime(store.changes.lastSettled(), left() + SPARE_MS, late);
      const { mark, failures } = await this.#snapshots.mark(tops, left());
      recording.failures = failures;
      if (failures.length === tops.length) return;
      const start = { id: randomId(), at: Date.now(), afterChange, mark, author, command };
      const stored = store.commands.begin(start);
      await inTime(stored, left() + SPARE_MS, () => {
        stored.then(() => store.commands.end(start.id)).catch(() => {});
        return late();
      });
      recording.start = start;
      this.#running.add(start.id);
      this.#beating ??= setInterval(() => store.commands.beat().catch(() => {}), BEAT_MS).unref();
    });
    if (failure?.code === "UNAVAILABLE" && store.replicas) throw failure;
    if (failure) recording.failures.push(failure);
    return { ...recording, waitedMs: performance.now() - began };
  }

  /** If this fails, a later `catchUp` tries again. */
  end(start: CommandStart, guard: Guard, doubt?: string): Promise<CommandRecord> {
    if (this.#running.delete(start.id) && this.#running.size === 0) {
      clearInterval(this.#beating);
      this.#beating = undefined;
    }
    const until = Date.now();
    const isLong = until - start.at > BRIEF_MS;
    const ending = {
      guard,
      doubt: doubt ?? (isLong ? "It ran for over a minute, so this may hold others' edits too." : undefined),
    };
    return this.#tracked(this.#record(start, ending)).catch((error: unknown) => {
      this.#unrecorded.set(start.id, {
        ...ending,
        until,
        doubt: "It was recorded late, so this may hold others' deletions too.",
      });
      throw error;
    });
  }

  /** Resolves once all commands that have ended are in the journal, as far as they can be. It never fails. */
  async catchUp(): Promise<void> {
    const { store, rules, log } = this.#options;
    await Promise.allSettled(this.#underWay);
    const running = await attempt(() => store.commands.running());
    for (const command of running instanceof ToolError ? [] : running) {
      const cutOff = (): Ending => ({
        guard: new Guard(rules, Object.keys(command.mark)),
        until: command.beat + AFTERLIFE_MS,
        doubt: "Haft ended while it ran, so this may hold what others did just after.",
      });
      const ending = command.isOrphan ? cutOff() : this.#unrecorded.get(command.id);
      const outcome = ending && (await attempt(() => this.#tracked(this.#record(command, ending))));
      if (!(outcome instanceof ToolError)) this.#unrecorded.delete(command.id);
      else if (command.beat < Date.now() - GIVE_UP_MS && !this.#isClosed) {
        log("warning", `a command that was cut off cannot be recorded: ${outcome.problem}`);
        await attempt(() => store.commands.end(command.id));
      }
    }
  }

  /** What is still running is left to the next process. */
  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#beating);
    await Promise.allSettled([this.#snapshots.close(), ...this.#underWay]);
  }

  #tracked<T>(work: Promise<T>): Promise<T> {
    this.#underWay.add(work);
    return work.finally(() => this.#underWay.delete(work));
  }

  async #record(start: CommandStart, { guard, until = Infinity, doubt }: Ending): Promise<CommandRecord> {
    const { store, journal } = this.#options;
    if (this.#isClosed) throw new ToolError("UNAVAILABLE", "Haft is ending.", "Start it again.");
    const now = await this.#snapshots.wholeMark(Object.keys(start.mark));
    const lookedAt = Date.now();
    const heads: MovedHead[] = [];
    const logs: Transition[][] = [];
    for (const [top, { position, heads: then }] of Object.entries(start.mark)) {
      const after = now[top] as Mark[string];
      heads.push(...movedHeads(then, after.heads));
      // A tree that has been lost and scanned anew says nothing of the time between.
      const isWhole =
        after.position === position || ((await store.snapshots.state(top))?.floor ?? Infinity) <= position;
      if (!isWhole) doubt = `The snapshot of ${top} was lost meanwhile, so this is not all.`;
      if (after.position > position) logs.push(await store.snapshots.log(top, position, after.position));
    }
    const net = netOf(logs.flat());
    for (const [path, { before, after }] of net) {
      const isOutOfReach = guard.hides(path) || guard.refusalByName(path, "write") === "rule";
      if ((after?.changed ?? 0) > until || isOutOfReach) net.delete(path);
      // A process with other rules has logged it.
      else if (/denied|private/.test(guard.refusalByName(path, "read") ?? ""))
        net.set(path, {
          path,
          before: before && { ...before, gap: "denied" },
          after: after && { ...after, gap: "denied" },
        });
    }
    if (net.size === 0) {
      await store.commands.end(start.id);
      return { steps: [], gaps: [], heads };
    }
    // Two commands that end together must not both claim a file.
    const claim = (): Promise<Omit<CommandRecord, "heads">> => this.#claim(start, net, lookedAt, { guard, doubt });
    return { ...(await journal.exclusively("command records", new TaskContext(), claim)), heads };
  }

  async #claim(
    start: CommandStart,
    net: Map<string, Transition>,
    lookedAt: number,
    { guard, doubt }: Ending,
  ): Promise<Omit<CommandRecord, "heads">> {
    const { store, host, journal } = this.#options;
    const others = await this.#changesBeside(start, lookedAt);
    const isShared = others.some(({ details }) => details.command !== undefined);
    leaveOutOthers(net, others, host.paths);
    const { steps, gaps } = stepsBetween(net.values(), start.at, host.paths, (path) => isListed(path, guard));
    if (isShared || (steps.length > 0 && (await this.#hasRival(start))))
      doubt ??= "Another command ran at the same time, and their files cannot be told apart.";

    const { author, command, mark } = start;
    const details = { mark, command, doubt, gaps: gaps.slice(0, KEPT_GAPS), carriesListed: true };
    const size = steps.length * BYTES_PER_STEP;
    const change = await store.commands.end(
      start.id,
      size > 0 ? { ...author, permanent: false, size, details, steps } : undefined,
    );
    if (change !== undefined) await journal.pruneIfDue(size);
    return { change, steps, gaps, doubt: change !== undefined || isShared ? doubt : undefined };
  }

  async #changesBeside({ afterChange, mark }: CommandStart, lookedAt: number): Promise<(Change & { steps: Step[] })[]> {
    const { store, host } = this.#options;
    const found = new Map<number, Change & { steps: Step[] }>();
    for (const path of Object.keys(mark)) {
      const filter = { after: afterChange, withRunning: true, touching: { path, separator: host.paths.sep } };
      for await (const change of findChanges(store.changes, filter))
        if (change.at <= lookedAt || change.details.command !== undefined)
          found.set(change.id, { ...change, steps: await store.changes.steps(change.id) });
    }
    return [...found.values()].sort((a, b) => a.id - b.id);
  }

  async #hasRival({ id, mark }: CommandStart): Promise<boolean> {
    const { store, host } = this.#options;
    const tops = (await store.commands.running()).flatMap((other) => (other.id === id ? [] : Object.keys(other.mark)));
    return tops.some((top) => Object.keys(mark).some((own) => overlap(top, own, host.paths)));
  }
}
