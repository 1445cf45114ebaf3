/** `haft undo`. */

import { terminalSafe } from "../../policy/path-syntax.ts";
import type { Change } from "../../store/changes.ts";
import { assemble } from "../assemble.ts";
import { changesOf, currentProject, inProject, journalPlace, localRoots, principalNamed } from "../project-history.ts";
import type { Started } from "../start-up.ts";
import { print } from "../terminal.ts";
import { callTool } from "./call.ts";

/** An undo is no business of the index's, and is possible whatever tools agents are offered. */
export function forUndoing(started: Started, { roots }: Pick<Change, "roots">): Started {
  return {
    ...started,
    access: undefined,
    config: { ...started.config, toolsets: ["files"], profile: undefined, toolPrefix: "", roots: localRoots(roots) },
  };
}

/** Runs the `undo` tool under the roots that the change was made in. */
export async function undoChange(
  started: Started,
  id: number | undefined,
  { force, all, by }: { force?: boolean; all?: boolean; by?: string },
): Promise<number> {
  const haft = await assemble(started);
  let [project, change]: [string?, Change?] = [];
  try {
    project = await currentProject(haft, all || id !== undefined);
    const filter = { ...inProject(project), principal: await principalNamed(haft, by), standing: true };
    change = (await changesOf(haft, filter, id).next()).value;
  } finally {
    await haft.pipeline.close();
  }
  if (!change) {
    const what = id === undefined ? "Nothing is left to undo" : `There is no change ${id}`;
    const where = project
      ? `${terminalSafe(project)}. For other folders, pass --all`
      : `the journal in ${journalPlace(haft, started.config)}`;
    print(`NOT_FOUND: ${what} in ${where}.`);
    return 1;
  }
  // Results print paths relative to the first root, which need not be the current folder.
  const roots = localRoots(change.roots);
  if (roots[0] && roots[0] !== process.cwd()) process.stderr.write(`In ${terminalSafe(roots[0])}:\n`);
  return callTool(forUndoing(started, change), "undo", { change: change.id, force });
}
