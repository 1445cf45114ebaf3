/** What `tools/list` answers. The build stores this module's value, so that a start need not load any tool. */
import { type ListedTool, listed } from "./json-schema.ts";
import { TOOLSETS, type ToolsetName } from "./toolsets.ts";

export const LISTING = Object.fromEntries(
  Object.entries(TOOLSETS).map(([name, tools]) => [name, tools.map(listed)]),
) as Record<ToolsetName, ListedTool[]>;
