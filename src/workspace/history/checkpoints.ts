/** Names for moments, and the moment that a caller means by `since`. */

import { ToolError } from "../../base/errors.ts";
import { abridged, clipped } from "../../base/format.ts";
import { groupBy } from "../../base/group-by.ts";
import { isWithin, overlap } from "../../base/paths.ts";
import { projectOf } from "../../journal/projects.ts";
import type { Snapshots } from "../../snapshots/snapshots.ts";
import type { Checkpoint, Moment } from "../../store/snapshots.ts";
import type { Store } from "../../store/store.ts";
import type { Workspace } from "../workspace.ts";
import type { PastChanges } from "./past-changes.ts";

export const START = "start";
/** More digits are more likely a commit. */
const CHANGE_NUMBER = /^\d{1,6}$/;
const NAMED = 8;

export class Checkpoints {
  readonly #workspace: Workspace;
  readonly #store: Store;
  readonly #snapshots: Snapshots;

  constructor(workspace: Workspace, store: Store, snapshots: Snapshots) {
    this.#workspace = workspace;
    this.#store = store;
    this.#snapshots = snapshots;
  }

  /** The newest first. */
  async list(): Promise<Checkpoint[]> {
    const { caller, guard, paths } = this.#workspace;
    const all = await this.#store.snapshots.checkpoints(caller.isOperator ? undefined : caller.principal);
    const here = all.filter(({ mark }) =>
      Object.keys(mark).some((top) => guard.roots.some((root) => overlap(top, root, paths))),
    );
    return [...groupBy(here, ({ name }) => name).values()].map(([newest]) => newest as Checkpoint);
  }

  /** Returns the roots that are too wide to be in it. */
  async take(names: readonly string[], waitMs?: number): Promise<string[]> {
    const { caller, guard, host, paths } = this.#workspace;
    const tops = await this.#snapshots.topsOf(guard);
    const [first] = tops;
    if (first === undefined)
      throw new ToolError(
        "INVALID_INPUT",
        "A checkpoint needs a local root that is narrower than a home folder.",
        "The user can name the project as a root.",
      );
    const [at, afterChange] = [Date.now(), await this.#store.changes.lastSettled()];
    const mark = await this.#snapshots.wholeMark(tops, waitMs);
    const { path: project } = await projectOf(host, first, first);
    for (const name of names)
      await this.#store.snapshots.saveCheckpoint({
        principal: caller.principal,
        project,
        name,
        at,
        afterChange,
        mark,
      });
    return guard.roots.filter((root) => !tops.some((top) => isWithin(root, top, paths)));
  }

  /** Undefined if `since` is none of Haft's own names. */
  async find(since: string, past: PastChanges): Promise<Moment | undefined> {
    if (CHANGE_NUMBER.test(since)) {
      const { id, at, details } = await past.get(Number(since));
      return { at, afterChange: id - 1, mark: details.mark };
    }
    if (since !== START) return (await this.list()).find(({ name }) => name === since);
    const { start } = this.#workspace.caller;
    if (start) return start;
    throw new ToolError(
      "NOT_FOUND",
      "You have made no change and run no command yet.",
      "Pass a checkpoint or a change number.",
    );
  }

  async unknown(since: string): Promise<ToolError> {
    const names = (await this.list()).map(({ name }) => name);
    const next = `Pass ${names.length > 0 ? `${abridged(names, NAMED)}, ` : ""}a change number or "${START}".`;
    return new ToolError(
      "NOT_FOUND",
      `There is no checkpoint ${clipped(since, 100)} here, or it has been pruned.`,
      next,
    );
  }
}
