/** A `using` names a namespace; the types that are used pick its files. */
import { DeclaredNames, declarersIn, outwards } from "../shared/declared-names.ts";
import type { Import } from "../shared/facts.ts";
import {
  folderOf,
  foldersAbove,
  join,
  manifests,
  type Project,
  type Resolver,
  type SourceFile,
  type Target,
} from "../shared/resolver.ts";

interface Assembly {
  /** The folders of the projects that it refers to, at any distance, and its own. */
  sees: Set<string>;
  usings: Pick<Import, "source" | "name">[];
}

function included(text: string, element: string): string[] {
  return [...text.matchAll(new RegExp(`<${element}\\s[^>]*?Include="([^"]+)"`, "g"))].map(([, value = ""]) =>
    value.replaceAll("\\", "/"),
  );
}

async function assembliesOf(project: Project): Promise<Map<string, Assembly>> {
  const assemblies = new Map<string, Assembly>();
  for (const { folder, text } of await manifests(project, /\.csproj$/)) {
    const { sees, usings } = assemblies.get(folder) ?? { sees: new Set([folder]), usings: [] };
    for (const element of ["ProjectReference", "Compile"])
      for (const path of included(text, element)) sees.add(folderOf(join(folder, path)));
    assemblies.set(folder, { sees, usings: [...usings, ...included(text, "Using").map((source) => ({ source }))] });
  }
  for (const { sees } of assemblies.values())
    for (const folder of sees) for (const further of assemblies.get(folder)?.sees ?? []) sees.add(further);
  return assemblies;
}

export async function createResolver(project: Project): Promise<Resolver> {
  const declarers = declarersIn(project.sources);
  const declared = new DeclaredNames(declarers);
  const namespaces = new Set(declarers.flatMap(({ qualified }) => outwards(qualified).slice(1)));
  const assemblies = await assembliesOf(project);
  const loose: Assembly = { sees: new Set(), usings: [] };
  const homes = new Map(
    project.sources.map((file) => [file.path, foldersAbove(file.path).find((folder) => assemblies.has(folder))]),
  );
  const assemblyOf = (file: SourceFile): Assembly => assemblies.get(homes.get(file.path) ?? "..") ?? loose;
  for (const file of project.sources)
    assemblyOf(file).usings.push(...file.imports.filter(({ form }) => form?.startsWith("global")));

  /** References that are set in shared build files are not seen, so a type out of sight is still better than none. */
  function find(from: SourceFile, space: string, names: readonly string[], anywhere: boolean): Target[] | undefined {
    const { sees } = assemblyOf(from);
    return declared.find(space, names, (all) => {
      const own = all.filter(({ file }) => homes.get(file.path) === homes.get(from.path));
      const seen = all.filter(
        ({ file }) => homes.get(file.path) === undefined || sees.has(homes.get(file.path) as string),
      );
      return own.length > 0 ? own : seen.length > 0 || !anywhere ? seen : all;
    });
  }

  return {
    readsImports: true,
    resolve(file, { source, scope = "" }) {
      for (const space of outwards(scope)) {
        const targets = find(file, space, source.split("."), true);
        if (targets || namespaces.has(space ? `${space}.${source}` : source)) return { targets: targets ?? [] };
      }
      return { package: source.split(".").slice(0, 2).join(".") };
    },
    lookUp(file, scope, names) {
      const usings = [...file.imports, ...assemblyOf(file).usings];
      const alias = usings.find(({ name }) => name === names[0]);
      if (alias) {
        const targets = find(file, "", [...alias.source.split("."), ...names.slice(1)], true);
        return targets && { targets, isImported: true };
      }
      for (const space of outwards(scope)) {
        const targets = find(file, space, names, false);
        if (targets) return { targets };
      }
      for (const { source } of usings.filter(({ name }) => name === undefined)) {
        const targets = find(file, source, names, true);
        if (targets) return { targets, isImported: true };
      }
      return undefined;
    },
  };
}
