/** Arguments that several tools share. */
import * as z from "zod";
import { ToolError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Access } from "../policy/permit.ts";
import { noSuchHost } from "../policy/refusals.ts";
import type { Existing, Workspace } from "../workspace/workspace.ts";

export const flag = z.boolean().optional();
export const optionalText = z.string().optional();
export const lineNumber = z.int().min(1);
export const glob = z.string().max(LIMITS.globLength);
export const searchPattern = z.string().min(1).max(LIMITS.patternLength);
export const depth = z.int().min(0).optional();
export const lineRange = z.strictObject({ startLine: lineNumber.optional(), endLine: lineNumber.optional() });

export function batchOf<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  return z.array(item).min(1).max(LIMITS.batch);
}

const globs = z.array(glob).max(LIMITS.globs).optional();

/** The four walking tools take these. */
export const walking = {
  includeHidden: flag,
  includeIgnored: flag,
  exclude: globs,
  includeExcludedGlobs: globs,
  respectGitIgnore: flag,
};

/** Undefined for this machine. */
export function aliasOfHost(host: string | undefined, { context: { guard } }: Workspace): string | undefined {
  const alias = host?.replace(/:$/, "");
  if (!alias || alias === "local") return undefined;
  if (guard.hosts.has(alias)) return alias;
  throw noSuchHost(alias, [...guard.hosts.keys()]);
}

/** The folder that a command runs in. On a host, `cwd` may also be a named directory's bare name. */
export async function workingFolder(
  { host, cwd = "" }: { host?: string; cwd?: string },
  workspace: Workspace,
  access: Access,
): Promise<Existing> {
  const { guard } = workspace.context;
  const alias = aliasOfHost(host, workspace);
  const named = [...guard.hosts.keys()].find((each) => cwd.startsWith(`${each}:`));
  if (host && named !== undefined && named !== alias)
    throw invalid(`cwd is on ${named}, but host is ${host}.`, "Pass one of them.");
  const isName = Object.hasOwn(guard.hosts.get(alias ?? "")?.rules.directories ?? {}, cwd);
  const place = await workspace.existing(
    alias === undefined || named ? cwd || "." : `${alias}:${isName ? "@" : ""}${cwd}`,
    { access },
  );
  if (place.stat.kind !== "folder")
    throw invalid(`cwd ${place.shown} is not a folder.`, "Pass the folder that holds it.");
  return place;
}

export function invalid(problem: string, next: string): ToolError {
  return new ToolError("INVALID_INPUT", problem, next);
}

export function badCursor(): ToolError {
  return invalid(
    "This cursor is not one that this tool gave.",
    "Pass the arguments after more: unchanged, or leave cursor out.",
  );
}

export function offsetIn(cursor: string | undefined): number {
  if (cursor && !/^\d{1,15}$/.test(cursor)) throw badCursor();
  return Number(cursor ?? 0);
}

export function pathList({ path, paths }: { path?: string; paths?: string[] }): string[] {
  if (path && paths) throw invalid("Both path and paths were given.", "Pass one of them.");
  if (path === undefined && !paths) throw invalid("path is missing.", "Pass path, or paths for several.");
  return paths ?? [path as string];
}

export function checkedRange({ startLine = 1, endLine = Infinity }: z.output<typeof lineRange>): {
  startLine: number;
  endLine: number;
} {
  if (endLine < startLine)
    throw invalid(`endLine ${endLine} is before startLine ${startLine}.`, "Lines are 1-based and inclusive.");
  return { startLine, endLine };
}

export function pastTheEnd(shown: string, startLine: number, lineCount: number): ToolError {
  return invalid(`${shown} has ${lineCount} lines, so there is no line ${startLine}.`, "Use an earlier line.");
}
