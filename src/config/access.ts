/** The access rules of a config file, and what it says of OAuth and access logs. */
import { homedir } from "node:os";
import paths from "node:path";
import type { AccessRule } from "../policy/access-rules.ts";
import { OPERATIONS } from "../policy/permit.ts";
import { boolean, choice, fields, listOf, named, pattern, text, url, type ValueType } from "./value-types.ts";

const withSlashes = (path: string): string => path.replaceAll(paths.sep, "/");

/** Absolute, on a host, or on any machine if it starts with `**`. A relative one starts at its file's folder. */
export const rulePath: ValueType<string> = {
  parse(raw, base) {
    const glob = withSlashes(pattern.parse(raw, base)).replace(/(?<=[^:])\/+$/, "");
    if (glob === "~") return withSlashes(homedir());
    if (/^[^/]+:(?!\/)/.test(glob)) throw new Error(`expected an absolute path after the host in ${glob}`);
    return /^(\/|\*\*(\/|$)|[^/]+:\/)/.test(glob) ? glob : `${withSlashes(base)}/${glob.replace(/^\.\//, "")}`;
  },
};

export const RULE_KEYS = {
  name: text,
  when: listOf(text, "none"),
  paths: listOf(rulePath, "none"),
  operations: listOf(choice(OPERATIONS), "none"),
  effect: choice(["allow", "deny"]),
};

const RULE = fields({ ...RULE_KEYS, anonymous: boolean }, ["paths"]);

export const accessRule: ValueType<AccessRule> = named({
  schema: RULE.schema,
  parse(raw, base) {
    const given = RULE.parse(raw, base);
    const { paths: globs = [], when = [], effect, operations, anonymous } = given;
    // What is left when its only condition is commented out.
    if ("when" in (raw as object) && when.length === 0)
      throw new Error("when is empty; remove it to make the rule hold for everyone");
    if (globs.some((glob) => glob.includes("{payload.")))
      throw new Error("write a claim in a path as {sub}, without payload.");
    if (!operations && effect !== "deny") throw new Error("operations is missing");
    const name = given.name ?? globs.join(" ");
    return {
      name,
      allows: effect !== "deny",
      when,
      anonymous,
      paths: globs,
      operations: operations ?? [...OPERATIONS],
    };
  },
});

const anyKeys: ValueType<Record<string, unknown>> = {
  parse(raw) {
    if (typeof raw !== "object" || Array.isArray(raw)) throw new Error("expected keys and values");
    return raw as Record<string, unknown>;
  },
};

export const oauth = fields({ issuer: url, issuerSuffix: text, resourceSuffix: text, resource: anyKeys });

export const accessLog = fields({ excludedHeaders: listOf(text, "none"), redactedHeaders: listOf(text, "none") });
