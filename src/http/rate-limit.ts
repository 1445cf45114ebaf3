import { Refusal } from "./refusal.ts";

const WINDOW_MS = 60_000;

/** Counts requests minute by minute. All counts are dropped together, so that memory follows only the last minute. */
export class RateLimit {
  readonly #most: number;
  readonly #counts = new Map<string, number>();
  #endsAt = 0;

  constructor(most: number) {
    this.#most = most;
  }

  count(key: string): void {
    const now = performance.now();
    if (now >= this.#endsAt) {
      this.#counts.clear();
      this.#endsAt = now + WINDOW_MS;
    }
    const count = (this.#counts.get(key) ?? 0) + 1;
    this.#counts.set(key, count);
    if (count <= this.#most) return;
    const seconds = Math.ceil((this.#endsAt - now) / 1000);
    throw new Refusal(429, `Over ${this.#most} requests a minute. Retry in ${seconds} s.`, {
      "retry-after": `${seconds}`,
    });
  }
}
