/** Mends imports that name a file by its path, in the style that each has: relative or by an alias, with or without an ending. */

import { join } from "node:path";
import type { Splice } from "../../text/edits/editable-text.ts";
import type { Import } from "./facts.ts";
import type { MovedFile, Mover, Moving } from "./mover.ts";
import { importsIn, relativePath, targetOf, Unmendable } from "./mover.ts";
import { baseName, folderOf, foldersAbove, isIn } from "./resolver.ts";

export interface ImportSite {
  wanted: Import;
  start: number;
}

const INDEX_FILE = /^(index|init)$/;
const SCRIPT_ENDINGS: Record<string, string> = { ".mts": ".mjs", ".cts": ".cjs", ".ts": ".js", ".tsx": ".js" };

const endingOf = (path: string): string => /(\.d)?\.[^./]+$/.exec(baseName(path).slice(1))?.[0] ?? "";
const withoutEnding = (path: string): string => path.slice(0, path.length - endingOf(path).length);

/** The target's path as the import spells it, and the ways to spell the new one, the most alike first. */
function spellings(source: string, target: string, next: string): [old: string, choices: string[]] {
  const [last, stem, newStem] = [baseName(source), withoutEnding(target), withoutEnding(next)];
  const bare = INDEX_FILE.test(baseName(newStem)) ? [folderOf(next), newStem] : [newStem];
  if (last === baseName(target)) return [target, [next]];
  if (last === baseName(stem)) return [stem, [...(INDEX_FILE.test(last) ? bare.toReversed() : bare), next]];
  if (withoutEnding(last) !== baseName(stem)) return [folderOf(target), [...bare, next]];
  const ending =
    endingOf(next) === endingOf(target) ? endingOf(last) : (SCRIPT_ENDINGS[endingOf(next)] ?? endingOf(next));
  return [stem + endingOf(last), [newStem + ending, next]];
}

function* candidates(
  source: string,
  { file, movedFile, language }: MovedFile,
  target: string,
  { after, moved }: Moving,
  needsDot: boolean,
): Generator<string> {
  const [old, choices] = spellings(source, target, moved(target));
  const isRelative =
    /^\.\.?(\/|$)/.test(source) || (language.name !== "Lua" && join(folderOf(file.path), source) === old);
  const [typed, real] = [source.replace(/\/$/, "").split("/"), old.split("/")];
  const slash = source.endsWith("/") && choices[0] === folderOf(moved(target)) ? "/" : "";
  // What comes before the names that both share stands for a folder, as an alias or a search path does.
  for (let shared = 1; !isRelative && shared <= typed.length && typed.at(-shared) === real.at(-shared); shared++) {
    const base = real.slice(0, -shared).join("/");
    for (const folder of new Set([base, moved(base)]))
      for (const choice of choices.filter((each) => isIn(each, folder)))
        yield [...typed.slice(0, -shared), relativePath(folder, choice)]
          .filter((part, at) => part || at === 0)
          .join("/");
  }
  // Two packages may be built and installed apart, so a name does not turn into a path between them.
  const packageOf = (path: string): string | undefined =>
    foldersAbove(path).find((folder) => after.project.paths.has(join(folder, "package.json")));
  if (!isRelative && packageOf(movedFile.path) !== packageOf(moved(target))) return;
  const hasDot = source.startsWith("./") || needsDot;
  for (const choice of choices) {
    const path = relativePath(folderOf(movedFile.path), choice) || ".";
    const named =
      /(^|\/)\.\.?$/.test(path) && choice !== folderOf(moved(target)) ? `${path}/../${baseName(choice)}` : path;
    yield (hasDot && !/^\.\.?(\/|$)/.test(named) ? `./${named}` : named) + slash;
  }
}

interface PathStyle {
  /** The resolver finds only what the compiler would, so an import that still resolves is left alone. */
  isExact?: boolean;
  /** A relative path must start with a dot. */
  needsDot?: boolean;
}

export function mendPaths(
  sites: readonly ImportSite[],
  file: MovedFile,
  moving: Moving,
  { isExact, needsDot = false }: PathStyle = {},
): Splice[] {
  const { before, after, moved } = moving;
  const splices = new Map<number, Splice>();
  for (const { wanted, start } of sites) {
    const target = targetOf(before.resolver.resolve(file.file, wanted));
    if (target === undefined) continue;
    const [source = "", query = ""] = wanted.source.split(/(?<=.)(?=\?)/, 2);
    const isDotted = file.language.name === "Lua" && wanted.form !== "file" && !source.includes("/");
    const leadsThere = (text: string): boolean =>
      targetOf(after.resolver.resolve(file.movedFile, { ...wanted, source: text + query })) === moved(target);
    const isUnmoved = moved(target) === target && file.file.path === file.movedFile.path;
    // From another folder, a relative path may still lead there, but by a detour.
    const isDetour =
      source.startsWith(".") &&
      folderOf(file.file.path) !== folderOf(file.movedFile.path) &&
      relativePath(folderOf(file.file.path), target) !== relativePath(folderOf(file.movedFile.path), moved(target));
    if (((isExact && !isDetour) || isUnmoved) && leadsThere(source)) continue;
    const all = [...candidates(isDotted ? source.replaceAll(".", "/") : source, file, target, moving, needsDot)];
    const keeps =
      moved(target) === target && !source.startsWith(".") && join(folderOf(file.file.path), source) !== target;
    const text = [...(keeps ? [source] : []), ...all]
      .map((each) => (isDotted ? each.replaceAll("/", ".") : each))
      .find(leadsThere);
    if (text === undefined || start < 0 || /["'`\\\n]/.test(text))
      throw new Unmendable(wanted.line, `no spelling of ${source} would lead to ${moved(target)}`);
    if (text !== source) splices.set(start, { start, end: start + source.length, text });
  }
  return [...splices.values()].sort((a, b) => a.start - b.start);
}

export function sitesIn(file: MovedFile): ImportSite[] {
  return importsIn(file).map(({ wanted, node }) => {
    const quoted = Math.max(...['"', "'", "<"].map((quote) => node.text.lastIndexOf(quote + wanted.source)));
    const at = quoted >= 0 ? quoted + 1 : node.text.lastIndexOf(wanted.source);
    return { wanted, start: at < 0 ? -1 : node.start + at };
  });
}

export const MOVER: Mover = { mend: (file, moving) => mendPaths(sitesIn(file), file, moving) };
