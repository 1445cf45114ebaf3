/** Runs each language's resolver over its files, and again only where a change can matter. */
import { attempt, ToolError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { hashOf } from "../../base/hash.ts";
import { LIMITS } from "../../base/limits.ts";
import { readAll } from "../../hosts/read-helpers.ts";
import type { Language } from "../../languages/language.ts";
import { INLINE } from "../../languages/shared/facts.ts";
import type { Resolution, Resolver } from "../../languages/shared/resolver.ts";
import { decodeFile } from "../../text/encoding/codec.ts";
import type { FileTree } from "../../walk/file-tree.ts";
import type { View } from "../../walk/view.ts";
import { type IndexedFile, stampOf } from "../build/catalog.ts";

export interface Edge {
  to: string;
  /** `use` is a dependency with no import statement. */
  kind: "import" | "use";
  /** What is taken from there, as far as the imports say. */
  names?: string[];
}

export interface Linked {
  file: IndexedFile;
  resolver: Resolver;
  edges: Edge[];
  packages: string[];
  unresolved: { line: number; source: string }[];
}

interface Family {
  resolver: Resolver;
  treeVersion: number;
  /** Those that the resolver has read, or looked for. */
  manifests: Map<string, { stamp: string; hash?: string }>;
  linked: Map<string, Linked>;
}

function link(file: IndexedFile, resolver: Resolver): Linked {
  const edges = new Map<string, Edge>();
  const packages = new Set<string>();
  const unresolved = new Map<string, number>();
  const add = (found: Resolution | undefined, kind: Edge["kind"]): void => {
    for (const { path, names: [name] = [] } of found && "targets" in found ? found.targets : []) {
      const edge = edges.get(path) ?? { to: path, kind };
      if (kind === "import") edge.kind = kind;
      if (name !== undefined && !edge.names?.push(name)) edge.names = [name];
      if (path !== file.path) edges.set(path, edge);
    }
  };
  for (const wanted of file.imports) {
    const found = resolver.resolve(file, wanted);
    if (found && "package" in found) packages.add(found.package);
    else if (!found && !unresolved.has(wanted.source)) unresolved.set(wanted.source, wanted.line);
    add(found, "import");
  }
  for (const [scope, uses] of file.uses)
    for (const dotted of uses) {
      const found = resolver.lookUp?.(file, scope, dotted.split("."));
      add(found, found && "targets" in found && found.isImported ? "import" : "use");
    }
  return {
    file,
    resolver,
    edges: [...edges.values()],
    packages: [...packages],
    unresolved: [...unresolved].map(([source, line]) => ({ line, source })),
  };
}

/** What other files' imports may depend on. */
function shapeOf({ declares, space, imports }: IndexedFile, { readsImports }: Resolver): string {
  const shared = readsImports
    ? imports.filter(({ form }) => form !== INLINE).map((each) => ({ ...each, line: 0 }))
    : [];
  return JSON.stringify([declares, space, shared]);
}

export class Linker {
  readonly #view: View;
  readonly #tree: FileTree;
  #families = new Map<Language["resolver"], Family>();

  constructor(view: View, tree: FileTree) {
    this.#view = view;
    this.#tree = tree;
  }

  /** Forgets the resolvers whose manifests have changed, and returns whether there were any. */
  async checkManifests(): Promise<boolean> {
    const count = this.#families.size;
    for (const [key, { manifests }] of this.#families)
      for (const [path, seen] of manifests) {
        if (seen.stamp !== "" && seen.stamp === (await this.#locate(path)).stamp) continue;
        const { stamp, hash } = await this.#read(path);
        seen.stamp = stamp;
        if (hash !== seen.hash) this.#families.delete(key);
      }
    return this.#families.size < count;
  }

  /** `files` are sorted by path. */
  async link(files: readonly IndexedFile[]): Promise<Linked[]> {
    const families = new Map<Language["resolver"], Family>();
    const groups = groupBy(files, ({ language }) => language.resolver);
    for (const [key, sources] of groups) {
      const old = this.#families.get(key);
      const family = old && this.#isUnchanged(old, sources) ? old : await this.#newFamily(key, sources);
      for (const file of sources) {
        if (family.linked.get(file.path)?.file === file) continue;
        family.linked.set(file.path, link(file, family.resolver));
        await this.#view.task.pause();
      }
      families.set(key, family);
    }
    this.#families = families;
    return files.map(({ path, language }) => families.get(language.resolver)?.linked.get(path) as Linked);
  }

  #isUnchanged({ resolver, treeVersion, linked }: Family, sources: readonly IndexedFile[]): boolean {
    return (
      treeVersion === this.#tree.version &&
      sources.length === linked.size &&
      sources.every((file) => {
        const old = linked.get(file.path)?.file;
        return old === file || (old && shapeOf(old, resolver) === shapeOf(file, resolver));
      })
    );
  }

  async #newFamily(load: Language["resolver"], sources: readonly IndexedFile[]): Promise<Family> {
    const { top, paths, version } = this.#tree;
    const manifests: Family["manifests"] = new Map();
    const read = async (path: string): Promise<string | undefined> => {
      const { bytes, ...seen } = await this.#read(path);
      manifests.set(path, seen);
      return bytes && decodeFile(bytes);
    };
    const project = { folder: top, paths: new Set([...paths].sort()), sources, read };
    return {
      resolver: await (await load()).createResolver(project),
      treeVersion: version,
      manifests,
      linked: new Map(),
    };
  }

  /** A manifest can name any path, so each passes the guard, by both of its names. */
  async #locate(path: string): Promise<{ real?: string; stamp: string }> {
    const { host, guard } = this.#view;
    const asked = this.#tree.absolute(path);
    const real = path.includes("\0") ? undefined : await attempt(() => host.realPath(asked));
    const isReadable = typeof real === "string" && !guard.refusal(asked, "read") && !guard.refusal(real, "read");
    const stat = isReadable ? await this.#view.statOf({ path: real }) : undefined;
    return stat && isReadable ? { real, stamp: stampOf(stat) } : { stamp: "absent" };
  }

  async #read(path: string): Promise<{ stamp: string; hash?: string; bytes?: Buffer }> {
    const { real, stamp } = await this.#locate(path);
    const bytes =
      real && (await attempt(() => this.#view.open({ path: real }, (file) => readAll(file, LIMITS.manifestBytes))));
    return !bytes || bytes instanceof ToolError ? { stamp } : { stamp, hash: hashOf(bytes), bytes };
  }
}
