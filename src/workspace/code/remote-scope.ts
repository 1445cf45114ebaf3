/** A project on an SSH host is indexed from a mirror, which each question first brings up to date. */

import { ToolError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { ancestors, isWithin } from "../../base/paths.ts";
import type { TreeFile } from "../../hosts/host.ts";
import type { IndexClient } from "../../index/worker/client.ts";
import type { Scope } from "../../index/worker/messages.ts";
import { isUnparsedSource, languageOf } from "../../languages/languages.ts";
import { baseName } from "../../languages/shared/resolver.ts";
import type { AllowedPath } from "../../policy/guard.ts";
import { MANIFEST, NEVER_SOURCE } from "../../walk/ignore-rules.ts";
import type { Existing } from "../place.ts";
import type { Workspace } from "../workspace.ts";

const SETTINGS = /\.(jsonc?|toml|cfg|mod|work|ya?ml|zon|\w+proj)$/;

function isRead({ path, stat }: TreeFile): boolean {
  const name = baseName(path);
  return (
    stat.size <= LIMITS.parseBytes &&
    Boolean(languageOf(name) || isUnparsedSource(name) || MANIFEST.test(name) || SETTINGS.test(name))
  );
}

/** The work tree around a folder, or else the outermost project; with neither, the host's root if it has one, or the folder itself. */
async function topOf({ guard, host, paths }: Workspace, folder: string): Promise<string> {
  const root = guard.rootOf(folder, "read") as string;
  const home = guard.hostOf(folder)?.home;
  const above = [...ancestors(folder, paths)].filter(
    (each) =>
      isWithin(each, root, paths) &&
      !guard.refusal(each, "read") &&
      paths.dirname(each) !== each &&
      (each !== home || each === folder),
  );
  const listings = await Promise.all(above.map((each) => host.list(each).catch(() => [])));
  const has = (test: RegExp) => (_: string, at: number) => listings[at]?.some(({ name }) => test.test(name));
  const top = above.find(has(/^\.git$/)) ?? above.findLast(has(MANIFEST)) ?? (above.includes(root) ? root : above[0]);
  if (top) return top;
  throw new ToolError("TOO_LARGE", `${folder} is all of the host.`, "Pass the path of one project there.");
}

export async function remoteScope(workspace: Workspace, index: IndexClient, { path, stat }: Existing): Promise<Scope> {
  const { guard, paths, task } = workspace;
  const isFolder = stat.kind === "folder";
  const mirrors = await index.mirrors();
  const known = [...mirrors.tops].find((each) => isWithin(path, each, paths) && !guard.refusal(each, "read"));
  const top = known ?? (await topOf(workspace, isFolder ? path : paths.dirname(path)));
  const walk = async (): Promise<Set<string>> => {
    const [walker, found] = [workspace.walk(top as AllowedPath, {}), new Set<string>()];
    for await (const batch of walker.entries()) for (const each of batch) found.add(walker.relative(each.path));
    if (walker.stoppedAt === undefined) return found;
    throw new ToolError("TOO_LARGE", `${top} takes too long to list.`, "Use outline or search_text.");
  };
  const request = { top, key: `${guard.permit?.key} ${index.rulesKey}`, skipped: [...NEVER_SOURCE], walk, isRead };
  const { folder, changed } = await mirrors.update(request, task);
  index.touched(changed);
  return { root: top, isGranted: true, path, isFolder, mirror: folder };
}
