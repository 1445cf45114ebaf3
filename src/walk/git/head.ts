/** Where a repository's `HEAD` stands, read from its files, as a command must not wait for git to start twice. */
import { stampOf } from "../../hosts/read-helpers.ts";
import { workTreeAround } from "../../journal/projects.ts";
import type { Head } from "../../store/snapshots.ts";
import type { View } from "../view.ts";
import { gitFolderOf } from "./work-tree.ts";

export interface GitState {
  workTree: string;
  head: Head;
  /** Differs once git has rewritten its index. */
  indexStamp: string;
  /** Much quicker than reading it all again. */
  isCurrent(): Promise<boolean>;
}

/** Undefined if one of the files is too fresh to tell. */
async function stampOfAll(view: View, paths: readonly string[], readAt: number): Promise<string | undefined> {
  const stats = await Promise.all(paths.map((path) => view.statOf({ path })));
  const stamps = stats.map((stat) => (stat && stat.kind !== "folder" ? stampOf(stat, readAt) : String(stat?.inode)));
  return stamps.includes(undefined) ? undefined : stamps.join();
}

export async function gitStateAround(view: View, folder: string): Promise<GitState | undefined> {
  const readAt = Date.now();
  const top = await workTreeAround(view.host, folder);
  const found = top && (await gitFolderOf(view, top));
  if (!top || !found) return undefined;
  const { files, gitDir, commonDir } = found;
  const { join } = view.paths;
  const index = await view.statOf({ path: join(gitDir, "index") });
  const indexStamp = `${index?.inode} ${index?.changed}`;
  const ref = /^ref: (refs\/\S+)/.exec(found.head)?.[1];
  const packed = async (): Promise<string | undefined> =>
    (await files.text(join(commonDir, "packed-refs")))?.split("\n").find((line) => line.endsWith(` ${ref}`));
  const text = ref ? ((await files.text(join(commonDir, ref))) ?? (await packed())) : found.head;
  const commit = /^[\da-f]{40,64}\b/.exec(text ?? "")?.[0];
  const rebases = ["rebase-merge", "rebase-apply"].map((name) => join(gitDir, name));
  const isRebasing = (await Promise.all(rebases.map((path) => view.statOf({ path })))).some(Boolean) || undefined;
  const sources = [
    join(folder, ".git"),
    join(gitDir, "HEAD"),
    join(gitDir, "index"),
    join(commonDir, "packed-refs"),
    join(commonDir, ref ?? "HEAD"),
  ];
  const stamp = await stampOfAll(view, sources, readAt);
  const isCurrent = async (): Promise<boolean> =>
    stamp !== undefined && stamp === (await stampOfAll(view, sources, Date.now()));
  return {
    workTree: top,
    head: { branch: ref?.replace(/^refs\/heads\//, ""), commit, isRebasing },
    indexStamp,
    isCurrent,
  };
}

export interface MovedHead {
  workTree: string;
  before: Head;
  after: Head;
}

export function movedHeads(then: Record<string, Head> = {}, now: Record<string, Head> = {}): MovedHead[] {
  return Object.entries(then).flatMap(([workTree, before]) => {
    const after = now[workTree];
    return after && (before.branch !== after.branch || before.commit !== after.commit)
      ? { workTree, before, after }
      : [];
  });
}
