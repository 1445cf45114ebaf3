import manifest from "../../package.json" with { type: "json" };
import { ConfigError } from "../config/config-file.ts";
import { usersShell } from "../hosts/local/users-shell.ts";
import type { Offer } from "../mcp/connection.ts";
import { listingOf } from "./listing.ts";
import type { Started } from "./start-up.ts";

const MIN_KEY_BYTES = 32;

export async function offerOf({ config, log }: Started): Promise<Offer> {
  const { profile, toolsets, toolPrefix, readOnly, structured, requestStateKey } = config;
  if (requestStateKey && Buffer.byteLength(requestStateKey) < MIN_KEY_BYTES)
    throw new ConfigError(`The request-state key needs ${MIN_KEY_BYTES} bytes or more.`);
  const listings = await Promise.all((profile ? [profile] : toolsets).map(listingOf));
  const tools = [...new Map(listings.flat().map((tool) => [tool.name, tool])).values()]
    .filter(({ annotations }) => !readOnly || annotations.readOnlyHint)
    .map(({ outputSchema, ...tool }) => ({
      ...tool,
      name: toolPrefix + tool.name,
      description: config.shell
        ? tool.description.replace("a shell command", `a ${usersShell().name} command`)
        : tool.description,
      ...(structured && { outputSchema }),
    }));
  return { version: manifest.version, tools, structured, requestStateKey, log };
}
