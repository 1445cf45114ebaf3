import type { Step } from "../base/plan.ts";
import { identityOf } from "../hosts/read-helpers.ts";
import type { ChangeDetails } from "../store/changes.ts";
/** The live trees of this process, and their budget. */

import { attempt, messageOf, ToolError } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { isWithin } from "../base/paths.ts";
import { inTime } from "../base/task-context.ts";
import { workTreeAround } from "../journal/projects.ts";
import type { Guard } from "../policy/guard.ts";
import type { Mark, Moment } from "../store/snapshots.ts";
import type { Store } from "../store/store.ts";
import type { MovedHead } from "../walk/git/head.ts";
import { movedHeads } from "../walk/git/head.ts";
import type { TreeContext } from "./live-tree.ts";
import { LiveTree } from "./live-tree.ts";
import type { Purpose } from "./scan.ts";
import type { TreeSteps } from "./transitions.ts";
import { netOf, stepsBetween } from "./transitions.ts";

export interface SnapshotOptions extends Pick<TreeContext, "host" | "rules" | "journal"> {
  store: Store;
  maxSize: number;
  maxAgeMs: number;
  log: Log;
}

/** What is known of a tree's changes since a moment. */
export interface TreePast extends TreeSteps {
  /** Before this time, only the journal knows what happened. Absent if the tree's log reaches back to the moment. */
  knownFrom?: number;
  /** Whether these steps tell all about a path. */
  tellsOf(path: string): Promise<boolean>;
  heads: MovedHead[];
}

/** Of the budget, what a first scan may fill. The rest is for what changes. */
const FIRST_SHARE = 0.6;
/** Each look for hard links reads a whole table. */
const MAX_LINKED_STEPS = 20;
const PRUNE_INTERVAL_MS = 60 * 60_000;
/** Writes through `mmap`, or through a hard link outside the tree, give no event. */
const SWEEP = { everyMs: 10 * 60_000, whenIdleMs: 30_000 };

export class Snapshots {
  readonly #options: SnapshotOptions;
  readonly #trees = new Map<string, LiveTree>();
  readonly #closing = new AbortController();
  #prunedAt = 0;
  #idleTimer?: NodeJS.Timeout;

  constructor(options: SnapshotOptions) {
    this.#options = options;
  }

  /** The folders to track for a caller. Of a root as wide as a home folder, only the project around `cwd` is. */
  async topsOf(guard: Guard, cwd?: string): Promise<string[]> {
    const { host, rules } = this.#options;
    const isTooWide = (folder: string): boolean =>
      host.paths.dirname(folder) === folder || isWithin(rules.options.home, folder, host.paths);
    const granted = guard.grants.flatMap(({ folder, access }) => (access === "write" ? folder : []));
    const tops = new Set([...guard.roots, ...granted].filter((root) => !isTooWide(root)));
    if (cwd !== undefined && guard.rootOf(cwd, "read") && ![...tops].some((top) => isWithin(cwd, top, host.paths))) {
      const project = (await workTreeAround(host, cwd)) ?? cwd;
      if (!isTooWide(project)) tops.add(project);
    }
    return [...tops].filter((top) => ![...tops].some((other) => other !== top && isWithin(top, other, host.paths)));
  }

  /** Whether `mark` would be quick for it. */
  isWatched(top: string): boolean {
    return this.#trees.get(top)?.isWatched === true;
  }

