import { DeclaredNames, type Declarer, declarersIn, outwards } from "../shared/declared-names.ts";
import {
  baseName,
  firstOf,
  folderOf,
  foldersAbove,
  isIn,
  join,
  manifests,
  type Project,
  type Resolver,
} from "../shared/resolver.ts";

const squeezed = (name: string): string => name.toLowerCase().replace(/[_-]/g, "");

/** Many files open a module. Its home is the one that an autoloader would take: `a/foo_bar.rb` for `A::FooBar`. */
function homeOf(all: Declarer[]): Declarer[] {
  const names = all[0]?.qualified.split(".") ?? [];
  const endingIn = (count: number): Declarer[] =>
    all.filter(({ file }) => squeezed(`/${file.path}`).endsWith(squeezed(`/${names.slice(-count).join("/")}.rb`)));
  const [home] = [endingIn(names.length), endingIn(1)].filter(({ length }) => length > 0);
  return home ?? (all.length === 1 ? all : []);
}

export async function createResolver(project: Project): Promise<Resolver> {
  const declared = new DeclaredNames(declarersIn(project.sources));
  const homes = new Map<Declarer[], Declarer[]>();
  const gems = await manifests(project, /\.gemspec$|^Gemfile$/);
  const stated = gems.flatMap(({ folder, text }) => [
    ...[...(/require_paths?\s*=\s*(?:%w)?(.*)/.exec(text)?.[1] ?? "").matchAll(/[\w./-]+/g)].map(([path]) =>
      join(folder, path),
    ),
    ...[...text.matchAll(/\bpath(?::|\s*=>)\s*["']([^"']+)/g)].map(([, path = ""]) => join(folder, path, "lib")),
    join(folder, "lib"),
  ]);
  const loadPath = [...new Set([...stated, "lib", ""])];
  const folders = new Set(project.sources.flatMap(({ path }) => foldersAbove(path)));
  const spellings = (stem: string): string[] => [`${stem}.rb`, stem];

  return {
    resolve({ path }, { source, form }) {
      if (form === "relative") return firstOf(project, spellings(join(folderOf(path), source)));
      // Test runners put these on the load path.
      const around = foldersAbove(path).filter((folder) => /^(test|spec|lib)$/.test(baseName(folder)));
      const own = loadPath.filter((root) => root !== "" && isIn(path, folderOf(root)));
      const found = firstOf(
        project,
        [...own, ...around, ...loadPath].flatMap((root) => spellings(join(root, source))),
      );
      const [top = ""] = source.split("/");
      const isOwn = top[0] === "." || (top !== source && own.some((root) => folders.has(join(root, top))));
      return found ?? (isOwn && !source.endsWith(".so") ? undefined : { package: top });
    },
    lookUp(_file, scope, names) {
      if (!/^\p{Lu}/u.test(names[0] ?? "")) return undefined;
      const choose = (all: Declarer[]): Declarer[] =>
        homes.get(all) ?? (homes.set(all, homeOf(all)).get(all) as Declarer[]);
      for (const space of outwards(scope)) {
        if (!declared.find(space, names.slice(0, 1), (all) => all.slice(0, 1))) continue;
        return { targets: declared.find(space, names, choose) ?? [] };
      }
      return undefined;
    },
  };
}
