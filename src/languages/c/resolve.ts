/** Includes, by the compiler's flags where the project states them, and else by a guess. */

import { groupBy } from "../../base/group-by.ts";
import { entriesAt, json, stringsAt } from "../shared/manifest-data.ts";
import {
  firstOf,
  folderOf,
  foldersAbove,
  join,
  manifests,
  nearest,
  type Project,
  type Resolver,
  suffixFinder,
} from "../shared/resolver.ts";

interface SearchPath {
  quoted: string[];
  angled: string[];
}

const FLAG = /^(-iquote|-I|-isystem|-idirafter)(.*)$/;

function searchPathOf(words: readonly string[], place: (path: string) => string): SearchPath {
  const flags = words.flatMap((word, index) => {
    const [, flag, folder] = FLAG.exec(word) ?? [];
    return flag ? [{ flag, folder: place(folder || (words[index + 1] ?? "")) }] : [];
  });
  const given = (...wanted: string[]): string[] =>
    wanted.flatMap((name) => flags.filter(({ flag }) => flag === name).map(({ folder }) => folder));
  return { quoted: given("-iquote"), angled: given("-I", "-isystem", "-idirafter") };
}

/** By file, or by folder for compile_flags.txt. */
async function statedPaths(project: Project): Promise<Map<string, SearchPath>> {
  const top = `${project.folder.replaceAll("\\", "/")}/`;
  const placer = (base: string) => (given: string) => {
    const path = given.replaceAll("\\", "/");
    if (!/^(\w:)?\//.test(path)) return join(base, path);
    return `${join(path)}/`.startsWith(top) ? join(path).slice(top.length) : path;
  };
  const stated = new Map<string, SearchPath>();
  for (const { folder, text } of await manifests(project, /^compile_flags\.txt$/))
    stated.set(
      folder,
      searchPathOf(
        text.split(/\r?\n/).map((line) => line.trim()),
        placer(folder),
      ),
    );
  // Build tools write the database into a folder that is ignored.
  const databases = [...project.paths].filter((path) => path.endsWith("compile_commands.json")).sort();
  for (const database of new Set([...databases, "compile_commands.json", "build/compile_commands.json"])) {
    for (const [, entry] of entriesAt(json(await project.read(database)))) {
      const inside = placer(placer(folderOf(database))(stringsAt(entry, "directory")[0] ?? ""));
      const place = (path: string): string => placer("")(inside(path));
      const typed = stringsAt(entry, "command")[0]?.match(/("[^"]*"|'[^']*'|\S)+/g) ?? [];
      const words = [...stringsAt(entry, "arguments"), ...typed.map((word) => word.replace(/["']/g, ""))];
      for (const file of stringsAt(entry, "file")) stated.set(place(file), searchPathOf(words, place));
    }
  }
  return stated;
}

export async function createResolver(project: Project): Promise<Resolver> {
  const stated = await statedPaths(project);
  const everyStated = [...new Set([...stated.values()].flatMap(({ quoted, angled }) => [...quoted, ...angled]))];
  const endingIn = suffixFinder(project);
  const modules = groupBy(
    project.sources.filter(({ declares }) => declares.length > 0),
    ({ declares }) => declares[0]?.[0] ?? "",
  );

  /** A bare `<name.h>` is likelier the system's than one deep in the project, unless that is in an include folder. */
  function guess(from: string, source: string, isAngled: boolean): string[] {
    const tail = source.replace(/^(\.\.?\/)+/, "");
    const all = endingIn(tail).filter((path) => path !== from);
    const isOffered = (path: string): boolean => /(^|\/)(include|inc|src|lib)\/$|^$/.test(path.slice(0, -tail.length));
    const likely = isAngled && !tail.includes("/") ? all.filter(isOffered) : all;
    return nearest(from, likely, (path) => path).sort(
      (a, b) => Number(isOffered(b)) - Number(isOffered(a)) || a.length - b.length,
    );
  }

  return {
    resolve({ path }, { source, form }) {
      if (form === "module") {
        const targets = modules.get(source)?.map(({ path }) => ({ path }));
        return targets ? { targets } : source.includes(":") ? undefined : { package: source };
      }
      const isAngled = form === "angles";
      const above = foldersAbove(path);
      const own = stated.get(path) ?? above.map((folder) => stated.get(folder)).find(Boolean);
      // A header has no flags of its own: it gets those of whatever includes it.
      const listed = own ? [...(isAngled ? [] : own.quoted), ...own.angled] : everyStated;
      const guessed = own ? [] : [...above.map((folder) => join(folder, "include")), "", ...(isAngled ? [] : above)];
      const candidates = [...(isAngled ? [] : [folderOf(path)]), ...listed, ...guessed].map((folder) =>
        join(folder, source),
      );
      const found =
        firstOf(
          project,
          candidates.filter((candidate) => candidate !== path),
        ) ?? (own || (isAngled && stated.size > 0) ? undefined : firstOf(project, guess(path, source, isAngled)));
      return found ?? (isAngled ? { package: source.split("/")[0] as string } : undefined);
    },
  };
}
