/** How paths are written by callers and printed for them. Pure, so Windows rules are tested anywhere. */
import type { PlatformPath } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, ToolError } from "../base/errors.ts";
import { abridged, clipped } from "../base/format.ts";
import { onHost, withoutAlias } from "../base/host-paths.ts";
import { LIMITS } from "../base/limits.ts";
import { isWithin, namesOf } from "../base/paths.ts";
import { nearestName } from "../text/nearest.ts";
import type { HostAccess } from "./host-rules.ts";
import { noSuchHost } from "./refusals.ts";

export interface PathContext {
  paths: PlatformPath;
  home: string;
  /** What relative paths start from. */
  base: string;
  /** By alias. Absent where only this machine can be meant. */
  hosts?: ReadonlyMap<string, HostAccess>;
}

const WINDOWS_DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|com[\d¹²³]|lpt[\d¹²³]) *(\.|$)/i;
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function invalidPath(input: string, reason: string, next: string): ToolError {
  return new ToolError("INVALID_INPUT", `The path ${JSON.stringify(clipped(input, 100))} ${reason}.`, next);
}

/** Names that Windows would turn into a device, a stream or another file than the one judged. */
function checkWindowsNames(input: string, path: string, paths: PlatformPath): void {
  if (/^\\\\[.?]\\/.test(path)) throw invalidPath(input, "is a device path", "Use a drive letter or a share.");
  for (const name of namesOf(path.slice(paths.parse(path).root.length), paths)) {
    if (WINDOWS_DEVICE.test(name)) throw invalidPath(input, "names a Windows device", "Choose another name.");
    if (/[:<>"|?*]/.test(name))
      throw invalidPath(input, 'has one of : < > " | ? * in a name', "Windows allows none of them.");
    if (/[. ]$/.test(name))
      throw invalidPath(input, "has a name that ends in a dot or space", "Windows drops those; leave it out.");
  }
}

function unquoted(input: string): string {
  if (!/^".*"$/s.test(input)) return input;
  try {
    return JSON.parse(input) as string;
  } catch {
    return input;
  }
}

export function knownAliasIn(input: string, hosts: ReadonlyMap<string, unknown>): string | undefined {
  const name = /^"?([^:]*):/.exec(input)?.[1];
  return name !== undefined && hosts.has(name) ? name : undefined;
}

/** The host that a caller's spelling names. `a:b` is an ordinary name unless `a` is one, or nearly. */
export function aliasIn(input: string, { paths, hosts }: PathContext): string | undefined {
  const [, name = "", slash] = /^([^\\/:]+):(\/)?/.exec(unquoted(input)) ?? [];
  if (hosts?.has(name)) return name;
  const isMeantAsOne =
    (slash || (name && nearestName(name, hosts?.keys() ?? [], name.length > 2 ? 2 : 0))) &&
    /^[\w.@-]+$/.test(name) &&
    !/^file$/i.test(name) &&
    (paths.sep === "/" || name.length > 1);
  if (hosts && isMeantAsOne) throw noSuchHost(name, [...hosts.keys()]);
  return undefined;
}

/** `rest` follows the alias. A relative one starts at the host's first root, or else at its home. */
function remotePath(rest: string, { rules, roots, home = "" }: HostAccess, paths: PlatformPath): string {
  const [, name, below = ""] = /^@([^/]*)(.*)$/s.exec(rest) ?? [];
  const names = Object.keys(rules.directories).map((each) => `@${each}`);
  if (name !== undefined && !names.includes(`@${name}`))
    throw new ToolError(
      "NOT_FOUND",
      `${rules.alias} has no directory @${clipped(name, 60)}.`,
      names.length > 0 ? `It has ${abridged(names, 20)}.` : "Use a path.",
    );
  const path = name === undefined ? rest : rules.directories[name]?.path + below;
  const start = withoutAlias(rules.roots.length === 0 || /^~(\/|$)/.test(path) ? home : (roots[0] as string), paths);
  return onHost(rules.alias, paths.posix.resolve("/", start, path.replace(/^~(?=\/|$)/, ".")), paths);
}

/** The absolute, normalized path that a caller's spelling stands for. Links are not resolved. */
export function parsePath(input: string, context: PathContext): string {
  const { paths, home, base, hosts } = context;
  const windows = paths.sep === "\\";
  if (input.length > LIMITS.pathLength)
    throw invalidPath(input, `is over ${LIMITS.pathLength} characters`, "Use a shorter one.");
  let path = unquoted(input);
  const host = hosts?.get(aliasIn(input, context) ?? "");
  if (host) path = remotePath(withoutAlias(path, paths), host, paths);
  else if (/^file:\/\//i.test(path)) {
    try {
      path = fileURLToPath(path, { windows });
    } catch (error) {
      throw invalidPath(input, `is not a usable file URL (${messageOf(error)})`, "Use a plain path.");
    }
  } else if (path === "~" || path.startsWith("~/") || (windows && path.startsWith("~\\"))) {
    path = paths.join(home, path.slice(1));
  } else if (!windows && /^[a-z]:\\/i.test(path)) {
    throw invalidPath(input, "is a Windows path, and this is not Windows", "Write it with /, relative to the root.");
  }
  if (path.includes("\0") || !path.isWellFormed())
    throw invalidPath(input, "has a character that no name can hold", "Remove it.");
  if (host) return path;
  const absolute = paths.resolve(base, path);
  if (windows) checkWindowsNames(input, absolute, paths);
  return absolute;
}

export function escapeUnprintable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Quotes a name that would break a line or hide its own edges. `parsePath` takes the quoted form back. */
export function printable(name: string): string {
  return name.search(UNPRINTABLE) >= 0 || /^[\s"]|\s$/.test(name) ? escapeUnprintable(JSON.stringify(name)) : name;
}

/** A spelling that `parsePath` turns back into `path`: relative if it is under the base. */
export function showPath(path: string, { paths, base, hosts }: PathContext): string {
  // Below the top of a disk, a relative path would look like a slip.
  const inside = !base.endsWith(paths.sep) && isWithin(path, base, paths);
  const native = inside ? path.slice(base.length + 1) || "." : path;
  const text = paths.sep === "/" ? native : native.replaceAll("\\", "/");
  const misleads = /^(~(\/|$)|[a-z]:\\|[\w.@-]+:(\/|$))/i.test(text) || (hosts?.size && /^[^/:]+:/.test(text));
  return printable(inside && misleads ? `./${text}` : text);
}

/** Marks a printed path as a folder, inside its quotes if it has any. */
export function asFolder(shown: string): string {
  return shown.startsWith('"') ? `${shown.slice(0, -1)}/"` : `${shown}/`;
}

/** Keeps lines and tabs, but nothing that could redraw a terminal or reorder what the user reads. */
export function terminalSafe(text: string): string {
  return text.replace(/[^\n\t]+/g, escapeUnprintable);
}
