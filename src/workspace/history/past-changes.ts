/** The part of the history that a caller may see. */

import { ToolError } from "../../base/errors.ts";
import { aliasOf } from "../../base/host-paths.ts";
import { pathsOf, type Step } from "../../base/plan.ts";
import { inParallel } from "../../base/task-context.ts";
import { followRenames } from "../../journal/projects.ts";
import type { Refusal } from "../../policy/guard.ts";
import { accessDenied } from "../../policy/refusals.ts";
import type { Change, ChangeFilter, ChangeStore } from "../../store/changes.ts";
import { findChanges } from "../../store/changes.ts";
import type { Workspace } from "../workspace.ts";

export interface PastChange extends Change {
  steps: Step[];
}

export class PastChanges {
  readonly #workspace: Workspace;
  readonly #changes: ChangeStore;
  readonly #catchUp?: () => Promise<void>;
  #followed?: Promise<unknown>;

  /** `catchUp` completes the history before it is first read. */
  constructor(workspace: Workspace, changes: ChangeStore, catchUp?: () => Promise<void>) {
    this.#catchUp = catchUp;
    this.#workspace = workspace;
    this.#changes = changes;
  }

  /** Newest first. `own` keeps to this caller's; `standing` to those that are no undo and not undone. */
  async *find({
    own,
    path,
    standing,
    after,
  }: { own?: boolean; path?: string } & Pick<ChangeFilter, "standing" | "after">): AsyncGenerator<PastChange> {
    const { caller, host } = this.#workspace;
    yield* this.matching({
      principal: caller.isOperator && !own ? undefined : caller.principal,
      caller: own && caller.id !== caller.principal ? caller.id : undefined,
      touching: path === undefined ? undefined : { path, separator: host.paths.sep },
      standing,
      after,
    });
  }

  /** Newest first, whoever has made them. */
  async *matching(filter: ChangeFilter, before?: number): AsyncGenerator<PastChange> {
    await this.#followRenames();
    for await (const change of findChanges(this.#changes, filter, before)) {
      await this.#workspace.task.pause();
      const steps = await this.#changes.steps(change.id);
      if (!this.#firstRefused(change, steps)) yield { ...change, steps };
    }
  }

  /** An edit through a link is recorded at its target; a move or delete, at the link itself. */
  async pathFor(typed: string): Promise<string> {
    const entry = await this.#workspace.locate(typed, { follow: false });
    const { guard, host } = this.#workspace;
    if (!guard.hostOf(entry.path)) await followRenames(host, this.#changes, entry.path);
    if (entry.stat?.kind !== "link" || !(await this.find({ path: entry.path }).next()).done) return entry.path;
    return (await this.#workspace.locate(typed)).path;
  }

  async contactHostsOf(steps: readonly Step[]): Promise<void> {
    for (const alias of new Set(steps.flatMap(pathsOf).map((path) => aliasOf(path, this.#workspace.paths))))
      if (alias !== undefined) await this.#workspace.contact(alias);
  }

  async get(id: number): Promise<PastChange> {
    const { caller, guard } = this.#workspace;
    await this.#followRenames();
    const change = await this.#changes.get(id);
    if (!change || (change.principal !== caller.principal && !caller.isOperator) || change.state === "running") {
      throw new ToolError(
        "NOT_FOUND",
        `Change ${id} does not exist, is not yours, or has been pruned.`,
        "See what is there with list: true.",
      );
    }
    const steps = await this.#changes.steps(id);
    await this.contactHostsOf(steps);
    const { path, refusal } = this.#firstRefused(change, steps) ?? {};
    if (refusal === "outside") await this.#workspace.want(path as string, "write");
    if (refusal) throw accessDenied(`A path of change ${id}`, refusal, guard.roots);
    return { ...change, steps };
  }

  /** Once, as a root may have been renamed since its last change. */
  #followRenames(): Promise<unknown> {
    const { guard, host } = this.#workspace;
    this.#followed ??= Promise.all([
      this.#catchUp?.(),
      inParallel(guard.roots, 1, (root) => followRenames(host, this.#changes, root)),
    ]);
    return this.#followed;
  }

  #firstRefused({ details }: Change, steps: readonly Step[]): { path: string; refusal: Refusal } | undefined {
    const carried = withTheirFolders(steps, this.#workspace);
    for (const path of steps.flatMap(pathsOf)) {
      const refusal = this.#workspace.guard.refusal(path, "read");
      if (refusal && !(refusal === "sensitive" && (details.carriesListed || carried.has(path))))
        return { path, refusal };
    }
    return undefined;
  }
}

/** The paths that a change deleted or made along with the folder that holds them. */
export function withTheirFolders(steps: readonly Step[], { paths }: Workspace): Set<string> {
  const folders = new Set(
    steps.filter(({ before, after }) => (before ?? after)?.kind === "folder").map(({ path }) => path),
  );
  return new Set(steps.flatMap(({ path, source }) => (!source && folders.has(paths.dirname(path)) ? path : [])));
}
