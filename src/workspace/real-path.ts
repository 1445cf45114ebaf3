/** From a path as it was typed to the one on disk, and to a suggestion when there is none. */

import { attempt, ToolError } from "../base/errors.ts";
import { childOf, composed, folded, namesOf } from "../base/paths.ts";
import type { ReadableHost } from "../hosts/host.ts";
import type { Guard } from "../policy/guard.ts";
import { nearestName } from "../text/nearest.ts";

const NOT_ASCII = /[^ -~]/;

async function exists(host: ReadableHost, path: string): Promise<boolean> {
  const stat = await attempt(() => host.stat(path));
  return stat !== undefined && !(stat instanceof ToolError);
}

async function namesIn(host: ReadableHost, folder: string): Promise<string[]> {
  const entries = await attempt(() => host.list(folder));
  return entries instanceof ToolError ? [] : entries.map(({ name }) => name);
}

type Chooser = (name: string, folder: string) => Promise<string | undefined>;

/** Follows `path` name by name, letting `choose` stand in for a missing one. From where it cannot, the rest stays as typed. */
async function respell(host: ReadableHost, path: string, choose: Chooser): Promise<string> {
  const { root } = host.paths.parse(path);
  const names = namesOf(path.slice(root.length), host.paths);
  let current = root;
  for (const [index, name] of names.entries()) {
    const folder = await host.realPath(current);
    const chosen = (await exists(host, childOf(folder, name, host.paths))) ? name : await choose(name, folder);
    if (chosen === undefined) return host.paths.join(folder, ...names.slice(index));
    current = childOf(folder, chosen, host.paths);
  }
  return current;
}

/** Resolves links (the last one only if `follow`), and finds a name that is stored in another Unicode form. */
export async function realPathOf(host: ReadableHost, path: string, follow = true): Promise<string> {
  const { dirname, basename, join } = host.paths;
  const resolve = async (typed: string): Promise<string> =>
    follow ? host.realPath(typed) : join(await host.realPath(dirname(typed)), basename(typed));
  const real = await resolve(path);
  if (!NOT_ASCII.test(path) || (await exists(host, real))) return real;
  const twinOf: Chooser = async (name, folder) =>
    NOT_ASCII.test(name)
      ? (await namesIn(host, folder)).find((other) => composed(other) === composed(name))
      : undefined;
  return resolve(await respell(host, path, twinOf));
}

/** The path as it is stored below `top`. On a disk that ignores case, writing to another spelling would rename the file. */
export async function storedCase(host: ReadableHost, path: string, top: string): Promise<string> {
  if (path.length <= top.length) return path;
  const [folder, name] = [await storedCase(host, host.paths.dirname(path), top), host.paths.basename(path)];
  const otherCase = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
  const at = (spelling: string): string => childOf(folder, spelling, host.paths);
  if (otherCase === name || !(await exists(host, at(otherCase))) || !(await exists(host, at(name)))) return at(name);
  const names = await namesIn(host, folder);
  return at(names.includes(name) ? name : (names.find((stored) => folded(stored) === folded(name)) ?? name));
}

/** The existing path that is nearest to a mistyped one, among those that the caller may see. */
export async function nearestPath(host: ReadableHost, guard: Guard, path: string): Promise<string | undefined> {
  const found = await respell(host, path, async (name, folder) => {
    if (guard.refusal(folder, "read")) return undefined;
    const refusalOf = guard.refusalsIn(folder, "read");
    const tolerance = Math.min(Math.max(name.length / 3, name.length > 2 ? 2 : 1), 4);
    return nearestName(
      name,
      (await namesIn(host, folder)).filter((each) => !refusalOf(each)),
      tolerance,
    );
  });
  return !guard.refusal(found, "read") && (await exists(host, found)) ? found : undefined;
}

/** The characters of `actual` that look like something else, by code point. */
export function oddCharacters(actual: string, typed: string): string[] {
  return [...new Set(actual)]
    .filter((character) => NOT_ASCII.test(character) && !typed.includes(character))
    .map((character) => `U+${(character.codePointAt(0) as number).toString(16).toUpperCase().padStart(4, "0")}`);
}
