/** The project as it will be once some of its paths have moved. */

import { attempt, ToolError } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { LIMITS } from "../../base/limits.ts";
import { readAll } from "../../hosts/read-helpers.ts";
import type { Move, ProjectState } from "../../languages/shared/mover.ts";
import { targetOf } from "../../languages/shared/mover.ts";
import type { SourceFile } from "../../languages/shared/resolver.ts";
import { foldersAbove } from "../../languages/shared/resolver.ts";
import { TextFile } from "../../text/encoding/text-file.ts";
import type { Snapshot } from "../build/snapshot.ts";
import type { Node } from "../graph/graph.ts";
import type { LostImport } from "./changes.ts";

interface MovedState extends ProjectState {
  /** What each file will be. */
  files: ReadonlyMap<SourceFile, SourceFile>;
}

export class MovedProject {
  /** By each path that moves. */
  readonly destinations: ReadonlyMap<string, string>;
  /** By its present path, each manifest that will have another text. */
  readonly texts = new Map<string, string>();
  readonly #snapshot: Snapshot;
  readonly #origins: ReadonlyMap<string, string>;

  constructor(snapshot: Snapshot, moves: readonly Move[]) {
    const { tree } = snapshot;
    this.#snapshot = snapshot;
    this.destinations = new Map(
      moves.map(({ source, destination }) => [tree.relative(source), tree.relative(destination)]),
    );
    this.#origins = new Map([...tree.paths].filter(this.isMoved).map((path) => [this.moved(path), path]));
  }

  readonly moved = (path: string): string => {
    const source = [path, ...foldersAbove(path)].find((each) => this.destinations.has(each));
    return source === undefined ? path : this.destinations.get(source) + path.slice(source.length);
  };

  readonly isMoved = (path: string): boolean => this.moved(path) !== path;

  /** A file's present text. */
  readonly read = async (path: string): Promise<string | undefined> => {
    const { tree, view } = this.#snapshot;
    const place = { path: tree.absolute(path) };
    const open = async (): Promise<TextFile> =>
      TextFile.open((await view.open(place, (file) => readAll(file, LIMITS.manifestBytes))) ?? Buffer.alloc(0));
    const file = view.guard.refusal(place.path, "read") ? undefined : await attempt(open);
    return file instanceof ToolError ? undefined : file?.content.text;
  };

  /** For all the nodes that share a resolver. */
  async stateFor(nodes: readonly Node[]): Promise<MovedState> {
    const { tree } = this.#snapshot;
    const files = new Map(nodes.map(({ file }) => [file, { ...file, path: this.moved(file.path) }]));
    const project = {
      folder: tree.top,
      paths: new Set([...tree.paths].map(this.moved).sort()),
      sources: [...files.values()].sort((a, b) => (a.path < b.path ? -1 : 1)),
      read: async (path: string) => {
        const origin = this.#origins.get(path) ?? path;
        return this.texts.get(origin) ?? this.read(origin);
      },
    };
    const { createResolver } = await (nodes[0] as Node).file.language.resolver();
    return { project, files, resolver: await createResolver(project) };
  }
}

/** The imports that would no longer find their file. */
export async function strandedImports(
  snapshot: Snapshot,
  _scope: string,
  query: { moves: Move[] },
): Promise<LostImport[]> {
  const future = new MovedProject(snapshot, query.moves);
  const lost: LostImport[] = [];
  for (const nodes of groupBy(snapshot.graph.code, ({ file }) => file.language.resolver).values()) {
    // A language that the move does not touch needs no second resolver.
    let after: MovedState | undefined;
    for (const { file, resolver } of nodes) {
      for (const wanted of file.imports) {
        const target = targetOf(resolver.resolve(file, wanted));
        if (target === undefined || !(future.isMoved(target) || future.isMoved(file.path))) continue;
        after ??= await future.stateFor(nodes);
        const found = after.resolver.resolve(after.files.get(file) as SourceFile, wanted);
        if (found && "targets" in found && found.targets.some(({ path }) => path === future.moved(target))) continue;
        lost.push({ path: snapshot.tree.absolute(future.moved(file.path)), line: wanted.line, source: wanted.source });
      }
      await snapshot.view.task.pause();
    }
  }
  return lost;
}
