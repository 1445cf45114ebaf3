/** Which entries count as ignored: by `.gitignore`, or as folders that tools make. */
import { attempt, ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import { LIMITS } from "../base/limits.ts";
import { childOf, composed, lineage, namesOf } from "../base/lineage.ts";
import type { Entry } from "../hosts/host.ts";
import { readAll } from "../hosts/reading.ts";
import { decodeFile } from "../text/codec.ts";
import { type IgnoreRule, parseGitignore } from "../text/gitignore.ts";
import type { GlobSet } from "../text/glob.ts";
import type { View } from "./view.ts";

const NEVER_SOURCE = new Set(
  `.git .hg .svn node_modules bower_components jspm_packages .pnpm-store .venv __pycache__ __pypackages__ .mypy_cache
   .pytest_cache .ruff_cache .tox .next .nuxt .svelte-kit .turbo .parcel-cache .gradle .terraform .zig-cache`.split(
    /\s+/,
  ),
);
const MAYBE_OUTPUT = new Set(["dist", "build", "target", "coverage", "vendor"]);
export const MANIFEST =
  /^(package\.json|Cargo\.toml|go\.mod|pyproject\.toml|setup\.py|composer\.json|Gemfile|pom\.xml|build\.gradle(\.kts)?|build\.zig|CMakeLists\.txt)$/;

/** The `.gitignore` files in force in one folder, innermost first. */
export type IgnoreChain = readonly { rules: GlobSet<IgnoreRule>; base: number }[];

async function extended(view: View, chain: IgnoreChain, folder: string): Promise<IgnoreChain> {
  const { paths } = view.context.host;
  const path = childOf(folder, ".gitignore", paths);
  const bytes = await attempt(() => view.open({ path }, (file) => readAll(file, LIMITS.ignoreFileBytes)));
  if (!bytes || bytes instanceof ToolError) return chain;
  return [{ rules: parseGitignore(await decodeFile(bytes), path), base: namesOf(folder, paths).length }, ...chain];
}

/** The chain for the entries of `folder`. As in git, a repository does not inherit from the one around it. */
export async function chainInside(
  view: View,
  outer: IgnoreChain,
  folder: string,
  entries: readonly Entry[],
): Promise<IgnoreChain> {
  let chain = outer;
  for (const { name, kind } of entries) {
    if (name > ".gitignore") break;
    if (name === ".git") chain = [];
    if (name === ".gitignore" && kind === "file") chain = await extended(view, chain, folder);
  }
  return chain;
}

export function ignoringRule(
  chain: IgnoreChain,
  folders: readonly string[],
  name: string,
  isFolder: boolean,
): IgnoreRule | undefined {
  for (const { rules, base } of chain) {
    const rule = rules.match(folders, name, isFolder, base);
    if (rule) return rule.negated ? undefined : rule;
  }
  return undefined;
}

/** What `start` inherits from the folders above it, up to its repository's top or else its root. */
export async function chainAbove(view: View, start: string): Promise<IgnoreChain> {
  const { host, guard } = view.context;
  const upwards = [...lineage(start, host.paths)];
  const gits = await Promise.all(upwards.map((folder) => view.statOf({ path: childOf(folder, ".git", host.paths) })));
  let top = -1;
  for (const [index, folder] of upwards.entries()) {
    // A home folder kept in git usually ignores everything that it does not list.
    if (folder === host.home && guard.refusal(folder, "read")) break;
    if (!gits[index]) continue;
    top = index;
    break;
  }
  if (top < 0) top = upwards.indexOf(guard.reachOf(start, "read") ?? start);
  let chain: IgnoreChain = [];
  for (let index = top; index > 0; index--) {
    const [folder, next] = [upwards[index] as string, upwards[index - 1] as string];
    chain = await extended(view, chain, folder);
    // The caller named a path in an ignored folder, so those rules are not what it wants.
    if (ignoringRule(chain, namesOf(composed(folder), host.paths), composed(host.paths.basename(next)), true))
      chain = [];
  }
  return chain;
}

export function isToolOutput(name: string, siblings: readonly Entry[], chain: IgnoreChain): boolean {
  return (
    NEVER_SOURCE.has(name) ||
    (chain.length === 0 && MAYBE_OUTPUT.has(name) && siblings.some((entry) => MANIFEST.test(entry.name)))
  );
}

export function describeRule(view: View, { file, line }: IgnoreRule): string {
  if (view.context.guard.refusal(file, "read")) return "by a .gitignore out of reach";
  return `by ${JSON.stringify(clipped(line, 60))} in ${view.show(file)}`;
}
