import { ToolError } from "../base/errors.ts";
import { withHosts } from "../base/host-paths.ts";
import { isWithin } from "../base/paths.ts";
import type { LocalHost } from "./host.ts";

/** A mirror under the host's own paths. Nothing else is there, and nothing changes in it unannounced. */
export function mirroredHost(local: LocalHost, top: string, mirror: string): LocalHost {
  const paths = withHosts(local.paths);
  const here = (path: string): string => {
    if (isWithin(path, top, paths)) return local.paths.join(mirror, path.slice(top.length));
    throw new ToolError("NOT_FOUND", `${path} is outside the project.`, "Pass a path in it.");
  };
  return {
    ...local,
    paths,
    realPath: async (path) => path,
    stat: async (path) => local.stat(here(path)),
    list: async (folder) => local.list(here(folder)),
    open: async (path) => local.open(here(path)),
    searcher: {
      ...local.searcher,
      count: (query, tally, folder, ...rest) => local.searcher.count(query, tally, here(folder), ...rest),
    },
    watch: () => ({ add: () => true, remove() {}, close() {} }),
  };
}
