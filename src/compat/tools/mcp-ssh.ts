/** The tools of jadchene/mcp-ssh: each of its operations as a tool of its own. */

import * as z from "zod";
import { BUILT_IN, HAFTS_OWN } from "../../ops/catalog.ts";
import { planBatch } from "../../tools/ops/batch-plan.ts";
import { aliasOfHost } from "../../tools/shell/working-directory.ts";
import type { Answer, Tool } from "../../tools/tool.ts";
import { batchTool } from "../../tools/tool.ts";

const ON_A_SERVER = { serverAlias: z.string().min(1).max(128) };

export const tools: Tool[] = Object.values(BUILT_IN)
  .flat()
  .filter(({ name }) => !HAFTS_OWN.has(name))
  .map(({ name, about, risk, role, input }) =>
    batchTool({
      name,
      description: about,
      mode: risk ? "acts" : "reads",
      uses: ["workspace", "operations"],
      input: z.strictObject({ ...(role !== "hosts" && ON_A_SERVER), ...input.shape }),
      run({ serverAlias, ...args }, given) {
        const hosts = serverAlias ? [serverAlias as string] : [];
        // Its alias is never a pattern, so this refuses one.
        aliasOfHost(hosts[0], given.workspace);
        return planBatch({ steps: [{ op: name, args }], hosts }, given);
      },
    }),
  )
  // These tools list no cursor, so a further page is asked for by the cursor alone.
  .map((tool) => ({
    ...tool,
    report: async (_args, _given, answer: Answer<object>) => ({ ...answer, repeatable: false }),
  }));
