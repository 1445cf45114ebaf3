import { DeclaredNames, declarersIn } from "../shared/declared-names.ts";
import { nearest, type Project, type Resolver, type SourceFile, type Target } from "../shared/resolver.ts";

export async function createResolver({ sources }: Project): Promise<Resolver> {
  const declared = new DeclaredNames(declarersIn(sources));
  const packages = new Set(sources.map(({ space }) => space));
  const find = ({ path }: SourceFile, space: string, names: readonly string[]): Target[] | undefined =>
    declared.find(space, names, (all) => nearest(path, all, ({ file }) => file.path).slice(0, 1));

  return {
    resolve(file, { source, form }) {
      const targets = find(file, "", source.split("."));
      const name = source.replace(/\.\p{Lu}.*/u, "");
      if (targets || (form === "all" && packages.has(source))) return { targets: targets ?? [] };
      return packages.has(name) ? undefined : { package: name };
    },
    lookUp(file, _scope, names) {
      const own = find(file, file.space ?? "", names);
      if (own) return { targets: own };
      for (const { source, form } of file.imports) {
        const targets = form === "all" ? find(file, source, names) : undefined;
        if (targets) return { targets, isImported: true };
      }
      const targets = packages.has(names.join(".").replace(/\.\p{Lu}.*/u, "")) ? find(file, "", names) : undefined;
      return targets && { targets };
    },
  };
}
