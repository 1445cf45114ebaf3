/** Makes one step exact for one host: its folder, its paths as the guard has judged them, and its command. */

import { aliasOf, withoutAlias } from "../../base/host-paths.ts";
import { isWithin } from "../../base/paths.ts";
import { argvOf, type PathUse } from "../../ops/operation.ts";
import type { HostRules } from "../../policy/host-rules.ts";
import { invalid } from "../../tools/arguments.ts";
import type { BatchStep } from "../../tools/effect.ts";
import type { Arguments } from "../../tools/parse-arguments.ts";
import { linePattern } from "../../tools/shell/line-pattern.ts";
import type { Place } from "../../workspace/place.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { EffectContext } from "../handler.ts";

/** One host of a batch, and where on it the steps stand. */
export interface Site extends EffectContext {
  /** Undefined for this machine. */
  alias?: string;
  /** As the caller spelled it, or as an earlier step has found it. */
  cwd?: string;
}

export interface PreparedStep extends BatchStep {
  /** Absent where the folder does not matter. */
  folder?: Place;
  places: { name: string; use: PathUse; place: Place }[];
  /** With paths as the command gets them. */
  spelled: Arguments;
  argv?: string[];
  keepsLine?: (line: string) => boolean;
}

export function nameOf({ alias }: Pick<Site, "alias">): string {
  return alias ?? "local";
}

export function asksFirst(site: Site): boolean {
  return (rulesOf(site)?.confirm ?? site.services.confirm) !== "never";
}

/** Undefined for this machine. */
export function rulesOf({ alias, workspace }: Site): HostRules | undefined {
  return workspace.guard.hosts.get(alias ?? "")?.rules;
}

/** A path as the host's own programs spell it. */
export function ownPath(path: string, { paths }: Workspace): string {
  return aliasOf(path, paths) === undefined ? path : withoutAlias(path, paths);
}

function isRelative(typed: string, site: Site): boolean {
  const { workspace } = site;
  const [, name = ""] = /^@([^/]*)/.exec(typed) ?? [];
  const isNamed = Object.hasOwn(rulesOf(site)?.directories ?? {}, name);
  return !(isNamed || /^[/~]/.test(typed) || workspace.paths.isAbsolute(typed) || workspace.isOnHost(typed));
}

/** `base` is where a relative path starts. */
async function locateOn(site: Site, typed: string, base: string | undefined, use: PathUse): Promise<Place> {
  const { alias, workspace } = site;
  const prefix = alias === undefined || workspace.isOnHost(typed) ? "" : `${alias}:`;
  const place = await workspace.locate(
    isRelative(typed, site) ? `${base ?? `${prefix}.`}/${typed}` : prefix + typed,
    use,
  );
  if (aliasOf(place.path, workspace.paths) === alias) return place;
  throw invalid(`${place.shown} is not on ${nameOf(site)}.`, "An operation's paths are on its host.");
}

/** A folder may also be a named directory's bare name. */
function folderAt(site: Site, typed: string, base: string | undefined): Promise<Place> {
  const directories = rulesOf(site)?.directories ?? {};
  return locateOn(site, Object.hasOwn(directories, typed) ? `@${typed}` : typed, base, { access: "read" });
}

async function folderOf(site: Site, { operation, args }: BatchStep): Promise<Place> {
  const own = (operation.role === "cd" ? args.path : args.cwd) as string | undefined;
  const shared =
    site.cwd === undefined && own !== undefined ? undefined : await folderAt(site, site.cwd ?? ".", undefined);
  return own === undefined ? (shared as Place) : folderAt(site, own, shared?.path);
}

/** The other side of a transfer. With no root, it starts where Haft was started. */
function localSide(site: Site, typed: string, use: PathUse): Promise<Place> {
  const workspace = site.newWorkspace({ forTransfer: true });
  const here = { ...site, alias: undefined, workspace };
  return locateOn(here, typed, workspace.roots[0]?.path ?? workspace.paths.resolve("."), use);
}

export async function prepare(site: Site, step: BatchStep): Promise<PreparedStep> {
  const { operation, args } = step;
  const { workspace } = site;
  if (operation.role === "cd") return { ...step, folder: await folderOf(site, step), places: [], spelled: args };
  const uses = Object.entries(operation.paths?.(args) ?? {}).filter(
    ([name, use]) => use && args[name] !== undefined,
  ) as [string, PathUse][];
  const needsFolder =
    "cwd" in operation.input.shape ||
    uses.some(([name, { local }]) => !local && [args[name] as string].flat().some((typed) => isRelative(typed, site)));
  const folder = needsFolder ? await folderOf(site, step) : undefined;
  const prepared: PreparedStep = { ...step, folder, places: [], spelled: { ...args } };
  if (args.grep) prepared.keepsLine = await linePattern("grep", args.grep as string);
  for (const [name, use] of uses) {
    const words: string[] = [];
    for (const typed of [args[name] as string].flat()) {
      const place = await (use.local ? localSide(site, typed, use) : locateOn(site, typed, folder?.path, use));
      prepared.places.push({ name, use, place });
      // What was relative stays so, as archives store it; `./` keeps it from being an option.
      const isBelow =
        folder && !use.local && isRelative(typed, site) && isWithin(place.path, folder.path, workspace.paths);
      const own = ownPath(place.path, workspace);
      words.push(isBelow ? `.${own.slice(ownPath(folder.path, workspace).replace(/\/$/, "").length)}` : own);
    }
    prepared.spelled[name] = Array.isArray(args[name]) ? words : words[0];
  }
  prepared.argv = operation.command && argvOf(operation.command(prepared.spelled));
  return prepared;
}
