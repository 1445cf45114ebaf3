/** Which entries count as ignored: by git's rules, or outside a work tree also as folders that tools make. */

import { attempt, ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import { LIMITS } from "../base/limits.ts";
import { ancestors, childOf, composed, namesOf } from "../base/paths.ts";
import type { Entry } from "../hosts/host.ts";
import { readAll } from "../hosts/read-helpers.ts";
import { decodeFile } from "../text/encoding/codec.ts";
import { type IgnoreRule, parseGitignore } from "../text/gitignore.ts";
import type { GlobSet } from "../text/glob.ts";
import { WorkTree } from "./git/work-tree.ts";
import type { View } from "./view.ts";

export const NEVER_SOURCE = new Set(
  `.git .hg .svn node_modules bower_components jspm_packages .pnpm-store .venv __pycache__ __pypackages__ .mypy_cache
   .pytest_cache .ruff_cache .tox .next .nuxt .svelte-kit .turbo .parcel-cache .gradle .terraform .zig-cache`.split(
    /\s+/,
  ),
);
const MAYBE_OUTPUT = new Set(["dist", "build", "target", "coverage", "vendor"]);
export const MANIFEST =
  /^(package\.json|Cargo\.toml|go\.mod|pyproject\.toml|setup\.py|composer\.json|Gemfile|pom\.xml|build\.gradle(\.kts)?|build\.zig|CMakeLists\.txt)$/;

/** What holds for the entries of one folder. */
export interface Ignores {
  /** The ignore files in force, the strongest first. */
  chain: readonly { rules: GlobSet<IgnoreRule>; base: number }[];
  workTree?: WorkTree;
  /** Set below a folder that is ignored, but was asked for by name. */
  isLifted?: boolean;
}

function rulesOf({ workTree }: Ignores, { file, text }: { file: string; text: string }): GlobSet<IgnoreRule> {
  return parseGitignore(workTree?.ignoresCase ? text.toLowerCase() : text, file);
}

function withRules(view: View, ignores: Ignores, folder: string, rules: GlobSet<IgnoreRule>): Ignores {
  return { ...ignores, chain: [{ rules, base: namesOf(folder, view.paths).length }, ...ignores.chain] };
}

/** By the listing of a watched folder, which is replaced at any event there. */
const knownRules = new WeakMap<object, GlobSet<IgnoreRule>>();

async function extended(view: View, ignores: Ignores, folder: string, watched?: object): Promise<Ignores> {
  let rules = watched && knownRules.get(watched);
  if (!rules) {
    const file = childOf(folder, ".gitignore", view.paths);
    const bytes = await attempt(() => view.open({ path: file }, (open) => readAll(open, LIMITS.ignoreFileBytes)));
    if (!bytes || bytes instanceof ToolError) return ignores;
    rules = rulesOf(ignores, { file, text: await decodeFile(bytes) });
    if (watched) knownRules.set(watched, rules);
  }
  return withRules(view, ignores, folder, rules);
}

/** As in git, a repository does not inherit from the one around it. */
async function ofWorkTree(view: View, top: string): Promise<Ignores | undefined> {
  const workTree = await WorkTree.at(view, top);
  const start: Ignores = { chain: [], workTree };
  const excludes = workTree?.excludes.filter(({ text }) => /^[^#\s]/m.test(text));
  return excludes?.reduceRight((ignores, each) => withRules(view, ignores, top, rulesOf(ignores, each)), start);
}

/** `isNested` marks another repository, which the one around it does not list. */
export async function ignoresInside(
  view: View,
  outer: Ignores,
  folder: string,
  entries: readonly Entry[],
  isWatched = false,
): Promise<Ignores & { isNested?: boolean }> {
  let [ignores, isNested] = [outer, false];
  for (const { name, kind } of entries) {
    if (name > ".gitignore") break;
    if (name === ".gitignore" && kind === "file")
      ignores = await extended(view, ignores, folder, isWatched ? entries : undefined);
    if (name !== ".git") continue;
    const tracking = outer.workTree?.tracking(folder);
    ignores = (tracking !== "folder" && (await ofWorkTree(view, folder))) || outer;
    isNested = ignores !== outer && outer.workTree !== undefined && !outer.isLifted && tracking !== "submodule";
  }
  return isNested ? { ...ignores, isNested } : ignores;
}

export function ignoringRule(
  { chain, workTree }: Ignores,
  folders: readonly string[],
  name: string,
  isFolder: boolean,
): IgnoreRule | undefined {
  const folds = workTree?.ignoresCase;
  const [inFolders, named] = folds ? [folders.map((each) => each.toLowerCase()), name.toLowerCase()] : [folders, name];
  for (const { rules, base } of chain) {
    const rule = rules.match(inFolders, named, isFolder, base);
    if (rule) return rule.negated ? undefined : rule;
  }
  return undefined;
}

/** What `start` inherits from the folders above it, up to its work tree's top or else its root. */
export async function ignoresAbove(view: View, start: string): Promise<Ignores> {
  const { host, guard } = view;
  const upwards = [...ancestors(start, host.paths)];
  const gits = await Promise.all(upwards.map((folder) => view.statOf({ path: childOf(folder, ".git", host.paths) })));
  let [top, ignores] = [upwards.indexOf(guard.rootOf(start, "read") ?? start), { chain: [] } as Ignores];
  for (const [index, folder] of upwards.entries()) {
    // A home folder kept in git usually ignores everything that it does not list.
    if (folder === host.home && guard.refusal(folder, "read")) break;
    if (!gits[index]) continue;
    // The start's own `.git` is found when it is listed.
    const found = index === 0 ? ignores : await ofWorkTree(view, folder);
    if (!found) continue;
    [top, ignores] = [index, found];
    break;
  }
  for (let index = top; index > 0; index--) {
    const [folder, next] = [upwards[index] as string, upwards[index - 1] as string];
    ignores = await extended(view, ignores, folder);
    // The caller named a path in an ignored folder, so those rules are not what it wants.
    if (ignoringRule(ignores, namesOf(composed(folder), host.paths), composed(host.paths.basename(next)), true))
      ignores = { ...ignores, chain: [], isLifted: true };
  }
  return ignores;
}

export function isToolOutput(
  name: string,
  siblings: readonly Entry[],
  { chain, workTree, isLifted }: Ignores,
): boolean {
  if (workTree && !isLifted) return false;
  return (
    NEVER_SOURCE.has(name) ||
    (chain.length === 0 && MAYBE_OUTPUT.has(name) && siblings.some((entry) => MANIFEST.test(entry.name)))
  );
}

export function describeRule(view: View, { file, line }: IgnoreRule): string {
  if (view.guard.refusal(file, "read")) return "by an ignore file out of reach";
  return `by ${JSON.stringify(clipped(line, 60))} in ${view.show(file)}`;
}
