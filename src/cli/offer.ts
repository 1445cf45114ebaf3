import manifest from "../../package.json" with { type: "json" };
import { ConfigError } from "../config/config-file.ts";
import type { Offer } from "../mcp/connection.ts";
import { LISTING } from "../tools/listing.ts";
import type { Started } from "./start-up.ts";

const LEAST_KEY_BYTES = 32;

export function offerOf({ config, log }: Started): Offer {
  const { toolsets, readOnly, structured, requestStateKey } = config;
  if (requestStateKey && Buffer.byteLength(requestStateKey) < LEAST_KEY_BYTES)
    throw new ConfigError(`The request-state key needs ${LEAST_KEY_BYTES} bytes or more.`);
  const byName = new Map(toolsets.flatMap((name) => LISTING[name]).map((tool) => [tool.name, tool]));
  const tools = [...byName.values()]
    .filter(({ annotations }) => !readOnly || annotations.readOnlyHint)
    .map(({ outputSchema, ...tool }) => (structured ? { ...tool, outputSchema } : tool));
  return { version: manifest.version, tools, structured, requestStateKey, log };
}
