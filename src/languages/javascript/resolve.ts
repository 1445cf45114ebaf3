/** TypeScript's way of resolving, which takes in Node's. It needs nothing installed or built. */

import { isBuiltin } from "node:module";
import { exports as exported, imports as imported, type Package } from "resolve.exports";
import { groupBy } from "../../base/group-by.ts";
import type { Import } from "../shared/facts.ts";
import { at, entriesAt, json, stringsAt } from "../shared/manifest-data.ts";
import {
  folderOf,
  foldersAbove,
  isIn,
  join,
  manifests,
  nearest,
  type Project,
  type Resolution,
  type Resolver,
  type SourceFile,
} from "../shared/resolver.ts";
import type { Alias } from "./aliases.ts";
import { aliasesIn } from "./aliases.ts";
import { mappedPaths, type Tsconfig, Tsconfigs } from "./tsconfig.ts";

interface Manifest {
  folder: string;
  data: unknown;
}

const TYPESCRIPT = /\.([cm]?tsx?|vue|svelte)$/;
const TYPED_FIRST = [".ts", ".tsx", ".d.ts", ".js", ".jsx", ".json", ".vue"];
const PLAIN_FIRST = [".js", ".jsx", ".json", ".ts", ".tsx", ".d.ts", ".mjs", ".cjs", ".vue"];
const USUAL_OUTPUT = /^(dist|lib|build|out|esm|cjs)(\/(esm|cjs|es|dts|types|src))?\//;

function packageAndRest(specifier: string): [string, string] {
  const [, name = specifier, rest = ""] = /^((?:@[^/]+\/)?[^/]+)(.*)$/.exec(specifier) ?? [];
  return [name, rest];
}

