/**
 * The one walking policy. Listing, finding, searching and replacing all get their files here, in one
 * stable order, so they agree on what exists and a cursor can simply be a path.
 */

import { firstIndex } from "../base/binary-search.ts";
import { attempt, isHostFailure, ToolError } from "../base/errors.ts";
import { abridged, clipped } from "../base/format.ts";
import { LIMITS } from "../base/limits.ts";
import { childOf, composed, isWithin, namesOf, STAGED } from "../base/paths.ts";
import type { Entry } from "../hosts/host.ts";
import type { AllowedPath, Refusal } from "../policy/guard.ts";
import type { IgnoreRule } from "../text/gitignore.ts";
import { type GlobSet, globSet } from "../text/glob.ts";
import type { WorkTree } from "./git/work-tree.ts";
import { describeRule, type Ignores, ignoresAbove, ignoresInside, ignoringRule, isToolOutput } from "./ignore-rules.ts";
import { leadsToReadable } from "./passable-folders.ts";
import { namePartOf, type Shortlist, type Sought } from "./shortlist.ts";
import { Skipped } from "./skipped.ts";
import type { View } from "./view.ts";

export interface WalkOptions {
  pattern?: string;
  /** Stands in for `pattern`: text that is in the name, in lower case. */
  namePart?: string;
  /** How many levels of folders to enter. */
  maxDepth?: number;
  /** By default, only in a git work tree. */
  includeHidden?: boolean;
  includeIgnored?: boolean;
  respectGitIgnore?: boolean;
  includeExcludedGlobs?: string[];
  exclude?: string[];
  /** A quarter quicker, for a reader that stats or opens each entry before it shows it. */
  unchecked?: boolean;
  /** Whether the search index may be used. It can miss a write that gave no event, which a change must not. */
  indexed?: boolean;
}

export interface Folder {
  path: string;
  /** Its absolute path, name by name, as globs see it. */
  names: string[];
  depth: number;
  ignores: Ignores;
  /** Set if it is skipped, and entered only on the way to something in `includeExcludedGlobs`. */
  passing?: "ignored" | "hidden";
  /** Set if it is ignored, and entered only for the files in it that git tracks all the same. */
  ignoredBy?: IgnoreRule;
}

export interface Found extends Entry {
  path: AllowedPath;
  /** The folder that it is in, and how many files that holds, skipped ones too. */
  parent: { path: string; fileCount: number };
  /** Whether it fits the caller's pattern. Folders that do not are still walked. */
  wanted: boolean;
  /** Present if it is a folder that may be entered. */
  inside?: Folder;
}

interface Listing {
  parent: Found["parent"];
  folder: Folder;
  entries: readonly Entry[];
  /** With those that a shortlist leaves out. */
  all: readonly Entry[];
  /** The first entry that has not been judged yet. */
  next: number;
  ignores: Ignores;
  refusalOf(name: string): Refusal | undefined;
}

interface Level {
  listing: Listing;
  entries: Found[];
  next: number;
  resuming: boolean;
}

const BATCH = 512;
/** A page of a huge folder judges only the entries that it needs. */
const SLICE = 512;

export function callerGlobs(sources: readonly string[] | undefined, separator: string): GlobSet | undefined {
  const patterns = sources?.filter(Boolean).map((source) => composed(source).replaceAll(separator, "/"));
  for (const pattern of patterns ?? []) {
    if (!/^!|(^|\/)\.\.(\/|$)/.test(pattern)) continue;
    throw new ToolError(
      "INVALID_INPUT",
      `The glob ${clipped(pattern, 60)} cannot use ".." or a leading "!".`,
      "Use path and exclude instead.",
    );
  }
  return patterns?.length ? globSet(patterns) : undefined;
}

