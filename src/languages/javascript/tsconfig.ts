/** The parts of tsconfig.json and jsconfig.json that decide where an import leads. */
import { type GlobSet, globSet } from "../../text/glob.ts";
import { at, entriesAt, json, stringsAt } from "../shared/manifest-data.ts";
import { baseName, folderOf, foldersAbove, join, type Project } from "../shared/resolver.ts";

/** Folders and targets are relative to the project. */
export interface Settings {
  baseUrl?: string;
  paths?: { folder: string; patterns: [string, string[]][] };
  rootDirs?: string[];
  rootDir?: string;
  outDir?: string;
  declarationDir?: string;
  customConditions?: string[];
  include?: string[];
  exclude?: string[];
  files?: string[];
}

export interface Tsconfig extends Settings {
  folder: string;
  references: string[];
  includes(path: string): boolean;
}

const MAX_EXTENSIONS = 20;

function matcher(patterns: readonly string[]): (path: string) => boolean {
  const usable = patterns.filter((pattern) => pattern.length < 200 && !/[{[\\]/.test(pattern));
  const set: GlobSet = globSet(usable.flatMap((pattern) => [`/${pattern}`, `/${join(pattern, "**")}`]));
  return (path) => set.match(path.split("/").slice(0, -1), baseName(path), false) !== undefined;
}

export class Tsconfigs {
  readonly byPath = new Map<string, Tsconfig>();
  readonly #project: Project;
  readonly #inPackage: (specifier: string, from: string) => string[];

  /** `inPackage` gives the paths that a package's name, with a path in it, may stand for. */
  constructor(project: Project, inPackage: (specifier: string, from: string) => string[]) {
    this.#project = project;
    this.#inPackage = inPackage;
  }

  async load(): Promise<void> {
    const waiting = [...this.#project.paths].filter((path) => /^[tj]sconfig(\..+)?\.json$/.test(baseName(path))).sort();
    for (const path of waiting) {
      if (this.byPath.has(path)) continue;
      const folder = folderOf(path);
      const settings = await this.#settings(path, folder, { left: MAX_EXTENSIONS });
      const references = entriesAt(json(await this.#project.read(path)), "references")
        .flatMap(([, reference]) => stringsAt(reference, "path"))
        .map((target) => join(folder, target, target.endsWith(".json") ? "" : "tsconfig.json"));
      const included = matcher(settings.include ?? (settings.files ? [] : [folder]));
      const excluded = matcher(settings.exclude ?? []);
      const includes = (file: string): boolean => settings.files?.includes(file) || (included(file) && !excluded(file));
      this.byPath.set(path, { ...settings, folder, references, includes });
      waiting.push(...references.filter((reference) => this.#project.paths.has(reference)));
    }
  }

  /** The nearest that includes the file, itself or through its references; failing that, the nearest. */
  governing(path: string): Tsconfig | undefined {
    const above = foldersAbove(path).flatMap(
      (folder) =>
        this.byPath.get(join(folder, "tsconfig.json")) ?? this.byPath.get(join(folder, "jsconfig.json")) ?? [],
    );
    for (const config of above) {
      const referenced = new Set([config]);
      for (const { references } of referenced)
        for (const reference of references) referenced.add(this.byPath.get(reference) ?? config);
      const found = [...referenced].slice(1).find(({ includes }) => includes(path));
      if (found || config.includes(path)) return found ?? config;
    }
    return above[0];
  }

  async #settings(path: string, top: string, budget: { left: number }): Promise<Settings> {
    const data = json(await this.#project.read(path));
    const folder = folderOf(path);
    const settings: Settings = {};
    for (const parent of stringsAt(data, "extends")) {
      const stems = parent.startsWith(".") ? [join(folder, parent)] : this.#inPackage(parent, path);
      for (const candidate of stems.flatMap((stem) => [stem, `${stem}.json`, join(stem, "tsconfig.json")])) {
        if (!candidate.endsWith(".json") || (await this.#project.read(candidate)) === undefined) continue;
        if (budget.left-- > 0) Object.assign(settings, await this.#settings(candidate, top, budget));
        break;
      }
    }
    const placed = (relative: string): string =>
      relative.startsWith("${configDir}") ? join(top, `.${relative.slice(12)}`) : join(folder, relative);
    const options = at(data, "compilerOptions");
    for (const key of ["baseUrl", "rootDir", "outDir", "declarationDir"] as const)
      for (const value of stringsAt(options, key)) settings[key] = placed(value);
    for (const key of ["include", "exclude", "files"] as const)
      if (at(data, key)) settings[key] = stringsAt(data, key).map(placed);
    if (at(options, "rootDirs")) settings.rootDirs = stringsAt(options, "rootDirs").map(placed);
    if (at(options, "customConditions")) settings.customConditions = stringsAt(options, "customConditions");
    const anchored = (target: string): string => (target.startsWith("${configDir}") ? `/${placed(target)}` : target);
    if (at(options, "paths"))
      settings.paths = {
        folder,
        patterns: entriesAt(options, "paths").map(([key, list]) => [key, stringsAt(list).map(anchored)]),
      };
    return settings;
  }
}

/** What `paths` makes of a specifier: the exact pattern's targets, or those of the one with the longest start. */
export function mappedPaths({ paths, baseUrl }: Settings, specifier: string): { targets: string[]; isAlias: boolean } {
  let best = { length: -1, targets: [] as string[] };
  for (const [pattern, targets] of paths?.patterns ?? []) {
    const [start = "", end] = pattern.split("*");
    const fits =
      end === undefined
        ? pattern === specifier
        : specifier.startsWith(start) && specifier.slice(start.length).endsWith(end);
    const length = end === undefined ? Infinity : start.length;
    const middle = specifier.slice(start.length, specifier.length - (end?.length ?? 0));
    if (fits && length > best.length)
      best = { length, targets: targets.map((target) => target.replace("*", () => middle)) };
  }
  const base = baseUrl ?? paths?.folder ?? "";
  const targets = best.targets.map((target) => (target[0] === "/" ? target.slice(1) : join(base, target)));
  return { targets, isAlias: best.length > 0 && !targets.some((target) => target.includes("node_modules")) };
}
