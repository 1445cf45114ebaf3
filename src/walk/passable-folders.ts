/** Access rules may open a path and not the folders above it. Such a folder shows only if it leads to something. */
import { attempt, ToolError } from "../base/errors.ts";
import { childOf } from "../base/paths.ts";
import type { ViewContext } from "./view.ts";

/** `known` spares a walk from looking into one folder twice. */
export async function leadsToReadable(
  context: ViewContext,
  folder: string,
  known = new Map<string, boolean>(),
): Promise<boolean> {
  const { host, guard, task } = context;
  const look = async (): Promise<boolean> => {
    await task.pause();
    const entries = await attempt(() => host.list(folder));
    if (entries instanceof ToolError) return false;
    const refusalOf = guard.refusalsIn(folder, "read");
    const refusals = entries.map(({ name }) => refusalOf(name));
    if (refusals.includes(undefined)) return true;
    for (const [at, { name, kind }] of entries.entries()) {
      const isPassage = kind === "folder" && refusals[at] === "passage";
      if (isPassage && (await leadsToReadable(context, childOf(folder, name, host.paths), known))) return true;
    }
    return false;
  };
  const leads = known.get(folder) ?? (await look());
  known.set(folder, leads);
  return leads;
}
