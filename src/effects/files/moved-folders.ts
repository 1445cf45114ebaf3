/** Names the imports that a folder's move breaks. A plan has no steps for its files, so the index is asked beforehand. */

import { attempt, ToolError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Step } from "../../base/plan.ts";
import type { IndexClient } from "../../index/worker/client.ts";
import { isSource } from "../../languages/languages.ts";
import { CodeIndex } from "../../workspace/code/code-index.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { lostImportLines, MENDING_HINT } from "./broken-callers.ts";

async function holdsSource(folder: string, workspace: Workspace): Promise<boolean> {
  if (workspace.guard.hostOf(folder) || workspace.guard.refusal(folder, "read")) return false;
  for await (const batch of workspace.walk((await workspace.folder(folder)).path, {}).entries())
    if (batch.some(({ name }) => isSource(name))) return true;
  return false;
}

export async function movedFolderNotes(
  steps: readonly Step[],
  workspace: Workspace,
  client: IndexClient,
): Promise<string[]> {
  // A change that also writes files has mended the imports, or takes that back.
  if (steps.some(({ content }) => content)) return [];
  const moves = steps.flatMap(({ source, path, after }) => (source ? { source, destination: path, after } : []));
  const folders: string[] = [];
  for (const { source, after } of moves)
    if (after?.kind === "folder" && (await holdsSource(source, workspace))) folders.push(source);
  if (folders.length === 0) return [];
  const index = new CodeIndex(workspace, client, LIMITS.callersWaitMs);
  const scopeOf = (path: string): ReturnType<CodeIndex["scopeOf"]> => index.scopeOf({ path, stat: { kind: "folder" } });
  const notes: string[] = [];
  const inRoots = folders.filter((path) => !scopeOf(path).isGranted);
  for (const [root, imported] of groupBy(inRoots, (path) => scopeOf(path).root)) {
    const scope = scopeOf(root);
    const lost = await attempt(() => index.ask(scope, "strandedImports", { moves }, { entersSkipped: false }));
    if (lost instanceof ToolError) return [`Its importers were not checked. ${lost.problem}`];
    const lines = lostImportLines(lost, index);
    notes.push(
      ...lines,
      ...(lines.length > 0 ? [MENDING_HINT] : []),
      ...(await index.mentionNotes([scope], { imported })),
    );
  }
  return [...notes, ...index.notes("progress")];
}
