/** The edits that keep imports working when files move. Each is checked by resolving it in the project as it will be. */

import { groupBy } from "../../base/group-by.ts";
import type { Move } from "../../languages/shared/mover.ts";
import { targetOf, Unmendable } from "../../languages/shared/mover.ts";
import { treeOf } from "../../languages/shared/parser-client.ts";
import type { SourceFile } from "../../languages/shared/resolver.ts";
import { baseName, folderOf } from "../../languages/shared/resolver.ts";
import type { Splice } from "../../text/edits/editable-text.ts";
import { applySplices } from "../../text/edits/editable-text.ts";
import { splitLines } from "../../text/lines.ts";
import { escapedForRegex } from "../../text/words.ts";
import type { Snapshot } from "../build/snapshot.ts";
import { stemOf } from "../graph/affected.ts";
import type { Node } from "../graph/graph.ts";
import { Evaluator } from "../references/evaluator.ts";
import { isResolved, resolvedNamed } from "../references/resolved-symbol.ts";
import { MovedProject } from "./moved-project.ts";

export interface MovedImports {
  changes: { path: string; text: string; splices: Splice[] }[];
  stuck: { path: string; line: number; why: string }[];
  /** Lines of moved files that make a path from the file's own place. */
  placeBound: { path: string; line: number }[];
}

const BY_NAME = /^(C#|Swift)$/;
const OWN_PLACE =
  /\b(__dirname|__file__|__dir__|BASH_SOURCE|import\.meta\.(glob|dirname)|fileURLToPath\(import|require\.context)\b|\b(import|require)\(\s*(`\.[^`]*\$\{|["']\.[^"']*["']\s*\+)/;

export async function movedImports(
  snapshot: Snapshot,
  _scope: string,
  query: { moves: Move[] },
): Promise<MovedImports> {
  const { graph, tree, view } = snapshot;
  const future = new MovedProject(snapshot, query.moves);
  const { destinations, texts, moved, isMoved, read } = future;
  const result: MovedImports = { changes: [], stuck: [], placeBound: [] };
  const change = (path: string, text: string, splices: Splice[]): void => {
    if (splices.length === 0) return;
    result.changes.push({ path: tree.absolute(path), text, splices });
    texts.set(path, applySplices(text, splices));
  };
  const stick = (path: string, line: number, why: string): void =>
    void result.stuck.push({ path: tree.absolute(path), line, why });

  const { members } = new Evaluator(snapshot);
  function hasValue(path: string, name: string): boolean {
    const node = graph.byPath.get(path);
    const meaning = node && members.of(resolvedNamed(node, snapshot.facts(node), ""), name);
    return isResolved(meaning) ? meaning.symbols.length > 0 : meaning !== undefined;
  }

  // A path that is no import to the index still has the name of what it leads to.
  const stems = [
    ...new Set([...destinations.keys()].flatMap((path) => [stemOf(path), baseName(path).replace(/\..*/, "")])),
  ].filter(Boolean);
  const search = {
    regex: stems.map(escapedForRegex).join("|"),
    caseSensitive: true,
    wholeWord: false,
    multiline: false,
  };
  const { counts: mentioning } = await view.host.searcher.count(
    search,
    "files",
    tree.top,
    graph.code.map(({ file }) => file.path),
    view.task,
  );

  for (const nodes of groupBy(graph.code, ({ file }) => file.language.resolver).values()) {
    const touched = nodes.filter(({ file, edges }) => isMoved(file.path) || edges.some(({ to }) => isMoved(to)));
    const { language } = (nodes[0] as Node).file;
    const mover = (await language.mover?.())?.MOVER;
    if (!mover) {
      const changesName = (path: string): boolean =>
        language.name === "Rust" || folderOf(moved(path)) !== folderOf(path) || /\.(java|php)$/.test(path);
      const [node] = BY_NAME.test(language.name)
        ? []
        : touched.filter(({ file }) => isMoved(file.path) && changesName(file.path));
      const next = language.name === "Rust" ? "; rename a module to rename its file" : "";
      if (node) stick(node.file.path, 1, `Haft cannot mend ${node.file.language.name}'s imports${next}`);
      continue;
    }
    const isNamed = ({ file }: Node): boolean => mentioning.has(file.path);
    if (touched.length === 0 && !nodes.some(isNamed)) continue;
    for (const path of [...tree.paths].filter((each) => mover.manifests?.test(baseName(each)))) {
      const text = (await read(path)) ?? "";
      change(path, text, mover.mendManifest?.(path, text, moved) ?? []);
    }
    const { files, ...after } = await future.stateFor(nodes);
    const before = {
      project: { ...after.project, paths: tree.paths, sources: [...files.keys()], read },
      resolver: (nodes[0] as Node).resolver,
    };
    const moving = { before, after, moved, hasValue };
    // A moved file may also come to stand in the way of an import of another.
    const isDiverted = ({ file }: Node): boolean =>
      file.imports.some((wanted) => {
        const target = targetOf(before.resolver.resolve(file, wanted));
        return (
          target !== undefined &&
          targetOf(after.resolver.resolve(files.get(file) as SourceFile, wanted)) !== moved(target)
        );
      });
    const known = new Set(touched);
    for (const { file } of nodes.filter((node) => known.has(node) || isNamed(node) || isDiverted(node))) {
      const text = file.isParsed ? await read(file.path) : undefined;
      if (text === undefined) continue;
      // What lies beside a file in a folder that moves whole stays beside it.
      const isAlone = folderOf(moved(file.path)) !== moved(folderOf(file.path));
      for (const [at, line] of (folderOf(moved(file.path)) === folderOf(file.path) ? [] : splitLines(text)).entries())
        if (OWN_PLACE.test(line) && (isAlone || /\.\.|parent|dirname\(.*dirname/.test(line)))
          result.placeBound.push({ path: tree.absolute(moved(file.path)), line: at + 1 });
      try {
        const root = await treeOf(baseName(file.path), text);
        change(
          file.path,
          text,
          mover.mend({ file, movedFile: files.get(file) as SourceFile, root, language: file.language }, moving),
        );
      } catch (error) {
        if (!(error instanceof Unmendable)) throw error;
        stick(file.path, error.line, error.message);
      }
    }
  }
  return result;
}
