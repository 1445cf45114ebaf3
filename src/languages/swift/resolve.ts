/** A module's files see each other's names, and those of the modules that they import. */

import { DeclaredNames, declarersIn } from "../shared/declared-names.ts";
import type { Project, Resolver, Target } from "../shared/resolver.ts";
import { nearest } from "../shared/resolver.ts";

/** In a package's usual layout. Any other project counts as one module. */
function moduleOf(path: string): string {
  return /(?:^|\/)(?:Sources|Tests|Plugins)\/([^/]+)\/(?!.*(?:Sources|Tests)\/)/.exec(path)?.[1] ?? "";
}

export async function createResolver({ sources }: Project): Promise<Resolver> {
  const declared = new DeclaredNames(declarersIn(sources));
  const modules = new Set(sources.map(({ path }) => moduleOf(path)));
  return {
    resolve: (_, { source }) => (modules.has(source) ? { targets: [] } : { package: source }),
    lookUp({ path, imports }, _scope, names) {
      const among = (wanted: readonly string[]): Target[] | undefined =>
        declared.find("", names, (all) =>
          nearest(
            path,
            all.filter(({ file }) => wanted.includes(moduleOf(file.path))),
            ({ file }) => file.path,
          ),
        );
      const own = among([moduleOf(path)]);
      const targets = own ?? among(imports.map(({ source }) => source));
      return targets && { targets, isImported: !own };
    },
  };
}
