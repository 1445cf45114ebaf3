import type { Replicas } from "../store/replicas.ts";
import { Refusal } from "./refusal.ts";

const WINDOW_MS = 60_000;
/** Replicas add their counts up this often, so that a flood of requests is no flood of writes. */
const SHARING_MS = 100;

/** Counts requests minute by minute. All counts are dropped together, so that memory follows only the last minute. */
export class RateLimit {
  readonly #most: number;
  readonly #replicas?: Replicas;
  readonly #counts = new Map<string, number>();
  readonly #unshared = new Map<string, number>();
  /** When the minute ends of each key that has used up its share on all replicas together. */
  readonly #spent = new Map<string, number>();
  #endsAt = 0;

  constructor(most: number, replicas?: Replicas) {
    [this.#most, this.#replicas] = [most, replicas];
  }

  count(key: string): void {
    const now = performance.now();
    if (now >= this.#endsAt) {
      this.#counts.clear();
      for (const [each, endsAt] of this.#spent) if (endsAt < now) this.#spent.delete(each);
      this.#endsAt = now + WINDOW_MS;
    }
    const count = (this.#counts.get(key) ?? 0) + 1;
    this.#counts.set(key, count);
    const refusedUntil = Math.max(count > this.#most ? this.#endsAt : 0, this.#spent.get(key) ?? 0);
    if (refusedUntil <= now) {
      this.#share(key);
      return;
    }
    const seconds = Math.ceil((refusedUntil - now) / 1000);
    throw new Refusal(429, `Over ${this.#most} requests a minute. Retry in ${seconds} s.`, {
      "retry-after": `${seconds}`,
    });
  }

  #share(key: string): void {
    const replicas = this.#replicas;
    if (!replicas) return;
    const send = async (): Promise<void> => {
      const counts = [...this.#unshared];
      this.#unshared.clear();
      // While the store is down, each replica goes by its own count.
      for (const total of await replicas.count(counts).catch(() => []))
        if (total.count >= this.#most) this.#spent.set(total.key, performance.now() + total.msLeft);
    };
    if (this.#unshared.size === 0) setTimeout(send, SHARING_MS).unref();
    this.#unshared.set(key, (this.#unshared.get(key) ?? 0) + 1);
  }
}