export class Walker {
  readonly skipped: Skipped;
  readonly start: string;
  readonly workTrees = new Set<WorkTree>();
  /** Where a walk that ran out of time or entries would go on, relative to `start`. */
  stoppedAt?: string;
  /** All entries of the latest folder, unless it could not be entered. */
  lastListed?: readonly Entry[];
  shortlist?: Shortlist;
  readonly #view: View;
  readonly #options: WalkOptions;
  readonly #base: number;
  readonly #pattern?: GlobSet;
  readonly #exclude?: GlobSet;
  readonly #readmit?: GlobSet;
  readonly #ruleTexts = new Map<IgnoreRule, string>();
  readonly #passages = new Map<string, boolean>();
  #visited = 0;
  #filesWanted = 0;
  #patternRejected = false;

  constructor(view: View, start: string, options: WalkOptions) {
    const { paths } = view.host;
    const relative = (glob: string): string => this.#relativeGlob(glob);
    this.skipped = new Skipped(view);
    this.start = start;
    this.#view = view;
    this.#options = options;
    this.#base = namesOf(start, paths).length;
    this.#pattern = callerGlobs(options.pattern ? [relative(options.pattern)] : undefined, paths.sep);
    this.#exclude = callerGlobs(options.exclude?.map(relative), paths.sep);
    this.#readmit = callerGlobs(options.includeExcludedGlobs?.map(relative), paths.sep);
  }

  /** Models often spell a glob from the top of the disk. */
  #relativeGlob(glob: string): string {
    return glob.startsWith(this.start + this.#view.paths.sep) ? glob.slice(this.start.length) : glob;
  }

