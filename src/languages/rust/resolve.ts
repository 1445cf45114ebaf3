import { groupBy } from "../../base/group-by.ts";
import { EVERYTHING, type Import, INLINE } from "../shared/facts.ts";
import { firstOf, folderOf, join, type Project, type Resolution, type Resolver } from "../shared/resolver.ts";
import { type Module, ModuleTree } from "./module-tree.ts";

/** A module, and the names that remain inside it. */
type Found = { module: Module; rest: string[] } | { package: string } | undefined;

const BUILT_IN = /^(std|core|alloc|proc_macro|test)$/;
/** Imports may lead to each other in a circle. */
const MAX_STEPS = 200;

export async function createResolver(project: Project): Promise<Resolver> {
  const tree = await ModuleTree.of(project);
  let steps = 0;

  function crate(from: Module, name: string): Found {
    const owner = tree.packageOf(from.file.path);
    const used = owner?.uses.get(name);
    const module = BUILT_IN.test(name) && used === undefined ? undefined : tree.library(used ?? name);
    if (module) return { module, rest: [] };
    return used || BUILT_IN.test(name) ? { package: used ?? name } : undefined;
  }

  const importsByName = new Map(project.sources.map((file) => [file.path, groupBy(file.imports, ({ name }) => name)]));
  function usesIn(module: Module, name: string): Import[] {
    const all = importsByName.get(module.file.path)?.get(name) ?? [];
    return all.filter(({ scope }) => tree.moduleAt(module.file, scope) === module);
  }

  /** What a name stands for in a module, by a `mod` or a `use` there. */
  function named(module: Module, name: string, asked: string): Found {
    const child = module.children.get(name);
    if (child || ++steps > MAX_STEPS) return child && { module: child, rest: [] };
    const uses = [...usesIn(module, name), ...usesIn(module, EVERYTHING)].filter(({ source }) => source !== asked);
    const direct = uses.find((each) => each.name === name && (each.form === undefined || each.form === "crate"));
    if (direct)
      return direct.form ? (crate(module, direct.source) ?? { package: direct.source }) : follow(module, direct.source);
    for (const { source } of uses.filter(
      (each) => each.name === EVERYTHING && /^(crate|self|super)\b/.test(each.source),
    )) {
      const found = follow(module, source, true);
      const inside = found && "module" in found && found.rest.length === 0 ? named(found.module, name, "") : undefined;
      if (inside) return inside;
    }
    return undefined;
  }

  /** A module's own, or one that it passes on. At a path's end, `mod f; pub use f::f` means the function. */
  function submodule(module: Module, name: string, isLast: boolean): Module | undefined {
    if (name === "super") return module.parent;
    const hides = ({ source }: Import): boolean => source.endsWith(`${name}::${name}`);
    if (isLast && module.children.has(name) && usesIn(module, name).some(hides)) return undefined;
    const found = named(module, name, "");
    return found && "module" in found && found.rest.length === 0 ? found.module : undefined;
  }

  /** `isPrefix` is set where more names follow the path. */
  function follow(from: Module, path: string, isPrefix = false): Found {
    const [first = "", ...names] = path.split("::");
    let root = from;
    while (root.parent) root = root.parent;
    const anchor = first === "crate" ? root : first === "self" ? from : first === "super" ? from.parent : undefined;
    let found: Found = anchor
      ? { module: anchor, rest: [] }
      : // The 2015 edition starts a `use` at the crate's root.
        ((from.children.has(first) ? undefined : crate(from, first)) ??
        named(from, first, path) ??
        named(root, first, path));
    if (!found && /^[A-Z]/.test(first)) return { module: from, rest: [first, ...names] };
    for (const [index, name] of names.entries()) {
      if (!found || "package" in found) break;
      const { module, rest }: { module: Module; rest: string[] } = found;
      const inner = rest.length > 0 ? undefined : submodule(module, name, index === names.length - 1 && !isPrefix);
      found = inner ? { module: inner, rest } : { module, rest: [...rest, name] };
    }
    return found;
  }

  function resolution(found: Found): Resolution | undefined {
    if (!found || "package" in found) return found;
    const { module, rest } = found;
    return { targets: [{ path: module.file.path, names: module.inline ? [module.inline, ...rest] : rest }] };
  }

  return {
    readsImports: true,
    resolve(file, { source, form, name = "", scope }) {
      const from = tree.moduleAt(file, scope);
      steps = 0;
      if (form === "file") return firstOf(project, [join(folderOf(file.path), source)]);
      if (form === "crate")
        return resolution(source === "self" ? follow(from, "crate") : crate(from, source)) ?? { package: source };
      const declared = form === "path" || form?.endsWith("mod");
      const module = from.children.get(`${name} ${source}`) ?? from.children.get(name);
      const found = resolution(
        declared ? module && { module, rest: [] } : follow(from, source, form === INLINE || name === EVERYTHING),
      );
      if (found || form === INLINE || form === "macro mod") return found ?? { targets: [] };
      const [first = ""] = source.split("::");
      return declared || first === "super" || tree.packageOf(file.path) ? undefined : { package: first };
    },
    lookUp: (file, scope, [name = "", ...rest]) =>
      rest.length > 0 ? undefined : resolution(crate(tree.moduleAt(file, scope), name)),
  };
}
