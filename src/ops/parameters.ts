/** The types of operations' arguments. None that reaches a command by itself can start like an option. */
import * as z from "zod";
import { LIMITS } from "../base/limits.ts";
import type { PathUse } from "./operation.ts";

/** For a value that follows its option, or is no part of the command. */
export const text = z
  .string()
  .max(LIMITS.commandLength)
  .regex(/^[^\0]*$/, "it cannot hold a NUL character");

export function matching(pattern: RegExp, what: string): z.ZodString {
  return z.string().max(LIMITS.pathLength).regex(pattern, `expected ${what}`);
}

export const word = matching(/^[^-\0][^\0]*$/, "text that does not start with -");
export const path = matching(/^[^\0]+$/, "a path");
export const hostName = matching(/^[\p{L}\w:][\p{L}\w.:%-]*$/u, "a host name or address");
export const flag = z.boolean().optional();

export function count(least = 1, most = 10_000): z.ZodInt {
  return z.int().min(least).max(most);
}

export function listOf<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  return z.array(item).max(LIMITS.batch);
}

/** The folder to run in. */
export const CWD = { cwd: path.optional() };
/** Keeps the lines that match. It is applied by Haft, after secrets are masked. */
export const GREP = { grep: z.string().max(LIMITS.patternLength).optional() };

export const READ: PathUse = { access: "read" };
export const WRITE: PathUse = { access: "write" };
