/** Judges a whole plan, whatever tool made it. */

import { ToolError } from "../../base/errors.ts";
import { abridged, MASK } from "../../base/format.ts";
import { ancestors, isWithin, namesOf, STAGED } from "../../base/paths.ts";
import type { Step } from "../../base/plan.ts";
import { isRemoval, type Plan, pathsOf } from "../../base/plan.ts";
import type { Kind } from "../../hosts/host.ts";
import { everythingIn, readFile } from "../../hosts/read-helpers.ts";
import { PACKAGE_FOLDERS } from "../../policy/built-in-lists.ts";
import type { Masks } from "../../policy/masks.ts";
import type { Access } from "../../policy/permit.ts";
import { accessDenied, refusedInside } from "../../policy/refusals.ts";
import { decodeFile } from "../../text/encoding/codec.ts";
import { splitLines, toLf, trimmed } from "../../text/lines.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { EffectContext } from "../handler.ts";
import { asksAlways } from "../handler.ts";

/** Replacing a file is no delete, and nor is an undo. */
function checkDeletes({ steps, undoes }: Plan, workspace: Workspace): void {
  const { guard, host } = workspace;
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
export async function authorizePlan(plan: Plan, workspace: Workspace): Promise<Plan> {
  const { steps } = plan;
  const carried = new Set(plan.carried);
  const { guard, host, task, trail } = workspace;
  const judge = async (path: string, access: Access, kind?: Kind): Promise<void> => {
    const isPointer = kind !== undefined && kind !== "folder" && guard.refusesAsGitPointer(path);
    const refusal = guard.refusal(path, access) ?? (isPointer ? "protected" : undefined);
    if (!refusal || ((refusal === "sensitive" || refusal === "protected") && carried.has(path))) return;
    if (refusal === "outside") await workspace.want(path, access);
    // The caller may not have named this path, and must not learn the name of one that it cannot read.
    const visible = [...ancestors(path, host.paths)].find((above) => !guard.refusalByName(above, "read")) ?? path;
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
    await task.pause();
    trail.paths.add(path);
    // Such names are Haft's own, and get sudo beside any file that does.
    if (guard.hostOf(path)?.rules.sudoFiles && namesOf(path, host.paths).some((name) => STAGED.test(name)))
      throw accessDenied(workspace.show(path), "private", []);
    await judge(path, "write", after?.kind);
    if (before && guard.hides(path)) await judge(path, "read");
    if (content?.from === "file") await judge(content.path, "read");
    if (linkTo) await judge(linkTo, "write");
    if (source === undefined) continue;
    await judgeSource(source);
    if (after?.kind !== "folder") continue;
    for await (const entry of everythingIn(host, source, task)) {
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
  if (!secret || plan.undoes !== undefined || plan.carriesListed) return plan;
  const folder = [...ancestors(secret, host.paths)].find((above) => !guard.refusalByName(above, "read")) as string;
  const risk = { reason: `${workspace.show(folder)} has a file that may hold secrets.` };
  return { ...plan, risks: [...plan.risks, risk] };
}

/** Keeps a mask that a result has shown from being written back over its secret. */
export async function refuseMaskedWrites(steps: readonly Step[], workspace: Workspace, masks: Masks): Promise<void> {
  const { host } = workspace;
  for (const { path, before, content } of steps) {
    if (before?.kind !== "file" || content?.from !== "bytes" || !content.bytes.includes(MASK)) continue;
    if (before.size > workspace.settings.maxFileSize) continue;
    const linesOf = (text: string): string[] => splitLines(toLf(text)).map(trimmed);
    const [old, now] = [
      toLf(await decodeFile(await readFile(host, path))),
      new Set(linesOf(await decodeFile(content.bytes))),
    ];
    const real = linesOf(old);
    for (const shown of [masks.inText(old), masks.inOutput(old)]) {
      const lost = linesOf(shown).findIndex(
        (line, at) => line !== real[at] && now.has(line) && !now.has(real[at] as string),
      );
      if (lost >= 0)
        throw new ToolError(
          "INVALID_INPUT",
          `That would write ${MASK} over the secret in line ${lost + 1} of ${workspace.show(path)}.`,
          "Edit around it; to remove it on purpose, use another placeholder.",
        );
    }
  }
}

export function needsConfirmation({ steps, risks }: Plan, context: EffectContext): boolean {
  const {
    services,
    canAsk,
    workspace: { guard },
  } = context;
  // Writing to a folder that is open only to transfers is as good as a change on the source's host.
  const isTransferred = (path: string): boolean => services.transferRoots.includes(guard.rootOf(path, "write") ?? "");
  const paths = steps.flatMap((step) =>
    step.content?.from === "file" && isTransferred(step.path) ? [step.path, step.content.path] : pathsOf(step),
  );
  if (paths.some((path) => asksAlways(path, context))) return true;
  const isRisky = risks.some(({ mild }) => canAsk || !mild);
  return isRisky && services.confirm !== "never" && paths.some((path) => !guard.hostOf(path));
}
