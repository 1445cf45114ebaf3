/** Turns what the caller ordered into operations with checked arguments, and the hosts to run them on. */
import { ToolError } from "../../base/errors.ts";
import { abridged, clipped } from "../../base/format.ts";
import type { Catalog } from "../../ops/catalog.ts";
import { findOperations } from "../../ops/finding.ts";
import type { Operation } from "../../ops/operation.ts";
import { knownAliasIn } from "../../policy/path-syntax.ts";
import { globSet, hasWildcard } from "../../text/glob.ts";
import { nearestName } from "../../text/nearest.ts";
import { invalid } from "../../tools/arguments.ts";
import { linePattern } from "../../tools/line-pattern.ts";
import { type Arguments, parseArguments } from "../../tools/parse-arguments.ts";
import { describeOperation, signatureOf } from "../../tools/signature.ts";
import type { Order } from "../../tools/tool.ts";
import { aliasOfHost } from "../../tools/whereabouts.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export interface OrderedStep {
  operation: Operation;
  args: Arguments;
  keepsLine?: (line: string) => boolean;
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

async function stepOf(name: string, raw: Arguments | undefined, catalog: Catalog): Promise<OrderedStep> {
  const operation = operationNamed(name, catalog);
  try {
    const { args } = parseArguments(operation, withPathRenamed(operation, raw));
    return { operation, args, keepsLine: args.grep ? await linePattern("grep", args.grep as string) : undefined };
  } catch (error) {
    throw error instanceof ToolError
      ? new ToolError(error.code, error.problem, `Use ${signatureOf(operation)}.`)
      : error;
  }
}

/** A batch becomes its steps. */
export async function stepsOf(order: Order, catalog: Catalog): Promise<{ steps: OrderedStep[]; cwd?: string }> {
  const steps: OrderedStep[] = [];
  for (const { op, args } of order.steps) {
    // An operation that demands a folder takes the call's, or an earlier step's.
    const hasFolder = order.cwd !== undefined || steps.some(({ operation }) => operation.role === "cd");
    const takesFolder = "cwd" in operationNamed(op, catalog).input.shape;
    steps.push(await stepOf(op, hasFolder && takesFolder ? { ...args, cwd: args?.cwd ?? "." } : args, catalog));
  }
  const batch = steps.find(({ operation }) => operation.role === "batch");
  if (!batch) return { steps, cwd: order.cwd };
  const { commands, cwd } = batch.args as { commands: { name: string; arguments?: Arguments }[]; cwd?: string };
  if (steps.length > 1 || commands.some(({ name }) => name === batch.operation.name))
    throw invalid("A batch cannot be a step of another.", "List all steps in one.");
  const inner = commands.map(({ name, arguments: { serverAlias, ...args } = {} }) => {
    if (serverAlias !== undefined && !order.hosts.includes(serverAlias as string))
      throw invalid(`The step ${clipped(name, 60)} names another server.`, "A batch runs on one.");
    return { op: name, args };
  });
  return stepsOf({ ...order, steps: inner, cwd: cwd === "." ? order.cwd : (cwd ?? order.cwd) }, catalog);
}

/** Undefined stands for this machine. */
export function targetsOf({ hosts, cwd, isExact }: Order, workspace: Workspace): (string | undefined)[] {
  const aliases = [...workspace.context.guard.hosts.keys()];
  if (hosts.length === 0) return [knownAliasIn(cwd ?? "", workspace.context.guard.hosts)];
  const targets = hosts.flatMap((given) => {
    if (isExact || aliases.includes(given) || !(hasWildcard(given) || given.includes("{")))
      return [aliasOfHost(given, workspace)];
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
