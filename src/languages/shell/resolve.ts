/** Where a script runs is not known, so a sourced file is looked for beside it, above it, and then anywhere. */

import { join } from "node:path";
import type { Project, Resolver } from "../shared/resolver.ts";
import { firstOf, foldersAbove, nearest, suffixFinder } from "../shared/resolver.ts";

export async function createResolver(project: Project): Promise<Resolver> {
  const endingIn = suffixFinder(project);
  return {
    resolve({ path }, { source }) {
      if (/^[/~]/.test(source)) return { package: source };
      const above = foldersAbove(path).map((folder) => join(folder, source));
      return firstOf(project, [
        ...above,
        ...nearest(path, endingIn(source.replace(/^(\.\.?\/)+/, "")), (each) => each),
      ]);
    },
  };
}
