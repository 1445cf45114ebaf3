/** Turns a request for operations into a batch: operations with checked arguments, and the hosts to run them on. */

import { ToolError } from "../../base/errors.ts";
import { abridged, clipped } from "../../base/format.ts";
import type { Catalog } from "../../ops/catalog.ts";
import type { Operation } from "../../ops/operation.ts";
import { findOperations } from "../../ops/search.ts";
import { knownAliasIn } from "../../policy/path-syntax.ts";
import { globSet, hasWildcard } from "../../text/glob.ts";
import { nearestName } from "../../text/nearest.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { invalid } from "../arguments.ts";
import type { Capabilities } from "../capabilities.ts";
import type { BatchEffect, BatchStep } from "../effect.ts";
import { type Arguments, parseArguments } from "../parse-arguments.ts";
import { linePattern } from "../shell/line-pattern.ts";
import { aliasOfHost } from "../shell/working-directory.ts";
import { describeOperation, signatureOf } from "./signature.ts";

export interface BatchRequest {
  steps: { op: string; args?: Arguments }[];
  /** As the caller named them. None means this machine. */
  hosts: string[];
  cwd?: string;
  keepGoing?: boolean;
  undoOnFailure?: boolean;
}

function operationNamed(name: string, catalog: Catalog): Operation {
  const all = Object.values(catalog).flat();
  const known = all.find((each) => each.name === name);
  if (known) return known;
  const nearest = nearestName(
    name,
    all.map((each) => each.name),
    2,
  );
  const likely = new Set([...all.filter((each) => each.name === nearest), ...findOperations(name, all).slice(0, 3)]);
  throw invalid(
    `There is no operation ${clipped(name, 60)}.`,
    likely.size > 0 ? ["Nearest:", ...[...likely].map(describeOperation)].join("\n") : "ops_find lists them.",
  );
}

/** Operations differ in what they call their one path. */
function withPathRenamed({ input: { shape } }: Operation, raw: Arguments = {}): Arguments {
  const { path, ...rest } = raw;
  const name =
    "path" in shape ? undefined : ["filePath", "cwd"].find((each) => each in shape && (raw[each] ?? ".") === ".");
  return name && path !== undefined ? { ...rest, [name]: path } : raw;
}

async function stepOf(name: string, raw: Arguments | undefined, catalog: Catalog): Promise<BatchStep> {
  const operation = operationNamed(name, catalog);
  try {
    const { args } = parseArguments(operation, withPathRenamed(operation, raw));
    if (args.grep) await linePattern("grep", args.grep as string);
    return { operation, args };
  } catch (error) {
    throw error instanceof ToolError
      ? new ToolError(error.code, error.problem, `Use ${signatureOf(operation)}.`)
      : error;
  }
}

/** A batch becomes its steps. */
async function stepsOf(request: BatchRequest, catalog: Catalog): Promise<{ steps: BatchStep[]; cwd?: string }> {
  const steps: BatchStep[] = [];
  for (const { op, args } of request.steps) {
    // An operation that demands a folder takes the call's, or an earlier step's.
    const hasFolder = request.cwd !== undefined || steps.some(({ operation }) => operation.role === "cd");
    const takesFolder = "cwd" in operationNamed(op, catalog).input.shape;
    steps.push(await stepOf(op, hasFolder && takesFolder ? { ...args, cwd: args?.cwd ?? "." } : args, catalog));
  }
  const batch = steps.find(({ operation }) => operation.role === "batch");
  if (!batch) return { steps, cwd: request.cwd };
  const { commands, cwd } = batch.args as { commands: { name: string; arguments?: Arguments }[]; cwd?: string };
  if (steps.length > 1 || commands.some(({ name }) => name === batch.operation.name))
    throw invalid("A batch cannot be a step of another.", "List all steps in one.");
  const inner = commands.map(({ name, arguments: { serverAlias, ...args } = {} }) => {
    if (serverAlias !== undefined && !request.hosts.includes(serverAlias as string))
      throw invalid(`The step ${clipped(name, 60)} names another server.`, "A batch runs on one.");
    return { op: name, args };
  });
  return stepsOf({ ...request, steps: inner, cwd: cwd === "." ? request.cwd : (cwd ?? request.cwd) }, catalog);
}

/** Undefined stands for this machine. */
function targetsOf({ hosts, cwd }: BatchRequest, workspace: WorkspaceReader): (string | undefined)[] {
  const aliases = [...workspace.guard.hosts.keys()];
  if (hosts.length === 0) return [knownAliasIn(cwd ?? "", workspace.guard.hosts)];
  const targets = hosts.flatMap((given) => {
    if (aliases.includes(given) || !(hasWildcard(given) || given.includes("{"))) return [aliasOfHost(given, workspace)];
    const pattern = globSet([given]);
    const matches = aliases.filter((alias) => pattern.match([], alias, false));
    if (matches.length > 0) return matches;
    throw new ToolError(
      "NOT_FOUND",
      `No host matches ${clipped(given, 60)}.`,
      `Hosts: ${abridged(aliases, 20) || "none"}.`,
    );
  });
  return [...new Set(targets)];
}

export async function planBatch(
  request: BatchRequest,
  { workspace, operations }: Pick<Capabilities, "workspace" | "operations">,
): Promise<BatchEffect> {
  const { steps, cwd } = await stepsOf(request, operations);
  const aliases = targetsOf({ ...request, cwd }, workspace);
  const downloads = steps.some(({ operation, args }) =>
    Object.values(operation.paths?.(args) ?? {}).some((use) => use?.local && use.access === "write"),
  );
  if (downloads && aliases.length > 1)
    throw invalid("Each host's download would replace the one before.", "Make one call for each host.");
  const namesHosts =
    aliases.length > 1 || request.hosts.some((given) => given.replace(/:$/, "") !== (aliases[0] ?? "local"));
  return {
    kind: "batch",
    steps,
    aliases,
    cwd,
    keepGoing: request.keepGoing,
    undoOnFailure: request.undoOnFailure,
    namesHosts,
  };
}
