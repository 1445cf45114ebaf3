/** One stdio connection, one principal over HTTP, or the person at the command line; and all that belongs to it. */

import type { Grant } from "../policy/guard.ts";
import { Processes } from "../processes/processes.ts";
import type { Memory } from "../store/shared-memory.ts";
import { SharedMemory } from "../store/shared-memory.ts";
import type { Moment } from "../store/snapshots.ts";
import type { MemoryStore } from "../store/store.ts";
import { PagingCache } from "./paging-cache.ts";
import { SeenRevisions } from "./revisions.ts";

interface CallerOptions extends Pick<Caller, "principal" | "id" | "canCallAgain" | "isOperator"> {
  /** Set where its calls may reach other replicas. */
  shared?: MemoryStore;
  replica?: string;
}

export class Caller {
  readonly principal: string;
  /** Equal to `principal` where the principal itself is the caller. */
  readonly id: string;
  /** Whether it can call again, as a single call from a terminal cannot. */
  readonly canCallAgain: boolean;
  /** Set for the person who owns the state folder, who sees every principal's history. */
  readonly isOperator?: boolean;
  readonly seen: SeenRevisions;
  readonly scratch: Memory<string>;
  readonly #moments: Memory<Moment>;
  readonly cache = new PagingCache();
  /** Ends the ids of what only this replica holds, so that another can pass a call on. Otherwise empty. */
  readonly idSuffix: string;
  readonly processes: Processes;
  readonly #grants: Memory<Grant>;
  /** Calls that must copy because their rename failed. They may come back with a confirmation. */
  readonly failedRenames = new Set<string>();
  /** The folders that the client offers, as it spells them. */
  clientRoots: string[] = [];
  /** Empty unless other replicas serve it too. */
  readonly shared: SharedMemory<unknown>[] = [];

  constructor({ principal, id, canCallAgain, isOperator, shared, replica }: CallerOptions) {
    this.principal = principal;
    this.id = id;
    this.canCallAgain = canCallAgain;
    this.isOperator = isOperator;
    this.idSuffix = replica ? `@${replica}` : "";
    this.processes = new Processes(this.idSuffix);
    const memory = <Value>(kind: string): Memory<Value> | undefined => {
      const each = shared && new SharedMemory<Value>(shared, `${kind} ${id}`);
      if (each) this.shared.push(each);
      return each;
    };
    this.seen = new SeenRevisions(memory("seen"));
    this.scratch = memory("scratch") ?? new Map();
    this.#moments = memory("moments") ?? new Map();
    this.#grants = memory("grants") ?? new Map();
  }

  get grants(): Grant[] {
    return Array.from(this.#grants.entries(), ([, grant]) => grant);
  }

  grant(grants: readonly Grant[]): void {
    for (const grant of grants) this.#grants.set(`${grant.access} ${grant.folder}`, grant);
  }

  /** Just before its first change or command. */
  get start(): Moment | undefined {
    return this.#moments.get("start");
  }

  beginsAt({ at, afterChange, mark }: Moment): void {
    if (!this.start) this.#moments.set("start", { at, afterChange, mark });
  }
}
