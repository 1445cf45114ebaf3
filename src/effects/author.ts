import { projectOf } from "../journal/projects.ts";
import type { Author, Project } from "../store/changes.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { EffectContext } from "./handler.ts";

/** A change that touches only other machines belongs to the project from which it was made. */
async function projectFor(paths: readonly string[], { guard, host }: Workspace): Promise<Project> {
  const local = paths.find((path) => !guard.hostOf(path));
  const root = local ? guard.rootOf(local, "write") : guard.roots[0];
  if (root) return projectOf(host, local ? host.paths.dirname(local) : root, root);
  return { path: guard.rootOf(paths[0] ?? "", "write") ?? "" };
}

/** Who changes these paths, and where. */
export async function authorOf({ workspace, client, tool }: EffectContext, paths: readonly string[]): Promise<Author> {
  const { guard, caller } = workspace;
  const roots = [...new Set(paths.flatMap((path) => guard.rootOf(path, "write") ?? []))];
  const project = await projectFor(paths, workspace);
  return { principal: caller.principal, caller: caller.id, client, tool: tool.name, roots, project };
}
