import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { randomId } from "../../../base/hash.ts";
import { isBelow } from "./mounts.ts";
import type { Finding } from "./survey.ts";

/**
 * A mount cannot guard a name that does not exist yet. So a write-protected file that has appeared is renamed, unless it
 * belongs to a new repository or to an installed package.
 */
export function quarantineNewFiles(
  before: readonly Finding[],
  after: readonly Finding[],
  roots: readonly string[],
): string[] {
  const known = new Set(before.map(({ path, isLink }) => `${isLink} ${path}`));
  const oldRepositories = new Set(before.map(({ path }) => dirname(path)));
  const isNew = ({ path, isLink }: Finding): boolean => !known.has(`${isLink} ${path}`);
  // Not a root that has only now become a repository: clients look for their config there.
  const newCheckouts = after
    .filter((finding) => isNew(finding) && /\/\.git(\/config)?$/.test(finding.path))
    .map(({ path }) => path.replace(/\/\.git(\/config)?$/, ""))
    .filter((folder) => !roots.includes(folder));
  const present = new Set(after.map(({ path }) => path));
  return after.flatMap((finding) => {
    const { path, refusal } = finding;
    if (refusal !== "protected" || !isNew(finding) || present.has(dirname(path)) || isBelow(path, newCheckouts))
      return [];
    const isInGit = /\/\.git(\/|$)/.test(path);
    if (
      isInGit
        ? !oldRepositories.has(dirname(path)) || !dirname(path).endsWith("/.git")
        : path.includes("/node_modules/")
    )
      return [];
    const harmless = join(dirname(path), `${basename(path)}.blocked-${randomId(2)}`);
    try {
      fs.renameSync(path, harmless);
      return `${path} is write-protected, so the new one was renamed to ${basename(harmless)}.`;
    } catch {
      return `${path} is write-protected, but has appeared. The user should look at it.`;
    }
  });
}
