/** Takes arguments as clients really send them, and refuses the rest in words that a model can act on. */
import type * as z from "zod";
import { ToolError } from "../base/errors.ts";
import { clipped } from "../base/format.ts";
import { nearestName } from "../text/nearest.ts";
import { fullInputSchema, type PlainSchema } from "./json-schema.ts";
import type { Tool } from "./tool.ts";

export type Arguments = Record<string, unknown>;

function isObject(value: unknown): value is Arguments {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function fromJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** What other tools call Haft's arguments. Spelling alone would suggest the wrong one. */
const OTHER_NAMES: Record<string, RegExp> = {
  searchPattern: /^(query|search|regex|text|find)$/,
  pattern: /^(glob|include|filepattern|name|query)$/,
  path: /^(file|filepath|filename|dir|directory|folder)$/,
  startLine: /^(offset|start|from|line)$/,
  endLine: /^(end|to)$/,
  head: /^limit$/,
  maxResults: /^limit$/,
  maxDepth: /^(recursive|depth)$/,
  oldText: /^(old|oldstr|oldstring|search)$/,
  newText: /^(new|newstr|newstring|replace|content)$/,
  replacement: /^(replace|new)$/,
  diff: /^(patch|input)$/,
  command: /^(cmd|script)$/,
  cwd: /^(workdir|dir|directory|path)$/,
  id: /^(pid|process|processid)$/,
};

function shapeOf({ properties = {} }: PlainSchema): string {
  return Object.entries(properties)
    .map(([name, { items }]) => (items?.properties ? `${name}[{${shapeOf(items)}}]` : name))
    .join(", ");
}

function unknownKey(key: string, schema: PlainSchema, at: string): ToolError {
  const known = Object.keys(schema.properties ?? {});
  const plain = key.replace(/[-_]/g, "").toLowerCase();
  const nearest =
    known.find((name) => OTHER_NAMES[name]?.test(plain)) ?? nearestName(plain, known, plain.length > 7 ? 2 : 1);
  const next = nearest ? `Did you mean ${nearest}?` : `It takes ${shapeOf(schema) || "none"}.`;
  return new ToolError("INVALID_INPUT", `Unknown argument ${at}${clipped(key, 60)}.`, next);
}

function coerced(given: unknown, schema: PlainSchema, at: string): unknown {
  if (!schema.type) return given;
  if (schema.type === "string")
    return typeof given === "number" && /^(sheet|pages|since|cursor|id|signal|mode|owner|priority|env\..*)$/.test(at)
      ? String(given)
      : given;
  const parsed = typeof given === "string" ? fromJson(given) : given;
  if (schema.type === "array") {
    const items = Array.isArray(parsed) ? parsed : [schema.items?.type === "string" ? given : parsed];
    return items.map((item, index) => coerced(item, schema.items ?? {}, `${at}[${index}]`));
  }
  if (schema.type !== "object" || !isObject(parsed)) return parsed;
  const { properties = {} } = schema;
  const prefix = at && `${at}.`;
  const result: Arguments = {};
  for (const [key, value] of Object.entries(parsed)) {
    if (value === null || value === undefined) continue;
    const property = Object.hasOwn(properties, key) ? properties[key] : schema.additionalProperties;
    if (!property) throw unknownKey(key, schema, prefix);
    // Some models fill every optional list with an empty one.
    if (Array.isArray(value) && value.length === 0 && !schema.required?.includes(key)) continue;
    result[key] = coerced(value, property, prefix + key);
  }
  return result;
}

function refusal(issue: z.core.$ZodIssue): ToolError {
  const at =
    issue.path
      .map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`))
      .join("")
      .slice(1) || "The arguments";
  if (issue.code === "too_big" && issue.origin !== "number" && issue.origin !== "int") {
    return new ToolError(
      "TOO_LARGE",
      `${at} is over the limit of ${issue.maximum} ${issue.origin === "array" ? "items" : "characters"}.`,
      "Split the call.",
    );
  }
  const missing = issue.code === "invalid_type" && issue.message.endsWith("undefined");
  return new ToolError(
    "INVALID_INPUT",
    missing ? `${at} is missing.` : `${at}: ${issue.message.replace(/^Invalid \w+: /, "")}.`,
    missing && at === "searchPattern" ? "It is the text to find; pattern is a file glob." : "Correct it and retry.",
  );
}

/** `given` is what the caller meant, without defaults: what a `more:` line repeats. */
export function parseArguments(tool: Pick<Tool, "input">, raw: unknown): { given: Arguments; args: Arguments } {
  const given = coerced(raw ?? {}, fullInputSchema(tool), "");
  const { data, error } = tool.input.safeParse(given);
  if (error) throw refusal(error.issues[0] as z.core.$ZodIssue);
  return { given: given as Arguments, args: data };
}
