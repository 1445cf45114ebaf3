/** The few of git's settings that decide which files it sees. Reading them here runs nothing, and needs no git. */
import type { PlatformPath } from "node:path";
import { namesOf } from "../../base/paths.ts";
import { compileGlob, GlobSet } from "../../text/glob.ts";

export interface GitFiles {
  paths: PlatformPath;
  /** Resolves a path from a setting, which may start with `~`. */
  resolve(folder: string, path: string): string;
  /** Undefined if it is missing. */
  text(path: string): Promise<string | undefined>;
}

const LINE =
  /^\s*(?:\[([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\])?\s*(?:([a-z][\w-]*)\s*(?:=\s*((?:"(?:[^"\\]|\\.)*"|\\.|[^#;"\\])*))?)?/i;
const MAX_INCLUDE_DEPTH = 10;

function isIncluded(condition: string, file: string, gitDir: string, files: GitFiles): boolean {
  const [, anyCase, given = ""] = /^gitdir(\/i)?:(.+)/.exec(condition) ?? [];
  const whole = /^(~|\.)?\//.test(given) ? files.resolve(files.paths.dirname(file), given) : `**/${given}`;
  const fold = (text: string): string => (anyCase ? text.toLowerCase() : text);
  const glob = compileGlob(fold(whole).replaceAll(files.paths.sep, "/") + (given.endsWith("/") ? "/**" : ""), true);
  const names = namesOf(fold(gitDir), files.paths);
  return given !== "" && new GlobSet([glob]).match(names.slice(0, -1), names.at(-1) as string, true) !== undefined;
}

/** Keys in lower case, such as `core.excludesfile`, in the order in which they take effect. */
export async function settingsIn(
  file: string,
  gitDir: string,
  files: GitFiles,
  depth = 0,
): Promise<[string, string][]> {
  const settings: [string, string][] = [];
  let [section, subsection] = ["", undefined as string | undefined];
  for (const line of ((depth < MAX_INCLUDE_DEPTH && (await files.text(file))) || "").split(/\r?\n/)) {
    const [, opened, named, key, written = "true"] = LINE.exec(line) ?? [];
    if (opened) [section, subsection] = [opened.toLowerCase(), named];
    if (!key) continue;
    const name = `${section}.${key.toLowerCase()}`;
    const value = written.trim().replace(/\\(.)|"/g, "$1");
    if (name === "include.path" || (name === "includeif.path" && isIncluded(subsection ?? "", file, gitDir, files)))
      settings.push(...(await settingsIn(files.resolve(files.paths.dirname(file), value), gitDir, files, depth + 1)));
    else if (subsection === undefined) settings.push([name, value]);
  }
  return settings;
}
