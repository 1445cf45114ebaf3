/** The three tools that stand for all operations. */

import * as z from "zod";
import { LIMITS } from "../../base/limits.ts";
import type { Operation } from "../../ops/operation.ts";
import { findOperations } from "../../ops/search.ts";
import { flag, invalid, optionalText } from "../arguments.ts";
import { batchTool, readingTool } from "../tool.ts";
import type { BatchRequest } from "./batch-plan.ts";
import { planBatch } from "./batch-plan.ts";
import { describeOperation } from "./signature.ts";

const args = z.record(z.string(), z.unknown()).optional();
const input = z.strictObject({
  op: optionalText,
  args,
  steps: z
    .array(z.strictObject({ op: z.string(), args }))
    .min(1)
    .max(LIMITS.operationSteps)
    .optional(),
  host: optionalText,
  hosts: z.array(z.string().max(LIMITS.globLength)).max(LIMITS.batch).optional().describe("aliases or globs"),
  cwd: optionalText,
  cursor: optionalText,
});

function requestOf({
  op,
  args,
  steps,
  host,
  hosts,
  cwd,
  keepGoing,
  undoOnFailure,
}: z.output<typeof input> & Pick<BatchRequest, "keepGoing" | "undoOnFailure">): BatchRequest {
  if (!op === !steps || (steps && args && Object.keys(args).length > 0))
    throw invalid("Either op and args, or steps, is needed.", "ops_find tells the operations.");
  return {
    steps: steps ?? [{ op: op as string, args }],
    hosts: [...(host ? [host] : []), ...(hosts ?? [])],
    cwd,
    keepGoing,
    undoOnFailure,
  };
}

export const opsFind = readingTool({
  name: "ops_find",
  description:
    "Find server operations (git, Docker, systemd, network, disk, processes, archives) by plain words or name. No query lists all.",
  uses: ["operations", "settings"],
  input: z.strictObject({ query: z.string().max(LIMITS.patternLength).optional() }),
  output: z.object({ lines: z.array(z.string()) }),

  async run({ query }, { operations: catalog, settings: { readOnly } }) {
    const isOffered = ({ risk, role }: Operation): boolean => !(readOnly && risk && role !== "batch");
    const found = query ? findOperations(query.trim(), Object.values(catalog).flat().filter(isOffered)) : [];
    if (found.length > 0) return { data: { lines: found.map(describeOperation) } };
    const names = (operations: readonly Operation[]): string =>
      operations
        .filter(isOffered)
        .map(({ name, risk }) => name + (risk ? "!" : ""))
        .join(" ");
    const groups = Object.entries(catalog).flatMap(([group, each]) => (names(each) ? `${group}: ${names(each)}` : []));
    return {
      data: { lines: [...(query ? ["Nothing matches. There are:"] : []), ...groups] },
      notes: [`${readOnly ? "" : "! needs ops_change. "}Pass a name as query for its arguments.`],
    };
  },

  render: ({ lines }) => lines.join("\n"),
});

export const opsInspect = batchTool({
  name: "ops_inspect",
  description: "Run read-only operations from ops_find, on one host or many at once.",
  uses: ["workspace", "operations"],
  mode: "reads",
  input,
  run: (given, capabilities) => planBatch(requestOf(given), capabilities),
});

export const opsChange = batchTool({
  name: "ops_change",
  description:
    "Run any operations, host by host, after one confirmation. Stops at a failure; keepGoing goes on to the next host.",
  uses: ["workspace", "operations"],
  mode: "acts",
  input: input.extend({ keepGoing: flag, undoOnFailure: flag }),
  run: (given, capabilities) => planBatch(requestOf(given), capabilities),
});
