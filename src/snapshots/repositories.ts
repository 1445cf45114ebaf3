/** The git repositories of a tree: the one around it, and those in it. */

import type { Head } from "../store/snapshots.ts";
import type { GitState } from "../walk/git/head.ts";
import { gitStateAround } from "../walk/git/head.ts";
import type { View } from "../walk/view.ts";

/** Each is looked at before and after every command. */
const MAX_NESTED = 20;

export class Repositories {
  readonly #top: string;
  #folders: string[];
  #states = new Map<string, GitState | undefined>();

  constructor(top: string) {
    this.#top = top;
    this.#folders = [top];
  }

  get heads(): Record<string, Head> {
    return Object.fromEntries(
      [...this.#states.values()].flatMap((state) => (state ? [[state.workTree, state.head]] : [])),
    );
  }

  /** Returns whether an index has been rewritten. */
  async refresh(view: View, ignoredPaths?: readonly string[]): Promise<boolean> {
    const { basename, dirname } = view.paths;
    const nested = ignoredPaths?.filter((path) => basename(path) === ".git").map((path) => dirname(path));
    if (nested) this.#folders = [...new Set([this.#top, ...nested.sort().slice(0, MAX_NESTED)])];
    const [old, states] = [this.#states, new Map<string, GitState | undefined>()];
    for (const folder of this.#folders) {
      const known = old.get(folder);
      states.set(folder, (await known?.isCurrent()) ? known : await gitStateAround(view, folder));
    }
    this.#states = states;
    return [...states].some(([folder, state]) => state?.indexStamp !== old.get(folder)?.indexStamp);
  }
}
