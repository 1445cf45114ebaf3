/** What `tools/list` answers. The build stores all that this gives, so that a start need not load any tool. */
import { type ListedTool, listed } from "./json-schema.ts";
import { PROFILES, type ProfileName } from "./profiles/profiles.ts";
import { TOOLSETS, type ToolsetName } from "./toolsets.ts";

/** @public The build stores a listing of each. */
export const LISTED_NAMES = Object.keys({ ...TOOLSETS, ...PROFILES });

export async function listingOf(name: ToolsetName | ProfileName): Promise<ListedTool[]> {
  const tools = name in PROFILES ? (await PROFILES[name as ProfileName]()).tools : TOOLSETS[name as ToolsetName];
  return tools.map(listed);
}
