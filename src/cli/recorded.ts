/** The person's access to recorded changes, wherever agents made them. */

import { sep } from "node:path";
import { aliasOf } from "../base/host-paths.ts";
import { lineage } from "../base/lineage.ts";
import { Work } from "../base/work.ts";
import type { Change, ChangeFilter } from "../journal/history.ts";
import { followRenames, workTreeAround } from "../journal/projects.ts";
import { CallTrail } from "../pipeline/trail.ts";
import { Guard } from "../policy/guard.ts";
import { MANIFEST } from "../walk/ignore-rules.ts";
import { realSpelling } from "../workspace/spelling.ts";
import { Workspace } from "../workspace/workspace.ts";
import { type Haft, terminalCaller } from "./assemble.ts";

export async function* changesOf(
  { options: { journal } }: Haft,
  filter: ChangeFilter,
  id?: number,
): AsyncGenerator<Change> {
  if (!journal.exists) return;
  await journal.recover();
  const { history } = await journal.open();
  yield* id === undefined ? history.find(filter) : [history.get(id) ?? []].flat();
}

/** Undefined for the changes of all projects. */
export async function currentProject(
  { options: { journal, hosts } }: Haft,
  all?: boolean,
): Promise<string | undefined> {
  const host = hosts.fresh;
  const here = await realSpelling(host, process.cwd());
  const history = journal.exists ? (await journal.open()).history : undefined;
  if (history) await followRenames(host, history, here);
  if (all) return undefined;
  const workTree = await workTreeAround(host, here);
  if (workTree) return workTree;
  for (const folder of lineage(here, host.paths)) {
    const entries = folder === host.home ? [] : await host.list(folder).catch(() => []);
    if (history?.isProject(folder) || entries.some(({ name }) => MANIFEST.test(name))) return folder;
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
  const caller = terminalCaller();
  return new Workspace({
    ...options,
    guard: new Guard(options.rules, roots),
    roots: localRoots(roots).map((path) => ({ path })),
    settings: { ...options, resultTokens: options.maxResultTokens },
    caller,
    isAsSeen: caller.seen.atArrival(),
    trail: new CallTrail(),
    work: new Work(),
    host: options.hosts.forCall(),
    answerBy: Infinity,
  });
}
