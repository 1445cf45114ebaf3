/** The person's access to recorded changes, wherever agents made them. */

import { sep } from "node:path";
import { ToolError } from "../base/errors.ts";
import { abridged } from "../base/format.ts";
import { aliasOf } from "../base/host-paths.ts";
import { ancestors } from "../base/paths.ts";
import { TaskContext } from "../base/task-context.ts";
import { newTrail } from "../call/audit.ts";
import { workspaceOf } from "../call/workspaces.ts";
import type { Config } from "../config/config.ts";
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

/** The principal that `--by` means: its whole name, or a token's `sub`. */
export async function principalNamed(
  { options: { store } }: Haft,
  name: string | undefined,
): Promise<string | undefined> {
  if (name === undefined) return undefined;
  const all = [...new Set((await store.changes.authors(0)).map(({ principal }) => principal))];
  const fitting = all.includes(name) ? [name] : all.filter((each) => /^\w+:(.*) \S*$/.exec(each)?.[1] === name);
  if (fitting.length === 1) return fitting[0];
  const known = abridged(
    (fitting.length > 0 ? fitting : all).map((each) => JSON.stringify(each)),
    20,
  );
  const problem = `${fitting.length > 0 ? "Several callers are" : "No caller in the history is"} named ${name}.`;
  throw new ToolError("NOT_FOUND", problem, known ? `Pass one of ${known}.` : "The history is empty.");
}

export function journalPlace({ options: { store } }: Haft, { store: url, stateDir }: Config): string {
  return url ? store.location : stateDir;
}
