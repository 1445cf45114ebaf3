/** The part of the history that a caller may see, and the plan that takes a change back. */

import { ToolError } from "../base/errors.ts";
import { aliasOf } from "../base/host-paths.ts";
import { type Item, type Plan, pathsOf, type Step, sameItem } from "../base/plan.ts";
import type { Change } from "../journal/history.ts";
import type { Journal } from "../journal/journal.ts";
import { followRenames } from "../journal/projects.ts";
import type { Refusal } from "../policy/guard.ts";
import { accessDenied } from "../policy/refusals.ts";
import { Draft } from "./draft.ts";
import { survivingLinks } from "./hard-links.ts";
import type { Workspace } from "./workspace.ts";

export interface PastChange extends Change {
  steps: Step[];
}

export class PastChanges {
  readonly #workspace: Workspace;
  readonly #journal?: Journal;

  private constructor(workspace: Workspace, journal?: Journal) {
    this.#workspace = workspace;
    this.#journal = journal;
  }

  static async of(workspace: Workspace): Promise<PastChanges> {
    const { journal: lazy, guard, host } = workspace.context;
    const journal = lazy.exists ? await lazy.open() : undefined;
    if (journal) for (const root of guard.roots) await followRenames(host, journal.history, root);
    return new PastChanges(workspace, journal);
  }

  /** Newest first. `own` keeps to this caller's; `standing` to those that are no undo and not undone. */
  async *find({
    own,
    path,
    standing,
  }: {
    own?: boolean;
    path?: string;
    standing?: boolean;
  }): AsyncGenerator<PastChange> {
    const { caller, host, work } = this.#workspace.context;
    const history = this.#journal?.history;
    const filter = {
      principal: caller.isOperator && !own ? undefined : caller.principal,
      caller: own && caller.id !== caller.principal ? caller.id : undefined,
      touching: path === undefined ? undefined : { path, separator: host.paths.sep },
      standing,
    };
    for (const change of history?.find(filter) ?? []) {
      await work.pause();
      const steps = history?.steps(change.id) ?? [];
      if (!this.#firstRefused(steps)) yield { ...change, steps };
    }
  }

  /** An edit through a link is recorded at its target; a move or delete, at the link itself. */
  async pathFor(typed: string): Promise<string> {
    const entry = await this.#workspace.locate(typed, { follow: false });
    const { guard, host } = this.#workspace.context;
    if (this.#journal && !guard.hostOf(entry.path)) await followRenames(host, this.#journal.history, entry.path);
    if (entry.stat?.kind !== "link" || !(await this.find({ path: entry.path }).next()).done) return entry.path;
    return (await this.#workspace.locate(typed)).path;
  }

  async contactHostsOf(steps: readonly Step[]): Promise<void> {
    for (const alias of new Set(steps.flatMap(pathsOf).map((path) => aliasOf(path, this.#workspace.paths))))
      if (alias !== undefined) await this.#workspace.contact(alias);
  }

  async get(id: number): Promise<PastChange> {
    const { caller, guard } = this.#workspace.context;
    const change = this.#journal?.history.get(id);
    if (!change || (change.principal !== caller.principal && !caller.isOperator) || change.state === "running") {
      throw new ToolError(
        "NOT_FOUND",
        `Change ${id} does not exist, is not yours, or has been pruned.`,
        "See what is there with list: true.",
      );
    }
    const steps = this.#journal?.history.steps(id) ?? [];
    await this.contactHostsOf(steps);
    const { path, refusal } = this.#firstRefused(steps) ?? {};
    if (refusal === "outside") await this.#workspace.want(path as string, "write");
    if (refusal) throw accessDenied(`A path of change ${id}`, refusal, guard.roots);
    return { ...change, steps };
  }

  #firstRefused(steps: readonly Step[]): { path: string; refusal: Refusal } | undefined {
    const carried = withTheirFolders(steps, this.#workspace);
    for (const path of steps.flatMap(pathsOf)) {
      const refusal = this.#workspace.context.guard.refusal(path, "read");
      if (refusal && !(refusal === "sensitive" && carried.has(path))) return { path, refusal };
    }
    return undefined;
  }
}

/** The paths that a change deleted or made along with the folder that holds them. */
function withTheirFolders(steps: readonly Step[], { paths }: Workspace): Set<string> {
  const folders = new Set(
    steps.filter(({ before, after }) => (before ?? after)?.kind === "folder").map(({ path }) => path),
  );
  return new Set(steps.flatMap(({ path, source }) => (!source && folders.has(paths.dirname(path)) ? path : [])));
}

export interface Undoing {
  plan: Plan;
  /** The folders that stay because they have gained content. */
  keptFolders: string[];
  /** The files that come back on their own, though they were hard links to files that are still there. */
  unlinked: string[];
}

export async function planUndo(
  workspace: Workspace,
  past: PastChanges,
  change: PastChange,
  force: boolean,
): Promise<Undoing> {
  await past.contactHostsOf(change.steps);
  const { found: links, missing: unlinked } = await survivingLinks(workspace, change.steps);
  const draft = new Draft(workspace, { links, carried: withTheirFolders(change.steps, workspace) });
  const keptFolders: string[] = [];
  const stale = async (
    path: string,
    next = "To undo anyway, set force (in a terminal, --force).",
  ): Promise<ToolError> => {
    const { value: later } = await past.find({ path, standing: true }).next();
    return later && later.id > change.id
      ? new ToolError("STALE", `${workspace.show(path)} was changed again by change ${later.id}.`, "Undo that first.")
      : new ToolError("STALE", `${workspace.show(path)} has changed since change ${change.id}.`, next);
  };
  const expect = async (path: string, now: Item | undefined, then: Item | undefined): Promise<void> => {
    if (!force && !sameItem(now, then)) throw await stale(path);
  };

  for (const { path, source, before, after } of change.steps.toReversed()) {
    await workspace.work.pause(() => `checking change ${change.id}`);
    const now = await draft.itemAt(path, after?.kind === "file" && !after.hash ? -1 : undefined);
    if (source !== undefined) {
      if (!now) throw await stale(path, "It is gone, so it cannot be moved back.");
      await expect(path, now, after);
      if (await draft.isTaken(source, path)) {
        if (!force) throw await stale(source);
        await draft.remove(source);
      }
      await draft.move(path, source);
      continue;
    }
    if (sameItem(now, before)) continue;
    await expect(path, now, after);
    if (now?.kind === "folder" && after?.kind === "folder" && (await draft.hasContent(path))) {
      keptFolders.push(path);
      continue;
    }
    const overwritten = now?.kind === "file" && before?.kind === "file" ? now : undefined;
    if (now && !overwritten)
      await (now.kind === "folder" && after?.kind !== "folder" ? draft.remove(path) : draft.removeEntry(path, now));
    if (before) await draft.put(path, overwritten, before, before.kind === "file" ? { from: "journal" } : undefined);
  }
  return { plan: draft.plan(change.id), keptFolders, unlinked };
}
