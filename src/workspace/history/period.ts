/** All that has happened to the files since a moment: by this caller, and by anyone. */

import { ancestors, isWithin, overlap } from "../../base/paths.ts";
import type { Step } from "../../base/plan.ts";
import { pathsOf } from "../../base/plan.ts";
import type { AllowedPath } from "../../policy/guard.ts";
import type { Snapshots, TreePast } from "../../snapshots/snapshots.ts";
import type { Moment } from "../../store/snapshots.ts";
import type { Store } from "../../store/store.ts";
import type { MovedHead } from "../../walk/git/head.ts";
import { isSeen } from "./command-notes.ts";
import { netSteps } from "./net-steps.ts";
import type { PastChange } from "./past-changes.ts";
import { Rewind } from "./rewind.ts";
import { withoutRoundTrips } from "./round-trips.ts";
import type { UndoSources } from "./undo-plan.ts";

export interface PeriodSources extends UndoSources {
  store: Store;
  snapshots: Snapshots;
}

export interface NetChange {
  steps: Step[];
  /** Changed by someone else after a step of this caller's. */
  conflicts: string[];
  keptFolders: string[];
}

export interface WholeChange extends NetChange {
  gaps: string[];
  /** Written at a time of which there is no snapshot, so that what they held is not known. */
  unknown: string[];
  heads: MovedHead[];
}

export class Period {
  /** The oldest first. */
  readonly changes: readonly (PastChange & { isOwn: boolean })[];
  readonly #sources: PeriodSources;
  readonly #moment: Moment;
  readonly #path?: string;

  private constructor(sources: PeriodSources, moment: Moment, path: string | undefined, changes: Period["changes"]) {
    this.#sources = sources;
    this.#moment = moment;
    this.#path = path;
    this.changes = changes;
  }

  /** With a `path`, only what is at or below it counts. */
  static async since(sources: PeriodSources, moment: Moment, path?: string): Promise<Period> {
    const { past, store, workspace } = sources;
    const { caller } = workspace;
    const living = new Map<string, boolean>();
    const changes: Period["changes"][number][] = [];
    for await (const change of past.find({ after: moment.afterChange })) {
      if (!living.has(change.owner)) living.set(change.owner, await store.changes.isAlive(change.owner));
      const hasEnded = change.principal === caller.principal && !living.get(change.owner);
      // A pruned change has no steps left to tell where it was.
      const isHere = change.steps.length > 0 || change.roots.some((root) => workspace.guard.rootOf(root, "read"));
      if (isHere) changes.push({ ...change, isOwn: caller.isOperator || change.caller === caller.id || hasEnded });
    }
    await past.contactHostsOf(changes.flatMap(({ steps }) => steps));
    return new Period(sources, moment, path, changes.reverse());
  }

  has(path: string): boolean {
    return this.#path === undefined || isWithin(path, this.#path, this.#sources.workspace.paths);
  }

  /** What this caller has done, and its principal's connections that have ended. */
  async own(): Promise<NetChange> {
    const rewind = new Rewind(this.#sources.workspace);
    const { guard } = this.#sources.workspace;
    const underAllNames = ({ steps, details }: PastChange): Step[] =>
      steps.flatMap((step) => {
        const others =
          details.hardLinks?.[step.path]?.filter(
            (path) => (guard.refusal(path, "write") ?? "sensitive") === "sensitive",
          ) ?? [];
        return [step, ...others.map((path) => ({ ...step, path }))];
      });
    const steps = this.changes.filter(({ isOwn }) => isOwn).flatMap(underAllNames);
    await rewind.takeBack(withoutRoundTrips(steps, this.#sources.workspace.paths), false);
    return this.#netOf(rewind);
  }

  /** Snapshots tell it where they can, and the journal tells the rest. */
  async whole(): Promise<WholeChange> {
    const { workspace, snapshots } = this.#sources;
    const { guard, paths } = workspace;
    const { mark = {}, at } = this.#moment;
    const marked = Object.keys(mark).filter((top) => guard.roots.some((root) => overlap(top, root, paths)));
    const others = (await snapshots.topsOf(guard)).filter((top) => !marked.some((each) => overlap(top, each, paths)));
    const trees = new Map<string, TreePast | undefined>();
    for (const top of [...marked, ...others]) trees.set(top, await snapshots.since(top, this.#moment, guard));

    const rewind = new Rewind(workspace);
    const isReached = (path: string): boolean => (guard.refusal(path, "read") ?? "sensitive") === "sensitive";
    for (const tree of trees.values())
      await rewind.takeBack(tree?.steps.filter((step) => pathsOf(step).every(isReached)) ?? [], true);
    for (const change of this.changes.toReversed()) {
      const isTold = async (path: string): Promise<boolean> => {
        const tree = [...trees].find(([top]) => isWithin(path, top, paths))?.[1];
        return tree !== undefined && change.at >= (tree.knownFrom ?? 0) && tree.tellsOf(path);
      };
      const untold: Step[] = [];
      for (const step of change.steps)
        if (!(await Promise.all(pathsOf(step).map(isTold))).includes(true)) untold.push(step);
      await rewind.takeBack(untold, true);
    }
    const net = await this.#netOf(rewind);
    const told = new Set([...net.steps, ...this.changes.flatMap(({ steps }) => steps)].map(({ path }) => path));
    const unknown: string[] = [];
    for (const [top, tree] of trees)
      if (!tree || tree.knownFrom) unknown.push(...(await this.#writtenBetween(top, at, tree?.knownFrom ?? Infinity)));
    return {
      ...net,
      gaps: [...trees.values()].flatMap((tree) => tree?.gaps ?? []).filter((path) => this.has(path) && !told.has(path)),
      unknown: unknown.filter(
        (path) => this.has(path) && ![...ancestors(path, paths)].some((above) => told.has(above)),
      ),
      heads: [...trees.values()]
        .flatMap((tree) => tree?.heads ?? [])
        .filter(({ workTree }) => isSeen(workTree, workspace)),
    };
  }

  async #netOf(rewind: Rewind): Promise<NetChange> {
    const steps = await netSteps(rewind, this.#sources.workspace);
    return {
      steps: steps.filter((step) => pathsOf(step).some((path) => this.has(path))),
      conflicts: [...rewind.conflicts].filter((path) => this.has(path)),
      keptFolders: [...rewind.keptFolders].filter((path) => this.has(path)),
    };
  }

  async #writtenBetween(top: string, from: number, to: number): Promise<string[]> {
    const { workspace } = this.#sources;
    if (workspace.guard.refusal(top, "read") || !(await workspace.statOf({ path: top }))) return [];
    const written: string[] = [];
    for await (const batch of workspace.walk(top as AllowedPath, { includeHidden: true }).entries())
      for (const found of batch) {
        const { changed = 0 } = (found.kind === "file" && (await workspace.statOf(found))) || {};
        if (changed >= from && changed < to) written.push(found.path);
      }
    return written;
  }
}
