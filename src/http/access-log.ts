import type { HttpBindings } from "@hono/node-server";
/** One JSON line for each request. A query string may hold a token, so it is left out. */

import { MASK } from "../base/format.ts";
import { SECRET_NAME } from "../policy/built-in-lists.ts";
import { withoutSecrets } from "../policy/secrets.ts";

export interface AccessLogOptions {
  excludedHeaders?: string[];
  redactedHeaders?: string[];
}

const CREDENTIAL = /auth|cookie|session|jwt|assertion|signature|^referer$|^mcp-param-/;
/** Too short to hold a secret's shape, so not worth searching. */
const SHORT = 40;

export function accessLine(
  { incoming: request, outgoing: response }: HttpBindings,
  { path, address, principal, durationMs }: { path: string; address: string; principal?: string; durationMs: number },
  { excludedHeaders = [], redactedHeaders = [] }: AccessLogOptions = {},
): string {
  const isIn = (list: string[], name: string): boolean => list.some((each) => each.toLowerCase() === name);
  const headers: Record<string, string> = {};
  for (const [name, value = ""] of Object.entries(request.headers)) {
    if (isIn(excludedHeaders, name)) continue;
    const isSecret = CREDENTIAL.test(name) || SECRET_NAME.test(name) || isIn(redactedHeaders, name);
    headers[name] = isSecret ? MASK : value.length < SHORT ? String(value) : withoutSecrets(String(value));
  }
  const entry = {
    time: new Date().toISOString(),
    method: request.method,
    url: path,
    status: response.statusCode,
    remote_addr: address,
    principal,
    user_agent: headers["user-agent"],
    headers,
    request_duration: `${durationMs.toFixed(1)}ms`,
  };
  return `${JSON.stringify(entry)}\n`;
}
