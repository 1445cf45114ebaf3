/** The protocol's side of a connection, for 2025-era and 2026-07-28 clients alike. */
import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type Implementation,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type ListToolsResult,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { clipped } from "../base/format.ts";
import type { Log } from "../base/log.ts";
import type { Caller } from "../pipeline/caller.ts";
import type { UserAnswer } from "../pipeline/consent.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import type { Question, Reply } from "../pipeline/reply.ts";
import { printable } from "../policy/path-syntax.ts";
import type { ListedTool } from "../tools/json-schema.ts";
import { ClientRoots } from "./client-roots.ts";

export interface Connection {
  pipeline: Pipeline;
  caller: Caller;
  takesClientRoots: boolean;
}

export interface ServerOptions {
  version: string;
  tools: ListedTool[];
  structured: boolean;
  /** Called at the first tool call, so that the handshake does not wait for it. */
  connect(): Promise<Connection>;
  log: Log;
}

const INSTRUCTIONS =
  "Paths are absolute, relative to the first root, or alias:/path on an SSH host. Lines are 1-based, inclusive. " +
  "A result ending in more: {…} is cut: call the same tool with those arguments. " +
  "Changes are all or nothing and undoable; pass a printed rev as revision to refuse a file that has changed.";

const CONFIRM = "confirm";

function canElicit({ elicitation }: ClientCapabilities = {}): boolean {
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

function toQuestion({ question, ticket }: Question): InputRequiredResult {
  // No fields: accepting the form is the yes.
  const request = inputRequired.elicit({ message: question, requestedSchema: { type: "object", properties: {} } });
  return inputRequired({ inputRequests: { [CONFIRM]: request }, requestState: ticket });
}

function answerIn({ mcpReq }: ServerContext): UserAnswer | undefined {
  const response = inputResponse(mcpReq.inputResponses, CONFIRM);
  const ticket = mcpReq.requestState();
  return response.kind === "elicit" && typeof ticket === "string"
    ? { ticket, accepted: response.action === "accept" }
    : undefined;
}

function progressSender({ mcpReq }: ServerContext): ((message: string) => void) | undefined {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  return (message) => {
    // A client that has gone will not miss it.
    mcpReq
      .notify({ method: "notifications/progress", params: { progressToken, progress: ++progress, message } })
      .catch(() => {});
  };
}

function toResult({ text, isError, media = [], structured }: Reply, withStructure: boolean): CallToolResult {
  return {
    content: [{ type: "text", text }, ...media],
    ...(isError && { isError }),
    ...(withStructure && structured && { structuredContent: structured }),
  };
}

export function createServer(era: "legacy" | "modern", options: ServerOptions): Server {
  const server = new Server(
    { name: "haft", version: options.version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS, requestState: { verify: (ticket) => ticket } },
  );
  const clientRoots = new ClientRoots(server, era, options.log);
  const listing = { tools: options.tools } as ListToolsResult;

  server.setRequestHandler("tools/list", () => listing);
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const envelope = context.mcpReq.envelope as Record<string, unknown> | undefined;
    const capabilities =
      (envelope?.[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities | undefined) ?? server.getClientCapabilities();
    const client = (envelope?.[CLIENT_INFO_META_KEY] as Implementation | undefined) ?? server.getClientVersion();
    const { pipeline, caller, takesClientRoots } = await options.connect();
    if (client?.name) caller.client = printable(clipped(client.name, 60));
    if (takesClientRoots && capabilities?.roots) {
      const roots = await clientRoots.current(context);
      if (!Array.isArray(roots)) return roots;
      caller.clientRoots = roots;
    }
    const outcome = await pipeline.call({
      tool: params.name,
      args: params.arguments,
      caller,
      canAsk: canElicit(capabilities),
      answer: answerIn(context),
      signal: context.mcpReq.signal,
      onProgress: progressSender(context),
    });
    return "question" in outcome ? toQuestion(outcome) : toResult(outcome, options.structured);
  });
  return server;
}
