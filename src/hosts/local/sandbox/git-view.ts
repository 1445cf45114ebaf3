/** Keeps git working in a sandbox that hides files and the home folder. */
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { homedir } from "node:os";
import paths, { join, relative } from "node:path";
import { promisify } from "node:util";
import { ancestors, isWithin } from "../../../base/paths.ts";

/** Runs git where a repository's config can do no harm. Undefined if it fails. */
export type RunGit = (repository: string, ...args: string[]) => Promise<Buffer | undefined>;

function repositoryOf(path: string): string | undefined {
  return [...ancestors(paths.dirname(path), paths)].find((folder) => fs.existsSync(join(folder, ".git")));
}

function isBlob(path: string, id: string): boolean {
  try {
    const bytes = fs.readFileSync(path);
    const hash = createHash(id.length > 40 ? "sha256" : "sha1");
    return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") === id;
  } catch {
    return false;
  }
}

/**
 * The files that git tracks, each with git's own content if that differs from the disk's. A command can make git track
 * any name, so being tracked opens only what git's objects hold anyway.
 */
export async function trackedAmong(files: readonly string[], git: RunGit): Promise<Map<string, Buffer | undefined>> {
  const tracked = new Map<string, Buffer | undefined>();
  const homes = new Map(files.map((path) => [path, repositoryOf(path)]));
  for (const repository of new Set(homes.values())) {
    if (repository === undefined) continue;
    const own = files.filter((path) => homes.get(path) === repository);
    const listing = await git(repository, "--literal-pathspecs", "ls-files", "-sz", "--", ...own);
    for (const [, id = "", name = ""] of String(listing ?? "").matchAll(/100\d+ (\w+) \d\t([^\0]+)/g)) {
      const path = join(repository, name);
      if (!homes.has(path)) continue;
      const isSame = isBlob(path, id);
      const content = isSame ? undefined : await git(repository, "cat-file", "blob", id);
      if (isSame || content) tracked.set(path, content);
    }
  }
  return tracked;
}

/** The harmless part of the user's own settings. */
export async function userGitSettings(
  git: string,
  writable: readonly string[],
): Promise<{ config: string; ignores: string }> {
  const keys = "^(user\\.(name|email)|init\\.defaultbranch|core\\.(autocrlf|excludesfile))$";
  const args = ["config", "--global", "--includes", "--get-regexp", keys];
  const { stdout } = await promisify(execFile)(git, args, { cwd: "/" }).catch(() => ({ stdout: "" }));
  const lines = [...stdout.matchAll(/^(\w+)\.(\w+) (.*)$/gm)];
  const named = lines.find(([, , key]) => key === "excludesfile")?.[3] ?? "~/.config/git/ignore";
  const file = named.replace(/^~/, () => homedir());
  const isTrusted = !writable.some((folder) => isWithin(file, folder, paths));
  return {
    config: lines.map(([, section, key, value]) => `[${section}]\n${key} = ${JSON.stringify(value)}\n`).join(""),
    ignores: isTrusted ? await fs.promises.readFile(file, "utf8").catch(() => "") : "",
  };
}

/** Ignore rules, without which `git add -A` would fail on a hidden file. */
export function ignoreRulesFor(hidden: readonly string[]): string[] {
  return hidden.flatMap((path) => {
    const repository = repositoryOf(path);
    return repository
      ? `/${relative(repository, path)
          .replace(/[\\*?[ ]/g, "\\$&")
          .replaceAll("\n", "?")}`
      : [];
  });
}
