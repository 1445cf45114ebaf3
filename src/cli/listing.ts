/** What `tools/list` answers. The build stores all that this gives, so that a start need not load any tool. */

import { PROFILES } from "../compat/tools/profiles.ts";
import type { ProfileName } from "../config/settings.ts";
import { type ListedTool, listed } from "../tools/json-schema.ts";
import { TOOLSETS, type ToolsetName } from "../tools/toolsets.ts";

/** @public The build stores a listing of each. */
export const LISTED_NAMES = Object.keys({ ...TOOLSETS, ...PROFILES });

export async function listingOf(name: ToolsetName | ProfileName): Promise<ListedTool[]> {
  if (!(name in PROFILES)) return TOOLSETS[name as ToolsetName].map((tool) => listed(tool));
  const { tools, outputOf } = await PROFILES[name as ProfileName]();
  return tools.map((tool) => listed(tool, outputOf?.(tool)));
}
