import { ToolError } from "../base/errors.ts";
import { abridged, clipped } from "../base/format.ts";
import type { Permit } from "../policy/permit.ts";
import { nearestName } from "../text/nearest.ts";
import { needsOf, type Tool } from "../tools/tool.ts";

/** By the start of their names, the tools that are off by default. */
const FLAGS = { exec: "--shell", process_: "--shell", ops_: "--ops" };

/** The tool that a call names, if this caller may use it. */
export function offeredTool(
  { tool: name, permit }: { tool: string; permit?: Permit },
  { tools, readOnly }: { tools: readonly Tool[]; readOnly: boolean },
): Tool {
  const isOff = (tool: Tool): boolean => readOnly && tool.mode !== "reads";
  const isRefused = (tool: Tool): boolean => permit?.offers(needsOf(tool)) === false;
  const tool = tools.find((each) => each.name === name);
  if (!tool) {
    const offered = tools.filter((each) => !isOff(each) && !isRefused(each)).map((each) => each.name);
    const flag = Object.entries(FLAGS).find(([start]) => name.startsWith(start))?.[1];
    const nearest = nearestName(name, offered, 3);
    throw new ToolError(
      "INVALID_INPUT",
      `There is no tool ${clipped(name, 60)}.`,
      flag && !tools.some((each) => each.isOpenWorld)
        ? `The user must start Haft with ${flag}.`
        : nearest
          ? `Did you mean ${nearest}?`
          : `Tools: ${abridged(offered, 40)}.`,
    );
  }
  const next = "Only the user can change that.";
  if (isOff(tool)) throw new ToolError("READ_ONLY", `Haft runs with --read-only, so ${name} is off.`, next);
  if (isRefused(tool))
    throw new ToolError(
      "ACCESS_DENIED",
      `The access rules let you ${needsOf(tool).join(" or ")} nowhere, so ${name} is off.`,
      next,
    );
  return tool;
}
