import { MIB } from "../base/limits.ts";
import { Recent } from "../base/recent.ts";
import type { Grant } from "../policy/guard.ts";
import { Processes } from "../processes/processes.ts";
import type { CallerStore, Memory } from "../store/caller-store.ts";
import { PagingCache } from "../workspace/paging-cache.ts";
import { SeenRevisions } from "../workspace/revisions.ts";
import type { Identity } from "../workspace/workspace.ts";
import type { Held } from "./reply.ts";

const HELD_CHARACTERS = 32 * MIB;

interface CallerOptions extends Pick<Identity, "principal" | "id" | "isLasting" | "isOperator"> {
  /** Set where its calls may reach other replicas. */
  shared?: CallerStore;
}

/** One stdio connection, one principal over HTTP, or the person at the command line; and all that belongs to it. */
export class Caller implements Identity {
  readonly principal: string;
  readonly id: string;
  readonly seen: SeenRevisions;
  readonly isLasting: boolean;
  readonly isOperator?: boolean;
  readonly isShared: boolean;
  readonly cache = new PagingCache();
  readonly processes = new Processes();
  readonly scratch: Memory<string>;
  readonly grants: Grant[] = [];
  /** Calls that must copy because their rename failed. They may come back with a confirmation. */
  readonly failedRenames = new Set<string>();
  /** What `more:` lines refer to. Absent where the process will not outlive the call. */
  readonly held?: Recent<Held>;
  /** The folders that the client offers, as it spells them. */
  clientRoots: string[] = [];

  constructor({ principal, id, isLasting, isOperator, shared }: CallerOptions) {
    this.principal = principal;
    this.id = id;
    this.isLasting = isLasting;
    this.isOperator = isOperator;
    this.isShared = shared !== undefined;
    this.seen = new SeenRevisions(shared?.memory("seen", id));
    this.scratch = shared?.memory("scratch", id) ?? new Map();
    if (isLasting) this.held = new Recent(HELD_CHARACTERS);
  }
}
