/** The zod schemas of settings' values. Each takes what a flag, a variable or a file may hold. */

import { homedir } from "node:os";
import paths from "node:path";
import * as z from "zod";
import { messageOf, ToolError } from "../base/errors.ts";
import { formatSize } from "../base/format.ts";
import { GIB, KIB, LIMITS, MIB } from "../base/limits.ts";
import { parsePath } from "../policy/path-syntax.ts";
import { expandBraces } from "../text/glob.ts";
import { nearestName } from "../text/nearest.ts";

/** How a value is written on a command line and in a variable. */
export interface Syntax {
  /** For help texts. Absent for a switch. */
  placeholder?: string;
  /** What it is when nothing sets it. */
  unset?: unknown;
  /** Splits a flag's or a variable's text into a list. */
  split?(text: string): string[];
  /** The same, where a flag's text stays whole. */
  splitVariable?(text: string): string[];
  /** Whether every source adds to it, instead of the strongest replacing the others. */
  accumulates?: boolean;
  /** For editors, where zod's own JSON Schema would not tell what a file may hold. */
  json?: object;
}

export interface Setting extends Syntax {
  help: string;
  type: z.ZodType;
  /** As a user would write it. */
  fallback?: string;
  variable?: string;
  /** Set where a bad value in its variable gives the default and a warning, as in the server that named it. */
  isLenient?: boolean;
  /** Set where there is no flag named after the key. */
  noFlag?: boolean;
  secret?: boolean;
}

export const SYNTAX = new WeakMap<z.ZodType, Syntax>();

export function written<Type extends z.ZodType>(type: Type, syntax: Syntax): Type {
  SYNTAX.set(type, syntax);
  return type;
}

/** Where relative paths start, for the value that is being parsed. zod passes no context along. */
let baseFolder = "";

/** Names the keys on the way to the fault, and an item of a list by its `name`. */
function describe(issue: z.core.$ZodIssue, raw: unknown): string {
  const names: string[] = [];
  let value = raw as Record<PropertyKey, never> | undefined;
  for (const key of issue.path) {
    value = typeof key === "number" ? [value].flat()[key] : value?.[key];
    if (typeof key === "string" && (value ?? undefined) === undefined)
      return [...names, `${key} is missing`].join(": ");
    names.push(typeof key === "string" ? key : (value?.name ?? ""));
  }
  const inner = issue.code === "invalid_union" ? issue.errors[typeof value === "string" ? 0 : 1]?.[0] : undefined;
  return [...names.filter(Boolean), inner ? describe(inner, value) : issue.message].join(": ");
}

/** Throws what was expected instead. */
export function parseValue<Value>(type: z.ZodType<Value>, raw: unknown, base = ""): Value {
  baseFolder = base;
  const { data, error } = type.safeParse(raw);
  if (error) throw new Error(describe(error.issues[0] as z.core.$ZodIssue, raw));
  return data;
}

/** A transform that refuses a value by throwing. */
export function converted<In, Out>(type: z.ZodType<In>, convert: (value: In, base: string) => Out): z.ZodType<Out> {
  return type.transform((value, context) => {
    try {
      return convert(value, baseFolder);
    } catch (error) {
      context.addIssue(error instanceof ToolError ? error.problem.replace(/\.$/, "") : messageOf(error));
      return z.NEVER;
    }
  });
}

/** A `${VARIABLE}` may stand for it. */
const orVariable = (json: object): object => ({ anyOf: [json, { type: "string", pattern: "\\$\\{" }] });
const someText = (what: string): z.ZodString => z.string(`expected ${what}`).min(1);