class ModuleResolver implements Resolver {
  readonly configs: Tsconfigs;
  readonly #paths: ReadonlySet<string>;
  readonly #byFolder: Map<string, Manifest>;
  readonly #byName: Map<string, Manifest[]>;
  readonly #aliases: readonly Alias[];
  #current?: {
    file: SourceFile;
    config?: Tsconfig;
    isTyped: boolean;
    found: Map<string, string | Resolution | undefined>;
  };

  constructor(project: Project, packages: Manifest[], aliases: readonly Alias[]) {
    this.#aliases = aliases;
    this.#paths = project.paths;
    this.#byFolder = new Map(packages.map((manifest) => [manifest.folder, manifest]));
    this.#byName = groupBy(packages, ({ data }) => String(at(data, "name")));
    this.configs = new Tsconfigs(project, (specifier, from) => {
      const [name, rest] = packageAndRest(specifier);
      const own = nearest(from, this.#byName.get(name) ?? [], ({ folder }) => folder).map(({ folder }) => folder);
      return [...own, ...foldersAbove(from).map((folder) => join(folder, "node_modules", name))].map((folder) =>
        join(folder, `.${rest}`),
      );
    });
  }

  resolve(file: SourceFile, { source, form, name }: Import): Resolution | undefined {
    if (this.#current?.file !== file)
      this.#current = {
        file,
        config: this.configs.governing(file.path),
        isTyped: TYPESCRIPT.test(file.path),
        found: new Map(),
      };
    const { found } = this.#current;
    const key = `${form} ${source}`;
    const specifier = (form === "beside" ? "./" : "") + source.replace(/(?<=.)\?.*/, "");
    if (!found.has(key)) found.set(key, this.#find(file.path, specifier, form === "require"));
    const path = found.get(key);
    return typeof path === "string" ? { targets: [{ path, names: name === undefined ? [] : [name] }] } : path;
  }

  #find(from: string, specifier: string, isRequired: boolean): string | Resolution | undefined {
    const config = this.#current?.config;
    if (/^\.\.?(\/|$)/.test(specifier)) {
      const path = join(folderOf(from), specifier);
      const root = config?.rootDirs?.filter((folder) => isIn(path, folder)).sort((a, b) => b.length - a.length)[0];
      const siblings =
        root === undefined
          ? []
          : (config?.rootDirs ?? []).map((folder) => join(folder, `./${path.slice(root.length)}`));
      return this.#first([path, ...siblings], /(^|\/)\.{0,2}$/.test(specifier)) ?? this.#sourceOf(path);
    }
    const { targets, isAlias } = mappedPaths(config ?? {}, specifier);
    const mapped = this.#first([
      ...targets,
      ...(config?.baseUrl === undefined ? [] : [join(config.baseUrl, specifier)]),
    ]);
    if (mapped !== undefined) return mapped;
    const alias = this.#aliases.find(({ folder, name }) => isIn(from, folder) && isIn(specifier, name));
    const replaced = alias ? alias.target + specifier.slice(alias.name.length) : specifier;
    return alias?.isPath ? this.#first([join(`./${replaced}`)]) : this.#inPackages(from, replaced, isRequired, isAlias);
  }

  #inPackages(from: string, specifier: string, isRequired: boolean, isAlias: boolean): string | Resolution | undefined {
    if (isBuiltin(specifier)) return { package: `node:${packageAndRest(specifier.replace("node:", ""))[0]}` };
    const around = foldersAbove(from).flatMap((folder) => this.#byFolder.get(folder) ?? []);
    if (specifier[0] === "#") return around[0] && this.#subpathImport(from, around[0], specifier, isRequired);
    const [given, rest] = packageAndRest(specifier.replace(/^npm:/, ""));
    const [range] = around.flatMap(({ data }) =>
      entriesAt(data).flatMap(([key, list]) => (/ependencies$/.test(key) ? stringsAt(list, given) : [])),
    );
    const [, protocol, other] = /^(npm|workspace):((?:@[^/]+\/)?[a-z][^@]*)/.exec(range ?? "") ?? [];
    const name = other ?? given.replace(/(?<=.)@.*/, "");
    const [local] = nearest(from, this.#byName.get(name) ?? [], ({ folder }) => folder);
    // Under another name, a package takes its own last release from the registry.
    if (local && protocol === "npm" && around.includes(local)) return { package: name };
    if (local) return this.#inPackage(local, `.${rest}`, isRequired);
    return range === undefined && (isAlias || /^(@\/|[~/])/.test(specifier)) ? undefined : { package: name };
  }

  #subpathImport(
    from: string,
    manifest: Manifest,
    specifier: string,
    isRequired: boolean,
  ): string | Resolution | undefined {
    const targets = this.#mapped(imported, manifest, specifier, isRequired);
    const other = targets.find((target) => /^[@\w]/.test(target));
    return this.#entry(manifest, targets) ?? (other && this.#find(from, other, isRequired));
  }

  #inPackage(manifest: Manifest, subpath: string, isRequired: boolean): string | undefined {
    const { data } = manifest;
    if (at(data, "exports")) return this.#entry(manifest, this.#mapped(exported, manifest, subpath, isRequired));
    return this.#entry(manifest, subpath === "." ? [...this.#mainsOf(manifest), "index", "src/index"] : [subpath]);
  }

  #mainsOf({ data }: Manifest): string[] {
    const fields = this.#current?.isTyped ? ["typings", "types", "main", "module"] : ["main", "module", "types"];
    return fields.flatMap((field) => stringsAt(data, field));
  }

  #mapped(map: typeof exported | typeof imported, { data }: Manifest, entry: string, isRequired: boolean): string[] {
    const custom = this.#current?.config?.customConditions ?? [];
    const tries = [this.#current?.isTyped ? ["types", ...custom] : custom, custom];
    return [isRequired, !isRequired].flatMap((require) =>
      tries.flatMap((conditions) => {
        try {
          return map({ name: "-", ...(data as object) } as Package, entry, { require, conditions }) ?? [];
        } catch {
          // The library throws for an entry that is not offered.
          return [];
        }
      }),
    );
  }

  /** A package's entry often names what its build will write. */
  #entry({ folder }: Manifest, targets: readonly string[]): string | undefined {
    for (const path of targets.map((target) => join(folder, target))) {
      const inside = path.slice(folder.length).replace(/^\//, "");
      const found =
        this.#sourceOf(path) ??
        this.#first([path]) ??
        this.#first(
          ["src/", ""].map((source) =>
            join(folder, inside.replace(USUAL_OUTPUT, source).replace(/(\.d)?\.[cm]?[jt]s$/, "")),
          ),
        );
      if (found !== undefined) return found;
    }
    return undefined;
  }

  #sourceOf(output: string): string | undefined {
    for (const { outDir, declarationDir, rootDir, folder } of this.configs.byPath.values()) {
      const built = [declarationDir, outDir].find((each) => each && isIn(output, each));
      if (built === undefined) continue;
      const rest = `.${output.slice(built.length).replace(/\.d\.([cm]?)ts$/, ".$1js")}`;
      const found = this.#first(
        (rootDir === undefined ? [join(folder, "src"), folder] : [rootDir]).map((root) => join(root, rest)),
      );
      if (found !== undefined) return found;
    }
    return undefined;
  }

  #first(paths: readonly string[], isFolder = false): string | undefined {
    for (const path of paths) {
      const manifest = this.#byFolder.get(path);
      const mains = manifest
        ? this.#mainsOf(manifest).flatMap((main) => [join(path, main), join(path, main, "index")])
        : [];
      for (const stem of [...(isFolder ? [] : [path]), ...mains, join(path, "index")]) {
        const found = this.#spellings(stem).find((candidate) => this.#paths.has(candidate));
        if (found !== undefined) return found;
      }
    }
    return undefined;
  }

  #spellings(path: string): string[] {
    const isTyped = this.#current?.isTyped;
    const [, stem, variant] = /^(.*)\.([cm]?)jsx?$/.exec(path) ?? [];
    const typed = stem === undefined ? [] : [`${stem}.${variant}ts`, `${stem}.${variant}tsx`, `${stem}.d.${variant}ts`];
    const extended = (isTyped ? TYPED_FIRST : PLAIN_FIRST).map((extension) => path + extension);
    return [
      ...(isTyped ? [...typed, path] : [path, ...typed]),
      ...(stem === undefined ? [] : [`${stem}.jsx`]),
      ...extended,
    ];
  }
}

export async function createResolver(project: Project): Promise<Resolver> {
  const packages = (await manifests(project, /^package\.json$/)).map(({ folder, text }) => ({
    folder,
    data: json(text),
  }));
  const resolver = new ModuleResolver(project, packages, await aliasesIn(project));
  await resolver.configs.load();
  return resolver;
}
