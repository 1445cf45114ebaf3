/** Plans the edits that go with a move, under the caller's policy, and says where an old path is left. */

import { attempt, ToolError } from "../../base/errors.ts";
import { abridged } from "../../base/format.ts";
import { LIMITS } from "../../base/limits.ts";
import { isWithin } from "../../base/paths.ts";
import { withCellsShown } from "../../documents/notebooks.ts";
import type { Stat } from "../../hosts/host.ts";
import { readAll } from "../../hosts/read-helpers.ts";
import { stemOf } from "../../index/graph/affected.ts";
import type { Scope } from "../../index/worker/messages.ts";
import { codeLanguageOf } from "../../languages/languages.ts";
import type { Move } from "../../languages/shared/mover.ts";
import { applySplices } from "../../text/edits/editable-text.ts";
import { decodeFile } from "../../text/encoding/codec.ts";
import { splitLines } from "../../text/lines.ts";
import { escapedForRegex } from "../../text/words.ts";
import { OldPaths } from "./old-paths.ts";
import type { TextChange } from "./rename.ts";
import type { CodeServices } from "./server-access.ts";
import { matching } from "./server-access.ts";
import type { Site } from "./sites.ts";
import { sitesText } from "./sites.ts";

const SHOWN_REASONS = 3;

function refusal(problem: string): ToolError {
  return new ToolError(
    "UNAVAILABLE",
    `Imports cannot be mended: ${problem}.`,
    "Nothing was moved. Move without updateImports, and edit them.",
  );
}

/** The index has never seen these, so all that can be known is that one seems to import the name. */
async function refuseHiddenImporters(
  { workspace, servers }: CodeServices,
  project: Scope,
  moves: readonly Move[],
): Promise<void> {
  const files = await (await servers.pool()).files(project.path);
  const hidden = (await files.hiddenFrom(workspace.guard)).filter((path) =>
    codeLanguageOf(workspace.paths.basename(path)),
  );
  const stems = moves.map(({ source }) => escapedForRegex(stemOf(files.tree.relative(source)))).join("|");
  const regex = `(?:import|from|require|include).*["' ./](?:${stems})(?:["' ./,;]|$)|^\\s*(?:\\w+ )?"[^"]*/(?:${stems})["/]`;
  const query = { regex, caseSensitive: true, wholeWord: false, multiline: false };
  if ((await matching(files, hidden, query, workspace.task)).length > 0)
    throw new ToolError(
      "ACCESS_DENIED",
      "A file that you may not read imports what would move.",
      "Nothing was moved. Tell the user.",
    );
}

/** Where an old path is spelled out in a config, a document or a string. */
async function leftNotes(
  { workspace, index }: CodeServices,
  project: Scope,
  moves: readonly Move[],
  changes: readonly TextChange[],
): Promise<string[]> {
  const relative = (path: string): string =>
    workspace.paths.relative(project.path, path).replaceAll(workspace.paths.sep, "/");
  const old = new OldPaths(
    moves.map(({ source, destination }) => ({ source: relative(source), destination: relative(destination) })),
  );
  const mended = new Map(changes.map(({ path, text, splices }) => [path, applySplices(text, splices)]));
  const search = workspace.search(await workspace.folder(project.path), { includeHidden: true });
  const sites: Site[] = [];
  for await (const [hits = []] of search.hits(
    [{ regex: old.regex, caseSensitive: true, wholeWord: false, multiline: false }],
    "files",
  ))
    for (const { path } of hits) {
      const bytes = mended.has(path)
        ? undefined
        : await attempt(() => workspace.open({ path }, (file) => readAll(file, LIMITS.parseBytes)));
      const text =
        mended.get(path) ?? (bytes instanceof Buffer ? await withCellsShown(path, await decodeFile(bytes)) : "");
      const move = moves.find(({ source }) => isWithin(path, source, workspace.paths));
      const newPath = move ? move.destination + path.slice(move.source.length) : path;
      for (const [at, line] of splitLines(text).entries())
        if (old.isOn(line, relative(newPath))) sites.push({ path: newPath, line: at + 1 });
    }
  return sites.length > 0 ? [`The old path is left at ${sitesText(index.visible(sites))}`] : [];
}

/** The files that declare a moved module's types, and do not go with it. */
async function stubNotes({ workspace }: CodeServices, moves: readonly Move[]): Promise<string[]> {
  const sources = new Set(moves.map(({ source }) => source));
  const left: string[] = [];
  for (const source of sources) {
    const path = source.replace(/\.py$/, ".pyi").replace(/\.([cm]?)jsx?$/, ".d.$1ts");
    if (!sources.has(path) && (await workspace.statIfReadable(path))) left.push(workspace.show(path));
  }
  return left.length > 0 ? [`Its types stay behind in ${abridged(left, SHOWN_REASONS)}; move that too.`] : [];
}

/** Python imports from any folder, but a build takes only the packages that it finds or is told of. */
async function packageNotes({ workspace }: CodeServices, moves: readonly Move[]): Promise<string[]> {
  const { dirname, join } = workspace.paths;
  const isPackage = async (folder: string): Promise<boolean> =>
    Boolean(await workspace.statIfReadable(join(folder, "__init__.py")));
  const folders = new Set<string>();
  for (const { source, destination } of moves)
    if ((source.endsWith(".py") || (await isPackage(source))) && (await isPackage(dirname(source))))
      if (!(await workspace.statOf({ path: dirname(destination) }))) folders.add(workspace.show(dirname(destination)));
  return [...folders].map(
    (folder) => `${folder} is new. To be packaged, it needs an __init__.py, and a place in any list of packages.`,
  );
}

export async function planImports(
  services: CodeServices,
  moves: readonly Move[],
): Promise<{ changes: TextChange[]; notes: string[] }> {
  const { workspace, index } = services;
  const projects = new Map<string, { project: Scope; moves: Move[] }>();
  for (const move of moves) {
    const stat = (await workspace.statOf({ path: move.source })) as Stat;
    const project = await index.projectOf(index.scopeOf({ path: move.source, stat }));
    if (!isWithin(move.destination, project.path, workspace.paths) || move.source === project.path)
      throw refusal(`${workspace.show(move.source)} would leave its project, or is ignored`);
    projects.set(project.path, { project, moves: [...(projects.get(project.path)?.moves ?? []), move] });
  }
  const [changes, notes]: [TextChange[], string[]] = [[], []];
  for (const { project, moves: own } of projects.values()) {
    await refuseHiddenImporters(services, project, own);
    const found = await index.ask(project, "movedImports", { moves: own });
    if (index.isBuilding)
      throw new ToolError(
        "TIMEOUT",
        "The index is still being built, so importers may be missed.",
        "Nothing was moved. Retry.",
      );
    const reasons = index.visible(found.stuck).map(({ path, line, why }) => `${path}:${line}: ${why}`);
    if (found.stuck.length > 0) throw refusal(abridged(reasons, SHOWN_REASONS, "; "));
    changes.push(...found.changes);
    if (found.placeBound.length > 0)
      notes.push(
        `Check these, which make a path from the file's own place: ${sitesText(index.visible(found.placeBound))}`,
      );
    notes.push(...(await leftNotes(services, project, own, found.changes)));
    notes.push(...(await stubNotes(services, own)), ...(await packageNotes(services, own)));
  }
  return { changes, notes };
}
