import { join } from "node:path";
import { groupBy } from "../../base/group-by.ts";
import type { Project, Resolver } from "../shared/resolver.ts";
import { firstOf, folderOf, manifests, nearest } from "../shared/resolver.ts";
export async function createResolver(project: Project): Promise<Resolver> {
  const packages = groupBy(
    await manifests(project, /^pubspec\.yaml$/),
    ({ text }) => /^name:\s*["']?(\w+)/m.exec(text)?.[1],
  );
  return {
    resolve({ path }, { source }) {
      if (source.startsWith("dart:")) return { package: source };
      const [, name, rest = ""] = /^package:([^/]+)\/(.*)/.exec(source) ?? [];
      if (name === undefined) return firstOf(project, [join(folderOf(path), source)]);
      const own = nearest(path, packages.get(name) ?? [], ({ folder }) => folder);
      return own.length > 0
        ? firstOf(
            project,
            own.map(({ folder }) => join(folder, "lib", rest)),
          )
        : { package: name };
    },
  };
}
