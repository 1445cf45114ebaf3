/** Which files a change to a file's surface may break: those that get at one of its broken names. */
import { LIMITS } from "../../base/limits.ts";
import { languageOf } from "../../languages/languages.ts";
import { EVERYTHING, importedName, lastName, MODULE_VALUE, otherNames } from "../../languages/shared/facts.ts";
import { targetOf } from "../../languages/shared/mover.ts";
import { baseName, folderOf } from "../../languages/shared/resolver.ts";
import { usedTerm } from "../../languages/shared/search-terms.ts";
import type { Snapshot } from "../build/snapshot.ts";
import type { Evaluator } from "../references/evaluator.ts";
import { isResolved, resolvedNamed } from "../references/resolved-symbol.ts";
import type { Node } from "./graph.ts";

/** A file that mentions a broken name, and is in a position to mean it. */
export interface Suspect {
  node: Node;
  /** As it is named in the changed file. */
  broken: string;
  /** What it goes by here. None if the whole module is concerned. */
  names: ReadonlySet<string>;
  /** It is still in the changed file, where others can no longer see it. */
  isHidden?: boolean;
}

export interface Use {
  line: number;
  isGuess: boolean;
}

const INDEX_FILE = /^(index|__init__|mod|init)$/;

/** What an import would call it. */
export function stemOf(path: string): string {
  const [last = "", folder = ""] = path
    .replace(/\.[^./]*$/, "")
    .split("/")
    .reverse();
  return INDEX_FILE.test(last) ? folder : last;
}

/** Of a file that has gone, the importers are those that now look for it in vain. */
export function importersOf({ graph }: Snapshot, path: string): readonly Node[] {
  const stem = stemOf(path);
  const family = languageOf(baseName(path))?.resolver;
  const isIt = (source: string): boolean => source.split(/[/\\.:]/).includes(stem);
  return (
    graph.byPath.get(path)?.neededBy ??
    graph.nodes.filter(
      ({ file, unresolved, packages }) =>
        file.language.resolver === family && (unresolved.some(({ source }) => isIt(source)) || packages.some(isIt)),
    )
  );
}

/** A file that has moved is still there for all who find it. Where an import names a folder, its mates needed none. */
export function mayHaveLost(snapshot: Snapshot, path: string): (node: Node) => boolean {
  const [importers, folder] = [new Set(importersOf(snapshot, path)), folderOf(path)];
  const looksInVain = ({ file, resolver }: Node): boolean =>
    file.imports.some(
      (wanted) => wanted.source.split(/[/\\.]/).includes(baseName(folder)) && !targetOf(resolver.resolve(file, wanted)),
    );
  return (node) =>
    importers.has(node) ||
    (node.file.language.naming.sharedNames === true && (folderOf(node.file.path) === folder || looksInVain(node)));
}

/** Adds the other names that a file gives them. Returns whether its own importers can get at them. */
export function passesOn(snapshot: Snapshot, node: Node, names: Set<string>): boolean {
  const facts = snapshot.facts(node);
  const passed = otherNames(facts).filter(([, position]) => names.has(facts.references[position]?.[2] ?? ""));
  for (const [alias] of passed) names.add(importedName(alias));
  return passed.length > 0 || facts.aliased.has(EVERYTHING) || facts.aliased.has(MODULE_VALUE);
}

function suspectsOfName(snapshot: Snapshot, path: string, importers: readonly Node[], broken: string): Suspect[] {
  if (broken === MODULE_VALUE || broken.startsWith(EVERYTHING))
    return importers.map((node) => ({ node, broken, names: new Set() }));
  const language = languageOf(baseName(path));
  const { constructors = [], linked, sharedNames } = language?.naming ?? {};
  const [own = "", holder] = broken.split(".").reverse();
  const isConstructor = holder !== undefined && constructors.includes(own);
  const names = new Set(isConstructor ? [holder] : [own]);
  // A value with such a member can be handed on by any file.
  const travels = linked || sharedNames || (holder !== undefined && !isConstructor);
  const source = snapshot.graph.byPath.get(path);
  if (source) passesOn(snapshot, source, names);

  const reached = new Set(importers);
  let level = importers;
  for (let depth = 1; depth < LIMITS.spreadDepth && level.length > 0; depth++)
    level = level
      .filter((node) => node.neededBy.length > 0 && (travels || passesOn(snapshot, node, names)))
      .flatMap(({ neededBy }) => neededBy.filter((next) => !reached.has(next) && reached.add(next)));
  // With the name gone, so is the link to a file that needed no import for it.
  const needsNoImport = (linked || sharedNames) && (holder === undefined || !source);
  const mentioners =
    reached.size > 0 || needsNoImport ? [...names].flatMap((name) => snapshot.withTerm(usedTerm(name))) : [];
  const part = source && snapshot.shape(source)?.parts.find(({ name }) => name === broken);
  const isHidden = part !== undefined && part.surface === undefined;
  return [...new Set(mentioners)]
    .filter(
      (node) =>
        node !== source && (reached.has(node) || (needsNoImport && node.file.language.resolver === language?.resolver)),
    )
    .map((node) => ({ node, broken, names, isHidden }));
}

export function suspectsOf(snapshot: Snapshot, path: string, broken: readonly string[]): Suspect[] {
  const importers = broken.length > 0 ? importersOf(snapshot, path) : [];
  return broken.flatMap((name) => suspectsOfName(snapshot, path, importers, name));
}

/** The suspect's mentions, less those that evidently mean something else. */
export function usesBy(evaluator: Evaluator, path: string, { node, broken, names, isHidden }: Suspect): Use[] {
  const { snapshot } = evaluator;
  const source = snapshot.graph.byPath.get(path);
  if (names.size === 0) {
    const stem = stemOf(path);
    return [{ line: node.file.imports.find((each) => each.source.includes(stem))?.line ?? 1, isGuess: false }];
  }
  const target = source && resolvedNamed(source, snapshot.facts(source), broken);
  const isGone = isHidden || !target?.symbols.length;
  const isMember = broken.includes(".") && names.has(lastName(broken));
  const facts = snapshot.facts(node);
  return [...facts.references.entries()].flatMap(([position, [, , name = "", line]]) => {
    if (line === undefined || !names.has(name)) return [];
    const meaning = evaluator.evaluate({ node, facts }, position);
    if (!isResolved(meaning)) {
      const isPossible = meaning === undefined ? isGone || isMember : meaning === "package" && isGone && !isMember;
      return isPossible ? { line, isGuess: isMember } : [];
    }
    const isMeant = evaluator
      .denoted(meaning)
      .some(
        (resolved) =>
          (target && evaluator.isSame(resolved, target)) ||
          (resolved.node === source && !isMember) ||
          (isGone && resolved.symbols.every(({ hasBody }) => !hasBody) && node.file.language.naming.linked),
      );
    return isMeant ? { line, isGuess: false } : [];
  });
}
