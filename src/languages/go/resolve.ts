/** An import names a folder; the names that are used pick its files. */

import { groupBy } from "../../base/group-by.ts";
import { DeclaredNames } from "../shared/declared-names.ts";
import {
  baseName,
  folderOf,
  isIn,
  join,
  manifests,
  type Project,
  type Resolver,
  type SourceFile,
} from "../shared/resolver.ts";

const isTest = ({ path }: SourceFile): boolean => path.endsWith("_test.go");

export interface GoResolver extends Resolver {
  /** Null for a folder that should be in the project and is not. */
  folderFor(from: string, source: string): string | null | undefined;
  importPathsOf(folder: string): string[];
}

export async function createResolver(project: Project): Promise<GoResolver> {
  const modules = (await manifests(project, /^go\.(mod|work)$/)).flatMap(({ folder, text }) => [
    ...[...text.matchAll(/^\s*module\s+"?([^\s"]+)/gm)].map(([, name = ""]) => ({ name, folder, owner: folder })),
    ...[...text.matchAll(/(\S+)(?: v\S+)?\s*=>\s*(\.\S*)/g)].map(([, name = "", path = ""]) => ({
      name,
      folder: join(folder, path),
      owner: folder,
    })),
  ]);
  modules.sort((a, b) => b.name.length - a.name.length);
  const packages = groupBy(
    project.sources.filter((file) => !isTest(file)),
    ({ path }) => folderOf(path),
  );
  const declared = new DeclaredNames(
    project.sources.flatMap((file) =>
      file.declares.map(([, local]) => ({ file, local, qualified: `${folderOf(file.path)}/.${local}` })),
    ),
  );

  function folderFor(from: string, source: string): string | null | undefined {
    const owners = modules.filter(({ name }) => isIn(source, name));
    const around = modules.filter(({ owner }) => isIn(from, owner));
    const candidates = [
      ...(source[0] === "." ? [join(folderOf(from), source)] : []),
      ...[...owners.filter((module) => around.includes(module)), ...owners].map(({ name, folder }) =>
        join(folder, `.${source.slice(name.length)}`),
      ),
      // The standard library's own module is named std, and its packages have no prefix.
      ...around.flatMap(({ name, owner }) => [
        join(owner, "vendor", source),
        ...(name === "std" ? [join(owner, source)] : []),
      ]),
    ];
    return (
      candidates.find((folder) => packages.has(folder)) ??
      (owners.some(({ folder }) => !folder.startsWith("..")) ? null : undefined)
    );
  }

  const importable = (folder: string): SourceFile[] =>
    packages.get(folder)?.filter(({ space }) => space !== "main") ?? [];
  const outsideName = (source: string): string =>
    source
      .split("/")
      .slice(0, /^[^/]+\./.test(source) ? 3 : undefined)
      .join("/");

  let current: { file: SourceFile; imported: { name: string; source: string; folder?: string | null }[] } | undefined;
  function importedBy(file: SourceFile): NonNullable<typeof current>["imported"] {
    if (current?.file === file) return current.imported;
    const imported = file.imports.map(({ source, name }) => {
      const folder = folderFor(file.path, source);
      const usual = baseName(source.replace(/[/.]v\d+$/, "")).replace(/^go-/, "");
      return {
        source,
        folder,
        name: name ?? (typeof folder === "string" ? importable(folder)[0]?.space : undefined) ?? usual,
      };
    });
    current = { file, imported };
    return imported;
  }

  return {
    folderFor,
    importPathsOf: (wanted) =>
      modules
        .filter(({ folder }) => isIn(wanted, folder))
        .sort((a, b) => b.folder.length - a.folder.length)
        .map(({ name, folder }) => join(name, `./${wanted.slice(folder.length)}`)),
    resolve({ path }, { source, name }) {
      const folder = folderFor(path, source);
      if (folder === undefined) return { package: outsideName(source) };
      return folder === null
        ? undefined
        : { targets: name === "_" ? importable(folder).map(({ path }) => ({ path })) : [] };
    },
    lookUp(file, _scope, names) {
      const own = folderOf(file.path);
      const inFolder = (folder: string, wanted: readonly string[], space?: string): ReturnType<DeclaredNames["find"]> =>
        declared.find(`${folder}/`, wanted, (all) =>
          all.filter(
            ({ file: other }) =>
              (space ? other.space === space : other.space !== "main") &&
              (!isTest(other) || (isTest(file) && folder === own)),
          ),
        );
      for (const { name, source, folder } of importedBy(file)) {
        if (name !== names[0] && name !== ".") continue;
        const targets =
          typeof folder === "string" ? inFolder(folder, name === "." ? names : names.slice(1)) : undefined;
        if (targets) return { targets, isImported: true };
        if (name !== ".") return folder === undefined ? { package: outsideName(source) } : undefined;
      }
      const targets = inFolder(own, names, file.space);
      return targets && { targets };
    },
  };
}
