/** Where a command runs, from the arguments `host` and `cwd`. */
import { knownAliasIn } from "../../policy/path-syntax.ts";
import type { Access } from "../../policy/permit.ts";
import { noSuchHost } from "../../policy/refusals.ts";
import type { Existing } from "../../workspace/place.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { invalid } from "../arguments.ts";

/** Undefined for this machine. */
export function aliasOfHost(host: string | undefined, { guard }: WorkspaceReader): string | undefined {
  const alias = host?.replace(/:$/, "");
  if (!alias || alias === "local") return undefined;
  if (guard.hosts.has(alias)) return alias;
  throw noSuchHost(alias, [...guard.hosts.keys()]);
}

/** The folder that a command runs in. On a host, `cwd` may also be a named directory's bare name. */
export async function workingFolder(
  { host, cwd = "" }: { host?: string; cwd?: string },
  workspace: WorkspaceReader,
  access: Access,
): Promise<Existing> {
  const { guard } = workspace;
  const alias = aliasOfHost(host, workspace);
  const named = knownAliasIn(cwd, guard.hosts);
  if (host && named !== undefined && named !== alias)
    throw invalid(`cwd is on ${named}, but host is ${host}.`, "Pass one of them.");
  const isName = Object.hasOwn(guard.hosts.get(alias ?? "")?.rules.directories ?? {}, cwd);
  const place = await workspace.existing(
    alias === undefined || named ? cwd || "." : `${alias}:${isName ? "@" : ""}${cwd}`,
    { access },
  );
  if (place.stat.kind !== "folder")
    throw invalid(`cwd ${place.shown} is not a folder.`, "Pass the folder that holds it.");
  return place;
}
