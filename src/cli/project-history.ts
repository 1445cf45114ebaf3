/** The person's access to recorded changes, wherever agents made them. */

import { sep } from "node:path";
import { aliasOf } from "../base/host-paths.ts";
import { ancestors } from "../base/paths.ts";
import { TaskContext } from "../base/task-context.ts";
import { newTrail } from "../call/audit.ts";
import { workspaceOf } from "../call/workspaces.ts";
import { followRenames, workTreeAround } from "../journal/projects.ts";
import type { Change, ChangeFilter } from "../store/changes.ts";
import { findChanges } from "../store/changes.ts";
import { MANIFEST } from "../walk/ignore-rules.ts";
import { realPathOf } from "../workspace/real-path.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Haft, terminalCaller } from "./assemble.ts";

export async function* changesOf(
  { options: { journal, store, commands } }: Haft,
  filter: ChangeFilter,
  id?: number,
): AsyncGenerator<Change> {
  await journal.recovery.beforeCall();
  await commands.catchUp();
  yield* id === undefined ? findChanges(store.changes, filter) : [(await store.changes.get(id)) ?? []].flat();
}

/** Undefined for the changes of all projects. */
export async function currentProject({ options: { store, hosts } }: Haft, all?: boolean): Promise<string | undefined> {
  const host = hosts.fresh;
  const here = await realPathOf(host, process.cwd());
  await followRenames(host, store.changes, here);
  if (all) return undefined;
  const workTree = await workTreeAround(host, here);
  if (workTree) return workTree;
  for (const folder of ancestors(here, host.paths)) {
    const entries = folder === host.home ? [] : await host.list(folder).catch(() => []);
    if ((await store.changes.isProject(folder)) || entries.some(({ name }) => MANIFEST.test(name))) return folder;
  }
  return here;
}

export function inProject(folder: string | undefined): ChangeFilter {
  return folder === undefined ? {} : { touching: { path: folder, separator: sep }, withProjects: true };
}

export function localRoots(roots: readonly string[]): string[] {
  return roots.filter((root) => aliasOf(root, { sep }) === undefined);
}

/** Under the roots that the change was made in, and today's deny rules. */
export function workspaceFor({ options }: Haft, { roots }: Pick<Change, "roots">): Workspace {
  const source = { caller: terminalCaller(), trail: newTrail(), task: new TaskContext() };
  return workspaceOf(
    source,
    localRoots(roots).map((path) => ({ path })),
    options,
    {},
  );
}
