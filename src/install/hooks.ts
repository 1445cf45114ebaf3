/** The hook by which a client has Haft take a checkpoint before each prompt. */

import { opened } from "./entry.ts";
import type { FileChange } from "./file-change.ts";
import { bytesAt, marked } from "./file-change.ts";
import { isTable } from "./formats/format.ts";
import { JSONC } from "./formats/json.ts";

export const HOOK_ARGUMENTS = ["checkpoint", "--hook"];

function isHafts(group: unknown): boolean {
  const [only, ...others] = isTable(group) && Array.isArray(group.hooks) ? group.hooks : [];
  return others.length === 0 && isTable(only) && String(only.command).endsWith(` ${HOOK_ARGUMENTS.join(" ")}`);
}

export function hasHook(path: string): boolean {
  return bytesAt(path)?.includes(` ${HOOK_ARGUMENTS.join(" ")}"`) ?? false;
}

/** Sets the hook beside the user's own. With no `command`, removes it. */
export async function hookChange(
  path: string,
  before: Buffer | undefined,
  event: string,
  command?: string,
): Promise<FileChange> {
  const unchanged = { path, before, after: before };
  const { file, servers: events } = await opened({ format: JSONC, key: "hooks" }, path, before ?? Buffer.alloc(0));
  const old = [events[event] ?? []].flat();
  const groups = [
    ...old.filter((group) => !isHafts(group)),
    ...(command ? [{ hooks: [{ type: "command", command }] }] : []),
  ];
  if (JSON.stringify(groups) === JSON.stringify(old)) return unchanged;
  const { content } = file;
  const keys = groups.length === 0 && Object.keys(events).length === 1 ? ["hooks"] : ["hooks", event];
  const splices = groups.length > 0 ? JSONC.set(content.text, keys, groups) : JSONC.remove(content.text, keys);
  content.replace(splices.map((splice) => ({ ...splice, text: file.adopt(splice.text) })));
  return {
    path,
    before,
    after: file.toBytes(),
    shown: marked(command ? "+" : "-", `${event} hook${command ? `: ${command}` : ""}`),
  };
}
