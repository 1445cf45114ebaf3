import { ancestors } from "../base/paths.ts";
import type { ReadableHost } from "../hosts/host.ts";
import type { Permit } from "../policy/permit.ts";
import type { Caller } from "./caller.ts";
import { type Root, resolveRoot } from "./roots.ts";

/** Whose roots count: the operator's always; a client's only where the operator gave none, or inside the boundary. */
export class RootResolver {
  readonly #host: ReadableHost;
  readonly #given: readonly string[];
  readonly #boundaries: readonly string[];
  /** A root that has once been usable stays where it was, so that putting a link in its place gains nothing. */
  readonly #settled = new Map<string, Root>();

  constructor(host: ReadableHost, given: readonly string[], boundaries: readonly string[]) {
    this.#host = host;
    this.#given = given;
    this.#boundaries = boundaries;
  }

  get takesClientRoots(): boolean {
    return this.#given.length === 0 || this.#boundaries.length > 0;
  }

  /** An unavailable root is looked for again at each call, as a disk may have been mounted since. */
  async rootsFor(caller?: Caller, permit?: Permit): Promise<Root[]> {
    const roots = new Map<string, Root>();
    for (const [index, typed] of [
      ...this.#given,
      ...((this.takesClientRoots && caller?.clientRoots) || []),
    ].entries()) {
      const root = this.#settled.get(typed) ?? (await resolveRoot(this.#host, typed, this.#boundaries));
      if (!root.unavailable) this.#settled.set(typed, root);
      if (!root.unavailable || index < this.#given.length) roots.set(root.path, root);
    }
    if (!permit) return [...roots.values()];
    const ruled = await Promise.all(permit.data.folders.map((folder) => this.#nearestExisting(folder)));
    for (const root of ruled.flat()) roots.set(root.path, root);
    return [...roots.values()].filter(({ path }) => permit.reaches(path));
  }

  /** A caller's own folder may be yet to be made. The wider root opens nothing, as the rules hold in it too. */
  async #nearestExisting(folder: string): Promise<Root[]> {
    for (const path of ancestors(folder, this.#host.paths)) {
      const root = await resolveRoot(this.#host, path, this.#boundaries);
      if (root.unavailable !== "does not exist") return root.unavailable ? [] : [root];
    }
    return [];
  }
}
