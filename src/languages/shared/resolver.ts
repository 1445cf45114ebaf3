/** What turns imports into files. It sees the project only through `Project`, so it cannot reach a denied file. */
import { posix } from "node:path";
import { groupBy } from "../../base/group-by.ts";
import type { Import, Surface } from "./facts.ts";

export interface SourceFile extends Surface {
  /** Relative to the project, with forward slashes, as every path here is. */
  path: string;
}

export interface Project {
  /** Absolute. */
  folder: string;
  /** Every file that a walk yields, source or not. */
  paths: ReadonlySet<string>;
  /** The files in the resolver's languages, by path. */
  sources: readonly SourceFile[];
  /** A manifest's text. When it changes, the resolver is made again. */
  read(path: string): Promise<string | undefined>;
}

export interface Target {
  path: string;
  /** The way from the top of that file to what is meant. */
  names?: string[];
}

/** A namespace resolves with no target of its own. */
export type Resolution = { targets: Target[]; isImported?: boolean } | { package: string };

/** It is kept while files change, unless what they declare does. */
export interface Resolver {
  /** Set if one file's imports bear on another's. */
  readsImports?: boolean;
  /** Undefined if it should be in the project and is not. */
  resolve(file: SourceFile, wanted: Import): Resolution | undefined;
  /** Finds a dotted name that the file uses and does not bind. */
  lookUp?(file: SourceFile, scope: string, names: readonly string[]): Resolution | undefined;
}

export type ResolverFactory = (project: Project) => Promise<Resolver>;

export function join(...parts: string[]): string {
  return posix.join(...parts).replace(/^\.$|^\.\/|(?<=.)\/$/, "");
}

/** The top folder is the empty string. */
export function folderOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function isIn(path: string, folder: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

/** Innermost first. */
export function foldersAbove(path: string): string[] {
  const folder = folderOf(path);
  return folder === "" ? [""] : [folder, ...foldersAbove(folder)];
}

/** The first of `candidates` that is a file of the project. */
export function firstOf({ paths }: Project, candidates: readonly string[], names?: string[]): Resolution | undefined {
  const path = candidates.find((candidate) => paths.has(candidate));
  return path === undefined ? undefined : { targets: [{ path, names }] };
}

/** The manifests whose name fits, in the order of their paths. */
export async function manifests(
  project: Project,
  name: RegExp,
): Promise<{ path: string; folder: string; text: string }[]> {
  const found = [];
  for (const path of [...project.paths].filter((each) => name.test(baseName(each))).sort())
    found.push({ path, folder: folderOf(path), text: (await project.read(path)) ?? "" });
  return found;
}

/** Those that share the most folders with `path`. */
export function nearest<Item>(path: string, items: readonly Item[], pathOf: (item: Item) => string): Item[] {
  if (items.length < 2) return [...items];
  for (const folder of foldersAbove(path)) {
    const inside = items.filter((item) => isIn(pathOf(item), folder));
    if (inside.length > 0) return inside;
  }
  return [];
}

/** Finds files by the end of their path, for when no manifest names the folders to search. */
export function suffixFinder({ paths }: Project): (suffix: string) => string[] {
  const byName = groupBy(paths, baseName);
  return (suffix) => (byName.get(baseName(suffix)) ?? []).filter((path) => `/${path}`.endsWith(`/${suffix}`)).sort();
}
