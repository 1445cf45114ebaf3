/** What the protocol's handlers share: who is calling, and what is on offer. */
import type { Log } from "../base/log.ts";
import type { Origin } from "../call/call.ts";
import type { Pipeline } from "../call/pipeline.ts";
import type { Permit } from "../policy/permit.ts";
import type { ListedTool } from "../tools/json-schema.ts";

export type Era = "legacy" | "modern";

export interface Connection extends Omit<Origin, "client"> {
  pipeline: Pipeline;
  /** Takes tool calls in its place, where one may be for another replica. */
  relay?: Pick<Pipeline, "call">;
  takesClientRoots: boolean;
}

/** The same for every client of one Haft. */
export interface Offer {
  version: string;
  tools: ListedTool[];
  structured: boolean;
  /** Signs the tickets of confirmations. They cannot be guessed without it, either. */
  requestStateKey?: string;
  log: Log;
}

export interface ServerOptions extends Offer {
  permit?: Permit;
  /** False where the server lasts for one 2025-era request, so that it can neither ask nor notify later. */
  hasSession?: boolean;
  /** Called at the first tool call, so that the handshake does not wait for it. */
  connect(): Promise<Connection>;
}

export function offeredTools({ tools, permit }: ServerOptions): Omit<ListedTool, "needs">[] {
  return tools.filter(({ needs }) => permit?.offers(needs) ?? true).map(({ needs: _, ...tool }) => tool);
}
