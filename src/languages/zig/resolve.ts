import { groupBy } from "../../base/group-by.ts";
import { baseName, firstOf, folderOf, join, nearest, type Project, type Resolver } from "../shared/resolver.ts";

export async function createResolver(project: Project): Promise<Resolver> {
  const named = project.sources
    .filter(({ path }) => baseName(path) === "build.zig")
    .flatMap(({ path, declares }) =>
      declares.map(([name, source]) => ({ name, build: path, path: join(folderOf(path), source) })),
    );
  const modules = groupBy(named, ({ name }) => name);

  return {
    resolve({ path }, { source }) {
      const beside = firstOf(project, [join(folderOf(path), source)]);
      if (beside || /\.(zig|zon)$|\//.test(source)) return beside;
      const declared = nearest(path, modules.get(source) ?? [], ({ build }) => build).map((module) => module.path);
      // The standard library imports itself by name.
      return (
        firstOf(project, source === "std" ? ["std.zig", "std/std.zig", "lib/std/std.zig"] : declared) ?? {
          package: source,
        }
      );
    },
  };
}
