/** Says which of the symbols that `read` is asked for are in which file. */

import { attempt, ToolError } from "../../base/errors.ts";
import type { Outline } from "../../languages/shared/parser-thread.ts";
import { decodeFile } from "../../text/encoding/codec.ts";
import { outlineOf, requireOutline, symbolsNamed } from "../../workspace/code/symbols.ts";
import type { Place } from "../../workspace/place.ts";
import type { WorkspaceReader } from "../../workspace/workspace.ts";
import { pathList } from "../arguments.ts";
import type { CodeIndexReader } from "../capabilities.ts";
import { filesDefining } from "../code/find-symbol.ts";

/** A symbol that is nowhere is named in `missing`, unless none is found, which is an error. */
export async function symbolsByFile(
  names: readonly string[],
  args: { path?: string; paths?: string[] },
  workspace: WorkspaceReader,
  index: CodeIndexReader,
): Promise<{ byPath: Map<string, string[]>; missing: string[] }> {
  const given =
    args.path || args.paths || !workspace.settings.toolNames.has("find_symbol") ? pathList(args) : undefined;
  if (given && names.length === 1) return { byPath: new Map(given.map((path) => [path, [...names]])), missing: [] };
  const outlines = new Map<string, Promise<{ place: Place; outline: Outline }>>();
  async function outlined(path: string): Promise<{ place: Place; outline: Outline }> {
    const place = await workspace.file(path);
    requireOutline(workspace, place, place.stat.size);
    return { place, outline: await outlineOf(workspace, place, await decodeFile((await workspace.load(place)).bytes)) };
  }
  async function among(paths: readonly string[], name: string): Promise<string[]> {
    const outcomes = [];
    for (const path of paths) {
      outlines.set(path, outlines.get(path) ?? outlined(path));
      outcomes.push(
        await attempt(async () =>
          (outlines.get(path) as ReturnType<typeof outlined>).then(
            ({ place, outline }) => symbolsNamed(place, outline, name) && path,
          ),
        ),
      );
    }
    const found = outcomes.filter((outcome) => typeof outcome === "string");
    return found.length > 0 ? found : Promise.reject(outcomes[0]);
  }
  const [byPath, errors] = [new Map<string, string[]>(), [] as ToolError[]];
  for (const name of new Set(names)) {
    const paths = await attempt(() => (given ? among(given, name) : filesDefining(name, index)));
    if (paths instanceof ToolError) errors.push(paths);
    else for (const path of paths) byPath.set(path, [...(byPath.get(path) ?? []), name]);
  }
  if (byPath.size === 0) throw errors[0];
  return { byPath, missing: errors.map(({ message }) => message) };
}
