import type { PlatformPath } from "node:path";
import { aliasOf } from "./host-paths.ts";

/** An absolute path, then each folder above it. */
export function* ancestors(path: string, paths: PlatformPath): Generator<string> {
  for (let current = path, last = ""; current !== last; last = current, current = paths.dirname(current)) yield current;
}

/** Whether `path` is `folder` or lies below it. Both must be normalized and absolute. */
export function isWithin(path: string, folder: string, paths: PlatformPath): boolean {
  const [inner, outer] =
    paths.sep === "\\" && aliasOf(path, paths) === undefined
      ? [path.toLowerCase(), folder.toLowerCase()]
      : [path, folder];
  return inner === outer || inner.startsWith(outer.endsWith(paths.sep) ? outer : outer + paths.sep);
}

export function overlap(a: string, b: string, paths: PlatformPath): boolean {
  return isWithin(a, b, paths) || isWithin(b, a, paths);
}

export function namesOf(path: string, paths: PlatformPath): string[] {
  return path.split(paths.sep).filter((name) => name !== "");
}

/** `join` without its normalizing, which a walk cannot afford for every entry. */
export function childOf(folder: string, name: string, paths: PlatformPath): string {
  return folder.endsWith(paths.sep) ? folder + name : folder + paths.sep + name;
}

const NOT_ASCII = /[^ -~]/;

export function composed(name: string): string {
  return NOT_ASCII.test(name) ? name.normalize("NFC") : name;
}

/** One spelling for all the names that some disk treats as the same. */
export function folded(name: string): string {
  return composed(name).toLowerCase();
}

/** The name of what a change that is under way has staged or set aside. */
export const STAGED = /^\.haft-[\da-f]{12}-\d+$/;
