import { attempt, ToolError } from "../base/errors.ts";
import { isWithin } from "../base/paths.ts";
import type { ReadableHost } from "../hosts/host.ts";
import { realPathOf } from "./real-path.ts";

export interface Root {
  /** With links resolved. */
  path: string;
  /** Why it cannot be used now. */
  unavailable?: string;
}

/** `boundaries` must have their links resolved. */
export async function resolveRoot(
  host: ReadableHost,
  typed: string,
  boundaries: readonly string[] = [],
): Promise<Root> {
  const root = await attempt(async (): Promise<Root> => {
    const path = await realPathOf(host, typed);
    if (boundaries.length > 0 && !boundaries.some((top) => isWithin(path, top, host.paths)))
      return { path, unavailable: "outside the root boundary" };
    const stat = await host.stat(path);
    return stat?.kind === "folder" ? { path } : { path, unavailable: stat ? "not a folder" : "does not exist" };
  });
  return root instanceof ToolError ? { path: typed, unavailable: "cannot be opened" } : root;
}

export function usable(roots: readonly Root[]): string[] {
  return roots.filter(({ unavailable }) => !unavailable).map(({ path }) => path);
}
