/** Where indexes and annotations are kept. */
import { createHash } from "node:crypto";
import fs from "node:fs";
import paths, { join } from "node:path";
import { ToolError } from "../../base/errors.ts";
import { hashOf } from "../../base/hash.ts";
import { isWithin } from "../../base/paths.ts";
import { PROJECT_STATE } from "../../policy/built-in-lists.ts";
import { prepareFile } from "../../store/sqlite/database.ts";
import type { IndexOptions, Scope } from "../worker/messages.ts";

let knownVersion: string | undefined;

/** Stands for the grammars and the code that reads them. A bundle's file names its chunks by their content. */
function version(): string {
  if (knownVersion) return knownVersion;
  const hash = createHash("sha1");
  const grammars = fs.readdirSync(join(__dirname, "grammars")).map((name) => join("grammars", name));
  for (const name of ["indexer.js", "parser-thread.js", ...grammars])
    hash.update(fs.readFileSync(join(__dirname, name)));
  knownVersion = hash.digest("hex").slice(0, 12);
  return knownVersion;
}

/** The root's `.haft/`, if it is to be used. A cloned project could bring links there that lead anywhere. */
function projectState({ inProject }: IndexOptions, { root, isGranted }: Scope): string | undefined {
  if (!inProject || isGranted) return undefined;
  const folder = join(root, PROJECT_STATE);
  const stats = fs.lstatSync(folder, { throwIfNoEntry: false });
  if (
    stats &&
    !(stats.isDirectory() && fs.readdirSync(folder, { withFileTypes: true }).every((entry) => entry.isFile()))
  )
    throw new ToolError("UNAVAILABLE", `${folder} is not a folder of plain files.`, "The user must move it aside.");
  const ignore = join(folder, ".gitignore");
  if (!stats) prepareFile(ignore, () => fs.writeFileSync(ignore, "*\n"));
  return folder;
}

/** Processes share an index only if their rules let them see the same files. */
export function indexPath(options: IndexOptions, scope: Scope, folder: string): string {
  const { deny, allow, allowSensitive, privatePaths } = options.rules;
  const inside = privatePaths
    .filter((path) => isWithin(path, folder, paths))
    .map((path) => paths.relative(folder, path));
  const own = folder === scope.root ? projectState(options, scope) : undefined;
  const key = hashOf(
    JSON.stringify([
      own ? "" : (scope.mirror ?? "") + folder,
      deny,
      allow,
      allowSensitive,
      inside,
      ...(scope.permit ? [scope.permit] : []),
    ]),
  ).slice(0, 16);
  return join(own ?? join(options.stateDir, "index"), `index-${key}-${version()}.db`);
}

/** For annotations and summaries. */
export function notesPlace(options: IndexOptions, scope: Scope): { folder: string; base?: string } {
  const own = projectState(options, scope);
  return { folder: own ?? options.stateDir, base: own && scope.root };
}
