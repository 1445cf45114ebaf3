/** A map that replicas share. A call syncs it before it starts, and again if it has changed it. */
import type { MemoryStore } from "./store.ts";

export interface Memory<Value> {
  get(key: string): Value | undefined;
  set(key: string, value: Value): unknown;
  delete(key: string): unknown;
  entries(): Iterable<[string, Value]>;
}

export class SharedMemory<Value> implements Memory<Value> {
  readonly #store: MemoryStore;
  readonly #owner: string;
  readonly #values = new Map<string, Value>();
  /** What the store has yet to be told. Null is a deletion. */
  readonly unsaved = new Map<string, Value | null>();
  #position = 0;

  constructor(store: MemoryStore, owner: string) {
    this.#store = store;
    this.#owner = owner;
  }

  get(key: string): Value | undefined {
    return this.#values.get(key);
  }

  entries(): Iterable<[string, Value]> {
    return this.#values.entries();
  }

  set(key: string, value: Value): void {
    for (const map of [this.unsaved, this.#values]) map.set(key, value);
  }

  delete(key: string): void {
    this.unsaved.set(key, null);
    this.#values.delete(key);
  }

  async sync(): Promise<void> {
    const sent = [...this.unsaved];
    const { entries, position } = await this.#store.exchange(this.#owner, sent, this.#position);
    for (const [key, value] of sent) if (this.unsaved.get(key) === value) this.unsaved.delete(key);
    if (position <= this.#position) return;
    this.#position = position;
    for (const [key, value] of entries.filter(([each]) => !this.unsaved.has(each)))
      if (value === null) this.#values.delete(key);
      else this.#values.set(key, value as Value);
  }
}
