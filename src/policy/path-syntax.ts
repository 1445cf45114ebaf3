/** How paths are written by callers and printed for them. Pure, so Windows rules are tested anywhere. */
import type { PlatformPath } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import { LIMITS } from "../base/limits.ts";
import { isWithin, namesOf } from "../base/lineage.ts";

export interface PathContext {
  paths: PlatformPath;
  home: string;
  /** What relative paths start from. */
  base: string;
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

/** The absolute, normalized path that a caller's spelling stands for. Links are not resolved. */
export function parsePath(input: string, { paths, home, base }: PathContext): string {
  const windows = paths.sep === "\\";
  if (input.length > LIMITS.pathLength)
    throw invalidPath(input, `is over ${LIMITS.pathLength} characters`, "Use a shorter one.");
  let path = unquoted(input);
  if (/^file:\/\//i.test(path)) {
    try {
      path = fileURLToPath(path, { windows });
    } catch (error) {
      throw invalidPath(input, `is not a usable file URL (${messageOf(error)})`, "Use a plain path.");
    }
  } else if (path === "~" || path.startsWith("~/") || (windows && path.startsWith("~\\"))) {
    path = paths.join(home, path.slice(1));
  } else if (!windows && /^[a-z]:\\/i.test(path)) {
    throw invalidPath(input, "is a Windows path, and this is not Windows", "Call list_roots for the folders here.");
  }
  if (path.includes("\0") || !path.isWellFormed())
    throw invalidPath(input, "has a character that no name can hold", "Remove it.");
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
export function showPath(path: string, { paths, base }: PathContext): string {
  const inside = isWithin(path, base, paths);
  const native = inside ? path.slice(base.length + (base.endsWith(paths.sep) ? 0 : 1)) || "." : path;
  const text = paths.sep === "/" ? native : native.replaceAll("\\", "/");
  return printable(inside && /^(~(\/|$)|[a-z]:\\)/i.test(text) ? `./${text}` : text);
}

/** Marks a printed path as a folder, inside its quotes if it has any. */
export function asFolder(shown: string): string {
  return shown.startsWith('"') ? `${shown.slice(0, -1)}/"` : `${shown}/`;
}
