/** The access rules of a config file, and what it says of OAuth and access logs. */

import { homedir } from "node:os";
import paths from "node:path";
import * as z from "zod";
import type { AccessRule } from "../policy/access-rules.ts";
import { OPERATIONS } from "../policy/permit.ts";
import { boolean, choice, converted, fields, listOf, pattern, text, url } from "./schemas.ts";

const withSlashes = (path: string): string => path.replaceAll(paths.sep, "/");

/** Absolute, on a host, or on any machine if it starts with `**`. A relative one starts at its file's folder. */
export const rulePath = converted(pattern, (typed, base) => {
  const glob = withSlashes(typed).replace(/(?<=[^:])\/+$/, "");
  if (glob === "~") return withSlashes(homedir());
  if (/^[^/]+:(?!\/)/.test(glob)) throw new Error(`expected an absolute path after the host in ${glob}`);
  return /^(\/|\*\*(\/|$)|[^/]+:\/)/.test(glob) ? glob : `${withSlashes(base)}/${glob.replace(/^\.\//, "")}`;
});

export const RULE_KEYS = {
  name: text,
  when: listOf(text),
  paths: listOf(rulePath),
  operations: listOf(choice(OPERATIONS)),
  effect: choice(["allow", "deny"]),
};

// A `when` with nothing in it is what is left when its only condition is commented out.
const RULE = z.preprocess(
  (raw) => ((raw as { when?: unknown } | null)?.when === null ? { ...(raw as object), when: [] } : raw),
  fields({ ...RULE_KEYS, anonymous: boolean }, ["paths"]),
);

export const accessRule = converted(RULE, ({ paths: globs, when, effect, operations, anonymous, name }): AccessRule => {
  if (when?.length === 0) throw new Error("when is empty; remove it to make the rule hold for everyone");
  if (globs.some((glob) => glob.includes("{payload.")))
    throw new Error("write a claim in a path as {sub}, without payload.");
  if (!operations && effect !== "deny") throw new Error("operations is missing");
  const allows = effect !== "deny";
  return {
    name: name ?? globs.join(" "),
    allows,
    when: when ?? [],
    anonymous,
    paths: globs,
    operations: operations ?? [...OPERATIONS],
  };
});

const anyKeys = z.record(z.string(), z.unknown(), "expected keys and values");

export const oauth = fields({ issuer: url, issuerSuffix: text, resourceSuffix: text, resource: anyKeys });

export const accessLog = fields({ excludedHeaders: listOf(text), redactedHeaders: listOf(text) });