  async top(): Promise<Folder> {
    const names = namesOf(composed(this.start), this.#view.host.paths);
    return { path: this.start, names, depth: 0, ignores: await ignoresAbove(this.#view, this.start) };
  }

  relative(path: string): string {
    const { sep } = this.#view.host.paths;
    const relative = path.slice(this.start.length + (this.start.endsWith(sep) ? 0 : 1));
    return sep === "/" ? relative : relative.replaceAll(sep, "/");
  }

  /** The entries of one folder that the policy lets through. */
  async children(folder: Folder): Promise<Found[]> {
    return this.#admitted(await this.#listing(folder), Infinity);
  }

  /** Wanted entries, depth first and by name, from the relative path `from` on. */
  async *entries(from?: string, content?: Sought["content"]): AsyncGenerator<Found[]> {
    const { shortlister, guard, paths } = this.#view;
    const {
      indexed,
      includeHidden,
      pattern = "",
      namePart = namePartOf(this.#relativeGlob(pattern).replaceAll(paths.sep, "/")),
    } = this.#options;
    // The index counts hidden files in a work tree as searched.
    const root =
      indexed && includeHidden !== false ? guard.roots.find((each) => isWithin(this.start, each, paths)) : undefined;
    this.shortlist = root ? await shortlister?.shortlist(this.start, { namePart, content }) : undefined;
    try {
      yield* this.#walk(from);
    } finally {
      if (root && !this.shortlist) shortlister?.scanned(this.start, root, this.#visited, { content });
    }
  }

  async *#walk(from?: string): AsyncGenerator<Found[]> {
    const resume = from?.split("/") ?? [];
    const levelOf = async (folder: Folder, resuming: boolean, name?: string): Promise<Level> => {
      const listing = await this.#listing(folder, resuming ? name : undefined);
      return { listing, entries: await this.#admitted(listing, SLICE), next: 0, resuming };
    };
    const stack = [await levelOf(await this.top(), true, resume[0])];
    let batch: Found[] = [];
    let started = false;
    for (let level = stack.at(-1); level; level = stack.at(-1)) {
      const entry = level.entries[level.next++];
      if (!entry) {
        if (level.listing.next >= level.listing.entries.length) stack.pop();
        else [level.entries, level.next] = [await this.#admitted(level.listing, SLICE), 0];
        continue;
      }
      const aboveResume: boolean =
        level.resuming && entry.name === resume[stack.length - 1] && stack.length < resume.length;
      if (entry.inside && started && (this.#visited > LIMITS.walkEntries || this.#view.task.outOfTime)) {
        this.stoppedAt = this.relative(entry.path);
        break;
      }
      started ||= !aboveResume;
      if (entry.wanted && !aboveResume) batch.push(entry);
      if (batch.length >= BATCH) {
        yield batch;
        batch = [];
      }
      if (entry.inside && entry.inside.depth <= (this.#options.maxDepth ?? Infinity))
        stack.push(await levelOf(entry.inside, aboveResume, resume[stack.length]));
    }
    if (batch.length > 0) yield batch;
  }

  /** Says what was left out. */
  async notes(detailed: boolean): Promise<string[]> {
    const stopped =
      this.stoppedAt === undefined ? [] : [`The walk stopped at its limit, after ${this.#visited} entries.`];
    const { pattern } = this.#options;
    const unmatched =
      detailed && pattern && (await this.#fitsNoFile())
        ? [
            `No file fits the glob; ${pattern.includes("/") ? "with a slash it starts at path (**/ is any depth)" : "it must fit a whole name, as *.{c,h} does"}.`,
          ]
        : [];
    const [first, ...others] = this.#view.guard.roots;
    const apart = this.start === first ? others.filter((root) => !isWithin(root, first, this.#view.paths)) : [];
    const otherRoots = apart.length > 0 ? [`Other roots need their own path: ${abridged(apart, 5)}`] : [];
    return [...unmatched, ...(await this.skipped.notes(detailed)), ...otherRoots, ...stopped];
  }

  async #fitsNoFile(): Promise<boolean> {
    if (this.#filesWanted > 0) return false;
    if (!this.shortlist) return this.#patternRejected;
    // Files that fit may have been left out for their content.
    const byName = new Walker(this.#view, this.start, this.#options);
    for await (const _ of byName.entries()) if (byName.#filesWanted > 0) break;
    return byName.#filesWanted === 0;
  }

  async #listing(folder: Folder, from = ""): Promise<Listing> {
    const { host, guard } = this.#view;
    const short = this.shortlist?.listing(folder.path);
    let entries = short?.entries ?? (await attempt(() => host.list(folder.path, this.#options.unchecked)));
    this.lastListed = entries instanceof ToolError ? undefined : entries;
    if (entries instanceof ToolError) {
      if (folder.depth === 0 || isHostFailure(entries)) throw entries;
      this.skipped.add("unreadable", folder.path);
      entries = [];
    }
    const all = short?.all ?? entries;
    const { isNested, ...inside } = await ignoresInside(
      this.#view,
      folder.ignores,
      folder.path,
      all,
      short !== undefined,
    );
    const { includeIgnored, respectGitIgnore = true } = this.#options;
    const isAskedFor =
      includeIgnored || !respectGitIgnore || this.#readmit?.leadsThrough(folder.names, this.#base, true);
    if (isNested && !isAskedFor) {
      this.skipped.add("in another repository", folder.path);
      [entries, this.lastListed] = [[], undefined];
    }
    if (inside.workTree) this.workTrees.add(inside.workTree);
    // A folder that is entered halfway is never whole.
    const fileCount = from ? Infinity : all.reduce((count, { kind }) => count + (kind === "file" ? 1 : 0), 0);
    const next = from ? firstIndex(entries, ({ name }) => name >= from) : 0;
    const refusalOf = guard.refusalsIn(folder.path, "read");
    // A submodule has rules of its own, wherever it lies.
    const own = inside.workTree === folder.ignores.workTree ? folder : { ...folder, ignoredBy: undefined };
    return { parent: { path: folder.path, fileCount }, folder: own, entries, all, next, ignores: inside, refusalOf };
  }

  /** Those of a listing's next `count` entries that the policy lets through. */
  async #admitted(listing: Listing, count: number): Promise<Found[]> {
    const { guard, task } = this.#view;
    const { folder, entries } = listing;
    const isRuled = guard.permit !== undefined && guard.permit.below(folder.path, "read") !== true;
    const found: Found[] = [];
    for (const end = Math.min(listing.next + count, entries.length); listing.next < end; listing.next++) {
      const entry = entries[listing.next] as Entry;
      if (++this.#visited % 64 === 0) await task.pause(() => `walked ${this.#visited} entries`);
      // Not even a count tells of what the access rules hide.
      if (isRuled && !(await this.#isShown(entry, listing))) continue;
      const admitted = this.#admit(entry, listing);
      if (admitted) found.push(admitted);
    }
    if (folder.depth < (this.#options.maxDepth ?? Infinity))
      this.#view.listAhead?.(found.flatMap(({ inside }) => inside?.path ?? []));
    return found;
  }

  async #isShown({ name, kind }: Entry, { folder, refusalOf }: Listing): Promise<boolean> {
    const refusal = refusalOf(name);
    if (refusal !== "passage") return refusal !== "rule";
    const path = childOf(folder.path, name, this.#view.paths);
    return kind === "folder" && leadsToReadable(this.#view, path, this.#passages);
  }

  #admit(entry: Entry, listing: Listing): Found | undefined {
    const { parent, folder, all, ignores, refusalOf } = listing;
    const {
      includeHidden = ignores.workTree !== undefined,
      includeIgnored,
      respectGitIgnore = true,
      namePart,
    } = this.#options;
    const base = this.#base;
    const name = composed(entry.name);
    const isFolder = entry.kind === "folder";
    const names = isFolder ? [...folder.names, name] : folder.names;
    const wanted =
      namePart !== undefined
        ? name.toLowerCase().includes(namePart)
        : !this.#pattern || this.#pattern.match(folder.names, name, isFolder, base) !== undefined;
    if (!wanted && !(isFolder && (this.#pattern?.leadsThrough(names, base) ?? true))) {
      this.#patternRejected ||= name[0] !== ".";
      return undefined;
    }
    if (this.#exclude?.match(folder.names, name, isFolder, base)) return undefined;
    const path = childOf(folder.path, entry.name, this.#view.host.paths);
    if (wanted && !isFolder) this.#filesWanted++;
    const refusal = refusalOf(entry.name);
    if (refusal && refusal !== "passage") {
      this.skipped.add("denied", path);
      return undefined;
    }

    if (name[0] === "." && STAGED.test(name)) return undefined;
    const ignoredBy =
      includeIgnored || !respectGitIgnore
        ? undefined
        : (folder.ignoredBy ?? ignoringRule(ignores, folder.names, name, isFolder));
    const rule = ignoredBy && !ignores.workTree?.tracking(path) ? ignoredBy : undefined;
    const isGits = name === ".git" && !(includeIgnored && this.#options.includeHidden);
    const isIgnored = rule !== undefined || isGits || (!includeIgnored && isFolder && isToolOutput(name, all, ignores));
    const reason = folder.passing ?? (isIgnored ? "ignored" : !includeHidden && name[0] === "." ? "hidden" : undefined);
    const passing = reason && !this.#readmit?.match(folder.names, name, isFolder, base) ? reason : undefined;
    if (passing && !(isFolder && this.#readmit?.leadsThrough(names, base, true))) {
      // Nobody expects git's own files, so saying so would only cost tokens.
      if (name === ".git") return undefined;
      this.skipped.add(passing, path, rule && this.#ruleText(rule));
      // It takes both arguments to let this one in.
      if (passing === "ignored" && !includeHidden && name[0] === "." && rule) this.skipped.add("hidden", path);
      return undefined;
    }
    const inside = isFolder
      ? { path, names, depth: folder.depth + 1, ignores, passing, ignoredBy: rule ? undefined : ignoredBy }
      : undefined;
    return { name: entry.name, kind: entry.kind, path: path as AllowedPath, parent, wanted, inside };
  }

  #ruleText(rule: IgnoreRule): string {
    const text = this.#ruleTexts.get(rule) ?? describeRule(this.#view, rule);
    this.#ruleTexts.set(rule, text);
    return text;
  }
}
