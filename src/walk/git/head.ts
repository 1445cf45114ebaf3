/** Where a repository's `HEAD` stands, read from its files, as a command must not wait for git to start twice. */
import { workTreeAround } from "../../journal/projects.ts";
import type { Head } from "../../store/snapshots.ts";
import type { View } from "../view.ts";
import { gitFolderOf } from "./work-tree.ts";

export interface GitState {
  head: Head;
  /** Differs once git has rewritten its index. */
  indexStamp: string;
}

export async function gitStateAround(view: View, folder: string): Promise<GitState | undefined> {
  const top = await workTreeAround(view.host, folder);
  const found = top && (await gitFolderOf(view, top));
  if (!found) return undefined;
  const { files, gitDir, commonDir } = found;
  const { join } = view.paths;
  const index = await view.statOf({ path: join(gitDir, "index") });
  const indexStamp = `${index?.inode} ${index?.changed}`;
  const ref = /^ref: (refs\/\S+)/.exec(found.head)?.[1];
  const packed = async (): Promise<string | undefined> =>
    (await files.text(join(commonDir, "packed-refs")))?.split("\n").find((line) => line.endsWith(` ${ref}`));
  const text = ref ? ((await files.text(join(commonDir, ref))) ?? (await packed())) : found.head;
  const commit = /^[\da-f]{40,64}\b/.exec(text ?? "")?.[0];
  return { head: { branch: ref?.replace(/^refs\/heads\//, ""), commit }, indexStamp };
}