  /** Where the trees stand now. One that is not ready within `waitMs` is left out, and its scan goes on. */
  async mark(tops: readonly string[], waitMs?: number): Promise<{ mark: Mark; failures: ToolError[] }> {
    const [mark, failures]: [Mark, ToolError[]] = [{}, []];
    const late = (): ToolError => new ToolError("TIMEOUT", "Haft is still taking its snapshot.", "Retry.");
    await Promise.all(
      tops.map(async (top) => {
        const outcome = await attempt(() => inTime(this.#tree(top).refresh(), waitMs, late));
        if (outcome instanceof ToolError) failures.push(outcome);
        else mark[top] = outcome;
      }),
    );
    this.#sweepWhenIdle();
    return { mark, failures };
  }

  /** Throws unless all are ready. */
  async wholeMark(tops: readonly string[], waitMs?: number): Promise<Mark> {
    const { mark, failures } = await this.mark(tops, waitMs);
    if (failures[0]) throw failures[0];
    return mark;
  }

  /** For the files that these steps write in place. */
  async hardLinksOf(steps: readonly Step[], mark: Mark = {}): Promise<ChangeDetails["hardLinks"]> {
    const { store, host } = this.#options;
    const found: [string, string[]][] = [];
    for (const { path, before, after } of steps.length <= MAX_LINKED_STEPS ? steps : []) {
      const top = Object.keys(mark).find((each) => isWithin(path, each, host.paths));
      const stat = top && after && before?.kind === "file" && before.inode && (await host.stat(path));
      if (stat)
        found.push([path, (await store.snapshots.pathsOf(top, [identityOf(stat)])).filter((other) => other !== path)]);
    }
    return found.length > 0 ? Object.fromEntries(found) : undefined;
  }

  /** Undefined if the tree has never been tracked. */
  async since(top: string, { at, mark }: Moment, guard: Guard): Promise<TreePast | undefined> {
    const { store, host } = this.#options;
    if (!this.#trees.has(top) && (await store.snapshots.state(top))?.floor === undefined) return undefined;
    const { position, heads } = await this.#tree(top).refresh();
    const [marked = 0, floor = Infinity] = [mark?.[top]?.position, (await store.snapshots.state(top))?.floor];
    const from = marked >= floor ? marked : ((await store.snapshots.firstLook(top, at * 1000)) ?? position);
    const net = netOf(await store.snapshots.log(top, from, position));
    const knownFrom = from === marked ? undefined : Math.max(from / 1000, at);
    const found = stepsBetween(net.values(), knownFrom ?? at, host.paths, (path) => isListed(path, guard));
    const gaps = new Set(found.gaps.map((path) => host.paths.resolve(path)));
    return {
      ...found,
      knownFrom,
      async tellsOf(path) {
        if (gaps.has(path) || net.get(path)?.before?.isRevealed) return false;
        if (net.has(path)) return true;
        const [entry] = (
          await store.snapshots.entriesIn(top, host.paths.dirname(path), [host.paths.basename(path)])
        ).values();
        return entry !== undefined && !entry.gap;
      },
      heads: movedHeads(mark?.[top]?.heads, heads),
    };
  }

  async close(): Promise<void> {
    clearTimeout(this.#idleTimer);
    this.#closing.abort(new ToolError("UNAVAILABLE", "Haft is ending.", "Start it again."));
    await Promise.all([...this.#trees.values()].map((tree) => tree.close()));
  }

  #tree(top: string): LiveTree {
    const { store } = this.#options;
    const context = { ...this.#options, store: store.snapshots, signal: this.#closing.signal };
    const tree =
      this.#trees.get(top) ?? new LiveTree(top, { ...context, hasRoom: (...args) => this.#hasRoom(...args) });
    this.#trees.set(top, tree);
    return tree;
  }

  async #hasRoom(purpose: Purpose, position: number): Promise<boolean> {
    const { store, maxAgeMs } = this.#options;
    const maxSize = this.#options.maxSize * (purpose === "news" ? 1 : FIRST_SHARE);
    if (purpose === "retry") return (await store.snapshots.size()) < maxSize;
    if (this.#prunedAt > Date.now() - PRUNE_INTERVAL_MS && (await store.snapshots.size()) < maxSize) return true;
    this.#prunedAt = Date.now();
    const needed = (await store.commands.running()).flatMap(({ mark }) =>
      Object.values(mark).map((each) => each.position),
    );
    await store.snapshots.prune((Date.now() - maxAgeMs) * 1000, maxSize, Math.min(position, ...needed));
    return (await store.snapshots.size()) < maxSize;
  }

  #sweepWhenIdle(): void {
    const { store, log } = this.#options;
    const sweep = async (): Promise<void> => {
      const due = [...this.#trees.values()].filter(
        ({ isWatched, sweptAt }) => isWatched && sweptAt < Date.now() - SWEEP.everyMs,
      );
      // What a sweep finds would be put down to a running command.
      for (const tree of due.length > 0 && (await store.commands.running()).length === 0 ? due : []) {
        tree.suspect();
        await tree.refresh();
      }
    };
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(
      () => sweep().catch((error: unknown) => log("warning", messageOf(error))),
      SWEEP.whenIdleMs,
    ).unref();
  }
}

/** Whether a rule singles out a path. */
export function isListed(path: string, guard: Guard): boolean {
  return guard.withoutPermit().refusalByName(path, "write") !== undefined;
}
