/** The one place that decides whether a path may be read or written. It only judges text; hosts resolve links. */
import type { PlatformPath } from "node:path";
import { aliasOf, onHost } from "../base/host-paths.ts";
import { childOf, folded, isWithin, namesOf } from "../base/paths.ts";
import { fixedPart, type GlobSet, globSet, hasWildcard } from "../text/glob.ts";
import { PROJECT_STATE, PUBLIC, SENSITIVE, SYSTEM_FOLDERS, WRITE_PROTECTED } from "./built-in-lists.ts";
import type { HostAccess, HostRules } from "./host-rules.ts";
import type { Access, Permit } from "./permit.ts";

/** A path that the guard has let through. Tools can open no other, as only a workspace or a walk makes one. */
export type AllowedPath = string & { readonly isAllowed: true };

/** A `passage` is refused by the access rules, but something below it may be allowed. */
export type Refusal = "outside" | "private" | "denied" | "sensitive" | "protected" | "readOnly" | "rule" | "passage";

/** A folder outside the roots that the user has opened to one caller. */
export interface Grant {
  folder: string;
  access: "read" | "write";
}

export interface GuardOptions {
  paths: PlatformPath;
  home: string;
  deny: readonly string[];
  allow: readonly string[];
  allowSensitive: boolean;
  /** Haft's own state and config files. */
  privatePaths: readonly string[];
  /** With any, roots and grants must be below one. */
  boundaries?: readonly string[];
}

/** The operator's rules, compiled once and shared by all callers. */
export class Rules {
  readonly options: GuardOptions;
  readonly deny: GlobSet;
  readonly allow: GlobSet;
  readonly sensitive: GlobSet;
  readonly public: GlobSet;
  readonly writeProtected: GlobSet;
  readonly privatePaths: string[];

  /** By alias. */
  readonly hosts: ReadonlyMap<string, HostAccess>;

  constructor(options: GuardOptions, hosts: ReadonlyMap<string, HostAccess> = new Map()) {
    this.hosts = hosts;
    const { paths } = options;
    // An absolute pattern holds on every host, and one with an alias on that host.
    const anchored = (pattern: string): string[] =>
      aliasOf(pattern, { sep: "/" }) !== undefined && (paths.sep === "/" || pattern[1] !== ":")
        ? [`/${pattern}`]
        : [pattern, ...(hosts.size > 0 && pattern[0] === "/" ? [`/*:${pattern}`] : [])];
    const compile = (patterns: readonly string[]): GlobSet =>
      globSet(
        patterns.flatMap((pattern) =>
          anchored(
            folded(pattern)
              .replaceAll(paths.sep, "/")
              .replace(/(?<=.)\/+$/, ""),
          ),
        ),
        (pattern) => paths.isAbsolute(pattern),
      );
    this.options = options;
    this.deny = compile(options.deny);
    this.allow = compile(options.allow);
    this.sensitive = compile(options.allowSensitive ? [] : SENSITIVE);
    this.public = compile(PUBLIC);
    this.writeProtected = compile(WRITE_PROTECTED);
    this.privatePaths = options.privatePaths.map(folded);
  }
}

/** The rules, with one caller's reach. */
export class Guard {
  readonly roots: readonly string[];
  readonly #rules: Rules;
  readonly grants: readonly Grant[];
  /** Absent where there are no access rules. */
  readonly permit?: Permit;
  /** Those on which the caller may do anything, by alias. */
  readonly hosts: ReadonlyMap<string, HostAccess>;
  readonly #paths: PlatformPath;

