/** A path on an SSH host is `alias:` and an absolute path, with this system's separator. */
import type { PlatformPath } from "node:path";

/** On Windows, one letter is a drive. */
const PREFIX = { "/": /^[^/:]+:(?=\/)/, "\\": /^[^\\/:]{2,}:(?=\\)/ };

/** Undefined for a path on this machine. */
export function aliasOf(path: string, { sep }: Pick<PlatformPath, "sep">): string | undefined {
  return path[0] === sep ? undefined : PREFIX[sep].exec(path)?.[0].slice(0, -1);
}

export function onHost(alias: string, hostsOwnPath: string, { sep }: Pick<PlatformPath, "sep">): string {
  return `${alias}:${hostsOwnPath.replaceAll("/", sep)}`;
}

/** A remote path as its host spells it. */
export function withoutAlias(path: string, { sep }: Pick<PlatformPath, "sep">): string {
  return path.slice(path.indexOf(":") + 1).replaceAll(sep, "/");
}

/** The same functions, for which a host's top folder is a top. */
export function withHosts(paths: PlatformPath): PlatformPath {
  const prefixOf = (path: string): string => path.slice(0, (aliasOf(path, paths)?.length ?? -1) + 1);
  const below = (path: string, change: (rest: string) => string): string =>
    prefixOf(path) + change(path.slice(prefixOf(path).length));
  return {
    ...paths,
    dirname: (path) => below(path, paths.dirname),
    normalize: (path) => below(path, paths.normalize),
    join: (first = "", ...rest) => below(first, (start) => paths.join(start, ...rest)),
    isAbsolute: (path) => prefixOf(path) !== "" || paths.isAbsolute(path),
    parse: (path) => (prefixOf(path) ? { ...paths.parse(path), root: prefixOf(path) + paths.sep } : paths.parse(path)),
    resolve(first = "", ...rest) {
      if (!prefixOf(first)) return paths.resolve(first, ...rest);
      return onHost(aliasOf(first, paths) as string, paths.posix.resolve(withoutAlias(first, paths), ...rest), paths);
    },
  };
}
