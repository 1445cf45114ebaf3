/** Arguments that several tools share. */

import * as z from "zod";
import { cursorFormat } from "../base/cursor.ts";
import { ToolError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";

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

export function invalid(problem: string, next: string): ToolError {
  return new ToolError("INVALID_INPUT", problem, next);
}

const OFFSET_CURSOR = cursorFormat({ offset: "number?" });

export function offsetIn(cursor = ""): number {
  return OFFSET_CURSOR.parse(cursor).offset ?? 0;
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
