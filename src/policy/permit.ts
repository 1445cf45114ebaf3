/** What the access rules leave one caller: an ordered list of globs, with its claims filled in. The first match wins. */
import type { PlatformPath } from "node:path";
import { aliasOf } from "../base/host-paths.ts";
import { composed, folded, namesOf } from "../base/paths.ts";
import { compileGlob, GlobSet } from "../text/glob.ts";

export const OPERATIONS = ["read", "write", "exec", "inspect"] as const;
export type Access = (typeof OPERATIONS)[number];

export interface Clause {
  allows: boolean;
  operations: readonly Access[];
  /** Without braces, with forward slashes, and absolute: `/a/**`, `prod:/a/*`, or `**` and more for any machine. */
  globs: string[];
}

/** Plain data, so that the indexer process can have it too. */
export interface PermitData {
  clauses: Clause[];
  allowsOthers: boolean;
  /** Where its globs on this machine start, if those are to be roots. */
  folders: string[];
}

interface Compiled extends Clause {
  isFolded: boolean;
  exact: GlobSet;
  /** Folders that it holds for together with all below them. */
  trees: GlobSet;
}

/** Stands before this machine's paths, as `alias:` does before a host's. No alias can be spelled so. */
const HERE = "\0";
const WHOLE_TREE = /\/\*\*$/;

function compile(clause: Clause, ignoresCase: boolean): Compiled {
  // Another case must not get round a refusal, nor may `/home/Al` open `/home/al`.
  const isFolded = ignoresCase || !clause.allows;
  const globs = clause.globs
    .map((glob) => (isFolded ? folded(glob) : composed(glob)))
    .map((glob) =>
      /^(\*\*(\/|$)|[^/]{2,}:\/)/.test(glob) || (!ignoresCase && /^.:\//.test(glob)) ? glob : `${HERE}/${glob}`,
    );
  const trees = globs.filter((glob) => !clause.allows || WHOLE_TREE.test(glob) || glob === "**");
  const setOf = (sources: string[]): GlobSet => new GlobSet(sources.map((source) => compileGlob(source, true)));
  return { ...clause, isFolded, exact: setOf(globs), trees: setOf(trees.map((glob) => glob.replace(WHOLE_TREE, ""))) };
}

export class Permit {
  readonly data: PermitData;
  /** Equal for equal permits. */
  readonly key: string;
  readonly #paths: PlatformPath;
  readonly #clauses: Compiled[];

  constructor(data: PermitData, paths: PlatformPath) {
    this.data = data;
    this.key = JSON.stringify(data);
    this.#paths = paths;
    this.#clauses = data.clauses.map((clause) => compile(clause, paths.sep === "\\"));
  }

  allows(path: string, access: Access): boolean {
    const match = this.#about(access).find((clause) => {
      const names = this.#names(path, clause);
      return clause.trees.covers(names) || clause.exact.match(names.slice(0, -1), names.at(-1) as string, true);
    });
    return match?.allows ?? this.data.allowsOthers;
  }

  /** The verdict on all that could be below a folder; undefined if it may differ from path to path. */
  below(folder: string, access: Access): boolean | undefined {
    const verdicts = new Set<boolean>();
    const last = this.#about(access).find((clause) => {
      const names = this.#names(folder, clause);
      if (clause.exact.leadsThrough(names, 0)) verdicts.add(clause.allows);
      return clause.trees.covers(names);
    });
    verdicts.add(last?.allows ?? this.data.allowsOthers);
    return verdicts.size === 1 ? verdicts.has(true) : undefined;
  }

  /** Whether it may allow anything at or below a path. */
  reaches(path: string): boolean {
    return OPERATIONS.some((access) => this.below(path, access) !== false || this.allows(path, access));
  }

  /** Whether a tool that needs one of these could be of any use. */
  offers(needs: readonly Access[]): boolean {
    const isAllowedSomewhere = (access: Access): boolean =>
      this.#about(access).find(({ allows, globs }) => allows || globs.includes("**"))?.allows ?? this.data.allowsOthers;
    return needs.length === 0 || needs.some(isAllowedSomewhere);
  }

  #about(access: Access): Compiled[] {
    // `exec` covers `inspect`, in a refusal too.
    const isMeant = (each: Access): boolean => each === access || (access === "inspect" && each === "exec");
    return this.#clauses.filter(({ operations }) => operations.some(isMeant));
  }

  #names(path: string, { isFolded }: Compiled): string[] {
    const names = namesOf(isFolded ? folded(path) : composed(path), this.#paths);
    return aliasOf(path, this.#paths) === undefined ? [HERE, ...names] : names;
  }
}
