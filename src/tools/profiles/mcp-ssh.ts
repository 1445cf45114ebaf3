/** The tools of jadchene/mcp-ssh: each of its operations as a tool of its own. */
import * as z from "zod";
import { BUILT_IN, HAFTS_OWN } from "../../ops/catalog.ts";
import { operatingTool, type Tool } from "../tool.ts";

const ON_A_SERVER = { serverAlias: z.string().min(1).max(128) };

export const tools: Tool[] = Object.values(BUILT_IN)
  .flat()
  .filter(({ name }) => !HAFTS_OWN.has(name))
  .map(({ name, about, risk, role, input }) =>
    operatingTool({
      name,
      description: about,
      effect: risk ? "acts" : "reads",
      input: z.strictObject({ ...(role !== "hosts" && ON_A_SERVER), ...input.shape }),
      order: ({ serverAlias, ...args }) => ({
        steps: [{ op: name, args }],
        hosts: serverAlias ? [serverAlias as string] : [],
        isExact: true,
      }),
    }),
  );
