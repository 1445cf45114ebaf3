/** Opens a caller's view of the files for the length of one call. */

import { messageOf } from "../base/errors.ts";
import type { EffectContext, WorkspaceOptions } from "../effects/handler.ts";
import type { Grant } from "../policy/guard.ts";
import { Guard } from "../policy/guard.ts";
import type { Root } from "../workspace/roots.ts";
import { usable } from "../workspace/roots.ts";
import type { WorkspaceContext } from "../workspace/workspace.ts";
import { Workspace } from "../workspace/workspace.ts";
import { resultTokensFor } from "./budget.ts";
import type { Origin } from "./call.ts";
import type { RunOptions } from "./run.ts";

export interface WorkspaceSource extends Pick<Origin, "caller" | "permit">, Pick<WorkspaceContext, "trail" | "task"> {
  /** Opened besides the caller's own. It may grow while the call runs. */
  grants?: readonly Grant[];
  resultTokens?: number;
}

export function workspaceOf(
  { caller, permit, trail, task, grants = [], ...source }: WorkspaceSource,
  roots: readonly Root[],
  options: RunOptions,
  own: WorkspaceOptions,
): Workspace {
  const { hosts, journal, readOnly, toolNames, maxFileSize, maxMediaSize, maxKeptSize } = options;
  const transfers = own.forTransfer ? options.transferRoots.map((folder): Grant => ({ folder, access: "write" })) : [];
  const resultTokens = own.resultTokens ?? source.resultTokens ?? resultTokensFor("", options.maxResultTokens);
  return new Workspace({
    ...hosts.forCall(),
    guard: new Guard(options.rules, usable(roots), [...caller.grants, ...grants, ...transfers], permit),
    settings: { readOnly, toolNames, maxFileSize, maxMediaSize, maxKeptSize, resultTokens },
    connect: (alias) => hosts.contact(alias).then(() => journal.recovery.beforeCall(alias)),
    isAsSeen: own.isAsSeen ?? caller.seen.atArrival(),
    renameFails: own.renameFails,
    shortlister: caller.canCallAgain ? options.searchIndexes : undefined,
    roots,
    caller,
    trail,
    task,
  });
}

export async function withWorkspaces<T>(
  source: WorkspaceSource,
  options: RunOptions,
  use: (newWorkspace: EffectContext["newWorkspace"]) => Promise<T>,
): Promise<T> {
  const { caller, permit } = source;
  // Reads go on while the store is down, and a change fails when it needs its lock.
  if (caller.shared.length > 0) await Promise.allSettled(caller.shared.map((memory) => memory.sync()));
  const isAsSeen = caller.seen.atArrival();
  const [roots] = await Promise.all([options.roots.rootsFor(caller, permit), options.journal.recovery.beforeCall()]);
  try {
    return await use((own) => workspaceOf(source, roots, options, { isAsSeen, ...own }));
  } finally {
    // What the call has done stands, and a later call saves this.
    for (const memory of caller.shared.filter(({ unsaved }) => unsaved.size > 0))
      await memory.sync().catch((error: unknown) => options.log("warning", messageOf(error)));
  }
}
