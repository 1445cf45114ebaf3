/** Works out the plan that takes a change back. */

import { ToolError } from "../../base/errors.ts";
import type { Item, Plan } from "../../base/plan.ts";
import { sameItem } from "../../base/plan.ts";
import type { ReadableHost } from "../../hosts/host.ts";
import { Draft } from "../draft.ts";
import type { Workspace } from "../workspace.ts";
import { survivingLinks } from "./hard-links.ts";
import type { PastChange, PastChanges } from "./past-changes.ts";
import { withTheirFolders } from "./past-changes.ts";

export interface UndoPlan {
  plan: Plan;
  /** The folders that stay because they have gained content. */
  keptFolders: string[];
  /** The files that come back on their own, though they were hard links to files that are still there. */
  unlinked: string[];
}

/** `freshHost` must not answer from listings, which have no inodes on an SSH host. */
export async function planUndo(
  workspace: Workspace,
  freshHost: ReadableHost,
  past: PastChanges,
  change: PastChange,
  force: boolean,
): Promise<UndoPlan> {
  await past.contactHostsOf(change.steps);
  const { found: links, missing: unlinked } = await survivingLinks(workspace, freshHost, change.steps);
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
    await workspace.task.pause(() => `checking change ${change.id}`);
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
