import { at, json, stringsAt } from "../shared/manifest-data.ts";
import {
  baseName,
  firstOf,
  foldersAbove,
  join,
  manifests,
  nearest,
  type Project,
  type Resolver,
  suffixFinder,
} from "../shared/resolver.ts";

const ROCK_MODULE = /(?:\[\s*["']([^"']+)["']\s*\]|(\w+))\s*=\s*["']([^"']+\.lua)["']/g;

export async function createResolver(project: Project): Promise<Resolver> {
  const listed = new Map<string, string[]>();
  for (const { path, text } of await manifests(project, /\.rockspec$/))
    for (const [, quoted, bare, file = ""] of text.matchAll(ROCK_MODULE))
      listed.set(
        (quoted ?? bare) as string,
        foldersAbove(path).map((folder) => join(folder, file)),
      );
  const settings = json((await project.read(".luarc.json")) ?? (await project.read(".luarc.jsonc")));
  const templates = [
    ...stringsAt(settings, "runtime.path"),
    ...stringsAt(at(settings, "runtime"), "path"),
    "?.lua",
    "?/init.lua",
  ];
  const endingIn = suffixFinder(project);
  const ownName = baseName(project.folder.replaceAll("\\", "/"));

  return {
    resolve({ path }, { source, form }) {
      const above = foldersAbove(path);
      if (form === "file")
        return firstOf(
          project,
          above.toReversed().map((folder) => join(folder, source)),
        );
      const stem = source.replaceAll(".", "/");
      const spelled = (name: string): string[] => templates.map((template) => join(template.replaceAll("?", name)));
      const roots = above.toReversed().flatMap((folder) => ["", "lua", "src", "lib"].map((root) => join(folder, root)));
      const candidates = [
        ...(listed.get(source) ?? []),
        ...roots.flatMap((root) => spelled(stem).map((name) => join(root, name))).filter((each) => each !== path),
        ...(stem.startsWith(`${ownName}/`) ? spelled(stem.slice(ownName.length + 1)) : []),
      ];
      const [top = ""] = stem.split("/");
      const found =
        firstOf(project, candidates) ??
        firstOf(project, top === stem ? [] : nearest(path, spelled(stem).flatMap(endingIn), (each) => each));
      return found ?? (top !== stem && `/${path}`.includes(`/${top}/`) ? undefined : { package: top });
    },
  };
}
