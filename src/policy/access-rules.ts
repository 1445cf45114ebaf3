/** The operator's access rules, and the permit that they give to the holder of some claims. */

import type { PlatformPath } from "node:path";
import { BoundedCache } from "../base/bounded-cache.ts";
import { messageOf, ToolError } from "../base/errors.ts";
import { aliasOf } from "../base/host-paths.ts";
import { composed } from "../base/paths.ts";
import { expandBraces } from "../text/glob.ts";
import { type Claims, type Condition, compileCondition } from "./conditions.ts";
import { type Access, type Clause, OPERATIONS, Permit } from "./permit.ts";

export interface AccessRule {
  name: string;
  allows: boolean;
  /** All must hold. */
  when: string[];
  /** Keeps it to callers that have no token. */
  anonymous?: boolean;
  /** Makes it deny, on its paths, the operations that it does not list. */
  isFinal?: boolean;
  /** Absolute globs with forward slashes, which may hold claims such as `{sub}`. */
  paths: string[];
  operations: Access[];
}

export interface AccessPolicy {
  allowsOthers: boolean;
  rules: AccessRule[];
  /** Whether the rules' folders are roots. */
  addsRoots?: boolean;
}

const CLAIM = /\{([\w:.-]+)\}/g;
const REMEMBERED_PERMITS = 2000;

/** Undefined unless it can stand for exactly one name. */
function segmentOf(claims: Claims | undefined, name: string): string | undefined {
  const own = (holder: unknown, key: string): unknown =>
    holder && Object.hasOwn(holder, key) ? (holder as Claims)[key] : undefined;
  const value = own(claims, name) ?? name.split(".").reduce(own, claims);
  const text = Number.isSafeInteger(value) ? String(value) : value;
  return typeof text === "string" && text === composed(text) && !/^\.{0,2}$|[/\\\p{Cc}]/u.test(text) ? text : undefined;
}

/** A claim that cannot be used drops its path from a rule that allows, and widens one that denies. */
function globsOf({ paths, allows }: AccessRule, claims: Claims | undefined): string[] {
  return paths
    .flatMap((path) => expandBraces(path.replace(CLAIM, "\0$1\0")))
    .flatMap((path) => {
      const parts = path.split("\0").map((part, at) => {
        return at % 2 === 0 ? part : segmentOf(claims, part)?.replace(/[*?[\]{]/g, "\\$&");
      });
      return allows && parts.includes(undefined) ? [] : parts.map((part) => part ?? "*").join("");
    });
}

/** The folder that holds all that a glob can match. */
function folderOf(glob: string): string {
  const fixed = /^(?:\\.|[^*?[\\])*/.exec(glob)?.[0] ?? "";
  return fixed.slice(0, fixed.lastIndexOf("/") + 1).replace(/\\(.)/g, "$1");
}

export function compileConditions(sources: readonly string[], subject: string): Condition[] {
  return sources.map((source) => {
    try {
      return compileCondition(source);
    } catch (error) {
      const cause = messageOf(error)
        .replace(/^<input>:/, "at ")
        .split("\n")[0];
      throw new ToolError("INVALID_INPUT", `${subject} does not compile: \`${source}\` (${cause}).`, "Correct it.");
    }
  });
}

export class AccessRules {
  readonly #policy: AccessPolicy;
  readonly #paths: PlatformPath;
  readonly #conditions: Condition[][];
  readonly #permits = new BoundedCache<Permit>(REMEMBERED_PERMITS);

  constructor(policy: AccessPolicy, paths: PlatformPath) {
    this.#policy = policy;
    this.#paths = paths;
    this.#conditions = policy.rules.map(({ name, when }) => compileConditions(when, `The access rule "${name}"`));
  }

  /** No claims stands for a caller without a token. */
  permitFor(claims?: Claims): Permit {
    const { rules, allowsOthers, addsRoots } = this.#policy;
    const clauses = rules
      .filter(({ allows, anonymous }, at) => {
        const verdicts = (this.#conditions[at] as Condition[]).map((holds) => claims && holds(claims));
        // What cannot be evaluated never grants: it skips a rule that allows, and applies one that denies.
        return !(anonymous && claims) && verdicts.every((verdict) => verdict ?? !allows);
      })
      .flatMap((rule): Clause[] => {
        const { allows, operations, isFinal } = rule;
        const globs = globsOf(rule, claims);
        const others = isFinal ? OPERATIONS.filter((each) => !operations.includes(each)) : [];
        return [
          { allows, operations, globs },
          { allows: false, operations: others, globs },
        ];
      })
      .filter(({ globs, operations }) => globs.length > 0 && operations.length > 0);
    const folders = clauses
      .flatMap(({ allows, globs }) => (allows && addsRoots ? globs.map(folderOf) : []))
      .filter((folder) => this.#paths.isAbsolute(folder) && aliasOf(folder, this.#paths) === undefined)
      .map((folder) => this.#paths.resolve(folder));
    const data = { clauses, allowsOthers, folders: [...new Set(folders)] };
    const key = JSON.stringify(data);
    const permit = this.#permits.get(key) ?? new Permit(data, this.#paths);
    this.#permits.set(key, permit);
    return permit;
  }
}
