/** Judges a whole plan, whatever tool made it. */

import { ToolError } from "../base/errors.ts";
import { abridged } from "../base/format.ts";
import { isWithin, lineage } from "../base/lineage.ts";
import { isRemoval, type Plan } from "../base/plan.ts";
import type { Kind } from "../hosts/host.ts";
import { everythingIn } from "../hosts/reading.ts";
import { PACKAGE_FOLDERS } from "../policy/built-in-lists.ts";
import type { Access } from "../policy/permit.ts";
import { accessDenied, refusedInside } from "../policy/refusals.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** Replacing a file is no delete, and nor is an undo. */
function checkDeletes({ steps, undoes }: Plan, workspace: Workspace): void {
  const { guard, host } = workspace.context;
  if (undoes !== undefined || guard.hosts.size === 0) return;
  const refilled = new Set(steps.filter(({ after }) => after).map(({ path }) => path));
  for (const { path, before } of steps.filter(isRemoval)) {
    const roots = guard.hostOf(path)?.deleteRoots;
    if (!roots || (before?.kind !== "folder" && refilled.has(path))) continue;
    if (roots.some((root) => path !== root && isWithin(path, root, host.paths))) continue;
    const next =
      roots.length > 0 ? `Deletes are allowed inside ${abridged(roots, 10)}.` : "The user can set allowedRemoteRoots.";
    throw new ToolError("ACCESS_DENIED", `${workspace.show(path)} may not be deleted.`, next);
  }
}

/** Returns the plan with a further risk, if it takes a secret along. */
export async function authorize(plan: Plan, workspace: Workspace): Promise<Plan> {
  const { steps } = plan;
  const carried = new Set(plan.carried);
  const { guard, host, work, trail } = workspace.context;
  const judge = async (path: string, access: Access, kind?: Kind): Promise<void> => {
    const isPointer = kind !== undefined && kind !== "folder" && guard.refusesAsGitPointer(path);
    const refusal = guard.refusal(path, access) ?? (isPointer ? "protected" : undefined);
    if (!refusal || ((refusal === "sensitive" || refusal === "protected") && carried.has(path))) return;
    if (refusal === "outside") await workspace.want(path, access);
    // The caller may not have named this path, and must not learn the name of one that it cannot read.
    const visible = [...lineage(path, host.paths)].find((above) => !guard.refusalByName(above, "read")) ?? path;
    throw visible === path
      ? accessDenied(workspace.show(path), refusal, guard.rootsBeside(path))
      : refusedInside(workspace.show(visible), path, refusal, guard);
  };

  // What is moved could be read at its new place.
  const judgeSource = async (path: string): Promise<void> => {
    await judge(path, "write");
    if (guard.hides(path)) await judge(path, "read");
  };

  for (const { path, source, before, after, content, linkTo } of steps) {
    await work.pause();
    trail.paths.add(path);
    await judge(path, "write", after?.kind);
    if (before && guard.hides(path)) await judge(path, "read");
    if (content?.from === "file") await judge(content.path, "read");
    if (linkTo) await judge(linkTo, "write");
    if (source === undefined) continue;
    await judgeSource(source);
    if (after?.kind !== "folder") continue;
    for await (const entry of everythingIn(host, source, work)) {
      const [below, isFolder] = [entry.path.slice(source.length), entry.kind === "folder"];
      if (guard.listOf(entry.path, isFolder)) carried.add(entry.path).add(path + below);
      await judgeSource(entry.path);
      await judge(path + below, "write");
      const refusal = guard.refusalToCarry(entry.path, path + below, below, isFolder);
      if (refusal) throw refusedInside(workspace.show(source), entry.path, refusal, guard);
    }
  }
  checkDeletes(plan, workspace);
  const secret = [...carried].find((path) => !PACKAGE_FOLDERS.test(path) && guard.listOf(path, false) === "sensitive");
  if (!secret || plan.undoes !== undefined) return plan;
  const folder = [...lineage(secret, host.paths)].find((above) => !guard.refusalByName(above, "read")) as string;
  const risk = { reason: `${workspace.show(folder)} has a file that may hold secrets.` };
  return { ...plan, risks: [...plan.risks, risk] };
}
