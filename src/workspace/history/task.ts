/** Some changes as one piece of work: what they come to, what has become of that since, and how to take it back. */

import { ToolError } from "../../base/errors.ts";
import { ancestors } from "../../base/paths.ts";
import { hashIn, type Item, modeOf, pathsOf, type Step, sameItem, tailOf } from "../../base/plan.ts";
import { inParallel } from "../../base/task-context.ts";
import { inspect } from "../../journal/items.ts";
import type { ChangeFilter } from "../../store/changes.ts";
import { type NetFile, netFiles } from "./net-files.ts";
import { netSteps } from "./net-steps.ts";
import type { PastChange } from "./past-changes.ts";
import { Rewind } from "./rewind.ts";
import { withoutRoundTrips } from "./round-trips.ts";
import { planUndo, type UndoPlan, type UndoSources } from "./undo-plan.ts";

export interface TaskFile extends NetFile {
  /** `changed` is by someone else, since. Of one that is `lost`, the earlier content was not kept. */
  state: "stands" | "takenBack" | "partlyBack" | "changed" | "lost";
}

/** The changes that fit `filter`, up to the number `last`. */
export interface TaskRange {
  filter: ChangeFilter;
  last: number;
}

const AT_ONCE = 16;

async function stateOf({ workspace, images }: UndoSources, file: NetFile): Promise<TaskFile["state"]> {
  const { host, task, settings } = workspace;
  const { path, origin, source, before, after, between, successor, predecessor } = file;
  const itemAt = (at: string): Promise<Item | undefined> =>
    inspect(host, at, task, tailOf(file) ? -1 : settings.maxKeptSize);
  const now = await itemAt(path);
  if (tailOf(file) && now?.kind === "file" && before?.kind === "file" && after?.kind === "file")
    return now.size === after.size ? "stands" : now.size === before.size ? "takenBack" : "changed";
  const isExactly = (item: Item | undefined): boolean =>
    sameItem(now, item) && modeOf(now) === (modeOf(item) ?? modeOf(now));
  if (!source && isExactly(before) && !(successor && sameItem(now, successor))) return "takenBack";
  const hasLeft = !after || !isExactly(after);
  const home = before && origin !== path && hasLeft ? await itemAt(origin) : undefined;
  // What has only moved goes back with whatever it holds by then.
  if (home && (sameItem(home, before) || (!now && sameItem(before, after)))) return "takenBack";
  if (predecessor && hasLeft && sameItem(now, predecessor)) return "takenBack";
  const isRewritten = before?.kind === "file" && !sameItem(before, after);
  if (isRewritten && !(await images.has(hashIn(before) ?? ""))) return "lost";
  if (sameItem(now, after) || successor) return "stands";
  return [before, ...between].some((item) => item && sameItem(now, item)) ? "partlyBack" : "changed";
}

export class Task {
  /** The oldest first. */
  readonly changes: readonly PastChange[];
  readonly files: readonly TaskFile[];
  readonly #sources: UndoSources;

  private constructor(sources: UndoSources, changes: PastChange[], files: TaskFile[]) {
    [this.#sources, this.changes, this.files] = [sources, changes, files];
  }

  static async of(sources: UndoSources, { filter, last }: TaskRange): Promise<Task> {
    const { past, workspace } = sources;
    const changes: PastChange[] = [];
    for await (const change of past.matching(filter, last + 1)) changes.push(change);
    const steps = changes.reverse().flatMap((change) => change.steps);
    await past.contactHostsOf(steps);
    const files = netFiles(steps, workspace.paths) as TaskFile[];
    await inParallel(files, AT_ONCE, async (file) => {
      file.state = await stateOf(sources, file);
    });
    return new Task(sources, changes, files);
  }

  /** Leaves the files that hold someone else's work, unless `force` is set, and those that cannot come back. */
  async undoPlan(force: boolean): Promise<UndoPlan> {
    const { workspace } = this.#sources;
    const left = this.files.filter(
      ({ state, isMixed }) =>
        state === "lost" || (!force && (state === "changed" || (isMixed && state !== "takenBack"))),
    );
    const names = new Set(left.flatMap((file) => [...file.names]));
    const isLeft = (step: Step): boolean => pathsOf(step).some((path) => names.has(path));
    const steps = this.changes.flatMap((change) => change.steps).filter((step) => !isLeft(step));
    const rewind = new Rewind(workspace);
    await rewind.takeBack(
      withoutRoundTrips(
        steps.filter((step) => !tailOf(step)),
        workspace.paths,
      ),
      force,
    );
    const tails = this.files.filter((file) => tailOf(file) && file.state !== "takenBack" && !isLeft(file));
    return this.#plan([...tails, ...(await netSteps(rewind, workspace))], (step) => !isLeft(step));
  }

  /** Whoever has changed it. The folders that came or went with it follow, as far as they can. */
  undoPlanFor(path: string): Promise<UndoPlan> {
    const { paths } = this.#sources.workspace;
    const chosen = this.files.filter((file) => file.path === path && file.state !== "takenBack");
    if (chosen.length === 0)
      throw new ToolError("STALE", "That file is as it was before the task.", "Nothing is left to do.");
    const above = new Set(
      chosen.flatMap((file) => pathsOf(file).flatMap((each) => [...ancestors(paths.dirname(each), paths)])),
    );
    const folders = this.files
      .filter((file) => above.has(file.path) && !file.source && (file.before ?? file.after)?.kind === "folder")
      .sort((a, b) => a.path.length - b.path.length);
    const steps = chosen.flatMap(({ source, before, after }): Step[] => {
      if (!source) return [{ path, before, after }];
      return sameItem(before, after)
        ? [{ path, source, after }]
        : [
            { path: source, before },
            { path, after },
          ];
    });
    const names = new Set(chosen.flatMap((file) => [...file.names]));
    return this.#plan(
      [...folders.filter(({ before }) => !before), ...steps, ...folders.filter(({ after }) => !after).reverse()],
      (step) => names.has(step.path) || (above.has(step.path) && !step.source),
    );
  }

  /** A change counts as undone if all of its steps are covered. */
  async #plan(steps: Step[], isCovered: (step: Step) => boolean): Promise<UndoPlan> {
    const planned = await planUndo(this.#sources, { steps, details: { carriesListed: true } }, true);
    const oldest = this.changes[0]?.id ?? 0;
    const [undoes, ...alsoUndoes] = this.changes
      .filter((change) => change.undoneBy === null && (change.undoes ?? 0) < oldest)
      .filter((change) => change.steps.length > 0 && change.steps.every(isCovered))
      .map(({ id }) => id);
    return { ...planned, plan: { ...planned.plan, undoes, alsoUndoes } };
  }
}
