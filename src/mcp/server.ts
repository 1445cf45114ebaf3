/** The protocol's side of a connection, for 2025-era and 2026-07-28 clients alike. */
import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  createRequestStateCodec,
  type Implementation,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type ListToolsResult,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { clipped } from "../base/format.ts";
import type { PendingQuestion, UserAnswer } from "../call/call.ts";
import { printable } from "../policy/path-syntax.ts";
import type { Reply } from "../tools/tool.ts";
import { serveLogging } from "./call-log.ts";
import { ClientRoots } from "./client-roots.ts";
import { type Era, offeredTools, type ServerOptions } from "./connection.ts";
import { INSTRUCTIONS, servePrompt } from "./help.ts";
import { serveResources } from "./resources.ts";
import { serveSubscriptions } from "./subscriptions.ts";

const CONFIRM = "confirm";

function canElicit({ elicitation }: ClientCapabilities = {}): boolean {
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

function toQuestion({ question, ticket }: PendingQuestion): InputRequiredResult {
  // Some clients accept a form with no fields unseen, and others cannot submit one.
  const properties = { [CONFIRM]: { type: "boolean", title: "Go ahead" } } as const;
  const requestedSchema = { type: "object" as const, properties, required: [CONFIRM] };
  const request = inputRequired.elicit({ message: question, requestedSchema });
  return inputRequired({ inputRequests: { [CONFIRM]: request }, requestState: ticket });
}

function answerIn({ mcpReq }: ServerContext): UserAnswer | undefined {
  const response = inputResponse(mcpReq.inputResponses, CONFIRM);
  const ticket = mcpReq.requestState();
  if (response.kind !== "elicit" || typeof ticket !== "string") return undefined;
  if (response.action !== "accept") return { ticket, says: "declined" };
  // A client that shows only its own buttons sends no content.
  return { ticket, says: (response.content?.[CONFIRM] ?? true) === true ? "yes" : "no" };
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

function toResult({ text, isError, media = [], blocks, structured }: Reply, withStructure: boolean): CallToolResult {
  return {
    content: blocks ?? [{ type: "text", text }, ...media],
    ...(isError && { isError }),
    ...(withStructure && structured && { structuredContent: structured }),
  };
}

export function createServer(era: Era, options: ServerOptions): Server {
  const { version, requestStateKey: key, hasSession = true } = options;
  const codec = key === undefined ? undefined : createRequestStateCodec<string>({ key });
  const server = new Server(
    { name: "haft", version },
    {
      capabilities: {
        tools: {},
        prompts: {},
        completions: {},
        resources: { subscribe: hasSession },
        ...(era === "legacy" && { logging: {} }),
      },
      instructions: INSTRUCTIONS,
      requestState: { verify: codec?.verify ?? ((ticket) => ticket) },
    },
  );
  const clientRoots = new ClientRoots(server, era, options.log);
  const logTo = era === "legacy" ? serveLogging(server) : undefined;
  if (era === "legacy" && hasSession) server.onclose = serveSubscriptions(server, options);
  serveResources(server, options);
  servePrompt(server, options);

  server.setRequestHandler("tools/list", () => ({ tools: offeredTools(options) }) as ListToolsResult);
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const envelope = context.mcpReq.envelope as Record<string, unknown> | undefined;
    const capabilities =
      (envelope?.[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities | undefined) ?? server.getClientCapabilities();
    const client = (envelope?.[CLIENT_INFO_META_KEY] as Implementation | undefined) ?? server.getClientVersion();
    const { pipeline, relay = pipeline, takesClientRoots, ...origin } = await options.connect();
    if (takesClientRoots && capabilities?.roots) {
      const roots = await clientRoots.current(context);
      if (!Array.isArray(roots)) return roots;
      origin.caller.clientRoots = roots;
    }
    // Gemini CLI adds this to every tool's schema for its own use, and then passes it on.
    const { wait_for_previous: _, ...args } = params.arguments ?? {};
    const outcome = await relay.call({
      ...origin,
      client: client?.name ? printable(clipped(client.name, 60)) : "An agent",
      tool: params.name,
      args,
      canAsk: canElicit(capabilities),
      answer: answerIn(context),
      signal: context.mcpReq.signal,
      onProgress: progressSender(context),
      onRecord: logTo?.(context),
    });
    if (!("question" in outcome)) return toResult(outcome, options.structured);
    return toQuestion({ ...outcome, ticket: (await codec?.mint(outcome.ticket)) ?? outcome.ticket });
  });
  return server;
}
