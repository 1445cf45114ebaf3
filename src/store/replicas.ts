/** What a store adds when it spans machines, where no kernel can tell who is alive. */

export interface Replicas {
  /** This process's name among them. */
  self: string;
  /** Throws unless this process is sure to hold that lock still. It asks nobody. */
  requireLock(token: string): void;
  /** When a lock that someone has asked for is released. It may be missed. */
  onUnlock(listener: () => void): void;
  /** Makes this process one of those that serve requests. */
  serve(answer: (request: unknown) => Promise<unknown>): void;
  /** The others that serve. */
  others(): Promise<string[]>;
  /** Undefined if that one has gone. */
  ask(replica: string, request: unknown): Promise<unknown>;
  /** Adds to the counts of a minute, which starts with a key's first. */
  count(counts: [key: string, count: number][]): Promise<{ key: string; count: number; msLeft: number }[]>;
}
