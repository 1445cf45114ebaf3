/** MCP logging for 2025-era clients. A client hears only of its own calls, and only once it has set a level. */
import type { Server, ServerContext } from "@modelcontextprotocol/server";
import { isAtLeast, type LogLevel } from "../base/log.ts";
import type { CallRecord } from "../call/audit.ts";

const LEVELS: Record<CallRecord["decision"], LogLevel> = {
  allowed: "info",
  asked: "notice",
  declined: "notice",
  denied: "warning",
  failed: "error",
};

export function serveLogging(server: Server): (context: ServerContext) => ((record: CallRecord) => void) | undefined {
  let threshold: LogLevel | undefined;
  server.setRequestHandler("logging/setLevel", ({ params }) => {
    threshold = params.level;
    return {};
  });
  return ({ mcpReq }) =>
    threshold &&
    (({ tool, decision, code, changes, durationMs }) => {
      const params = { level: LEVELS[decision], logger: "haft", data: { tool, decision, code, changes, durationMs } };
      if (isAtLeast(params.level, threshold as LogLevel))
        mcpReq.notify({ method: "notifications/message", params }).catch(() => {});
    });
}