  constructor(rules: Rules, roots: readonly string[], grants: readonly Grant[] = [], permit?: Permit) {
    this.roots = roots;
    this.#rules = rules;
    this.grants = grants;
    this.permit = permit;
    this.#paths = rules.options.paths;
    this.hosts = permit
      ? new Map([...rules.hosts].filter(([alias]) => permit.reaches(onHost(alias, "/", this.#paths))))
      : rules.hosts;
  }

  /** The hosts' settings, less the folders that the access rules hide. */
  hostsAsSeen(): HostRules[] {
    return [...this.hosts.values()].map(({ rules }) => {
      const isSeen = (path: string): boolean => this.permit?.reaches(onHost(rules.alias, path, this.#paths)) ?? true;
      const directories = Object.entries(rules.directories).filter(([, { path }]) => isSeen(path));
      return { ...rules, roots: rules.roots.filter(isSeen), directories: Object.fromEntries(directories) };
    });
  }

  withoutPermit(): Guard {
    return this.permit ? new Guard(this.#rules, this.roots, this.grants) : this;
  }

  /** Undefined for a path on this machine. */
  hostOf(path: string): HostAccess | undefined {
    return this.#rules.hosts.get(aliasOf(path, this.#paths) ?? "");
  }

  /** The roots of the machine that a path is on. */
  rootsBeside(path: string): readonly string[] {
    return this.hostOf(path)?.roots ?? this.roots;
  }

  /** Judges a path whose links are resolved. */
  refusal(path: string, access: Access): Refusal | undefined {
    return this.refusalByName(path, access) ?? (this.rootOf(path, access) === undefined ? "outside" : undefined);
  }

  /** Judges any spelling of a path, wherever it leads. */
  refusalByName(path: string, access: Access): Refusal | undefined {
    const refusal = this.#refusalForAll(path, access);
    if (!this.permit || this.permit.allows(path, access)) return refusal;
    return !refusal && access === "read" && this.permit.below(path, access) !== false ? "passage" : "rule";
  }

  /** Whether the access rules keep a path from the caller, as opposed to rules that hold for all. */
  hides(path: string): boolean {
    return this.permit?.allows(path, "read") === false;
  }

  #refusalForAll(path: string, access: Access): Refusal | undefined {
    const { deny, allow, writeProtected, privatePaths } = this.#rules;
    const key = folded(path);
    if (privatePaths.some((own) => isWithin(key, own, this.#paths))) return "private";
    const names = namesOf(key, this.#paths);
    if (deny.covers(names)) return "denied";
    // The operator chose the roots, so a root below a folder such as `site.key` is no secret.
    const root = this.rootsBeside(path).find((folder) => isWithin(path, folder, this.#paths));
    const belowRoot = root === undefined ? 0 : namesOf(root, this.#paths).length;
    if (names.includes(PROJECT_STATE, belowRoot)) return "private";
    if (this.#isSensitive(names, belowRoot) && !allow.covers(names)) return "sensitive";
    if (access !== "read" && this.hostOf(path)?.rules.readOnly) return "readOnly";
    if (access !== "read" && writeProtected.covers(names) && !allow.covers(names)) return "protected";
    return undefined;
  }

  #isSensitive(names: readonly string[], from: number): boolean {
    const { sensitive, public: shared } = this.#rules;
    if (!sensitive.covers(names, from)) return false;
    const folders = names.slice(0, -1);
    return !shared.match(folders, names.at(-1) as string, false) || sensitive.covers(folders, from);
  }

  /** The built-in list that holds a path, whatever else refuses it. */
  listOf(path: string, isFolder: boolean): "sensitive" | "protected" | undefined {
    if (this.#refusalForAll(path, "read") === "sensitive") return "sensitive";
    const names = namesOf(folded(path), this.#paths);
    return this.#isProtected(names, isFolder) && !this.#rules.allow.covers(names) ? "protected" : undefined;
  }

  /**
   * Why an entry may not go along when its folder is moved or copied; `below` is its path in that folder. It must stay
   * on the list that it is on. If it is protected, then by `below` alone, or it could be put where a program obeys it.
   */
  refusalToCarry(from: string, to: string, below: string, isFolder: boolean): Refusal | undefined {
    const [before, after] = [this.listOf(from, isFolder), this.listOf(to, isFolder)];
    if (before !== after) return before ?? after;
    return before === "protected" && !this.#isProtected(namesOf(folded(below), this.#paths), isFolder)
      ? before
      : undefined;
  }

  #isProtected(names: readonly string[], isFolder: boolean): boolean {
    return this.#rules.writeProtected.covers(names) || (!isFolder && names.at(-1) === ".git");
  }

  /** A `.git` that is a file or link points git at any folder's config and hooks. */
  refusesAsGitPointer(path: string): boolean {
    const names = namesOf(folded(path), this.#paths);
    return names.at(-1) === ".git" && !this.#rules.allow.covers(names);
  }

  /** The root or granted folder that holds a path. */
  rootOf(path: string, access: Access): string | undefined {
    return (
      this.rootsBeside(path).find((root) => isWithin(path, root, this.#paths)) ??
      this.grants.find(
        (grant) => (access === "read" || grant.access === "write") && isWithin(path, grant.folder, this.#paths),
      )?.folder
    );
  }

  /** Judges the entries of a readable folder: `refusalByName`, made quick enough for a walk. */
  refusalsIn(folder: string, access: Access): (name: string) => Refusal | undefined {
    const { deny, sensitive, writeProtected, privatePaths } = this.#rules;
    const key = folded(folder);
    const folders = namesOf(key, this.#paths);
    const holdsPrivate = privatePaths.some((own) => isWithin(own, key, this.#paths));
    const isRuled = this.permit !== undefined && this.permit.below(folder, access) !== true;
    return (name) => {
      const simple = folded(name);
      const isSuspect =
        isRuled ||
        holdsPrivate ||
        simple === PROJECT_STATE ||
        deny.match(folders, simple, true) ||
        sensitive.match(folders, simple, true) ||
        (access === "write" && writeProtected.match(folders, simple, true));
      return isSuspect ? this.refusalByName(childOf(folder, name, this.#paths), access) : undefined;
    };
  }

  /** Whether an entry of this name is refused whichever folder it is moved to. */
  refusesAnywhere(name: string, access: Access): boolean {
    const elsewhere = this.#paths.resolve("/elsewhere", name);
    return this.#rules.options.allow.length === 0 && this.#refusalForAll(elsewhere, access) !== undefined;
  }

  /** As `secrets/**` does. */
  deniesAllIn(folder: string): boolean {
    return this.#rules.deny.match(namesOf(folded(folder), this.#paths), "\0", true) !== undefined;
  }

  /** The paths that rules name outright, wherever they are. */
  fixedRefusals(): string[] {
    const { deny, privatePaths } = this.#rules.options;
    return [...privatePaths, ...deny.filter((pattern) => this.#isLocalPath(pattern) && !hasWildcard(pattern))];
  }

  /** The folders below which absolute deny patterns match. */
  deniedFolders(): string[] {
    return this.#rules.options.deny
      .filter((pattern) => this.#isLocalPath(pattern) && hasWildcard(pattern))
      .map((pattern) => this.#paths.resolve(fixedPart(pattern)));
  }

  #isLocalPath(pattern: string): boolean {
    return this.#paths.isAbsolute(pattern) && aliasOf(pattern, this.#paths) === undefined;
  }

  /** Whether the user may be asked to open this folder. */
  isGrantable(folder: string): boolean {
    const { home, boundaries = [] } = this.#rules.options;
    if (aliasOf(folder, this.#paths) !== undefined) return false;
    if (boundaries.length > 0 && !boundaries.some((top) => isWithin(folder, top, this.#paths))) return false;
    const isTop = this.#paths.dirname(folder) === folder;
    return !isTop && !isWithin(home, folder, this.#paths) && !SYSTEM_FOLDERS.test(folder);
  }
}
