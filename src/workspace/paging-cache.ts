/** What one page has worked out and the next would need again. Without it, paging would cost the square of the size. */

import { BoundedCache } from "../base/bounded-cache.ts";
import { KIB, MIB } from "../base/limits.ts";
import type { Stat } from "../hosts/host.ts";
import { stampOf } from "../hosts/read-helpers.ts";

const CAPACITY_BYTES = 64 * MIB;
const MIN_FILE_BYTES = 64 * KIB;
const MIN_LISTING = 200;
const ENTRY_BYTES = 200;
/** A listing that has not been paged for this long is made again. */
const LISTING_MS = 60_000;

export class PagingCache {
  readonly #entries = new BoundedCache<{ value: unknown; stamp?: string; at?: number }>(CAPACITY_BYTES);

  /** Kept while the file is unchanged. `weigh` gives its size in memory, or undefined if it cannot be kept. */
  async ofFile<T>(
    key: string,
    stat: Stat,
    make: () => Promise<T>,
    weigh: (value: T) => number | undefined = () => ENTRY_BYTES,
  ): Promise<T> {
    const stamp = stat.size < MIN_FILE_BYTES ? undefined : stampOf(stat);
    if (!stamp) return make();
    const id = `${stat.device}:${stat.inode} ${key}`;
    const known = this.#entries.get(id);
    if (known?.stamp === stamp) return known.value as T;
    const value = await make();
    const weight = weigh(value);
    if (weight !== undefined) this.#entries.set(id, { value, stamp }, weight);
    return value;
  }

  /** The list that the first page of the same request found. */
  async ofListing<T>(request: unknown, offset: number, make: () => Promise<T[]>): Promise<T[]> {
    const id = JSON.stringify(request);
    const known = offset > 0 ? this.#entries.get(id) : undefined;
    const value = Date.now() - (known?.at ?? 0) < LISTING_MS ? (known?.value as T[]) : await make();
    if (value.length - offset > MIN_LISTING)
      this.#entries.set(id, { value, at: Date.now() }, value.length * ENTRY_BYTES);
    else this.#entries.delete(id);
    return value;
  }
}
