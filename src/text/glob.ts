/**
 * Globs for callers' patterns, deny lists and ignore files. A model can write all but the second, so
 * nothing here becomes a backtracking regex: a match costs at most pattern length times name length.
 */
import { ToolError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";

const STAR = Symbol("any run");
type Test<T> = (item: T) => boolean;
type Sequence<T> = (Test<T> | typeof STAR)[];

interface NamePattern {
  test: Test<string>;
  /** The whole name, if the pattern has no wildcard. */
  literal?: string;
  /** What every matching name ends with. */
  suffix: string;
}

export interface Glob {
  folders: Sequence<string>;
  name: NamePattern;
  foldersOnly: boolean;
}

/** Only the latest star is ever retried, which is enough and keeps the cost polynomial. */
function matchesSequence<T>(pattern: Sequence<T>, items: ArrayLike<T>, from: number): boolean {
  let at = 0;
  let star = -1;
  let starItem = 0;
  for (let item = from; item < items.length; ) {
    const part = pattern[at];
    if (part === STAR) {
      star = at++;
      starItem = item;
    } else if (part?.(items[item] as T)) {
      at++;
      item++;
    } else if (star >= 0) {
      at = star + 1;
      item = ++starItem;
    } else return false;
  }
  while (pattern[at] === STAR) at++;
  return at === pattern.length;
}

const NAME_TOKEN = /\\.|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\*+|./gsu;
const CLASS_MEMBER = /\[:(\w+):\]|\\?(.)(?:-\\?(.))?/gsu;
const NAMED_CLASSES: Record<string, RegExp> = {
  alnum: /[a-z\d]/i,
  alpha: /[a-z]/i,
  digit: /\d/,
  lower: /[a-z]/,
  space: /\s/,
  upper: /[A-Z]/,
  xdigit: /[a-f\d]/i,
};

function characterClass(token: string): Test<string> {
  const negated = token[1] === "!" || token[1] === "^";
  const members = [...token.slice(negated ? 2 : 1, -1).matchAll(CLASS_MEMBER)];
  return (character) =>
    negated !==
    members.some(([, named, low = "", high = low]) =>
      named ? NAMED_CLASSES[named]?.test(character) : character >= low && character <= high,
    );
}

function compileName(source: string): NamePattern {
  const sequence: Sequence<string> = [];
  const literals = [""];
  for (const token of source.match(NAME_TOKEN) ?? []) {
    if (token[0] === "*" || token === "?" || (token[0] === "[" && token.length > 2)) {
      sequence.push(token[0] === "*" ? STAR : token === "?" ? () => true : characterClass(token));
      literals.push("");
    } else {
      const text = token.length > 1 && token[0] === "\\" ? token.slice(1) : token;
      for (const wanted of text) sequence.push((character) => character === wanted);
      literals[literals.length - 1] += text;
    }
  }
  const [prefix = ""] = literals;
  const suffix = literals.at(-1) ?? "";
  if (literals.length === 1) return { test: (name) => name === prefix, literal: prefix, suffix };
  if (literals.length === 2 && sequence.includes(STAR)) {
    const shortest = prefix.length + suffix.length;
    return { test: (name) => name.endsWith(suffix) && name.startsWith(prefix) && name.length >= shortest, suffix };
  }
  const longest = literals.reduce((a, b) => (b.length > a.length ? b : a));
  return { test: (name) => name.includes(longest) && matchesSequence(sequence, [...name], 0), suffix };
}

/** One pattern without braces. Unless `anchored`, it matches at any depth. */
export function compileGlob(source: string, anchored: boolean): Glob {
  const names = source.split("/").filter((name) => name !== "" && name !== ".");
  if (!anchored) names.unshift("**");
  if (names.length === 0 || names.at(-1) === "**") names.push("*");
  const name = compileName(names.pop() as string);
  const folders = names.map((folder) => (folder === "**" ? STAR : compileName(folder).test));
  return { folders, name, foldersOnly: source.endsWith("/") };
}

/** As in `.gitignore`, a slash before the end ties a pattern to its base folder. */
export function isAnchored(source: string): boolean {
  return source.slice(0, -1).includes("/");
}

/** The folders before the first wildcard. */
export function fixedPart(pattern: string): string {
  return pattern.replace(/[^\\/]*[*?[{].*/, "");
}

export function hasWildcard(source: string): boolean {
  return /[*?[{]/.test(source);
}

export function expandBraces(source: string): string[] {
  const done = new Set<string>();
  const waiting = [source];
  for (let pattern = waiting.pop(), rounds = 0; pattern !== undefined; pattern = waiting.pop()) {
    const group = /(?<!\\)\{([^{},]*,[^{}]*)\}/.exec(pattern);
    if (!group) done.add(pattern);
    else {
      const [before, after] = [pattern.slice(0, group.index), pattern.slice(group.index + group[0].length)];
      waiting.push(...(group[1] as string).split(",").map((choice) => before + choice + after));
    }
    if (done.size > LIMITS.globAlternatives || ++rounds > 8 * LIMITS.globAlternatives) {
      throw new ToolError("TOO_LARGE", `A glob has over ${LIMITS.globAlternatives} alternatives.`, "Use fewer braces.");
    }
  }
  return [...done];
}

function extensionOf(name: string): string | undefined {
  const dot = name.lastIndexOf(".");
  return dot < 0 ? undefined : name.slice(dot);
}

/** Many globs, indexed by name and extension so that a walk tries few of them on each entry. */
export class GlobSet<G extends Glob = Glob> {
  readonly #globs: readonly G[];
  readonly #byName = new Map<string, number[]>();
  readonly #byExtension = new Map<string, number[]>();
  readonly #others: number[] = [];

  constructor(globs: readonly G[]) {
    this.#globs = globs;
    globs.forEach(({ name }, index) => {
      const key = name.literal ?? extensionOf(name.suffix);
      const buckets = name.literal === undefined ? this.#byExtension : this.#byName;
      if (key === undefined) this.#others.push(index);
      else if (buckets.has(key)) buckets.get(key)?.push(index);
      else buckets.set(key, [index]);
    });
  }

  /** The last glob that matches `name` in the folder `folders`, whose first `base` names do not count. */
  match(folders: readonly string[], name: string, isFolder: boolean, base = 0): G | undefined {
    if (this.#globs.length === 0) return undefined;
    let best = this.#last(this.#others, -1, folders, name, isFolder, base);
    if (this.#byName.size > 0) best = this.#last(this.#byName.get(name), best, folders, name, isFolder, base);
    if (this.#byExtension.size > 0) {
      best = this.#last(this.#byExtension.get(extensionOf(name) ?? ""), best, folders, name, isFolder, base);
    }
    return best < 0 ? undefined : this.#globs[best];
  }

  /** Whether it matches a path or a folder above it, starting at name number `from`. */
  covers(names: readonly string[], from = 0): boolean {
    const folders = names.slice(0, from);
    for (const name of names.slice(from)) {
      if (this.match(folders, name, true)) return true;
      folders.push(name);
    }
    return false;
  }

  /** Whether something below this folder could match. With `spelledOut`, a leading `**` alone does not count. */
  leadsThrough(folders: readonly string[], base: number, spelledOut = false): boolean {
    return this.#globs.some((glob) =>
      glob.folders.some((part, index) =>
        part === STAR && index === 0 ? !spelledOut : matchesSequence(glob.folders.slice(0, index + 1), folders, base),
      ),
    );
  }

  #last(
    indexes: number[] | undefined,
    best: number,
    folders: readonly string[],
    name: string,
    isFolder: boolean,
    base: number,
  ): number {
    if (!indexes) return best;
    for (let at = indexes.length - 1; at >= 0 && (indexes[at] as number) > best; at--) {
      const index = indexes[at] as number;
      const glob = this.#globs[index] as G;
      if (glob.name.test(name) && (isFolder || !glob.foldersOnly) && matchesSequence(glob.folders, folders, base)) {
        return index;
      }
    }
    return best;
  }
}

export function globSet(sources: readonly string[], anchored: (source: string) => boolean = isAnchored): GlobSet {
  // Brackets are common in real names, as in `app/[id]/page.tsx`, so they also stand for themselves.
  const readings = sources
    .flatMap(expandBraces)
    .flatMap((source) => [...new Set([source, source.replace(/(?<!\\)\[/g, "\\[")])]);
  return new GlobSet(readings.map((source) => compileGlob(source, anchored(source))));
}
