import { at, entriesAt, stringsAt, toml } from "../shared/manifest-data.ts";
import {
  baseName,
  folderOf,
  foldersAbove,
  isIn,
  join,
  manifests,
  type Project,
  type Resolution,
  type Resolver,
  type SourceFile,
} from "../shared/resolver.ts";

const ENDINGS = ["/__init__.py", ".py", "/__init__.pyi", ".pyi", ".pyx", ".pyw"];

export const MANIFEST = /^(pyproject\.toml|setup\.(cfg|py))$/;

export function rootsIn(manifest: string, text: string): string[] {
  if (!manifest.endsWith(".toml"))
    return [
      ...text.matchAll(/(?:^\s*where\s*=|^\s+=|package_dir\s*=\s*(?:=|\{\s*(?:""|'')\s*:))\s*["']?([\w./-]+)/gm),
    ].map(([, path]) => path as string);
  const tool = at(toml(text), "tool");
  return [
    ...stringsAt(tool, "setuptools", "packages", "find", "where"),
    ...stringsAt(tool, "setuptools", "package-dir", ""),
    ...stringsAt(tool, "pytest", "ini_options", "pythonpath"),
    ...stringsAt(tool, "maturin", "python-source"),
    ...stringsAt(tool, "pdm", "build", "package-dir"),
    ...stringsAt(tool, "hatch", "build", "targets", "wheel", "packages").map(folderOf),
    ...entriesAt(tool, "poetry", "packages").flatMap(([, entry]) => stringsAt(entry, "from")),
  ];
}

export interface PythonResolver extends Resolver {
  /** The paths, less their endings, that a module may have. None if it is from outside. */
  stemsOf(file: Pick<SourceFile, "path">, module: string): string[];
  fileOf(stem: string): string | undefined;
  /** Where the file's own top package is, then the roots of the projects around it, then all others. */
  searchPath(path: string): string[];
  hasFolder(path: string): boolean;
}

export async function createResolver(project: Project): Promise<PythonResolver> {
  const { paths } = project;
  const folders = new Set(project.sources.flatMap(({ path }) => foldersAbove(path)));
  const isPackage = (folder: string): boolean =>
    paths.has(join(folder, "__init__.py")) || paths.has(join(folder, "__init__.pyi"));
  const declared = (await manifests(project, MANIFEST)).flatMap(({ path, folder, text }) =>
    [...rootsIn(path, text), "", "src"].map((root) => ({ owner: folder, root: join(folder, root) })),
  );
  const roots = [...declared, { owner: "", root: "" }, { owner: "", root: "src" }].filter(
    ({ root }) => folders.has(root) && !isPackage(root),
  );
  const ownName = isPackage("") ? baseName(project.folder.replaceAll("\\", "/")) : undefined;

  const fileOf = (stem: string): string | undefined =>
    ENDINGS.map((ending) => (stem + ending).replace(/^\//, "")).find((path) => paths.has(path));

  const searchPaths = new Map<string, string[]>();
  function searchPath(path: string): string[] {
    const known = searchPaths.get(folderOf(path));
    if (known) return known;
    const above = foldersAbove(path);
    const own = above[above.findLastIndex(isPackage) + 1];
    const around = roots.filter(({ owner }) => isIn(path, owner)).sort((a, b) => b.owner.length - a.owner.length);
    const found = [...new Set([own ?? [], [...around, ...roots].map(({ root }) => root)].flat())];
    searchPaths.set(folderOf(path), found);
    return found;
  }

  function stemsOf({ path }: Pick<SourceFile, "path">, module: string): string[] {
    const [, dots = "", name = ""] = /^(\.*)(.*)$/.exec(module) ?? [];
    const [top = "", ...rest] = name.split(".");
    if (dots) return [join(folderOf(path), "../".repeat(dots.length - 1), top, ...rest)];
    if (top === ownName) return [join("", ...rest)];
    const tops = searchPath(path).map((root) => join(root, top));
    const regular = tops.find(fileOf);
    return (regular ? [regular] : tops.filter((stem) => folders.has(stem))).map((stem) => join(stem, ...rest));
  }

  function resolve(file: SourceFile, { source, name }: { source: string; name?: string }): Resolution | undefined {
    const stems = stemsOf(file, source);
    for (const stem of stems) {
      // On a disk that ignores case too, `Thing` is not `thing.py`.
      const submodule = name === undefined || !folders.has(stem) ? undefined : fileOf(join(stem, name));
      const path = submodule ?? fileOf(stem);
      if (path) return { targets: [{ path, names: submodule || name === undefined ? [] : [name] }] };
    }
    if (stems.some((stem) => folders.has(join(stem, name ?? "")))) return { targets: [] };
    const [top = ""] = source.split(".");
    return top === "" || stemsOf(file, top).some(fileOf) ? undefined : { package: top };
  }

  return {
    resolve,
    stemsOf,
    fileOf,
    searchPath,
    hasFolder: (path) => folders.has(path),
    lookUp(file, _scope, names) {
      if (!file.imports.some(({ source, name }) => name === undefined && source.startsWith(`${names[0]}.`)))
        return undefined;
      for (let count = names.length; count > 0; count--) {
        const found = resolve(file, { source: names.slice(0, count).join(".") });
        if (found && "package" in found) return found;
        if (found?.targets[0]) return { targets: [{ path: found.targets[0].path, names: names.slice(count) }] };
      }
      return undefined;
    },
  };
}
