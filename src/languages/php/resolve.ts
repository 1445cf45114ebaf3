/** A class is found by its declaration. Composer's maps settle between namesakes, and tell what should be here. */
import { DeclaredNames, declarersIn, outwards } from "../shared/declared-names.ts";
import { entriesAt, json, stringsAt } from "../shared/manifest-data.ts";
import {
  firstOf,
  folderOf,
  foldersAbove,
  isIn,
  join,
  manifests,
  nearest,
  type Project,
  type Resolver,
  type SourceFile,
  type Target,
} from "../shared/resolver.ts";
import { ROOT } from "./names.ts";

export async function createResolver(project: Project): Promise<Resolver> {
  const declarers = declarersIn(project.sources);
  const declared = new DeclaredNames(declarers, (name) => name.toLowerCase());
  const namespaces = new Set(declarers.flatMap(({ qualified }) => outwards(qualified)));
  const autoloaded = (await manifests(project, /^composer\.json$/)).flatMap(({ folder, text }) =>
    ["autoload", "autoload-dev"].flatMap((section) =>
      ["psr-4", "psr-0"].flatMap((standard) =>
        entriesAt(json(text), section, standard).flatMap(([prefix, paths]) =>
          stringsAt(paths).map((path) => ({ prefix, folder: join(folder, path) })),
        ),
      ),
    ),
  );

  function find({ path }: SourceFile, names: readonly string[]): Target[] | undefined {
    return declared.find("", names, (all) => {
      const own = all.filter(({ file }) => file.path === path);
      const loaded = all.filter(({ file, qualified }) =>
        autoloaded.some(
          ({ prefix, folder }) => qualified.replaceAll(".", "\\").startsWith(prefix) && isIn(file.path, folder),
        ),
      );
      return nearest(path, [own, loaded, all].find(({ length }) => length > 0) ?? [], ({ file }) => file.path).slice(
        0,
        1,
      );
    });
  }

  return {
    resolve(file, { source, form }) {
      if (form !== "use") {
        const folders = source[0] === "." ? [folderOf(file.path)] : foldersAbove(file.path);
        const found = firstOf(
          project,
          folders.map((folder) => join(folder, source)),
        );
        return found ?? (/(^|\/)vendor\//.test(source) ? { package: "vendor" } : undefined);
      }
      const names = source.split("\\");
      // `A\B\C` is no member of a class `A\B`.
      const targets = find(file, names)?.filter((target) => target.names?.length === 1) ?? [];
      if (targets.length > 0 || namespaces.has(names.join("."))) return { targets };
      // Packages of one vendor share a prefix.
      const isOwn = autoloaded.some(({ prefix }) => {
        const depth = Math.min(prefix.split("\\").length, names.length - 1);
        return prefix !== "" && source.startsWith(prefix) && namespaces.has(names.slice(0, depth).join("."));
      });
      return isOwn ? undefined : { package: names.slice(0, Math.max(Math.min(names.length - 1, 2), 1)).join("\\") };
    },
    lookUp(file, _scope, [root = "", ...names]) {
      if (!root.startsWith(ROOT)) return undefined;
      // A function in the namespace `A\B` is no member of the class `A\B`.
      const inSpace = root === ROOT ? undefined : find(file, [...root.split("\\").filter(Boolean), ...names]);
      const targets = inSpace?.[0]?.names?.length === names.length ? inSpace : find(file, names);
      return targets && { targets };
    },
  };
}
