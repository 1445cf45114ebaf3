import { MIB } from "../base/limits.ts";
import { Recent } from "../base/recent.ts";
import type { Grant } from "../policy/guard.ts";
import { Processes } from "../processes/processes.ts";
import { SeenRevisions } from "../workspace/revisions.ts";
import type { Identity } from "../workspace/workspace.ts";
import type { Held } from "./reply.ts";

const HELD_CHARACTERS = 32 * MIB;

/** One connection, or the person at the command line, and all that belongs to it. */
export class Caller implements Identity {
  readonly principal: string;
  readonly id: string;
  readonly seen = new SeenRevisions();
  readonly isLasting: boolean;
  readonly processes = new Processes();
  readonly scratch = new Map<string, string>();
  readonly grants: Grant[] = [];
  /** Calls that must copy because their rename failed. They may come back with a confirmation. */
  readonly failedRenames = new Set<string>();
  /** What `more:` lines refer to. Absent where the process will not outlive the call. */
  readonly held?: Recent<Held>;
  /** The client program's own name for itself. */
  client: string;
  /** The folders that the client offers, as it spells them. */
  clientRoots: string[] = [];

  constructor({ principal, id, client, lasting }: { principal: string; id: string; client: string; lasting: boolean }) {
    this.principal = principal;
    this.id = id;
    this.client = client;
    this.isLasting = lasting;
    if (lasting) this.held = new Recent(HELD_CHARACTERS);
  }
}
