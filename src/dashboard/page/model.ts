/** A project's files as a tree of folders. */
import type { GraphFile } from "../../index/queries/dashboard-graph.ts";

export interface Entry {
  /** Empty for the top. */
  path: string;
  name: string;
  parent?: Entry;
  /** Folders first. */
  children: Entry[];
  /** Absent for a folder. */
  file?: GraphFile;
  /** Itself, or all below it. */
  files: GraphFile[];
}

export interface Project {
  folder: string;
  graphVersion: string;
  files: GraphFile[];
  top: Entry;
  byPath: Map<string, Entry>;
}

/** Opens a file or folder, and perhaps one of its symbols. */
export type Select = (path: string, symbol?: string) => void;

export function lastPart(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

export function isStale(file: GraphFile): boolean {
  return Boolean(file.isStale ?? (file.isOvertaken && (file.source ?? "doc") === "doc"));
}

export function above(entry: Entry | undefined): Entry[] {
  return entry?.parent ? [...above(entry.parent), entry.parent] : [];
}

export function projectOf(folder: string, { graphVersion, files }: Pick<Project, "graphVersion" | "files">): Project {
  const top: Entry = { path: "", name: lastPart(folder), children: [], files: [] };
  const byPath = new Map([["", top]]);
  const entryAt = (path: string): Entry => {
    const known = byPath.get(path);
    if (known) return known;
    const cut = path.lastIndexOf("/");
    const parent = entryAt(path.slice(0, Math.max(cut, 0)));
    const entry: Entry = { path, name: path.slice(cut + 1), parent, children: [], files: [] };
    parent.children.push(entry);
    byPath.set(path, entry);
    return entry;
  };
  for (const file of files) {
    entryAt(file.path).file = file;
    for (let entry = byPath.get(file.path); entry; entry = entry.parent) entry.files.push(file);
  }
  for (const { children } of byPath.values())
    children.sort((a, b) => Number(Boolean(a.file)) - Number(Boolean(b.file)));
  return { folder, graphVersion, files, top, byPath };
}

export function mostImportantFirst(files: readonly GraphFile[]): GraphFile[] {
  return files.toSorted((a, b) => a.rank - b.rank);
}
