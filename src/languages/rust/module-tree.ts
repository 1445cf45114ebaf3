/** The modules of each crate, from its root file down through its `mod` items. */
import { at, entriesAt, stringsAt, toml } from "../shared/manifest-data.ts";
import {
  baseName,
  folderOf,
  foldersAbove,
  join,
  manifests,
  type Project,
  type SourceFile,
} from "../shared/resolver.ts";

export interface Module {
  file: SourceFile;
  /** Its dotted name in its file; empty for the file itself. */
  inline: string;
  parent?: Module;
  children: Map<string, Module>;
}

export interface Package {
  /** The library's root file. */
  library: string;
  /** By the name that code uses: the name of each package that it depends on, and its own. */
  uses: Map<string, string>;
}

const crateName = (name: string): string => name.replaceAll("-", "_");
const USUAL_ROOT = /(^|\/)(src\/(lib|main)|build|(src\/bin|tests|examples|benches)\/([^/]+|[^/]+\/main))\.rs$/;

export class ModuleTree {
  /** By the file's path, then the inline module's name. */
  readonly #modules = new Map<string, Map<string, Module>>();
  readonly #files: Map<string, SourceFile>;
  readonly #byFolder = new Map<string, Package>();
  readonly #byName = new Map<string, Package>();

  private constructor(project: Project) {
    this.#files = new Map(project.sources.map((file) => [file.path, file]));
  }

  static async of(project: Project): Promise<ModuleTree> {
    const tree = new ModuleTree(project);
    const stated: string[] = [];
    for (const { folder, text } of await manifests(project, /^Cargo\.toml$/))
      stated.push(...tree.#addPackage(folder, toml(text)));
    const paths = project.sources.map(({ path }) => path);
    const libraries = [...tree.#byFolder.values()].map(({ library }) => library);
    // What no root reaches is taken as a root itself, shallowest first.
    const rest = paths.toSorted(
      (a, b) => a.split("/").length - b.split("/").length || Number(isModRs(b)) - Number(isModRs(a)),
    );
    for (const path of [...libraries, ...stated, ...paths.filter((each) => USUAL_ROOT.test(each)), ...rest])
      tree.#grow(path, undefined, true);
    return tree;
  }

  packageOf(path: string): Package | undefined {
    return foldersAbove(path).flatMap((folder) => this.#byFolder.get(folder) ?? [])[0];
  }

  library(name: string): Module | undefined {
    return this.#modules.get(this.#byName.get(name)?.library ?? "")?.get("");
  }

  /** The innermost module around a scope. */
  moduleAt({ path }: SourceFile, scope = ""): Module {
    const modules = this.#modules.get(path) as Map<string, Module>;
    let name = scope;
    while (!modules.has(name)) name = name.slice(0, Math.max(name.lastIndexOf("."), 0));
    return modules.get(name) as Module;
  }

  /** Returns the root files that the manifest names. */
  #addPackage(folder: string, data: unknown): string[] {
    const [name] = stringsAt(data, "package", "name");
    if (name === undefined) return [];
    const tables = [data, ...entriesAt(data, "target").map(([, table]) => table)];
    const dependencies = tables.flatMap((table) =>
      ["", "dev-", "build-"].flatMap((sort) => entriesAt(table, `${sort}dependencies`)),
    );
    const uses = new Map(
      dependencies.map(([key, value]) => [crateName(key), crateName(stringsAt(value, "package")[0] ?? key)]),
    );
    const own = stringsAt(data, "lib", "name")[0] ?? crateName(name);
    const added = {
      library: join(folder, stringsAt(data, "lib", "path")[0] ?? "src/lib.rs"),
      uses: uses.set(own, own),
    };
    this.#byFolder.set(folder, added);
    this.#byName.set(crateName(name), added).set(own, added);
    return ["bin", "test", "example", "bench"].flatMap((sort) =>
      entriesAt(at(data, sort)).flatMap(([, target]) => stringsAt(target, "path").map((path) => join(folder, path))),
    );
  }

  /** `ownsFolder` is set where the file's modules are beside it, and not in a folder of its name. */
  #grow(path: string, parent: Module | undefined, ownsFolder: boolean): Module | undefined {
    const file = this.#files.get(path);
    if (!file || this.#modules.has(path)) return this.#modules.get(path)?.get("");
    const top: Module = { file, inline: "", parent, children: new Map() };
    const modules = new Map([["", top]]);
    this.#modules.set(path, modules);
    for (const [inline] of file.declares) {
      const outer = this.moduleAt(file, inline);
      if (outer.inline === inline) continue;
      const module = { file, inline, parent: outer, children: new Map() };
      outer.children.set(inline.slice(inline.lastIndexOf(".") + 1), module);
      modules.set(inline, module);
    }
    for (const { form, source, name = "", scope } of file.imports) {
      if (form !== "path" && !form?.endsWith("mod")) continue;
      const outer = this.moduleAt(file, scope);
      const folder = join(ownsFolder || isModRs(path) ? folderOf(path) : path.slice(0, -3), ...outer.inline.split("."));
      const candidates =
        form === "path"
          ? [join(outer.inline ? folder : folderOf(path), source)]
          : [folder, path.slice(0, -3)].flatMap((each) => [join(each, `${source}.rs`), join(each, source, "mod.rs")]);
      const child = this.#grow(candidates.find((each) => this.#files.has(each)) ?? "", outer, form === "path");
      if (child) outer.children.set(outer.children.has(name) ? `${name} ${source}` : name, child);
    }
    return top;
  }
}

function isModRs(path: string): boolean {
  return baseName(path) === "mod.rs";
}
