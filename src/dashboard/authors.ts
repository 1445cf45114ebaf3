/** Who has changed which project. It reads only the changes that are new since the last time. */

import type { ChangeStore } from "../store/changes.ts";

type Author = Awaited<ReturnType<ChangeStore["authors"]>>[number];

export class Authors {
  readonly #changes: ChangeStore;
  readonly #known = new Map<string, Author>();
  #after = 0;

  constructor(changes: ChangeStore) {
    this.#changes = changes;
  }

  async all(): Promise<Author[]> {
    const settled = await this.#changes.lastSettled();
    for (const each of await this.#changes.authors(this.#after)) this.#known.set(JSON.stringify(each), each);
    this.#after = settled;
    return [...this.#known.values()];
  }
}