export const text = written(someText("text"), { placeholder: "TEXT" });
export const url = written(z.url({ protocol: /^https?$/, error: "expected an http or https URL" }), {
  placeholder: "URL",
});
export const postgresUrl = written(
  text
    .refine(
      // Otherwise part of a password could pass for the host.
      (typed) => URL.canParse(typed) && /^postgres(ql)?:\/\/([^/?#]*@)?[^@#]*$/.test(typed),
      "expected postgres://USER:PASSWORD@HOST/DATABASE, with signs in the password percent-encoded",
    )
    .refine(
      (typed) =>
        /^(disable|allow|prefer|require|verify-(ca|full))$/.test(
          URL.parse(typed)?.searchParams.get("sslmode") ?? "prefer",
        ),
      "expected sslmode to be disable, allow, prefer, require, verify-ca or verify-full",
    ),
  { placeholder: "URL" },
);
export const regex = written(
  converted(text, (source) => new RegExp(source) && source),
  { placeholder: "REGEX" },
);
export const boolean = written(
  z.coerce
    .string()
    .pipe(z.stringbool({ truthy: ["true", "1"], falsy: ["false", "0"], error: "expected true or false" })),
  { unset: false, json: orVariable({ type: "boolean" }) },
);
export const path = written(
  converted(someText("a path"), (typed, base) => parsePath(typed, { paths, home: homedir(), base })),
  { placeholder: "DIR" },
);

const glob = someText("a glob")
  .max(LIMITS.globLength)
  .refine((typed) => !/^!|(^|\/)\.\.(\/|$)/.test(typed), 'expected a glob without ".." or a leading "!"')
  .refine((typed) => !/[\u200b\u2060\ufeff]/.test(typed), "expected a glob without invisible characters; retype it");
export const pattern = written(
  converted(glob, (typed) => expandBraces(typed) && typed.replace(/^~(?=[\\/])/, () => homedir())),
  { placeholder: "GLOB" },
);

export function choice<const Option extends string>(options: readonly Option[]): z.ZodType<Option> {
  const placeholder = options.length > 3 ? "LEVEL" : options.join("|");
  return written(z.enum(options, `expected one of ${options.join(", ")}`), {
    placeholder,
    json: orVariable({ enum: options }),
  });
}

/** A number between two bounds, written with one of `units`. */
function measure(units: Record<string, number>, least: number, most: number, what: string): z.ZodType<number> {
  return z.transform((raw: unknown, context) => {
    const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/i.exec(String(raw)) ?? [];
    const value = Number(amount) * (units[unit.toLowerCase()] ?? Number.NaN);
    if (!(value >= least && value <= most && (unit || Number.isInteger(value))))
      context.issues.push({ code: "custom", message: `expected ${what}`, input: raw });
    return Math.round(value);
  });
}

export function integer(minimum: number, maximum: number): z.ZodType<number> {
  const type = measure({ "": 1 }, minimum, maximum, `a whole number from ${minimum} to ${maximum}`);
  return written(type, { placeholder: "N", json: orVariable({ type: "integer", minimum, maximum }) });
}

export function size(least: number, most: number): z.ZodType<number> {
  const units = { "": 1, b: 1, kb: KIB, kib: KIB, mb: MIB, mib: MIB, gb: GIB, gib: GIB };
  const what = `bytes or a size such as 10MB, from ${formatSize(least)} to ${formatSize(most)}`;
  return written(measure(units, least, most, what), { placeholder: "SIZE", json: { type: ["string", "integer"] } });
}

/** In milliseconds. */
export function duration(least: number, most: number): z.ZodType<number> {
  const units = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
  const what = `a time with its unit (ms, s, m, h or d), at least ${least}ms${most < Infinity ? ` and at most ${most / 1000}s` : ""}`;
  return written(measure(units, least, most, what), { placeholder: "TIME", json: { type: "string" } });
}

export function mapOf<Item>(item: z.ZodType<Item>): z.ZodType<Record<string, Item>> {
  return z.record(
    z.string(),
    z.preprocess((raw) => raw ?? {}, item.nullable() as z.ZodType<Item>),
    "expected keys and values",
  );
}

type Fields<Shape extends z.ZodRawShape, Required extends keyof Shape> = {
  [Key in keyof Shape]?: z.output<Shape[Key]>;
} & {
  [Key in Required]: z.output<Shape[Key]>;
};

/** An empty value counts as absent. Even where other keys are ignored, `readonly` does not pass in place of `readOnly`. */
export function fields<Shape extends z.ZodRawShape, Required extends keyof Shape & string = never>(
  shape: Shape,
  required: Required[] = [],
  others: "refuse" | "ignore" = "refuse",
): z.ZodType<Fields<Shape, Required>> {
  const keys = Object.keys(shape);
  const simple = (key: string): string => key.replace(/[-_]/g, "").toLowerCase();
  const counts = ([key, value]: [string, unknown]): boolean =>
    value !== null && (others === "refuse" || keys.map(simple).includes(simple(key)));
  const unknown = ([key = ""]: string[]): string => {
    const nearest = key === "host" && "address" in shape ? "address" : nearestName(key, keys, 3);
    return `unknown key "${key}"; ${nearest ? `did you mean ${nearest}` : `there are ${keys.join(", ")}`}`;
  };
  const table = (): z.ZodType =>
    z.strictObject(
      Object.fromEntries(
        Object.entries(shape).map(([key, type]) => [key, required.includes(key as never) ? type : z.optional(type)]),
      ),
      { error: (issue) => (issue.code === "unrecognized_keys" ? unknown(issue.keys) : "expected keys and values") },
    );
  const given = (raw: unknown): unknown =>
    raw?.constructor === Object ? Object.fromEntries(Object.entries(raw).filter(counts)) : raw;
  // Most starts never need it.
  return z.lazy(() => z.preprocess(given, table())) as never;
}

export const SPLITTERS = {
  // A space at the end of a regex counts.
  none: (list: string): string[] => [list].filter(Boolean),
  path: (list: string): string[] => list.split(paths.delimiter).flatMap((part) => part.trim() || []),
  // A comma inside braces belongs to its glob.
  comma: (list: string): string[] => (list.match(/(?:\{[^}]*\}|[^,\n])+/g) ?? []).flatMap((part) => part.trim() || []),
};

/** One item may stand for a list of one. With `replaces`, a text may hold several, and sources do not add up. */
export function listOf<Item>(
  item: z.ZodType<Item>,
  separator: keyof typeof SPLITTERS = "none",
  { replaces = false } = {},
): z.ZodType<Item[]> {
  const split = SPLITTERS[separator];
  const items = (raw: unknown): unknown =>
    raw === undefined
      ? raw
      : [raw].flat().flatMap((each) => (replaces && typeof each === "string" ? split(each) : each));
  const placeholder = replaces ? "LIST" : SYNTAX.get(item)?.placeholder;
  return written(
    z.lazy(() => z.preprocess(items, z.array(item))),
    { placeholder, unset: [], split, accumulates: !replaces },
  );
}
