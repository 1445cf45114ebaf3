/** Judges what an archive holds before it is unpacked. */
import { ToolError } from "../../base/errors.ts";
import { clipped } from "../../base/format.ts";
import { ancestors, childOf, isWithin } from "../../base/paths.ts";
import { printable } from "../../policy/path-syntax.ts";
import { accessDenied } from "../../policy/refusals.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** tar prints bytes that the locale lacks in octal. */
function unescaped(name: string): string {
  return name.replace(/(?:\\[0-3][0-7]{2})+/g, (run) =>
    Buffer.from(
      run
        .split("\\")
        .slice(1)
        .map((digits) => Number.parseInt(digits, 8)),
    ).toString(),
  );
}

function escapes(name: string, how: string): ToolError {
  const problem = `The archive's ${printable(clipped(name, 200))} ${how}, so it could leave the destination. Nothing was unpacked.`;
  return new ToolError("ACCESS_DENIED", problem, "Use an archive of plain relative paths, and a folder without links.");
}

/** `names` has a member on each line; `details` may name the targets of hard links. Returns the members that exist already. */
export async function checkArchive(
  names: string,
  details: string,
  destination: string,
  workspace: Workspace,
): Promise<string[]> {
  const { paths, task } = workspace;
  const { guard } = workspace;
  const linked = [...details.matchAll(/^h.* link to (.*)$/gm)].map(([, target]) => target as string);
  const members = [...names.split("\n").filter(Boolean), ...linked].map(unescaped);
  const pathOf = (name: string): string => paths.resolve(destination, name);
  const notFolders = new Set(members.filter((name) => !name.endsWith("/")).map(pathOf));
  const folders = new Map<string, string>();
  for (const name of members) {
    await task.pause();
    if (/^[/\\]|(^|[/\\])\.\.([/\\]|$)/.test(name)) throw escapes(name, "is absolute or has ..");
    const path = pathOf(name);
    const refusal =
      guard.refusalByName(path, "write") ?? (notFolders.has(path) && guard.refusesAsGitPointer(path) && "protected");
    if (refusal) throw accessDenied(`The archive's ${printable(clipped(name, 200))}`, refusal, guard.roots);
    for (const above of ancestors(name.endsWith("/") ? path : paths.dirname(path), paths)) {
      if (above === destination || folders.has(above) || !isWithin(above, destination, paths)) break;
      if (notFolders.has(above)) throw escapes(name, "lies behind a link in the archive");
      folders.set(above, name);
    }
  }
  // Outer folders first: below one that is not there yet, there is nothing to look at.
  const isThere = (await workspace.statOf({ path: destination }))?.kind === "folder";
  const present = new Set([destination]);
  for (const [folder, name] of [...folders].sort(([a], [b]) => a.length - b.length)) {
    const stat = present.has(paths.dirname(folder)) ? await workspace.statOf({ path: folder }) : undefined;
    if (stat?.kind === "link") throw escapes(name, `lies behind the link ${workspace.show(folder)}`);
    if (stat?.kind === "folder") present.add(folder);
  }
  const existing: string[] = [];
  for (const folder of isThere ? present : []) {
    const entries = (await workspace.host.list(folder)).map(({ name }) => childOf(folder, name, paths));
    for (const path of entries) if (notFolders.has(path)) existing.push(printable(path.slice(destination.length + 1)));
  }
  return existing;
}
