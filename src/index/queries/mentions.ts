/** Where files that Haft cannot parse mention a name or import a file. These are found by text, so they are guesses. */

import { attempt, ToolError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { withCellsShown } from "../../documents/notebooks.ts";
import { readAll } from "../../hosts/read-helpers.ts";
import { isProgramText, isUnparsedSource } from "../../languages/languages.ts";
import { DEFAULT_NAME } from "../../languages/shared/facts.ts";
import { baseName, isIn } from "../../languages/shared/resolver.ts";
import { decodeFile, isBinary } from "../../text/encoding/codec.ts";
import { escapedForRegex } from "../../text/words.ts";
import type { Snapshot } from "../build/snapshot.ts";
import { stemOf } from "../graph/affected.ts";

export interface MentionQuery {
  /** Each may end in `*`. */
  names?: string[];
  /** Absolute paths of files or folders. */
  imported?: string[];
  /** Absolute paths of files to leave out. */
  except?: string[];
}

export interface Mentions {
  sites: { path: string; line: number; isGuess: true }[];
  /** Further files that match. */
  more: number;
}

const MAX_FILES = 10;
const MAX_TERMS = 100;
const IMPORT = "(?:import|require|include|from|source|use|using|load|extends|src|href|dofile|open)";
/** Their classes are used by name, with no import, from the same package. */
const USED_BY_NAME = /\.(java|kt|scala|groovy|cs|swift)$/;
const STYLESHEET = /\.(css|scss|sass|less|styl)$/i;

/** In syntax that ripgrep and JavaScript read alike. */
function patternFor(names: readonly string[], imported: readonly string[], byStem = imported): string {
  const word = (text: string): string => `(?:^|[^A-Za-z0-9_])${text}(?:[^A-Za-z0-9_]|$)`;
  const words = names.map(
    (name) => escapedForRegex(name.replace(/\*$/, "")) + (name.endsWith("*") ? "[A-Za-z0-9_]*" : ""),
  );
  const stems = byStem.map((path) => escapedForRegex(stemOf(path))).filter(Boolean);
  const fileNames = imported
    .map(baseName)
    .filter((name) => name.includes("."))
    .map(escapedForRegex);
  const classes = imported.filter((path) => USED_BY_NAME.test(path)).map((path) => escapedForRegex(stemOf(path)));
  // Kotlin and Groovy call `getName()` as `name`.
  const properties = names.flatMap(
    (name) => /^[gs]et([A-Z]\w*)$/.exec(name)?.[1]?.replace(/^./, (first) => first.toLowerCase()) ?? [],
  );
  const any = (parts: string[]): string => `(?:${[...new Set(parts)].slice(0, MAX_TERMS).join("|")})`;
  const whole = [...words, ...fileNames, ...classes];
  return [
    whole.length > 0 && word(any(whole)),
    properties.length > 0 && `\\.${any(properties)}(?:[^A-Za-z0-9_]|$)`,
    // The end of a quoted path, or a word in a statement with no quotes.
    stems.length > 0 && `${IMPORT}.{0,200}["'<](?:[^"' ]*/)?_?${any(stems)}(?:/index)?(?:\\.[a-z]+)?["'>]`,
    stems.length > 0 && `^[ \\t@#]*${IMPORT}[^"'=]{0,200}[ ./:]${any(stems)}(?:[^A-Za-z0-9_"'][^"']*)?$`,
    // The same in a notebook's JSON.
    stems.length > 0 && `(?:"|\\\\n) *(?:from|import)[^"]{0,200}[ .]${any(stems)}[^A-Za-z0-9_]`,
  ]
    .filter(Boolean)
    .join("|");
}

export async function mentions(snapshot: Snapshot, _scope: string, query: MentionQuery): Promise<Mentions> {
  const { tree, graph, view } = snapshot;
  const { except = [] } = query;
  const names = (query.names ?? []).filter((name) => name !== DEFAULT_NAME && !/\p{Cc}/u.test(name));
  const imported = (query.imported ?? []).map((path) => tree.relative(path)).filter(Boolean);
  const leftOut = new Set(except.map((path) => tree.relative(path)));
  const isParsed = (path: string): boolean => graph.byPath.get(path)?.file.isParsed === true;
  // An import of a file with no grammar may have gone unresolved, so every file is a suspect.
  const isForeign = imported.some((path) => isUnparsedSource(baseName(path)));
  const candidates = [...tree.paths].filter(
    (path) =>
      (isForeign || !isParsed(path)) &&
      isProgramText(baseName(path)) &&
      (imported.length > 0 || !STYLESHEET.test(path)) &&
      !leftOut.has(path) &&
      !imported.some((target) => isIn(path, target)),
  );
  const regex = patternFor(names, imported);
  if (candidates.length === 0 || regex === "") return { sites: [], more: 0 };

  const search = { regex, caseSensitive: true, wholeWord: false, multiline: false };
  const { counts } = await view.host.searcher.count(search, "files", tree.top, candidates, view.task);
  const found = [...counts.keys()].map((path) => tree.absolute(path)).sort();
  // In a parsed file, `./cart` means `cart.ts` if there is one, and not `cart.css`.
  const parsedStems = new Set(isForeign ? [...graph.byPath.keys()].map(stemOf) : []);
  const ownStems = imported.filter((path) => !parsedStems.has(stemOf(path)));
  const [inUnparsed, inParsed] = [new RegExp(regex), new RegExp(patternFor(names, imported, ownStems) || "$.")];
  const sites: Mentions["sites"] = [];
  let [looked, shown] = [0, 0];
  for (; looked < found.length && shown < MAX_FILES; looked++) {
    const path = found[looked] as string;
    const bytes = await attempt(() => view.open({ path }, (file) => readAll(file, 10 * LIMITS.parseBytes)));
    if (bytes instanceof ToolError || (bytes && isBinary(bytes))) continue;
    const test = isParsed(tree.relative(path)) ? inParsed : inUnparsed;
    const lines = bytes
      ? (await withCellsShown(path, await decodeFile(bytes)))
          .split("\n")
          .flatMap((text, at) => (test.test(text) ? at + 1 : []))
      : [1];
    for (const line of lines.slice(0, MAX_TERMS)) sites.push({ path, line, isGuess: true });
    if (lines.length > 0) shown++;
  }
  return { sites, more: found.length - looked };
}
