/** The one place that decides whether a path may be read or written. It only judges text; hosts resolve links. */
import type { PlatformPath } from "node:path";
import { aliasOf } from "../base/host-paths.ts";
import { childOf, folded, isWithin, namesOf } from "../base/lineage.ts";
import { fixedPart, type GlobSet, globSet, hasWildcard } from "../text/glob.ts";
import { PROJECT_STATE, SENSITIVE, SYSTEM_FOLDERS, WRITE_PROTECTED } from "./built-in-lists.ts";
import type { HostReach } from "./host-rules.ts";

export type Access = "read" | "write";
export type Refusal = "outside" | "private" | "denied" | "sensitive" | "protected" | "readOnly";

/** A folder outside the roots that the user has opened to one caller. */
export interface Grant {
  folder: string;
  access: Access;
}

export interface GuardOptions {
  paths: PlatformPath;
  home: string;
  deny: readonly string[];
  allow: readonly string[];
  allowSensitive: boolean;
  /** Haft's own state and config files. */
  privatePaths: readonly string[];
  boundary?: string;
}

/** The operator's rules, compiled once and shared by all callers. */
export class Rules {
  readonly options: GuardOptions;
  readonly deny: GlobSet;
  readonly allow: GlobSet;
  readonly sensitive: GlobSet;
  readonly writeProtected: GlobSet;
  readonly privatePaths: string[];

  /** By alias. */
  readonly hosts: ReadonlyMap<string, HostReach>;

  constructor(options: GuardOptions, hosts: ReadonlyMap<string, HostReach> = new Map()) {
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
    this.writeProtected = compile(WRITE_PROTECTED);
    this.privatePaths = options.privatePaths.map(folded);
  }
}

/** Whether the set matches the path or a folder above it, starting at name number `from`. */
function covers(set: GlobSet, names: readonly string[], from = 0): boolean {
  const folders = names.slice(0, from);
  for (const name of names.slice(from)) {
    if (set.match(folders, name, true)) return true;
    folders.push(name);
  }
  return false;
}

/** The rules, with one caller's reach. */
export class Guard {
  readonly roots: readonly string[];
  readonly #rules: Rules;
  readonly grants: readonly Grant[];
  readonly #paths: PlatformPath;

  constructor(rules: Rules, roots: readonly string[], grants: readonly Grant[] = []) {
    this.roots = roots;
    this.#rules = rules;
    this.grants = grants;
    this.#paths = rules.options.paths;
  }

  get hosts(): ReadonlyMap<string, HostReach> {
    return this.#rules.hosts;
  }

  /** Undefined for a path on this machine. */
  hostOf(path: string): HostReach | undefined {
    return this.hosts.get(aliasOf(path, this.#paths) ?? "");
  }

  /** The roots of the machine that a path is on. */
  rootsBeside(path: string): readonly string[] {
    return this.hostOf(path)?.roots ?? this.roots;
  }

  /** Judges a path whose links are resolved. */
  refusal(path: string, access: Access): Refusal | undefined {
    return this.refusalByName(path, access) ?? (this.reachOf(path, access) === undefined ? "outside" : undefined);
  }

  /** Judges any spelling of a path, wherever it leads. */
  refusalByName(path: string, access: Access): Refusal | undefined {
    const { deny, allow, sensitive, writeProtected, privatePaths } = this.#rules;
    const key = folded(path);
    if (privatePaths.some((own) => isWithin(key, own, this.#paths))) return "private";
    const names = namesOf(key, this.#paths);
    if (covers(deny, names)) return "denied";
    // The operator chose the roots, so a root below a folder such as `site.key` is no secret.
    const root = this.rootsBeside(path).find((folder) => isWithin(path, folder, this.#paths));
    const belowRoot = root === undefined ? 0 : namesOf(root, this.#paths).length;
    if (names.includes(PROJECT_STATE, belowRoot)) return "private";
    if (covers(sensitive, names, belowRoot) && !covers(allow, names)) return "sensitive";
    if (access === "write" && this.hostOf(path)?.rules.readOnly) return "readOnly";
    if (access === "write" && covers(writeProtected, names) && !covers(allow, names)) return "protected";
    return undefined;
  }

  /** A `.git` that is a file or link points git at any folder's config and hooks. */
  refusesAsGitPointer(path: string): boolean {
    const names = namesOf(folded(path), this.#paths);
    return names.at(-1) === ".git" && !covers(this.#rules.allow, names);
  }

  /** The root or granted folder that holds a path. */
  reachOf(path: string, access: Access): string | undefined {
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
    return (name) => {
      const simple = folded(name);
      const isSuspect =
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
    return this.#rules.options.allow.length === 0 && this.refusalByName(elsewhere, access) !== undefined;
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
    const { home, boundary } = this.#rules.options;
    if (aliasOf(folder, this.#paths) !== undefined) return false;
    if (boundary !== undefined && !isWithin(folder, boundary, this.#paths)) return false;
    const isTop = this.#paths.dirname(folder) === folder;
    return !isTop && !isWithin(home, folder, this.#paths) && !SYSTEM_FOLDERS.test(folder);
  }
}
